"""What a hook waits for, and what it never does twice."""

import fcntl
import os
import shutil
import subprocess
import sys
import threading
import zipfile
from pathlib import Path

import pytest

from singular.remote.installed.sanitizer_version import sanitizer_sources, versioned_key
from singular.system.cache import read_value, write_value
from support.repositories import GitServer, Repository, skill
from support.sandbox import PYTHON, REPOSITORY, context_of, write
from support.world import KILN, KILN_PROMPT, REPO

LARGE = "A line of a long reference.\n" * 2000


def held(box, *names):
    files = [write(box.state / "locks" / name, "").open() for name in names]
    for file in files:
        fcntl.flock(file, fcntl.LOCK_EX)
    return files


def may_read(box, path):
    reply = box.hook("PreToolUse", tool_name="Read", tool_input={"file_path": str(path)})
    return reply.get("hookSpecificOutput", {}).get("permissionDecision") == "allow"


@pytest.mark.parametrize("step", ["sanitizing", "pinning"])
@pytest.mark.parametrize("way", ["pinnedSkills", "auto", "typed"])
def test_work_that_does_not_fit_is_finished_in_the_background(world, way, step):
    box = world.box
    world.publish()
    if way == "auto":
        box.config(mode="auto")
        world.warm()
    box.config(totalBudgetMs=300, pinnedSkills=[KILN] if way == "pinnedSkills" else [])

    def ask():
        return box.slash(f"load {KILN}") if way == "typed" else box.hook("UserPromptSubmit", prompt=KILN_PROMPT)

    # The step cannot end before the hook has.
    locks = held(box, *(["pins"] if step == "pinning" else [f"documents-{digit:x}" for digit in range(16)]))
    reply = ask()
    assert "in the background" in reply["systemMessage"] and "Fire slowly." not in context_of(reply)
    assert way == "typed" or "background" not in ask().get("systemMessage", "")
    for lock in locks:
        lock.close()
    box.settle()
    shutil.rmtree(box.git_base)
    assert KILN in world.pins() and "Fire slowly." in context_of(ask())
    assert not [*box.state.glob("locks/job-load*"), *box.state.glob("cache/jobs/load*")]


def test_a_server_slower_than_the_budget_delays_only_its_own_skill(world):
    world.publish()
    world.publish(f"{REPO}@ready", body="Here already.")
    world.box.run("load", f"{REPO}@ready")
    github, go_on = world.serve_github(), threading.Event()
    answer = github.answer
    github.answer = lambda request: go_on.wait(60) and answer(request)
    world.box.config(pinnedSkills=[KILN, f"{REPO}@ready"], totalBudgetMs=300)
    told = world.box.prompt("hi")
    assert "Here already." in told and "Fire slowly." not in told
    go_on.set()
    world.box.settle()
    told = world.box.prompt("hi")
    assert "Fire slowly." in told and "Here already." not in told


def test_a_failure_that_came_too_late_is_named_at_the_next_try(world):
    world.box.config(totalBudgetMs=0)
    assert "in the background" in world.box.slash("load anthropics/nothing@x")["systemMessage"]
    world.box.settle()
    assert "anthropics/nothing was not found" in world.box.slash("load anthropics/nothing@x")["systemMessage"]


def test_a_silent_source_is_loaded_from_its_copy(world):
    Repository(world.box.root / "company" / "acme" / "kit").commit(skill("kiln", body="From the copy."))
    server = world.enter_context(GitServer(world.box.root / "company"))
    world.box.run("sources", "add", f"{server.url}/acme/kit.git")
    server.hangs = True
    world.box.config(totalBudgetMs=1000)
    world.box.slash("load acme/kit@kiln")
    world.box.settle(15)
    assert "From the copy." in world.loaded("acme/kit@kiln")


def test_a_failed_load_is_not_repeated_by_each_conversation(world):
    world.publish(body="word " * 500_000)
    github = world.serve_github()
    world.box.config(pinnedSkills=[KILN])
    assert "limit of 2 MB" in world.box.hook("UserPromptSubmit", prompt="hi")["systemMessage"]
    asked = len(github.requests)
    assert "limit of 2 MB" in world.box.hook("UserPromptSubmit", prompt="hi", session="next")["systemMessage"]
    assert len(github.requests) == asked
    world.publish()
    assert "Fire slowly." in world.loaded(KILN) and "Fire slowly." in world.box.prompt("hi", session="third")


@pytest.mark.archive
def test_a_later_conversation_neither_sanitizes_nor_starts_a_process(world):
    box = world.box
    world.publish()
    box.config(pinnedSkills=[KILN])
    first = box.prompt("hi")
    box.settle()

    def imports(session):
        done = subprocess.run(
            [PYTHON, "-I", "-S", "-X", "importtime", box.plugin / "launch.py", "hook", "prompt"],
            input=f'{{"session_id": "{session}", "prompt": "hi"}}',
            env=box.environment(),
            cwd=box.project,
            capture_output=True,
            text=True,
        )
        assert "Fire slowly." in done.stdout
        return {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}

    assert not imports("unchanged") & {"re", "typing", "hashlib", "subprocess"}
    os.utime(box.state / "pins.json")
    modules = imports("changed")
    assert "re" in modules and not modules & {"singular.trust.sanitizer", "subprocess"}
    assert box.prompt("hi", session="later") == first


def test_what_changes_a_pinned_skill_holds_from_the_next_conversation(world):
    box = world.box
    world.publish(body="Version one.")
    box.config(pinnedSkills=[KILN])

    def told():
        first, second = (box.prompt("hi", session=os.urandom(4).hex()) for _ in range(2))
        assert first == second
        return first

    assert "Version one." in told()
    world.publish(body="Version two.")
    document = Path(box.json("load", KILN, "--update")["folder"]) / "SKILL.md"
    assert "Version two." in told()
    document.chmod(0o600)
    document.write_text(document.read_text().replace("two", "six"))
    assert "Version two." in told() and "Version two." in document.read_text()
    for change in ({"blockedRefs": [KILN]}, {"allowlist": []}, {"installFloor": 9000}):
        box.config(**change)
        assert told() == ""
        box.config(blockedRefs=[], allowlist=["anthropics"], installFloor=1)
        assert "Version two." in told()
    world.registry.list(KILN, audit="fail")
    box.config(cacheTtlHours=0)
    assert "audit" in world.refusal("add", KILN) and told() == ""


def test_a_large_document_is_sanitized_once_for_its_content(world):
    world.publish(files={"long.md": LARGE})
    world.box.run("load", KILN)
    (kept,) = [path for path in (world.box.state / "cache/documents").iterdir() if "text" in read_value(str(path))]
    write_value(str(kept), {"text": "As it was sanitized before.", "changes": []})
    world.publish(body="Changed.")
    world.publish(f"{REPO}@other", files={"same.md": LARGE})
    for words, name in (([KILN, "--update"], "long.md"), ([f"{REPO}@other"], "same.md")):
        assert (Path(world.box.json("load", *words)["folder"]) / name).read_text() == "As it was sanitized before."


def test_the_sanitizers_version_covers_every_module_that_it_imports():
    script = "import sys, singular.trust.documents; print(*(m for m in sys.modules if m.count('.') > 1))"
    printed = subprocess.check_output([sys.executable, "-S", "-c", script], cwd=REPOSITORY / "src", text=True)
    imported = {name.removeprefix("singular.").replace(".", "/") for name in printed.split() if "singular" in name}
    assert "trust/sanitizer" in imported and imported <= set(sanitizer_sources())


def test_another_sanitizers_documents_are_neither_served_nor_granted(world):
    box = world.box
    world.publish()
    box.config(pinnedSkills=[KILN])
    loaded = box.json("load", KILN)
    document = Path(loaded["folder"]) / "SKILL.md"
    assert loaded["folder"].endswith(versioned_key(loaded["contentHash"])[:16]), "the archive and the source agree"
    first_release = write(box.state / "store" / f"kiln-firing-{loaded['contentHash'][:16]}" / "SKILL.md", "Stale.")
    assert may_read(box, document) and not may_read(box, first_release) and loaded["folder"] in box.prompt("hi")
    box.plugin = Path(shutil.copytree(box.plugin, box.root / "newer"))
    with zipfile.ZipFile(box.archive) as old, zipfile.ZipFile(box.plugin / "singular.pyz", "w") as new:
        for member in old.infolist():
            is_changed = member.filename.endswith("system/text.py")
            new.writestr(member, old.read(member.filename) + (b"# Changed.\n" if is_changed else b""))
    assert not may_read(box, document)
    told = box.prompt("hi", session="newer")
    assert "Fire slowly." in told and loaded["folder"] not in told


def test_a_dry_run_starts_no_job_and_pins_nothing(world):
    world.publish()
    world.box.config(pinnedSkills=[KILN])
    assert "Fire slowly." in world.box.run("hook", "prompt", "--dry-run", "hi").stdout
    assert world.pins() == {} and not (world.box.state / "cache/loads").exists()
