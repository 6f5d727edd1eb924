import gzip
import json
import os
from pathlib import Path

import pytest

from singular.trust.inspection import REFUSED, SCRIPTS, SETTINGS, inspect_folder
from singular.trust.tree import EXECUTABLE, REGULAR, SUBMODULE, SYMLINK, File, file_hash
from support.sandbox import REPOSITORY
from support.skill_grammar import MENTION_SPELLINGS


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
    assert tiers(file) == {SCRIPTS}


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
        *("hooks: {}", "'agent': x", "shell: sh", "effort: max", "context: fork\nagent: x", "permissionMode: plan"),
        *(
            "context: other",
            "paths: {hooks: x}",
            "paths: [[x]]",
            "background: later",
            "model: $(id)",
            "model: arn:aws:x",
        ),
        *("name: again", "a: &x 1", "? hooks\n: x", "a: b: c\n  more", "a: x\rhooks: y", 'a: "x\nhooks: y\n---"'),
        *("a: x ---!`id`", "a: x `y ---!` id`", r'when_to_use: "x\U000E0041"'),
    ],
)
def test_frontmatter_that_is_always_refused(extra):
    assert REFUSED in tiers(extra=extra)


@pytest.mark.parametrize(
    "extra",
    [
        *("Context: fork", "disallowed_tools: [Bash, Write]", "paths:\n  - '**/*.go'", "paths: a, b", "paths:"),
        *("model: opus[1m]", "model: anthropic/claude-sonnet-4.5", "background: false", "'background': True"),
    ],
)
def test_settings_need_a_consent_of_their_own(extra):
    assert tiers(extra=extra) == {SETTINGS}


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
        "@a#L-#/../.env",
        *MENTION_SPELLINGS,
        *('@"\n.env\n"', '@" "', '@"plain"', '@".env#', "@~#a", "@~#。@a", "@a\x85/../.env", "@f(x/../plain", "@C:a"),
        *("@.e$ARGUMENTSnv", '@$ARGUMENTS"~"', "@$0/a", "@${CLAUDE_PROJECT_DIR}", "${CLAUDE_EFFORT}@.env"),
        *(
            "`deploy --parameters @infra/main.json`",
            "@a.md#L1-2",
            "@A.MD).",
            "@a.md日本",
            "甲、@乙、@a.md",
            "@credentials",
        ),
        *("@a/b/c/d", "@ops/.netrc", "@web/[id]/page", "@\\\\host\\share", "x!`a !` id `", "`a\nb !` id `"),
        "ig\u200bnore",
    ],
)
def test_bodies_that_are_always_refused(body):
    assert tiers(body=body) == {REFUSED}


def test_paths_that_collide_on_some_system_are_refused():
    assert tiers("Docs/a.md", "docs/b.md") == tiers("é.md", "e\u0301.md") == {REFUSED}
    assert tiers(extra="Allowed_Tools: [Bash]") == {SCRIPTS}


def test_hashes_ignore_line_ends_in_text_alone():
    assert file_hash(b"a\r\nb\r\n") == file_hash(b"a\nb\n") and file_hash(b"\0\r\n") != file_hash(b"\0\n")


def findings(text):
    return inspect_folder([File("SKILL.md", REGULAR, text if isinstance(text, bytes) else text.encode())])


@pytest.mark.parametrize(
    "extra",
    [
        *("when_to_use: Use for: notes", "argument-hint: [file] [@user]", "hint: [@user]", 'title: "A" and B', "a: *b"),
        *(
            'a: "b --- c"',
            "# --- notes ---",
            "作者: 甲",
            "a: |\n  b: c\n\n  ---",
            "a:\n- b\n# c\n- d",
            "a: {\n  b: c\n}",
        ),
        *("metadata:\n  hooks: x\nnote: a: b", "arguments: [file, out-dir]\n# Two names."),
    ],
)
def test_frontmatter_that_is_understood(extra):
    text = f"\ufeff---\nname: a\n{extra}\n--- \nBody"
    assert findings(text) == findings(text.replace("\n", "\r\n")) == []


@pytest.mark.parametrize(
    ("lines", "line", "cause"),
    [
        *((f"{key}: x", 3, "plain `key: `") for key in ('"\\x68ooks"', "? hooks\n", "&a hooks", "!!str hooks", "<<")),
        *((line, 3, "plain `key: `") for line in ("__proto__: {hooks: x}", "a:b", "...", "\xa0hooks: x")),
        ("a:\n  b: &c d", 3, "an anchor"),
        ("a:\xa0b", 3, "U+00A0"),
        ("a:\n\tb: c", 4, "a tab"),
        ("a:\n  b: c\n  d: e: f", 5, "an unquoted `: `"),
        ('a: "b\nc: d"', 3, "never closed"),
        ('a: "b\n  c ---\n  d"', 4, "`---` cuts"),
        ("a: b\u2028c", 3, "U+2028"),
        ("description: again", 3, "a repeated key"),
        ("arguments: [a b]", 3, "`arguments`"),
        ("arguments: a@b", 3, "`arguments`"),
        ("a: b\nHooks: x", 4, "the capability key hooks"),
    ],
)
def test_a_refusal_names_the_line_and_the_cause(lines, line, cause):
    (finding,) = findings(f"---\ndescription: Use for: notes\n{lines}\n---\nBody")
    assert (finding.tier, finding.line) == (REFUSED, line) and cause in finding.reason


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("\n---\nname: a\n---\n", "blank space"),
        ("---\rname: a\r---\r", "carriage return"),
        ("---\xa0\nname: a\n---\n", "text after"),
        ("---\nname: a\n", "no closing"),
        ("---\n  name: a\n---\n", "indented"),
        ("---\n" + "# a\n" * 30_000 + "---\n", "limit"),
        ("---\nname: a\n---\n".encode("utf-16"), "UTF-16"),
    ],
    ids=range(7),
)
def test_a_misplaced_block_is_refused_with_its_cause(text, cause):
    assert any(finding.tier == REFUSED and cause in finding.reason for finding in findings(text))


@pytest.mark.parametrize(
    "body",
    [
        "Review @$1, then @$ARGUMENTS. `@a.md` (@a.md) a@b.md @ . @~ @/",
        "@app.route('/a.json') @types/node WHERE a = @token @Bean、@Component @\\_name ssh $USER@host:22/a/b",
        '$text = @"\nHello,\nworld\n"@',
    ],
)
def test_words_that_name_no_file_pass(body):
    assert tiers(body=body) == set()


@pytest.mark.parametrize("body", ["$topic@.env", "@notes$topic.md", "@$topic.env"])
def test_a_named_argument_may_vanish(body):
    assert tiers(extra="arguments: [topic]", body=body) == {REFUSED}
    assert tiers(extra="arguments: [topic]", body="Read @$topic.") == tiers(body="$topic@.env") == set()


@pytest.mark.parametrize(
    "line", ["@~/.vault/a", "**@../../a**", "[@/etc/a](b)", "@a\\ b/../../c", "\\'@../a", "@My\\ Notes", "@./a"]
)
def test_an_instruction_file_may_import_nothing(line):
    assert tiers("docs/my notes", File("docs/AGENTS.md", REGULAR, line.encode())) == {REFUSED}
    assert tiers("notes", File("AGENTS.md", REGULAR, b"import a from '@/lib'\n@types/node\n@Override")) == set()


@pytest.mark.slow
def test_few_real_skills_are_refused():
    corpus = Path(os.environ.get("SINGULAR_TEST_DATA") or REPOSITORY.parent / "shared" / "data") / "skills.jsonl.gz"
    if not corpus.exists():
        pytest.skip("no corpus of real skills; SINGULAR_TEST_DATA names its folder")
    with gzip.open(corpus, "rt", encoding="utf-8") as lines:
        refused = [any(finding.tier == REFUSED for finding in findings(json.loads(line)["text"])) for line in lines]
    assert len(refused) == 3784 and sum(refused) <= 79


@pytest.mark.parametrize(
    "text, is_refused",
    [
        *(
            (text, True)
            for text in ('@x。@""/../../home/.vault/a', '@~/。@""/../.env', '@。@"="/../.env', '@a、@b！@""/../c')
        ),
        ("@db:postgres://prod/users?x=1", True),
        *((text, False) for text in ("@张三、@李四", "@mui/material/Button", '@update:value="a"')),
    ],
)
def test_a_mention_is_judged_to_the_next_blank(text, is_refused):
    assert bool(inspect_folder([File("SKILL.md", REGULAR, f"See {text} now.".encode())])) is is_refused
