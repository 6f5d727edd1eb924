"""After a kill or a failure, `sync` run again ends with the records of a clean run."""

import json
import shutil

import pytest

from singular.config.context import Context
from singular.remote.installed.batch import Batch, install_lock
from singular.remote.installed.installs import InstallRecords, planned_install, read_installs
from singular.remote.records import Fetched
from singular.trust.tree import REGULAR, File
from support.faults import facts, run_with_fault
from support.moves import fail_move
from support.world import KILN, contents


@pytest.fixture
def clean(world):
    """What a clean run leaves. The machine is then put back to the lock alone."""
    box, other = world.box, world.other_machine()
    world.publish()
    other.run("add", KILN, "--scope", "project")
    shutil.copy(other.project / "singular.lock", box.project)
    box.run("sync", "--yes")
    found = facts(box)
    start_again(box)
    return found


def start_again(box):
    for folder in (box.project / ".claude", box.state / "cache"):
        shutil.rmtree(folder, ignore_errors=True)
    (box.state / "installed.json").unlink(missing_ok=True)


@pytest.mark.parametrize("routes", [["search"], ["audit", "tele"], ["search", "audit", "tele"]])
def test_stats_that_the_registry_did_not_give_are_filled_in(world, clean, routes):
    box = world.box
    world.registry.faults = dict.fromkeys(routes, 503)
    box.run("sync", "--yes")
    assert facts(box) != clean
    world.registry.faults = {}
    shutil.rmtree(box.state / "cache")  # As when the pause after a failure is over.
    assert box.json("sync")["skills"][0]["outcome"] == "current" and facts(box) == clean
    shutil.rmtree(box.state / "cache")
    world.registry.requests.clear()
    box.run("sync")
    assert not world.registry.requests


def test_pins_that_cannot_be_read_do_not_fail_a_skill_that_is_in_place(world, clean):
    world.box.run("sync", "--yes")
    (world.box.state / "pins.json").write_text("{")
    assert world.box.json("sync")["skills"][0]["outcome"] == "current"


def test_an_audit_that_was_missed_and_has_failed_is_reported(world, clean):
    world.registry.faults = dict.fromkeys(["audit", "tele"], 503)
    world.box.run("sync", "--yes")
    world.registry.faults = {}
    world.registry.list(KILN, audit="fail")
    shutil.rmtree(world.box.state / "cache")
    assert "failed a security audit" in world.box.run("sync", code=1).stdout


@pytest.mark.archive
@pytest.mark.slow
def test_a_swap_is_recorded_although_the_folders_inode_changed(world, clean):
    box, skills = world.box, world.box.project / ".claude/skills"
    steps = run_with_fault(box, "kill", 0, "sync", "--yes").steps
    for step in range(steps, 0, -1):
        start_again(box)
        (box.state / "install-journal.json").unlink(missing_ok=True)
        run_with_fault(box, "kill", step, "sync", "--yes")
        if not (box.state / "installed.json").exists():
            break
    (change,) = json.loads((box.state / "install-journal.json").read_text())["changes"]
    assert change["inode"] == (skills / "kiln-firing").stat().st_ino
    shutil.copytree(skills.rename(box.root / "before the new mount"), skills)
    box.run("sync", "--yes")
    assert facts(box) == clean


@pytest.mark.parametrize("failing", [1, 2, 3])
def test_a_swap_in_three_moves_is_taken_back_whichever_fails(world, clean, monkeypatch, failing):
    box = world.box
    box.run("sync", "--yes")
    before, context = contents(box.project), Context(str(box.project), in_host=False, variables=box.environment())
    (old,) = read_installs(context)
    newer = Fetched(old.record._replace(commit="1" * 40), [File("SKILL.md", REGULAR, b"Newer.")])
    fail_move(monkeypatch, failing)
    batch = Batch(InstallRecords(context), {old.folder: planned_install(old.folder, old.scope, newer)}, None)
    with pytest.raises(PermissionError), install_lock(context), batch.running():
        batch.put(old.folder, newer.files)
    assert contents(box.project) == before and facts(box) == clean
