"""The model may read a library skill that it was sent to, and nothing else."""

import pytest

from support.library import KILN, KILN_PROMPT, TIDE_PROMPT, TIDES, edit, may_read, slash_answer
from support.sandbox import PYTHON, context_of, skill_text, write


@pytest.fixture
def library(box):
    folder = box.home / "library"
    box.add_skill(*TIDES, "Use the almanac.", root=folder)
    box.add_skill(*KILN, root=folder)
    write(folder / "tide-table" / "references" / "ports.md", "Ports.")
    box.run("folders", "add", folder)
    return folder


def test_a_hinted_skills_files_may_be_read_in_that_conversation_and_count_as_one_use(box, library):
    own, bundled = library / "tide-table" / "SKILL.md", library / "tide-table" / "references" / "ports.md"
    assert not may_read(box, own)
    assert f'read "{own}"' in box.prompt(TIDE_PROMPT)
    assert may_read(box, own) and may_read(box, bundled) and may_read(box, own, agent_id="a1")
    assert not may_read(box, own, session="other") and not may_read(box, library / "kiln-firing" / "SKILL.md")
    assert box.json("stats")["skills"] == [{"name": "tide-table", "named": 1, "usedAfterHint": 1, "usedWithoutHint": 0}]


def test_what_skills_get_withholds_is_not_granted(box, library):
    folder, secret = library / "tide-table", write(box.home / "secret.txt", "x")
    write(folder / ".env", "x")
    write(folder / ".git" / "config", "x")
    write(folder / "big.txt", "x" * (2**20 + 1))
    write(library / "tide-table-2" / "notes.md", "x")
    box.add_skill("inner", "Is switched off.", extra="disable-model-invocation: true", root=folder)
    links = {"out.md": secret, "home": box.home, "env.md": folder / ".env", ".alias": folder / "references"}
    for name, target in links.items():
        (folder / name).symlink_to(target)
    box.prompt(TIDE_PROMPT)
    refused = [".env", ".git/config", "big.txt", "out.md", "home/secret.txt", "env.md", ".alias/ports.md", "references"]
    refused += ["../../secret.txt", "../tide-table-2/notes.md", "home/../SKILL.md", "inner/SKILL.md", "gone.md"]
    assert [name for name in refused if may_read(box, f"{folder}/{name}")] == []
    assert may_read(box, f"{folder}/references/../SKILL.md")


def test_of_a_loose_file_only_that_file_is_granted(box):
    path = write(box.home / "notes" / "tide-table.md", skill_text(*TIDES))
    diary = write(path.with_name("diary.txt"), "x")
    box.run("folders", "add", path.parent)
    assert str(path) in box.prompt(TIDE_PROMPT)
    assert may_read(box, path) and not may_read(box, diary)


def test_a_skill_that_is_a_link_is_read_by_either_path(box):
    real = box.add_skill(*TIDES, root=box.home / "clone")
    (box.home / "library").mkdir()
    (box.home / "library" / "tide-table").symlink_to(real.parent)
    box.run("folders", "add", box.home / "library")
    box.prompt(TIDE_PROMPT)
    assert may_read(box, real) and may_read(box, box.home / "library" / "tide-table" / "SKILL.md")


@pytest.mark.parametrize(
    "words", [["mode", "off"], ["config", "add", "blacklist", "tide-table"], ["config", "unset", "folders"]]
)
def test_a_grant_ends_with_the_settings_that_it_came_from(box, library, words):
    box.prompt(TIDE_PROMPT)
    box.run(*words)
    assert not may_read(box, library / "tide-table" / "SKILL.md")


def test_a_projects_skill_is_no_library_skill(box):
    path = box.add_skill(*TIDES, root=box.project / ".claude" / "skills" / "group")
    assert str(path) in box.prompt(TIDE_PROMPT) and not may_read(box, path)


def test_a_subagents_hint_and_the_users_rule_grant_too(box, library):
    box.hook("PreToolUse", tool_name="Agent", tool_input={"prompt": KILN_PROMPT})
    box.run("rules", "add", "tide-table", "--path", "db/**")
    edit(box, "db/a.sql", agent_id="a1")
    assert all(may_read(box, library / name / "SKILL.md", agent_id="a1") for name in (KILN[0], TIDES[0]))


def test_load_takes_a_library_skills_name(box, library):
    reply = box.slash("load Tide-Table")
    assert "Use the almanac." in context_of(reply) and "Loaded tide-table" in reply["systemMessage"]
    assert may_read(box, library / "tide-table" / "references" / "ports.md") and box.prompt(TIDE_PROMPT) == ""
    assert "Use the almanac." in box.run("load", "tide-table").stdout


def test_load_says_why_a_name_cannot_be_loaded(box, library):
    box.add_skill("own", "Is listed by the host.")
    box.config(blacklist=["kiln-*"])
    assert "type /own" in slash_answer(box, "load own")
    assert "blacklisted" in slash_answer(box, "load kiln-firing")
    assert "`tide-table`" in slash_answer(box, "load tide-tabel")


def test_folders_add_warns_of_a_folder_that_the_host_lists(box, library):
    box.add_skill("own", "Is listed by the host.")
    assert "already lists" in box.run("folders", "add", box.skills).stdout
    assert "already lists" not in box.run("folders", "add", write(box.home / "more" / "a.txt", "").parent).stdout


@pytest.mark.archive
def test_a_read_starts_python_only_after_a_hint_has_named_a_file(box, library):
    box.prompt(TIDE_PROMPT)
    starts, python = box.root / "starts", box.root / "bin" / "python3"
    (box.state / "python").unlink()
    python.unlink()
    write(python, f'#!/bin/sh\necho >>"{starts}"; exec "{PYTHON}" "$@"\n').chmod(0o755)
    path = library / "tide-table" / "SKILL.md"
    assert not may_read(box, path, session="other") and not starts.exists()
    assert may_read(box, path) and starts.exists()


@pytest.mark.parametrize("target", [".private/diary.md", "notes/diary.md", "library/tide-table/.hidden.md"])
def test_a_skill_file_that_is_a_link_opens_no_other_file(box, library, target):
    own, real = library / "tide-table" / "SKILL.md", write(box.home / target, skill_text(*TIDES))
    own.unlink()
    own.symlink_to(real)
    assert box.prompt(TIDE_PROMPT) and not may_read(box, own) and not may_read(box, real)


def test_a_link_in_a_registered_folder_of_the_project_opens_nothing_outside_it(box):
    private = box.add_skill(*TIDES, root=box.home / "private")
    own = box.add_skill(*KILN, root=box.project / "team")
    (box.project / "team" / "tide-table").symlink_to(private.parent)
    box.run("folders", "add", "team")
    assert box.prompt(TIDE_PROMPT) and box.prompt(KILN_PROMPT)
    assert may_read(box, own) and not may_read(box, private)
