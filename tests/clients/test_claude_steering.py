"""Seeing, correcting and steering the hints in the real Claude Code, and reading a library skill there."""

import json

from support.claude import Claude
from support.library import KILN, KILN_PROMPT, ORDINARY, TIDE_LINE, TIDE_PROMPT, TIDES
from support.namespace import in_loopback_namespace
from support.sandbox import write

STREAM = ["--output-format", "stream-json", "--verbose"]


def write_file(path):
    return {"tool": "Write", "input": {"file_path": str(path), "content": "select 1;\n"}}


def read_file(path):
    return {"tool": "Read", "input": {"file_path": str(path)}}


@in_loopback_namespace
def test_a_hint_why_mute_a_phrase_rule_and_a_path_rule(box):
    claude = Claude(box)
    box.config(mode="local")
    box.add_skill(*TIDES)
    box.add_skill(*KILN)
    box.add_skill("house-style", "Our conventions.")

    def command(line):
        output = claude.ask(f"/singular {line}", "--continue", *STREAM).stdout
        assert claude.requests == []
        return output

    assert TIDE_LINE in claude.ask(TIDE_PROMPT, *STREAM).stdout
    assert '"tide-table" may fit' in claude.told()[0] and TIDE_LINE not in claude.told()[0]
    assert "hinted tide-table" in command("why")
    assert "Muted tide-table" in command("mute")
    claude.ask(TIDE_PROMPT)
    assert "[singular] The skill" not in claude.told()[0]
    assert "Muted, and so not considered: tide-table" in command("why")

    command('rules add kiln-firing --phrase "bump the timeout"')
    command("rules add house-style --path db/** --scope project")
    assert "kiln-firing (your phrase rule)" in claude.ask(ORDINARY, *STREAM).stdout
    assert '"kiln-firing" applies here' in claude.told()[0]

    files = [box.project / name for name in ("src/a.sql", "db/a.sql", "db/b.sql")]
    shown = claude.ask("go on", "--permission-mode", "acceptEdits", *STREAM, replies=map(write_file, files)).stdout
    assert [text.count('"house-style" applies here') for text in claude.told()] == [0, 0, 1, 1]
    assert "house-style (project path rule)" in shown and all(path.exists() for path in files)
    # The rule gives context, and the user's own permission mode still refuses the edit.
    claude.ask("go on", "--permission-mode", "default", replies=[write_file(box.project / "db" / "c.sql")])
    assert '"house-style" applies here' in claude.told()[1] and not (box.project / "db" / "c.sql").exists()


@in_loopback_namespace
def test_a_hinted_library_skill_is_read_in_default_mode(box):
    claude, library = Claude(box), box.home / "library"
    own = box.add_skill(*TIDES, "OWN-TEXT", root=library)
    files = [own, write(own.parent / "ports.md", "BUNDLED-TEXT"), write(own.parent / ".env", "DOT-TEXT")]
    files += [box.add_skill(*KILN, "OTHER-TEXT", root=library), own.parent / "link.md"]
    files[-1].symlink_to(write(box.home / "secret.md", "SECRET-TEXT"))
    box.config(mode="local", folders=[str(library)])

    def texts_read(prompt):
        claude.ask(prompt, "--permission-mode", "default", replies=map(read_file, files))
        return [word for word in ("OWN", "BUNDLED", "DOT", "OTHER", "SECRET") if f"{word}-TEXT" in claude.told()[-1]]

    assert texts_read(ORDINARY) == []
    assert texts_read(TIDE_PROMPT) == ["OWN", "BUNDLED"]
    assert box.json("stats")["skills"] == [{"name": "tide-table", "named": 1, "usedAfterHint": 1, "usedWithoutHint": 0}]
    assert texts_read("/singular load tide-table") == ["OWN", "BUNDLED"]
    rule = {"skill": "kiln-firing", "phrase": "timeout"}
    write(box.project / "singular.rules.json", {"version": 1, "rules": [rule]})
    assert texts_read(ORDINARY) == [] and '"kiln-firing" applies here' in claude.told()[0]
    write(box.claude / "settings.json", {"permissions": {"deny": [f"Read(/{own.parent}/ports.md)"]}})
    assert texts_read(TIDE_PROMPT) == ["OWN"]


@in_loopback_namespace
def test_eval_history_reads_the_transcripts_that_the_client_wrote(box):
    claude = Claude(box)
    box.config(mode="local")
    box.add_skill(*TIDES)
    path = box.add_skill(*KILN, root=box.home / "library")
    box.run("folders", "add", box.home / "library")
    use_tides = {"tool": "Skill", "input": {"skill": "tide-table"}}
    task = {"description": "tides", "prompt": TIDE_PROMPT, "subagent_type": "general-purpose"}
    # Before Singular is installed, the model finds a skill by itself.
    claude.ask(TIDE_PROMPT, replies=[use_tides], inline=False)
    claude.ask(ORDINARY, "--continue", "--fork-session", inline=False)
    before = box.json("eval", "--history")
    assert (before["prompts"], before["hinted"], before["usedWithoutHint"], before["foreseen"]) == (2, 0, 1, 1)
    assert before["named"] == [{"prompt": TIDE_PROMPT, "skills": ["tide-table"]}]

    claude.ask(TIDE_PROMPT)
    claude.ask("/singular why", "--continue")
    claude.ask(KILN_PROMPT, "--continue", replies=[read_file(path)])
    claude.ask("hello", replies=[{"tool": "Agent", "input": {**task, "run_in_background": False}}, use_tides])
    after = box.json("eval", "--history")
    counts = {row.pop("name"): row for row in after["skills"]}
    assert counts == {
        "tide-table": {"wouldName": 2, "hinted": 2, "usedAfterHint": 1, "usedWithoutHint": 1, "foreseen": 1},
        "kiln-firing": {"wouldName": 1, "hinted": 1, "usedAfterHint": 1, "usedWithoutHint": 0, "foreseen": 0},
    }, json.dumps(after)
    assert (after["prompts"], after["followedPercent"], after["skippedLines"]) == (5, 66.7, 0)
