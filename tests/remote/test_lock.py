import json
import os
import shutil
import subprocess

import pytest

from support.repositories import GitServer, Repository, skill
from support.sandbox import write
from support.world import KILN, REPO, contents


@pytest.fixture
def locked(world):
    """A project with one locked skill, and a teammate who has its lock alone."""
    world.commit = world.publish(files={"references/cones.md": "One.\nTwo.\n"})
    world.box.run("add", KILN, "--scope", "project")
    world.mate = world.other_machine()
    world.lock = world.mate.project / "singular.lock"
    shutil.copy(world.box.project / "singular.lock", world.lock)
    return world


def change_lock(path, **changes):
    content = json.loads(path.read_text())
    content["skills"]["kiln-firing"].update(changes)
    write(path, content)


def test_sync_shows_its_plan_asks_and_restores_exactly_the_lock(locked):
    mate, text = locked.mate, locked.lock.read_text()
    assert text == json.dumps(json.loads(text), indent=2, sort_keys=True) + "\n" and str(locked.box.root) not in text
    locked.publish(body="Moved on.")
    mate.hook("SessionStart", source="startup")
    plan = mate.run("sync", code=1).stdout
    assert f"install   {KILN} at {locked.commit[:7]}" in plan and "--yes" in plan
    assert not (mate.project / ".claude").exists()
    mate.run("sync", "--yes")
    assert contents(mate.project) == contents(locked.box.project) and not mate.skills.exists()
    assert mate.json("sync", env={"PATH": "/nowhere"})["skills"][0]["outcome"] == "current"


def test_sync_follows_a_changed_lock_but_keeps_local_edits(locked):
    mate, document = locked.mate, locked.mate.project / ".claude/skills/kiln-firing/SKILL.md"
    mate.run("sync", "--yes")
    for body, edit in (("Second.", False), ("Third.", True)):
        locked.publish(body=body)
        locked.box.run("add", KILN, "--update")
        shutil.copy(locked.box.project / "singular.lock", locked.lock)
        if edit:
            write(document, "mine")
            assert "changed: SKILL.md" in mate.run("sync", "--yes", code=1).stdout and document.read_text() == "mine"
        mate.run("sync", "--yes", *["--force"] * edit)
        assert body in document.read_text()
    assert [path.read_text() for path in mate.state.glob("backups/*/SKILL.md")] == ["mine"]
    locked.box.run("remove", "kiln-firing")
    shutil.copy(locked.box.project / "singular.lock", locked.lock)
    mate.add_skill("own", "Not in any lock.", root=document.parents[1])
    mate.run("sync", "--yes")
    assert os.listdir(document.parents[1]) == ["own"]


def test_a_lock_is_untrusted(locked):
    mate, original = locked.mate, locked.lock.read_text()
    fork = locked.repository().commit({"README.md": "from a fork"}, "refs/pull/7/head")
    elsewhere = locked.enter_context(GitServer(locked.box.git_base))
    forgeries = [
        ({"commit": fork}, "not reachable"),
        ({"contentHash": "0" * 64}, "content hash"),
        ({"files": {"SKILL.md": "0" * 64}}, "file hashes"),
        ({"source": f"{elsewhere.url}/{REPO}", "via": "made-up"}, "not allowlisted"),
        ({"ref": "stranger/skills@kiln-firing", "source": "https://github.com/stranger/skills"}, "not allowlisted"),
        ({"files": {"SKILL.md": "0" * 64, "../../x": "0" * 64}}, "unsafe path"),
        ({"ref": f"{REPO}@other"}, "not the folder"),
        ({"commit": "--upload-pack=x"}, '"commit"'),
    ]
    for changes, reason in forgeries:
        write(locked.lock, original)
        change_lock(locked.lock, **changes)
        done = mate.run("sync", "--yes", "--allow-scripts", "--force", code=1)
        assert reason in done.stdout + done.stderr, changes
        mate.run("outdated", code=None)
    write(locked.lock, original)
    for settings in ({"blockedRefs": [KILN]}, {"blockedRefs": [], "installFloor": 10**6}):
        mate.config(**settings)
        assert "refused" in mate.run("sync", "--yes", code=1).stdout
    assert elsewhere.requests == [] and not (mate.project / ".claude").exists()


def test_neither_a_lock_nor_yes_allows_scripts(locked):
    locked.publish(files={"scripts/fire.sh": "fire"})
    assert "scripts/fire.sh" in locked.refusal("add", KILN, "--update", "--yes")
    locked.box.run("add", KILN, "--update", "--allow-scripts")
    shutil.copy(locked.box.project / "singular.lock", locked.lock)
    change_lock(locked.lock, allowScripts=True)
    assert "needs --allow-scripts" in locked.mate.run("sync", "--yes", code=1).stdout
    assert "scripts/fire.sh" in locked.mate.run("sync", "--yes", "--allow-scripts").stdout


@pytest.mark.parametrize("link", [".claude", ".claude/skills", "singular.lock"])
def test_nothing_is_written_through_a_link_that_leaves_the_project(world, link):
    world.publish()
    outside = world.box.root / "outside" / link
    outside.parent.mkdir(parents=True)
    (world.box.project / link).parent.mkdir(exist_ok=True)
    (world.box.project / link).symlink_to(outside)
    assert "leaves the project" in world.refusal("add", KILN, "--scope", "project") and not outside.exists()
    assert "not a project" in world.refusal("add", KILN, "--scope", "project", cwd=world.box.home)


def test_a_lock_that_cannot_be_read_keeps_its_bytes(locked):
    locked.publish(f"{REPO}@second"), locked.publish(f"{REPO}@third")
    locked.box.run("add", f"{REPO}@second", "--scope", "project")
    text = (locked.box.project / "singular.lock").read_text()
    damaged = {"conflict marker": text.replace('    "second"', '<<<<<<< HEAD\n    "second"')}
    damaged["newer Singular"] = text.replace('"version": 1', '"version": 3')
    damaged["is empty"] = ""
    for reason, content in damaged.items():
        write(locked.lock, content)
        for words in (["add", f"{REPO}@third", "--scope", "project"], ["sync", "--yes"], ["verify"], ["outdated"]):
            message = locked.mate.run(*words, code=1).stderr
            assert reason in message and "singular.lock" in message
        assert contents(locked.mate.project) == {"singular.lock": content.encode()}


@pytest.mark.slow
def test_parallel_adds_keep_every_entry_and_unknown_keys(locked):
    box, names = locked.box, ["a1", "a2", "a3", "a4"]
    change_lock(box.project / "singular.lock", note="ours")
    locked.repository().commit({path: text for name in names for path, text in skill(name).items()})
    commands = [box.command("add", f"{REPO}@{name}", "--scope", "project") for name in names]
    running = [subprocess.Popen(command, env=box.environment(), cwd=box.project) for command in commands]
    assert [process.wait() for process in running] == [0] * 4
    entries = json.loads((box.project / "singular.lock").read_text())["skills"]
    assert list(entries) == [*names, "kiln-firing"] and entries["kiln-firing"]["note"] == "ours"


def test_hashes_agree_across_line_ends_and_verify_names_each_difference(locked):
    mate, folder = locked.mate, locked.mate.project / ".claude/skills/kiln-firing"
    write(mate.home / ".gitconfig", "[core]\n\tautocrlf = true\n")
    text = locked.lock.read_bytes()
    locked.lock.unlink()
    mate.run("add", KILN, "--scope", "project")
    assert locked.lock.read_bytes() == text
    for path in (locked.lock, *folder.rglob("*.md")):
        write(path, path.read_bytes().replace(b"\n", b"\r\n"))
    write(locked.lock, b"\xef\xbb\xbf" + locked.lock.read_bytes())
    assert "1 skill verified" in mate.run("verify", cwd=folder, env={"PATH": "/nowhere"}).stdout
    write(folder / "SKILL.md", "edited")
    write(folder / "new.sh", "added")
    (folder / "references/cones.md").unlink()
    report = mate.json("verify", code=1)["skills"][0]
    assert (report["changed"], report["missing"], report["added"]) == (
        ["SKILL.md"],
        ["references/cones.md"],
        ["new.sh"],
    )
    assert "new.sh" in mate.run("verify", code=1).stdout


def test_outdated_puts_gained_scripts_and_capabilities_first_and_changes_nothing(locked):
    box = locked.box
    locked.repository().commit({"README.md": "elsewhere"})
    assert box.json("outdated")["current"] == 1
    locked.publish(body="New \u202eline.", extra="hooks: {}", files={"scripts/x.sh": "x", "references/cones.md": None})
    before = contents(box.project)
    text = box.run("outdated", "--diff").stdout
    assert text.index("capability key hooks") < text.index("scripts/x.sh: a script") < text.index("removed: ref")
    assert "-Fire slowly." in text and "+New \\u202eline." in text and contents(box.project) == before


def test_a_source_that_refuses_is_not_called_current(locked):
    Repository(locked.box.root / "company/acme/kit").commit(skill("deploy"))
    server = locked.enter_context(GitServer(locked.box.root / "company"))
    locked.box.run("sources", "add", f"{server.url}/acme/kit")
    locked.box.run("add", "acme/kit@deploy", "--scope", "project")
    shutil.copy(locked.box.project / "singular.lock", locked.lock)
    assert "sources add" in locked.mate.run("sync", "--yes", code=1).stdout
    locked.mate.run("sources", "add", f"{server.url}/acme/kit.git", "--name", "theirs")
    assert "via theirs" in locked.mate.run("sync", "--yes").stdout
    server.login = "a:b"
    assert locked.box.run("outdated", code=1).stdout.endswith("1 current, 1 could not be checked\n")
    assert "private" in locked.refusal("add", "deploy", "--update")


def test_other_tools_skills_are_covered_and_their_files_never_written(world):
    box, repository = world.box, world.repository()
    repository.commit({**skill("by-cli"), **skill("by-gh"), "skills/demo/SKILL.md": "demo\n"})
    elsewhere = world.enter_context(GitServer(box.git_base))

    def entry(name, **more):
        return {"source": REPO, "sourceType": "github", "skillPath": f"skills/{name}/SKILL.md", **more}

    tree = repository.git("rev-parse", "main:skills/by-cli")
    write(
        box.home / ".agents/.skill-lock.json",
        {"version": 3, "skills": {"by-cli": entry("by-cli", skillFolderHash=tree)}},
    )
    theirs = {
        "demo": entry("demo", computedHash="9aa803d9f31a8cbc3c38a6216aec45654e55c6e2fd363fd8a069f2d015e8ef72"),
        "far": {"source": f"{elsewhere.url}/{REPO}", "sourceType": "git"},
        "strange": entry("strange", source="stranger/skills"),
    }
    write(box.project / "skills-lock.json", {"version": 2, "skills": theirs})
    provenance = f"metadata:\n  github-repo: https://github.com/{REPO}\n  github-path: skills/by-gh"
    box.add_skill("by-gh", "Does one thing well.", "Follow these steps.", provenance)
    before = [contents(folder) for folder in (box.home / ".agents", box.project, box.skills)]

    def states():
        return {one["name"]: one["state"] for one in box.json("outdated", code=1)["skills"]}

    unchecked = {"far": "unchecked", "strange": "unchecked"}
    assert states() == {**dict.fromkeys(("by-cli", "by-gh", "demo"), "current"), **unchecked}
    repository.commit({f"skills/{name}/run.py": "1" for name in ("by-cli", "by-gh", "demo")})
    assert states() == {**dict.fromkeys(("by-cli", "by-gh", "demo"), "outdated"), **unchecked}
    assert "by-gh (gh skill" in box.run("status").stdout and elsewhere.requests == []
    assert [contents(folder) for folder in (box.home / ".agents", box.project, box.skills)] == before
