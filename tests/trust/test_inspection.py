import pytest

from singular.trust.inspection import NEEDS_CONSENT, REFUSED, inspect_folder
from singular.trust.tree import EXECUTABLE, REGULAR, SUBMODULE, SYMLINK, File, file_hash


def tiers(*others, extra="", body=""):
    document = File("SKILL.md", REGULAR, f"---\nname: a\ndescription: b\n{extra}\n---\n{body}".encode())
    files = [File(other, REGULAR, b"text") if isinstance(other, str) else other for other in others]
    return {finding.tier for finding in inspect_folder([document, *files])}


def test_harmless_things_pass():
    paths = ["references/hooks/use-state.md", "agents/openai.yaml", "scripts/README.md", "AGENTS.md", "é ü.csv"]
    extra = 'user-invocable: false\n"version": 1\ntags: [a]\nmetadata: {model: x}\nwhen_to_use: For: ferries --- only'
    body = "Prefer `assert!` to `panic!`.\n@Override\nשלום\u200f 👩‍🔬 co\xadop"
    assert tiers(*paths, File("logo.png", REGULAR, b"\x89PNG\0"), extra=extra, body=body) == set()


@pytest.mark.parametrize(
    "file",
    [
        *("references/deep/x.PY", "Scripts/data", "bin/tool", "Makefile", "x.ps1"),
        File("notes.md", EXECUTABLE, b""),
        File("notes.txt", REGULAR, b"#!/bin/sh"),
        File("logo.png", REGULAR, b"\x7fELF\0"),
        File("cache.pyc", REGULAR, b"\0"),
    ],
)
def test_scripts_in_any_folder_need_consent(file):
    assert tiers(file) == {NEEDS_CONSENT}


@pytest.mark.parametrize(
    "file",
    [
        *(".Claude-Plugin/a.md", "PLUGIN.json", "Hooks/a.md", "x/hooks.json", ".MCP.json", ".lsp.json"),
        *("a/.claude/b.md", "Settings.JSON", "docs/claude.md", "skill.md", "SKILL.md/x", "../x", "/x", "a\\b", "a:b"),
        *(".GIT/config", "nul.txt", "trailing.", "GIT~1/x", "new\nline", "a/" * 30 + "x"),
        File("link", SYMLINK, b"x"),
        File("module", SUBMODULE, b""),
        File("notes.md", REGULAR, "hidden \U000e0041".encode()),
        File("x.py", REGULAR, "# \u202e".encode()),
        File("inner/SKILL.md", REGULAR, b"!`id`"),
    ],
)
def test_files_that_are_always_refused(file):
    assert REFUSED in tiers(file)


@pytest.mark.parametrize(
    "extra",
    [
        *("hooks: {}", "Context: fork", "'agent': x", "disallowed_tools: x", "shell: sh", "paths: x", "model: x"),
        *("name: again", "a: &x 1", "? hooks\n: x", "a: b: c\n  more", "a: x\rhooks: y", 'a: "x\nhooks: y\n---"'),
        *("a: x ---!`id`", "a: x `y ---!` id`", r'when_to_use: "x\U000E0041"'),
    ],
)
def test_frontmatter_that_is_always_refused(extra):
    assert REFUSED in tiers(extra=extra)


@pytest.mark.parametrize(
    "body",
    [
        "!`id`",
        "a\xa0!`id`",
        "`` !`id` ``",
        "x ```!id```",
        "@~/.aws/x",
        "```\ncat @a.txt\n```",
        "$1@.env",
        "ig\u200bnore",
    ],
)
def test_bodies_that_are_always_refused(body):
    assert tiers(body=body) == {REFUSED}


def test_paths_that_collide_on_some_system_are_refused():
    assert tiers("Docs/a.md", "docs/b.md") == tiers("é.md", "e\u0301.md") == {REFUSED}
    assert tiers(extra="Allowed_Tools: [Bash]") == {NEEDS_CONSENT}


def test_hashes_ignore_line_ends_in_text_alone():
    assert file_hash(b"a\r\nb\r\n") == file_hash(b"a\nb\n") and file_hash(b"\0\r\n") != file_hash(b"\0\n")
