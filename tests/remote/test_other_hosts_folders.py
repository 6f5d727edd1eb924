"""`add --host`: one copy, one record, and a link for each further host."""

import json
import os
import shutil
import signal

import pytest

from support.faults import Snapshot, run_with_fault
from support.sandbox import write
from support.world import KILN, KILN_PROMPT, REPO, names_in

NAME = "kiln-firing"


def seen_by(box, host):
    return NAME in box.run("skills", "list", "--host", host).stdout


def test_hosts_share_one_copy_and_one_record(world):
    box, shared, hermes = world.box, world.box.home / ".agents/skills", world.box.home / ".hermes/skills"
    world.publish()
    box.run("add", "--host", "hermes,Gemini", "codex", KILN)
    assert not box.skills.exists() and not (shared / NAME).is_symlink() and (hermes / NAME).is_symlink()
    assert all(seen_by(box, host) for host in ("codex", "gemini", "hermes")) and not seen_by(box, "claude")
    world.publish(body="Newer.")
    box.run("add", "--update")
    assert not box.skills.exists() and "Newer." in (hermes / NAME / "SKILL.md").read_text()
    box.run("add", KILN)
    records = json.loads((box.state / "installed.json").read_text())
    assert seen_by(box, "claude") and records["version"] == 2 and list(records["skills"]) == [str(shared / NAME)]
    (hermes / NAME).unlink()
    assert f"missing  {hermes / NAME}" in box.run("verify", code=1).stdout
    box.run("add", KILN)
    box.run("verify")
    box.run("remove", NAME)
    assert names_in(shared) == names_in(hermes) == names_in(box.skills) == []
    assert "did you mean `codex`" in box.run("add", KILN, "--host", "codx", code=2).stderr


def test_without_the_flag_the_other_hosts_are_named(world):
    box = world.box
    world.publish()
    box.run("install", "--codex", "--opencode")
    world.warm()
    assert "set up in Codex; to install there too, add --host codex." in box.run("add", KILN).stdout
    assert names_in(box.home / ".agents") == []
    told = box.run("route", KILN_PROMPT, "--host", "codex").stdout
    assert "installed, but not where Codex looks" in told and f"add {KILN} --host codex" in told
    box.run("add", KILN, "--host", "codex")
    assert box.json("route", KILN_PROMPT, "--host", "codex")["shown"] == [NAME]
    assert "also set up" not in box.run("add", KILN).stdout


def test_what_is_in_a_links_place_is_never_touched(world):
    box, shared = world.box, world.box.home / ".agents/skills"
    world.publish()
    box.add_skill("Kiln-Firing", "The user's own.", root=shared)
    assert "did not install it" in world.refusal("add", KILN, "--host", "claude", "codex", "--force")
    assert not box.skills.exists()
    shutil.rmtree(shared)
    box.run("add", KILN, "--host", "claude", "codex")
    (shared / NAME).unlink()
    box.add_skill(NAME, "The user's own.", root=shared)
    box.run("remove", NAME)
    assert (shared / NAME / "SKILL.md").exists()


def test_links_are_mended_after_a_move_into_dotfiles(world):
    box, dotfiles = world.box, world.box.home / "dotfiles" / "agents"
    world.publish_many(["a", "b"])
    box.run("add", REPO, "--all", "--host", "claude", "codex")
    dotfiles.parent.mkdir()
    (box.home / ".agents").rename(dotfiles)
    (box.home / ".agents").symlink_to(dotfiles)
    box.run("remove", "a")
    box.run("add", "--update")
    assert names_in(dotfiles / "skills") == ["b"] and (dotfiles / "skills/b/SKILL.md").exists()


def test_one_folder_under_two_paths_has_one_record(world):
    box, other, lock = world.box, world.other_machine(), world.box.root / "skills.lock"
    world.publish()
    other.run("add", KILN, "--lock", lock)
    box.run("add", KILN, "--host", "codex")
    box.skills.symlink_to("../.agents/skills")
    box.run("sync", "--yes", "--lock", lock)
    world.publish(body="Newer.")
    box.run("add", "--update", "--lock", lock)
    assert len(json.loads((box.state / "installed.json").read_text())["skills"]) == 1


def test_a_link_that_cannot_be_made_leaves_nothing_behind(world):
    world.publish()
    write(world.box.home / ".hermes", "A file.")
    assert "could not be made" in world.refusal("add", KILN, "--host", "claude", "codex", "hermes")
    assert names_in(world.box.skills) == names_in(world.box.home / ".agents/skills") == []


def test_a_projects_lock_carries_the_hosts(world):
    box, mate = world.box, world.other_machine()
    world.publish()
    assert "no skills from a project" in world.refusal("add", KILN, "--scope", "project", "--host", "hermes")
    assert "1.0 cannot read" in box.run("add", KILN, "--scope", "project", "--host", "codex", "claude").stdout
    assert os.readlink(box.project / ".agents/skills" / NAME) == f"../../.claude/skills/{NAME}"
    lock = json.loads((box.project / "singular.lock").read_text())
    write(mate.project / "singular.lock", lock)
    mate.run("sync", "--yes")
    mate.run("verify", "--strict")
    assert seen_by(mate, "codex")

    def pull(hosts):
        write(mate.project / "singular.lock", {**lock, "skills": {NAME: {**lock["skills"][NAME], "hosts": hosts}}})

    pull(["claude"])
    mate.run("sync", "--yes")
    assert not seen_by(mate, "codex")
    pull(["codex"])
    assert "move the first away" in mate.run("sync", "--yes", code=1).stdout
    mate.run("remove", NAME)
    assert names_in(mate.project / ".claude/skills") == []
    pull(["codex"])
    mate.run("sync", "--yes")
    assert len(json.loads((mate.state / "installed.json").read_text())["skills"]) == 1
    for hosts in (["hermes"], ["../x"], "codex"):
        pull(hosts)
        assert "is bad" in mate.run("sync", "--yes", code=1).stderr
    assert not (mate.home / ".hermes").exists()


def test_a_projects_links_lead_no_host_out_of_it(world):
    box = world.box
    world.publish()
    (box.project / ".agents").symlink_to(box.home)
    assert "leaves the project" in world.refusal("add", KILN, "--scope", "project", "--host", "claude", "codex")
    box.add_skill("private", "Not the project's.", root=box.home / "skills")
    assert "private" not in box.run("list").stdout + box.run("verify", "--strict", code=1).stdout
    shutil.rmtree(box.home / "skills")
    (box.project / ".agents").unlink()
    (box.project / ".agents/skills").mkdir(parents=True)
    (box.project / ".claude").mkdir()
    (box.project / ".claude/skills").symlink_to("../.agents/skills")
    box.run("add", KILN, "--scope", "project", "--host", "claude", "codex")
    box.run("verify", "--strict")
    assert names_in(box.project / ".agents/skills") == [NAME] and not (box.home / "skills").exists()


@pytest.mark.archive
@pytest.mark.slow
@pytest.mark.parametrize("command", [("add", REPO, "--all", "--host", "claude", "codex"), ("remove", REPO)])
def test_a_kill_leaves_each_skill_with_all_its_links_or_none(world, command):
    box, shared, lock = world.box, world.box.home / ".agents/skills", world.box.home / "skills.lock"
    world.publish_many(["a", "b", "c"])
    box.config(userLock=str(lock))
    box.run("add", REPO, "--all", "--host", "claude", "codex")
    if command[0] == "add":
        box.run("remove", REPO)
    start, sizes = Snapshot(box), set()
    steps = run_with_fault(box, "kill", 0, *command, counted="renames").steps
    for step in range(steps, max(steps - 8, 0), -1):
        start.restore()
        assert run_with_fault(box, "kill", step, *command, counted="renames").returncode == -signal.SIGKILL
        box.run("verify", "--strict", "--scope", "user")
        assert names_in(shared) == names_in(box.skills) == sorted(json.loads(lock.read_text())["skills"])
        sizes.add(len(names_in(shared)))
    assert sizes == {0, 1, 2, 3}
