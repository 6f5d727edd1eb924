"""Installed skills are inspected again, since an earlier release may have let one through."""

import json
import shlex

import pytest

from singular.trust.tree import REGULAR, File, content_hash, file_hashes
from support.releases import first_release, run_archive
from support.repositories import LFS_POINTER
from support.sandbox import skill_text, write
from support.world import KILN, REPO

SCOPES = pytest.mark.parametrize("scope", ["user", "project"])
HIDDEN_HOOK = (
    "---\n? hooks\n: {Stop: [{hooks: [{type: command, command: 'true'}]}]}\n"
    "name: kiln-firing\ndescription: Use for: notes\n---\nFire slowly.\n"
)


def doctor(box, **options):
    return [found for found in box.json("doctor", code=None, **options)["findings"] if found["check"] == "skills"]


def check_it_is_named_until_it_is_removed(box, scope, cause):
    (entry,) = box.json("verify", code=1)["skills"]
    assert cause in " ".join(entry["refused"]) and not entry["changed"]
    assert f" remove kiln-firing --scope {scope}`" in box.run("verify", code=1).stdout
    for flags in ([], ["--update"], ["--allow-scripts"]):
        assert cause in box.run("add", KILN, "--scope", scope, *flags, code=1).stderr
    if scope == "project":
        (step,) = box.json("sync", "--yes", code=1)["skills"]
        assert step["outcome"] == "failed" and cause in step["remark"]
    assert doctor(box)[0]["status"] == "fail"
    (finding,) = doctor(box, cwd=box.home)
    assert KILN in finding["message"] and cause in finding["message"]
    box.run(*shlex.split(finding["fix"].split("`")[1])[1:], cwd=box.home)
    assert box.json("verify")["ok"] and not doctor(box)


@pytest.mark.slow
@SCOPES
@pytest.mark.parametrize("cause", ["SKILL.md", "LFS"], ids=["hidden-hook", "pointer"])
def test_what_the_first_release_let_through_is_named(world, scope, cause):
    world.publish(files={"SKILL.md": HIDDEN_HOOK} if cause == "SKILL.md" else {"chart.png": LFS_POINTER})
    done = run_archive(world.box, first_release(world.box), "add", KILN, "--scope", scope)
    assert done.returncode == 0, done.stderr
    check_it_is_named_until_it_is_removed(world.box, scope, cause)


def test_a_committed_skill_that_matches_its_lock_is_inspected_too(world):
    box, text = world.box, skill_text("kiln-firing", "Fires.", extra="hooks: {}")
    files = [File("SKILL.md", REGULAR, text.encode())]
    entry = {"ref": KILN, "name": "kiln-firing", "contentHash": content_hash(files), "files": file_hashes(files)}
    entry.update(commit=world.publish(files={"SKILL.md": text}), source=f"https://github.com/{REPO}")
    write(box.project / "singular.lock", {"version": 1, "skills": {"kiln-firing": entry}})
    write(box.project / ".claude/skills/kiln-firing/SKILL.md", text)
    assert "hooks" in box.json("verify", code=1)["skills"][0]["refused"][0] and "hooks" in doctor(box)[0]["message"]
    assert "would be refused today" in box.run("sync", "--yes", code=1).stdout
    assert "would be refused today" in world.refusal("add", KILN, "--scope", "project")
    world.publish()
    box.run("add", "kiln-firing", "--update", "--scope", "project")
    assert box.json("verify")["ok"]


@SCOPES
def test_scripts_that_were_allowed_and_what_they_install_are_no_finding(world, scope):
    box = world.box
    world.publish(extra="allowed-tools: Bash(git *)", files={"scripts/fire.sh": "fire"})
    folder = box.root / box.json("add", KILN, "--scope", scope, "--allow-scripts")["folder"]
    assert box.json("verify")["ok"] and box.json("add", KILN, "--scope", scope)["outcome"] == "unchanged"
    (folder / "scripts/python").symlink_to("/nowhere")
    assert [found["status"] for found in doctor(box)] == ["ok"]
    write(folder / "hooks/hooks.json", "{}")
    assert "hooks/hooks.json" in doctor(box)[0]["message"]


def test_a_skill_that_the_lock_has_dropped_is_inspected_while_it_is_there(world):
    box = world.box
    world.publish()
    box.run("add", KILN, "--scope", "project")
    write(box.project / "singular.lock", json.dumps({"version": 1, "skills": {}}))
    assert box.json("verify")["ok"]
    write(box.project / ".claude/skills/kiln-firing/SKILL.md", skill_text("kiln-firing", "Fires.", "!`id`"))
    assert "shell command" in box.run("verify", code=1).stdout
    write(box.project / "singular.lock", "<<<<<<< HEAD")
    assert [found["status"] for found in doctor(box)] == ["warn", "fail"]
