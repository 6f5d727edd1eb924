"""The user's own skills, carried to another machine by a lock."""

import json
import shutil

from support.sandbox import write
from support.world import REPO, names_in, outcomes

SYNC = ("sync", "--scope", "user", "--yes")


def test_a_lock_in_dotfiles_restores_them_on_the_next_machine(world):
    box, new, lock = world.box, world.other_machine(), world.box.root / "dotfiles" / "skills.lock"
    world.publish_many(["a", "b", "c", "local"])
    box.run("add", f"{REPO}@a")
    assert "userLock" in world.refusal(*SYNC)
    box.run("config", "set", "userLock", lock)
    assert "--yes" in world.refusal(*SYNC[:-1]) and not lock.exists()
    box.run(*SYNC)
    box.run("add", f"{REPO}@b", "--host", "claude", "codex")
    assert list(json.loads(lock.read_text())["skills"]) == ["a", "b"] and str(box.home) not in lock.read_text()

    new.run("add", f"{REPO}@local")
    world.publish_many(["a"], body="Newer.")
    result = new.json("sync", "--lock", lock, "--yes")
    assert outcomes(result) == {"a": "installed", "b": "installed"} and result["notInLock"] == [f"{REPO}@local"]
    assert "Newer." not in (new.skills / "a/SKILL.md").read_text() and names_in(new.home / ".agents/skills") == ["b"]

    box.run("remove", "b")
    box.run("add", "a", f"{REPO}@c", "--update")
    new.config(userLock=str(lock))
    assert "sync --scope user" in new.run("status").stdout
    assert outcomes(new.json(*SYNC)) == {"a": "replaced", "c": "installed", "b": "removed"}
    assert names_in(new.skills) == ["a", "c", "local"] and names_in(new.home / ".agents/skills") == []
    new.run("verify", "--strict")
    assert "local is not in the lock" in new.run("verify", "--strict", "--scope", "user", code=1).stdout


def test_the_working_folder_never_supplies_it(world):
    box = world.box
    world.publish_many(["a"])
    box.run("add", f"{REPO}@a", "--scope", "project")
    world.refusal(*SYNC)
    box.config(userLock="singular.lock")
    assert str(box.state / "singular.lock") in world.refusal(*SYNC)
    box.config(userLock="$HOME/skills.lock")
    assert "variable" in world.refusal(*SYNC)
    assert "terminal" in box.slash(f"add {REPO}@a --lock singular.lock")["systemMessage"]
    box.run("sync", "--lock", "singular.lock", "--scope", "project", code=2)
    assert not box.skills.exists()


def test_another_lock_or_a_lost_one_removes_and_replaces_nothing(world):
    box, other = world.box, world.other_machine()
    world.publish_many(["a", "b"])
    world.publish_many(["a"], "microsoft/kit", body="Another skill of that name.")
    box.run("add", REPO, "--all", "--lock", mine := box.root / "mine.lock")
    other.run("add", "microsoft/kit@a", "--lock", theirs := box.root / "theirs.lock")
    assert "another skill of that name" in box.run(*SYNC, "--lock", theirs, code=1).stdout
    write(mine, "")
    box.run(*SYNC, "--lock", mine)
    mine.unlink()
    box.run("add", f"{REPO}@b", "--host", "codex", "--lock", mine)
    box.run(*SYNC, "--lock", mine)
    assert names_in(box.skills) == list(json.loads(mine.read_text())["skills"]) == ["a", "b"]

    # The skill that is here is told from the one of that name in the lock.
    assert box.json("remove", "microsoft/kit", REPO, "--lock", theirs, code=1)["skills"][0]["ref"] == f"{REPO}@a"
    assert outcomes(box.json(*SYNC, "--lock", theirs)) == {"a": "installed"}


def test_a_pack_carries_them_to_a_machine_with_no_git(world):
    box, far = world.box, world.other_machine(git=False)
    world.publish_many(["a", "of-project"])
    box.run("add", f"{REPO}@a", "--lock", lock := far.root / "skills.lock")
    box.run("add", f"{REPO}@of-project", "--scope", "project")
    shutil.rmtree(box.state)
    assert [row["name"] for row in box.json("pack", "-o", far.root / "a.zip", "--lock", lock)["skills"]] == ["a"]
    far.run("sources", "add", far.root / "a.zip")
    far.run(*SYNC, "--lock", lock)
    assert names_in(far.skills) == ["a"]


def test_a_lock_that_arrives_late_removes_nothing_that_was_there_before(world):
    box, other, lock = world.box, world.other_machine(), world.box.root / "skills.lock"
    world.publish_many(["local", "shared"])
    box.run("add", f"{REPO}@local")
    box.run("add", f"{REPO}@shared", "--lock", lock)
    other.run("add", f"{REPO}@shared", "--lock", other.root / "real.lock")
    shutil.copy(other.root / "real.lock", lock)
    assert box.json(*SYNC, "--lock", lock)["notInLock"] == [f"{REPO}@local"]
