"""No write follows a project's link out of the project, or onto something else in it. The user's own links work."""

import json
import os
import shutil

import pytest

from support.faults import run_with_fault
from support.releases import git
from support.sandbox import write
from support.world import KILN


def link(path, target):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.symlink_to(target)
    return path


def everything(box):
    """The whole sandbox, but for what any run may write."""
    paths = (path for path in box.root.rglob("*") if not {"runtime", "locks", "cache"} & set(path.parts))
    kept = (path for path in paths if path.name != "singular.log")
    return {path: os.readlink(path) if path.is_symlink() else path.is_file() and path.read_bytes() for path in kept}


def refuses(box, named, *words, **options):
    before = everything(box)
    done = box.run(*words, code=1, **options)
    assert f"{named} is a link" in done.stderr and everything(box) == before


@pytest.mark.parametrize(
    ("host", "path", "target"),
    [
        ("cursor", ".cursor/mcp.json", "../../outside/mcp.json"),
        ("cursor", ".cursor", "../outside"),
        ("cursor", ".cursor", "../nowhere/.cursor"),
        ("codex", ".codex/config.toml", "../../home/.bash_profile"),
        ("codex", ".codex/hooks.json", "../../outside/hooks.json"),
        ("claude", ".mcp.json", "../home/.claude.json"),
        ("cursor", ".cursor/mcp.json", "../loop/../exit/mcp.json"),
        ("cursor", ".cursor/mcp.json", "../exit/mcp.json"),
        ("codex", ".codex/config.toml", "../.git/hooks/pre-commit"),
        ("codex", ".codex", ".git"),
        ("codex", ".codex", "store.git/refs"),
        ("codex", ".codex/config.toml", "../build.sh"),
        ("codex", ".codex", ".cargo"),
        ("cursor", ".cursor/mcp.json", "../.mcp.json"),
        ("gemini", ".gemini/settings.json", "../.claude/settings.json"),
        ("qwen", ".qwen/settings.json", "../app/settings.json"),
        ("pi", ".pi/extensions", "../../outside"),
        ("opencode", ".opencode/plugins/singular.js", "../../app/singular.js"),
    ],
)
def test_a_hosts_project_file_is_not_written_through_a_stray_link(box, host, path, target):
    for name, text in {".git/HEAD": "", "store.git/HEAD": "", "store.git/objects/x": "", "build.sh": "# make"}.items():
        write(box.project / name, text)
    write(box.project / "app/settings.json", {"port": 80}), write(box.project / "app/singular.js", "// theirs")
    write(box.root / "outside/mcp.json", "{}")
    link(box.project / "loop", "loop"), link(box.project / "exit", "../outside")
    refuses(box, link(box.project / path, target), "install", f"--{host}", "--scope", "project", "--force")


def test_uninstall_and_purge_leave_what_a_link_leads_to(box):
    box.run("install", "--cursor", "--scope", "project")
    moved = (box.project / ".cursor").rename(box.root / "elsewhere")
    named = link(box.project / ".cursor", moved)
    refuses(box, named, "uninstall", "--cursor", "--scope", "project", "--force")
    refuses(box, named, "uninstall", "--purge", cwd=box.home)
    (moved / "mcp.json").unlink()
    box.run("uninstall", "--cursor", "--scope", "project")
    assert moved.is_dir() and not (box.state / "hosts.json").exists()


def test_a_variable_does_not_make_a_projects_link_the_users(box):
    named = link(box.project / ".codex/config.toml", box.home / ".bash_profile")
    refuses(box, named, "install", "--codex", "--scope", "project", env={"CODEX_HOME": named.parent})


def test_subfolders_and_worktrees(world):
    box = world.box
    world.publish()
    git(box, box.project, "init", "-q")
    git(box, box.project, "commit", "-qm", "Start", "--allow-empty")
    git(box, box.project, "worktree", "add", "-q", ".claude/worktrees/one")
    worktree, package = box.project / ".claude/worktrees/one", box.project / "package"
    shared = write(box.project / ".cursor/mcp.json", "{}")
    named = link(worktree / "sub/.cursor", shared.parent)
    refuses(box, named, "install", "--cursor", "--scope", "project", cwd=named.parent)
    named = link(worktree / ".claude/skills", "../../../skills")
    refuses(box, named, "add", KILN, "--scope", "project", cwd=worktree / "sub")
    named = link(box.project / "skills.zip", box.home / ".profile")
    refuses(box, named, "pack", "-o", "../../../skills.zip", KILN, cwd=worktree)
    link(package / ".cursor", "../.cursor")
    box.run("install", "--cursor", "--scope", "project", cwd=package)
    assert "singular" in shared.read_text()


@pytest.mark.parametrize(
    ("path", "target"),
    [
        (".claude", "../../home/.claude"),
        (".claude/skills", "../../../nowhere/skills"),
        (".claude/skills", ".."),
        (".claude/skills", "../src"),
        (".claude", ".GIT"),
        ("singular.lock", "../singular.lock"),
        ("singular.lock", "package.json"),
    ],
)
def test_skills_and_the_lock_are_not_changed_through_a_stray_link(world, path, target):
    box, project = world.box, world.box.project / "skills"
    project.mkdir()
    world.publish()
    box.run("add", KILN, "--scope", "project", cwd=project)
    (project / path).rename(box.root / "moved")
    named = link(project / path, target)
    for words in (["add", KILN, "--scope", "project"], ["sync", "--yes"], ["remove", "kiln-firing"]):
        refuses(box, named, *words, "--force", cwd=project)


def test_links_within_a_project_to_the_same_kind_of_thing_are_followed(world):
    box = world.box
    world.publish()
    link(box.project / ".claude/skills", "../.agents/skills")
    outside = write(box.root / "outside/spare/keep.txt", "Mine.")
    box.run("add", KILN, "--scope", "project")
    assert (box.project / ".agents/skills/kiln-firing/SKILL.md").exists()
    link(box.project / ".agents/.singular-stage", outside.parents[1])
    link(box.project / ".agents/skills/kiln-firing/out", outside.parent)
    backup = box.json("remove", "kiln-firing", "--force")["backup"]
    assert outside.exists() and os.path.islink(f"{backup}/out") and not os.listdir(box.project / ".agents/skills")
    shared = write(box.project / "config/mcp.json", {"mcpServers": {}})
    link(box.project / ".cursor/mcp.json", "../config/mcp.json")
    box.run("install", "--cursor", "--scope", "project")
    assert "singular" in shared.read_text()


@pytest.mark.parametrize(
    ("path", "target"), [("out/a.zip", "../../home/.profile"), ("out", "../home"), ("out", ".git")]
)
def test_a_pack_is_not_written_through_a_stray_link(box, path, target):
    box.add_skill("ours", "Ours.", root=box.project / "skills")
    write(box.project / ".git/HEAD", "")
    refuses(box, link(box.project / path, target), "pack", "-o", "out/a.zip", "./skills")


@pytest.mark.parametrize("cwd", ["home", "home/.claude", "home/notes", "dotfiles"])
def test_the_users_own_links_are_written_through(world, cwd):
    box, dotfiles = world.box, world.box.root / "dotfiles"
    world.publish()
    for folder in (box.home / ".git", box.home / "notes", dotfiles / "mine", dotfiles / ".git"):
        folder.mkdir(parents=True)
    link(box.skills, dotfiles / "mine"), link(box.home / "a.zip", dotfiles / "b.zip")
    link(box.home / ".cursor/mcp.json", dotfiles / "cursor.json")
    box.run("install", "--cursor", "--scope", "project" if cwd == "home" else "user", cwd=box.root / cwd)
    box.run("add", KILN, cwd=box.root / cwd)
    box.run("pack", "-o", "~/a.zip", KILN, cwd=box.root / cwd)
    assert all((dotfiles / name).exists() for name in ("cursor.json", "mine/kiln-firing", "b.zip"))
    box.run("remove", "kiln-firing", cwd=box.root / cwd)
    assert not os.listdir(dotfiles / "mine")


@pytest.mark.parametrize("path", [".claude", ".claude/skills", "singular.lock"])
@pytest.mark.archive
@pytest.mark.slow
def test_recovery_does_not_follow_a_link_that_came_after_the_kill(world, path):
    box, journal = world.box, world.box.state / "install-journal.json"
    world.publish()
    box.run("add", KILN, "--scope", "project")
    for step in range(1, 40):
        run_with_fault(box, "kill", step, "remove", "kiln-firing")
        if journal.exists():
            break
    stage = json.loads(journal.read_text())["stage"]
    shutil.move(box.project / ".claude/skills/kiln-firing", f"{stage}/spare-0")
    link(box.project / path, (box.project / path).rename(box.root / "tmp" / os.path.basename(path)))
    before = everything(box)
    box.run("verify", cwd=box.home)
    del before[journal]
    assert everything(box) == before


def test_recovery_of_a_finished_removal_moves_nothing_through_a_link(box):
    stage, outside = box.project / ".claude/.singular-stage", box.root / "outside/skills"
    write(stage / "spare/SKILL.md", "Planted."), outside.mkdir(parents=True)
    folder = link(box.project / ".claude/skills", outside) / "kiln-firing"
    journal = {"version": 1, "folder": str(folder), "stage": str(stage), "root": None, "install": None, "inode": 0}
    write(box.state / "install-journal.json", journal)
    box.run("verify", "--scope", "user")
    assert not os.listdir(outside) and not (box.state / "install-journal.json").exists()
