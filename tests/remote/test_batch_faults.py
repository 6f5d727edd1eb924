"""Faults in a batch of several skills: each ends old or new, and after recovery the records agree with the folders."""

import errno
import json
import os
import random
import shutil
import signal

import pytest

from singular.config.context import Context
from singular.remote.actions.adding import Adder
from singular.remote.actions.install import Installer
from singular.remote.actions.syncing import plan_sync
from singular.remote.budget import NetworkBudget
from singular.remote.installed.lock_file import project_lock
from singular.remote.installed.scopes import Scope
from singular.remote.installed.store import keep_tree, stored_tree
from singular.system.files import LockBusyError
from singular.trust.tree import file_hash
from support.faults import SCENARIOS, Scenario, Snapshot, can_mount, facts, run_with_fault
from support.moves import fail_move
from support.repositories import skill
from support.sandbox import write
from support.world import KILN, REPO, contents

SYNC = ("sync", "--yes")


def pulled_lock(world):
    """A synced project whose lock has since gained two skills, changed two, kept one and dropped one."""
    author = world.other_machine("author")

    def publish(names, body, *flags):
        files = {path: text for name in names for path, text in skill(name, body=body).items()}
        world.repository().commit({**files, **{f"skills/{name}/notes/a.md": body for name in names}})
        for name in names:
            world.registry.list(f"{REPO}@{name}")
            author.run("add", f"{REPO}@{name}", "--scope", "project", *flags)
        shutil.copy(author.project / "singular.lock", world.box.project)

    publish(["changed-1", "changed-2", "kept", "dropped"], "Old.")
    world.box.run(*SYNC)
    author.run("remove", "dropped")
    publish(["added-1", "added-2", "changed-1", "changed-2"], "New.", "--update")
    return SYNC


@pytest.fixture
def pulled(world):
    pulled_lock(world)
    return world.box


def skills_in(box):
    return {folder.name: contents(folder) for folder in (box.project / ".claude/skills").iterdir()}


def assert_recovered(box):
    """No batch is pending, and installed.json describes exactly the folders that are there."""
    recorded = json.loads((box.state / "installed.json").read_text())["skills"]
    hashes = {name: {path: file_hash(data) for path, data in files.items()} for name, files in skills_in(box).items()}
    assert {os.path.basename(folder): entry["files"] for folder, entry in recorded.items()} == hashes
    assert not (box.state / "install-journal.json").exists()


def plan_add(network, installer):
    adder = Adder(network, [installer])
    return adder.plan(adder.targets(KILN))[0][0]


def planned(box):
    """The installer of a `sync` in this process, and its steps."""
    context = Context(str(box.project), in_host=False, variables=box.environment())
    installer = Installer(Scope(context, project_lock(context.environment)), force=False)
    with NetworkBudget(context) as network:
        return installer, plan_sync(network, installer)


@pytest.mark.archive
@pytest.mark.slow
@pytest.mark.parametrize("exchange", [True, False])
def test_a_kill_at_any_move_leaves_each_skill_old_or_new_and_recorded(pulled, exchange):
    box, old = pulled, skills_in(pulled)
    box.run("sync", code=1)  # This only plans, and so fills the caches.
    start, options = Snapshot(box), {"counted": "renames", "exchange": exchange}
    steps = run_with_fault(box, "kill", 0, *SYNC, **options).steps
    new, finished, partly_done = skills_in(box), facts(box), 0
    for step in range(steps, 0, -1):
        start.restore()
        assert run_with_fault(box, "kill", step, *SYNC, **options).returncode == -signal.SIGKILL
        if not (box.state / "install-journal.json").exists():
            break
        box.run("verify", code=None)
        now = skills_in(box)
        assert all(now.get(name) in (old.get(name), new.get(name)) for name in {*old, *new}), step
        assert_recovered(box)
        partly_done += now not in (old, new)
        box.run(*SYNC)
        assert facts(box) == finished
    assert partly_done >= 2


@pytest.mark.archive
@pytest.mark.slow
def test_a_batch_survives_kills_interrupts_and_a_full_disk(world, monkeypatch):
    monkeypatch.setitem(SCENARIOS, "batch", pulled_lock)
    scenario, chance = Scenario(world, "batch"), random.Random(0)
    last_steps = range(scenario.steps - 50, scenario.steps + 1)
    for step in chance.sample(last_steps, 3):
        scenario.kill_at_step(step)
    for step in chance.sample(last_steps, 2):
        scenario.interrupt_at_step(step)
    for free_bytes in (0, 32768, 65536) if can_mount() else ():
        scenario.fill_disk(free_bytes)


def test_a_batch_writes_the_records_once(pulled, monkeypatch):
    installer, steps = planned(pulled)
    written, replace = [], os.replace
    monkeypatch.setattr(os, "replace", lambda old, new: (written.append(os.path.basename(new)), replace(old, new)))
    (pulled.project / "singular.lock").write_text('{"version": 1, "skills": {}}')
    assert not any(step.error for step in installer.apply(steps))
    assert written == ["install-journal.json", "installed.json", "singular.lock"]


@pytest.mark.slow
@pytest.mark.parametrize("failing", [2, 3, 4, 5, 9])
def test_a_failed_move_keeps_and_records_the_skills_before_it(pulled, monkeypatch, failing):
    installer, steps = planned(pulled)
    old = skills_in(pulled)
    fail_move(monkeypatch, failing)
    with pytest.raises(PermissionError):
        installer.apply(steps, update_lock_file=False)
    assert_recovered(pulled)
    # An install takes one move, and a replacement three.
    done = [
        name for name, last in {"added-1": 1, "added-2": 2, "changed-1": 5, "changed-2": 8}.items() if last < failing
    ]
    now = skills_in(pulled)
    assert sorted(name for name in {*old, *now} if now.get(name) != old.get(name)) == done


@pytest.mark.slow
@pytest.mark.parametrize("full", ["install-journal.json", "installed.json", "singular.lock"])
def test_a_batch_that_cannot_be_recorded_is_taken_back(pulled, monkeypatch, full):
    installer, steps = planned(pulled)
    (pulled.project / "singular.lock").write_text('{"version": 1, "skills": {}}')
    before, replace = (facts(pulled), contents(pulled.project)), os.replace

    def write_unless_full(temporary, path):
        if os.path.basename(path) == full:
            raise OSError(errno.ENOSPC, "No space left on device")
        replace(temporary, path)

    monkeypatch.setattr(os, "replace", write_unless_full)
    with pytest.raises(OSError, match="No space"):
        installer.apply(steps)
    assert (facts(pulled), contents(pulled.project)) == before
    assert_recovered(pulled)


def test_what_the_user_does_after_the_plan_is_kept_and_stops_no_other_skill(pulled):
    installer, steps = planned(pulled)
    names = ("added-1", "changed-1", "dropped")
    mine = [write(pulled.project / ".claude/skills" / name / "SKILL.md", "Mine.") for name in names]
    actions = {step.install.name: step.action for step in installer.apply(steps, update_lock_file=False)}
    assert actions == {**dict.fromkeys(names, "refuse"), "added-2": "install", "changed-2": "replace", "kept": "keep"}
    assert [path.read_text() for path in mine] == ["Mine."] * 3
    assert b"New." in skills_in(pulled)["changed-2"]["SKILL.md"]


@pytest.mark.slow
@pytest.mark.parametrize("moves", [0, 1, 2, 3])
def test_a_journal_of_version_1_is_recovered(pulled, moves):
    box, path = pulled, pulled.state / "installed.json"
    folder, stage = box.project / ".claude/skills/changed-1", box.project / ".claude/.singular-stage"
    old, old_record = shutil.copytree(folder, box.root / "old"), json.loads(path.read_text())["skills"][str(folder)]
    box.run(*SYNC)
    records, new, old_files = json.loads(path.read_text()), contents(folder), contents(old)
    stage.mkdir()
    staged = folder.rename(stage / "new")
    old.rename(folder)
    journal = {"version": 1, "folder": str(folder), "stage": str(stage), "root": None, "inode": staged.stat().st_ino}
    write(box.state / "install-journal.json", {**journal, "install": records["skills"][str(folder)]})
    write(path, {**records, "skills": {**records["skills"], str(folder): old_record}})
    for source, target in [(folder, stage / "spare"), (staged, folder), (stage / "spare", staged)][:moves]:
        source.rename(target)
    box.run("verify", code=None)
    assert contents(folder) == (new if moves >= 2 else old_files) and not stage.exists()
    assert_recovered(box)


def test_sync_leaves_a_skill_whose_lock_entry_changed_after_the_plan(world, pulled):
    installer, steps = planned(pulled)
    world.publish(f"{REPO}@changed-1", body="Newest.")
    pulled.run("add", "changed-1", "--update")
    pulled.run("add", f"{REPO}@dropped", "--scope", "project")
    pulled.run("remove", "added-1")
    refused = [step.install.name for step in installer.apply(steps, update_lock_file=False) if step.error]
    assert refused == ["added-1", "changed-1", "dropped"]
    pulled.run("verify")
    assert sorted(skills_in(pulled)) == ["added-2", "changed-1", "changed-2", "dropped", "kept"]


def test_add_sees_what_another_add_installed_during_its_download(world):
    box = world.box
    world.publish()
    context = Context(str(box.project), in_host=False, variables=box.environment())
    installer = Installer(Scope(context), force=False)
    box.run("add", KILN)
    with NetworkBudget(context) as network:
        assert plan_add(network, installer).action == "keep"


def test_a_download_that_was_only_planned_is_not_loaded_pinned_or_trusted(world, pulled):
    pulled.run("sync", code=1)
    assert len(os.listdir(pulled.state / "trees")) == 8
    assert not world.pins() and not (pulled.state / "store").exists()
    shutil.rmtree(pulled.git_base)
    assert world.refusal("load", f"{REPO}@added-1")
    outcomes = {row["name"]: row["outcome"] for row in pulled.json(*SYNC, code=1)["skills"]}
    assert outcomes["added-1"] == outcomes["changed-1"] == "failed"


def test_a_download_that_a_power_cut_emptied_is_fetched_again(pulled):
    for tree in (pulled.state / "trees").iterdir():
        tree.write_bytes(b"")
    shutil.rmtree(pulled.project / ".claude")
    pulled.run(*SYNC)
    pulled.run("verify")


def test_add_judges_a_folder_while_no_other_batch_can_run(world, monkeypatch):
    world.publish()
    context = Context(str(world.box.project), in_host=False, variables=world.box.environment())
    checked = []

    def check(scope, install):
        with pytest.raises(LockBusyError), context.lock("install", wait_seconds=0):
            pass
        checked.append(install.name)

    monkeypatch.setattr(Scope, "require_own_folder", check)
    with NetworkBudget(context) as network:
        plan_add(network, Installer(Scope(context), force=False))
    assert set(checked) == {"kiln-firing"}


def test_only_the_very_bytes_that_were_inspected_are_installed(world):
    world.publish()
    context = Context(str(world.box.project), in_host=False, variables=world.box.environment())
    installer = Installer(Scope(context), force=False)
    with NetworkBudget(context) as network:
        step = plan_add(network, installer)
    stored = stored_tree(context.environment, step.install.record)
    crlf = [file._replace(data=file.data.replace(b"\n", b"\r\n")) for file in stored.files]
    keep_tree(context.environment, stored._replace(files=crlf))
    assert "replaced meanwhile" in installer.apply([step])[0].error.message
    assert not os.path.exists(step.install.folder)
