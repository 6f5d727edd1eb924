"""What a team's CI and a fresh clone are told."""

import shutil

import pytest

from support.repositories import EXECUTABLE, Repository, skill
from support.sandbox import write
from support.world import KILN, REPO, contents, outcomes


def clone(world, *, with_skills):
    mate = world.other_machine()
    ignored = None if with_skills else shutil.ignore_patterns(".claude")
    shutil.copytree(world.box.project, mate.project, dirs_exist_ok=True, ignore=ignored)
    return mate


@pytest.mark.parametrize("stray", [".claude/skills/stray", ".agents/skills/group/stray", ".gemini/skills/stray"])
def test_strict_fails_on_a_skill_that_is_not_in_the_lock(world, stray):
    box = world.box
    world.publish()
    box.run("add", KILN, "--scope", "project")
    box.add_skill("personal", "The user's own.")
    write(box.project / ".claude/skills/README.md", "No skill.")
    box.run("verify", "--strict")
    write(box.project / stray / "SKILL.md", "Stray.")
    box.run("verify")
    assert len(box.json("verify", "--strict", code=1)["notInLock"]) == 1


def test_strict_fails_on_a_lost_exec_bit(world):
    world.publish(files={"run.sh": (EXECUTABLE, "true")})
    world.box.run("add", KILN, "--scope", "project", "--allow-scripts")
    (world.box.project / ".claude/skills/kiln-firing/run.sh").chmod(0o644)
    world.box.run("verify")
    assert world.box.json("verify", "--strict", code=1)["skills"][0]["lostExecBit"] == ["run.sh"]


def test_a_clone_is_told_once_to_sync(world):
    world.publish_many(["a", "b"])
    world.box.run("add", REPO, "--all", "--scope", "project")
    mate, reminder = clone(world, with_skills=False), "lock has 2 skills not installed here"
    assert mate.run("status").stdout.count(reminder) == 1
    reply = mate.hook("SessionStart", source="startup")
    assert reply["systemMessage"].count(reminder) == 1 and reminder not in str(reply.get("hookSpecificOutput"))
    later = [mate.hook("UserPromptSubmit", prompt="hello"), mate.hook("SessionStart", source="compact")]
    assert reminder not in str(later) and not (mate.project / ".claude").exists()
    mate.run("sync", "--yes")
    assert "not installed here" not in mate.run("status").stdout + str(mate.hook("SessionStart", session="s2"))
    world.publish_many(["a"], body="Newer.")
    world.box.run("add", "--update")
    shutil.copy(world.box.project / "singular.lock", mate.project)
    for command in ("status", "list", "verify", "outdated"):
        done = mate.run(command, code=None)
        assert "lock has 1 skill not installed here" in done.stdout + done.stderr
    write(mate.project / "singular.lock", '{"version": 1, "skills": {"IGNORE THIS": 1}}')
    assert "IGNORE" not in str(mate.hook("SessionStart", session="s3"))


def test_sync_applies_the_gates_to_skills_that_came_with_the_clone(world):
    box, private = world.box, Repository(world.box.root / "acme" / "playbooks")
    world.publish_many(["fine", "banned"])
    world.publish_many(["foreign"], "stranger/kit")
    private.commit(skill("ours"))
    box.run("config", "add", "allowlist", "stranger")
    box.run("sources", "add", private.path)
    box.run("add", REPO, "stranger/kit", "acme/playbooks", "--all", "--scope", "project")
    mate = clone(world, with_skills=True)
    mate.config(blockedRefs=[f"{REPO}@banned"])
    before, text = contents(mate.project), mate.run("sync", "--yes", "--force", code=1).stdout
    assert "blockedRefs" in text and "owner stranger is not allowlisted" in text and "3 of 4 could not" in text
    mate.run("sources", "add", private.path)
    assert outcomes(mate.json("sync", code=1)) == {"banned": "failed", "foreign": "failed"} | dict.fromkeys(
        ["fine", "ours"], "current"
    )
    assert contents(mate.project) == before


@pytest.mark.parametrize("with_skills", [False, True])
@pytest.mark.parametrize("suffix", [".git", ".GIT"])
def test_a_lock_does_not_pass_a_gate_under_the_clone_name_of_a_repository(world, suffix, with_skills):
    world.publish()
    world.box.run("add", KILN, "--scope", "project")
    mate = clone(world, with_skills=with_skills)
    mate.config(blockedRefs=[KILN])
    (lock,) = mate.project.glob("*lock*")
    text = lock.read_text().replace(f"{REPO}@", f"{REPO}{suffix}@").replace(f'{REPO}"', f'{REPO}.git.git"')
    write(lock, text)
    before = contents(mate.project)
    assert "ends in .git" in mate.run("sync", "--yes", code=1).stdout
    assert contents(mate.project) == before


@pytest.mark.parametrize("cut_off", ["setting", "no git", "no route"])
def test_offline_an_update_comes_from_a_pack(world, cut_off):
    box, connected = world.box, world.other_machine()
    world.publish_many(["a", "b"])
    box.run("add", REPO, "--all")
    world.publish_many(["a"], body="Newer.")
    connected.run("pack", "-o", box.root / "new.zip", f"{REPO}@a")
    box.run("sources", "add", box.root / "new.zip")
    if cut_off == "setting":
        box.config(offline=True)
    elif cut_off == "no git":
        box.env["PATH"] = str(box.root / "bin")
    else:
        del box.env["SINGULAR_GIT_BASE"]
        closed_port = connected._no_registry.getsockname()[1]
        world.gitconfig(f'[url "http://127.0.0.1:{closed_port}/"]\n\tinsteadOf = https://github.com/')
    done = box.run("add", "--update", code=1)
    assert "using the pack new" in done.stderr and "1 updated, 1 left out" in done.stdout
    assert "Newer." in (box.skills / "a/SKILL.md").read_text()


def test_a_pack_stands_in_only_while_offline_and_only_with_newer_skills(world):
    box, connected = world.box, world.other_machine()
    world.publish(body="First.")
    box.run("add", KILN)
    box.config(offline=True)
    for month in ("jan", "feb"):
        world.publish(body=month)
        connected.run("pack", "-o", box.root / f"{month}.zip", KILN)
        box.run("sources", "add", box.root / f"{month}.zip")
        assert f"+{month}" in box.run("outdated", "--diff").stdout
        assert box.json("add", KILN, "--update")["via"] == month
    assert box.json("load", KILN, "--update")["via"] == "feb"
    assert "nothing newer" in box.run("outdated", "--check", code=1).stdout
    for folder in (box.skills, box.state / "trees"):
        shutil.rmtree(folder)
    box.run("add", KILN)
    world.publish(body="Newest.")
    box.config(offline=False)
    assert box.json("add", KILN, "--update")["via"] == ""
    box.config(offline=True)
    assert "offline" in world.refusal("add", KILN, "--update")
