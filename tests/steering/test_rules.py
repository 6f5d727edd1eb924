"""The user's rules, and what a project's have in common with them."""

import json

import pytest

from support.library import KILN, ORDINARY, TIDE_PROMPT, TIDES, edit, routed, slash_answer
from support.releases import git
from support.sandbox import PYTHON, context_of, write

both_scopes = pytest.mark.parametrize("scope", ["user", "project"])


@pytest.fixture(autouse=True)
def skills(box):
    box.add_skill(*TIDES)
    box.add_skill(*KILN)


def add(box, *words, **options):
    return box.run("rules", "add", "kiln-firing", *words, **options)


@both_scopes
def test_a_rule_names_its_skill_once_a_conversation(box, scope):
    add(box, "--phrase", "bump the timeout", "--path", "db/**", "--scope", scope)
    reply = box.hook("UserPromptSubmit", prompt=ORDINARY)
    assert f'"kiln-firing" applies here, by a rule of the {scope}' in context_of(reply)
    assert reply["systemMessage"].startswith("[singular] Hint: kiln-firing (")
    assert box.prompt(ORDINARY) == "" and edit(box, "db/a.sql") == {}
    assert "kiln-firing" in box.prompt(ORDINARY, session="other")
    box.hook("SessionStart", source="compact")
    assert "kiln-firing" in context_of(edit(box, "db/a.sql"))


@pytest.mark.parametrize(
    "phrase, prompt, fires",
    [
        ("ship it", "ok, SHIP   It!", True),
        ("ship it", "ship\nit", True),
        ("ship it", "ship items", False),
        ("ship it", "the airship it is", False),
        ("ship it", "ship. It is late", False),
        ("don't panic", "don’t panic", True),
        ("Größe", "die GRÖSSE bitte", True),
        ("café", "cafe\u0301 now", True),
        ("c++", "port it to C++", True),
        ("c++", "port it to C", False),
        ("发布", "请发布新版本", True),
        (".*a", "banana", False),
    ],
)
def test_a_phrase_is_whole_words_in_any_case(box, phrase, prompt, fires):
    add(box, "--phrase", phrase)
    assert routed(box, prompt)["shown"] == ["kiln-firing"] * fires


@pytest.mark.parametrize(
    "pattern, prompt, fires",
    [
        ("db/**", "look at db/migrations/001.sql.", True),
        ("db/**", "what is in @db/a.sql:12?", True),
        ("db/**", "see `./db/a.sql`, then [this](x)", True),
        ("db/**", "see db\\a.sql", True),
        ("db/**", "open PROJECT/db/a.sql", True),
        ("db/**", "the db is slow", False),
        ("db/**", "see src/db/a.sql or mydb/a.sql", False),
        ("db/**", "see https://example.com/db/a.sql or /elsewhere/db/a.sql", False),
        ("*.{tf,hcl}", "fix (infra/main.hcl)", True),
        ("*.tf", "fix main.tfvars", False),
        ("my docs/**", 'see @"my docs/a.md"', True),
        ("my docs/**", "see my\\ docs/a.md", True),
        ("db/**", "看看db/a.sql文件", True),
        ("db/**", " ".join(f"src/dbx{number}.py" for number in range(50)) + " db/a.sql", True),
        ("Dockerfile", "update the Dockerfile.", True),
        ("docs", "update the docs", False),
    ],
)
def test_a_path_is_mentioned(box, pattern, prompt, fires):
    add(box, "--path", pattern)
    assert routed(box, prompt.replace("PROJECT", str(box.project)))["shown"] == ["kiln-firing"] * fires


@pytest.mark.parametrize("tool", ["Edit", "MultiEdit", "Write", "NotebookEdit"])
def test_an_edit_gets_context_and_no_permission_decision(box, tool):
    add(box, "--path", "db/**")
    assert edit(box, "src/a.py", tool) == edit(box, "db/../a.py", tool) == edit(box, "../db/a.sql", tool) == {}
    assert set(edit(box, "db/new folder/a.sql", tool)["hookSpecificOutput"]) == {"hookEventName", "additionalContext"}


def test_a_subagent_that_edits_is_told_as_well_as_the_conversation(box):
    add(box, "--path", "db/**")
    assert edit(box, "db/a.sql", agent_id="a1") and not edit(box, "db/a.sql", agent_id="a1")
    assert edit(box, "db/a.sql", agent_id="a2") and edit(box, "db/a.sql")


def test_a_rule_goes_before_the_rankers_hint_and_does_not_replace_it(box):
    add(box, "--phrase", "harbour")
    assert routed(box, TIDE_PROMPT)["shown"] == ["kiln-firing", "tide-table"]


def test_a_rule_does_nothing_when_off_or_muted(box):
    add(box, "--phrase", "timeout", "--path", "db/**")
    box.config(mode="off")
    assert box.prompt(ORDINARY) == "" and edit(box, "db/a.sql") == {}
    box.config(mode="local", mutedSkills=["kiln-*"])
    assert box.prompt(ORDINARY) == "" and edit(box, "db/a.sql") == {}
    assert "did not name kiln-firing: it is muted" in slash_answer(box, "why")
    assert "does nothing: it is muted" in box.run("rules", "list").stdout


@both_scopes
def test_rules_are_listed_and_removed_in_the_chat(box, scope):
    for _ in range(2):
        slash_answer(box, f'rules add kiln-firing --phrase "Ship it" --path db/** --scope {scope}')
    rules = [{"phrase": "Ship it"}, {"path": "db/**"}]
    assert box.json("rules")["rules"] == [{"scope": scope, "skill": KILN[0], "problem": None, **one} for one in rules]
    assert "Removed 1 rule" in slash_answer(box, f"rules remove kiln-firing --phrase 'ship IT' --scope {scope}")
    assert 'path "db/**"' in slash_answer(box, "rules list")
    box.run("rules", "remove", "kiln-firing", "--scope", scope)
    assert "No rules" in box.run("rules").stdout
    assert "no such rule" in box.run("rules", "remove", "kiln-firing", "--scope", scope, code=1).stderr


@pytest.mark.parametrize(
    "words, cause",
    [
        (["kiln-firing"], "--phrase or --path"),
        (["kiln-fring", "--phrase", "x"], "`kiln-firing`"),
        (["kiln-firing", "--phrase", " !? "], "some words"),
        (["kiln-firing", "--phrase", "x" * 201], "200"),
        (["kiln-firing", "--path", "../x"], "out of the project"),
        (["kiln-firing", "--path", "~/x", "--scope", "project"], "out of the project"),
        (["kiln-firing", "--path", "*.a,*.b"], "once for each"),
        (["kiln-firing", "--phrase", "ship", "it"], "quotes"),
        (["kiln-firing", "--path", "*.{a,b"], "not closed"),
        (["kiln-firing", "--path", "{a,b}" * 6], "limit"),
    ],
)
def test_a_rule_that_could_not_work_is_refused(box, words, cause):
    done = box.run("rules", "add", *words, code=None)
    assert done.returncode and cause in done.stderr and box.json("rules")["rules"] == []


@pytest.mark.parametrize(
    "content, cause",
    [
        ('{"version": 1, "rules": [', "JSON"),
        ('{"version": 2}', "version"),
        ('{"version": ' + "7" * 4000 + "}", 'no valid "version"'),
        ('{"version": 1, "rules": [{"skill": "kiln-firing"}]}', "rule 1"),
        ('{"version": 1, "muted": "x"}', "muted"),
        (json.dumps({"version": 1, "rules": [{"skill": "a", "phrase": "b"}] * 201}), "limit"),
        (json.dumps({"version": 1, "note": "x" * 70_000}), "limit"),
    ],
    ids=range(7),
)
def test_a_wrong_file_is_named_and_kept_and_routing_goes_on(box, content, cause):
    path = write(box.project / "singular.rules.json", content)
    reply = box.hook("UserPromptSubmit", prompt=TIDE_PROMPT)
    assert "tide-table" in context_of(reply) and str(path) in reply["systemMessage"]
    assert cause in add(box, "--phrase", "x", "--scope", "project", code=1).stderr
    assert str(path) in box.run("doctor", code=1).stdout and path.read_text() == content


def test_a_file_as_an_editor_saves_it_keeps_its_other_keys(box):
    content = {"version": 1, "owner": "Zoë", "rules": [{"skill": "tide-table", "phrase": "timeout", "note": "ops"}]}
    text = json.dumps(content, indent=4, ensure_ascii=False).replace("\n", "\r\n")
    path = write(box.project / "singular.rules.json", b"\xef\xbb\xbf" + text.encode())
    assert routed(box, ORDINARY)["shown"] == ["tide-table"]
    add(box, "--path", box.project / "db" / "**", "--scope", "project")
    content["rules"].append({"skill": "kiln-firing", "path": "/db/**"})
    assert json.loads(path.read_text()) == content and edit(box, "db/a.sql")


@pytest.mark.archive
@both_scopes
def test_with_no_path_rule_an_edit_starts_no_python(box, scope):
    starts, python = box.root / "starts", box.root / "bin" / "python3"
    python.unlink()
    write(python, f'#!/bin/sh\necho >>"{starts}"; exec "{PYTHON}" "$@"\n').chmod(0o755)
    below = write(box.project / ".git" / "HEAD", "").parents[1] / "db"
    below.mkdir()
    assert edit(box, "db/a.sql") == {}
    add(box, "--phrase", "path", "--scope", scope)
    box.run("mute", "path", "--scope", scope)
    assert edit(box, "db/a.sql") == {} and not starts.exists()
    add(box, "--path", "db/**", "--scope", scope)
    assert "kiln-firing" in context_of(edit(box, "db/a.sql", cwd=below)) and starts.exists()


@pytest.mark.archive
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_the_launcher_finds_a_path_rule_however_the_file_was_saved(box, encoding):
    text = '{"version": 1, "rules": [{"skill": "kiln-firing", "path" :\r\n"db/**"}]}'
    write(box.project / "singular.rules.json", text.encode(encoding))
    assert "kiln-firing" in context_of(edit(box, "db/a.sql"))


@pytest.mark.parametrize("words", ["--path “db/**”", "--path `db/**`", "--path @db/", "--phrase “look at”"])
def test_a_rule_as_people_type_it_in_the_chat(box, words):
    slash_answer(box, f"rules add kiln-firing {words}")
    assert routed(box, "look at db/a.sql")["shown"] == ["kiln-firing"]


def test_brackets_in_a_path_are_said_to_be_literal(box):
    assert "stand for themselves" in add(box, "--path", "app/[id]/**").stderr
    assert edit(box, "app/[id]/page.tsx")


def test_an_absolute_path_counts_in_a_project_whose_own_has_a_space(box):
    project = write(box.root / "My Projects" / "app" / "db" / "a.sql", "").parents[1]
    add(box, "--path", "db/**")
    assert routed(box, f"look at {project}/db/a.sql now", cwd=project)["shown"] == ["kiln-firing"]


def test_a_path_in_a_worktree_starts_at_that_worktree(box):
    git(box, box.project, "init", "-q")
    git(box, box.project, "commit", "-q", "--allow-empty", "-m", "first")
    for folder in (".claude/worktrees/inner", "../beside"):
        git(box, box.project, "worktree", "add", "-q", folder)
    git(box, box.project, "init", "-q", "vendor/other")
    add(box, "--path", "db/**")
    assert not edit(box, "vendor/other/db/a.sql")
    assert edit(box, ".claude/worktrees/inner/db/a.sql") and edit(box, "../beside/db/a.sql", session="other")


@pytest.mark.parametrize("path", ["db/\ud800", "db/\0", "db/" + "a/" * 2000])
def test_an_edit_of_a_path_that_cannot_exist_is_passed_over(box, path):
    add(box, "--path", "db/**")
    assert edit(box, path) == {}


def test_mutes_in_the_users_rules_file_are_not_silently_ignored(box):
    write(box.state / "rules.json", {"version": 1, "muted": ["tide-table"]})
    assert "for a project's file" in box.run("rules", code=1).stdout
