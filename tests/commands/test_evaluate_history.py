"""`eval --history` on made-up transcripts. tests/clients has it on those of the real client."""

import json

import pytest

from support.library import ORDINARY, TIDE_PROMPT, TIDES
from support.releases import files_below
from support.sandbox import write


def typed(box, text, **fields):
    return {"type": "user", "cwd": str(box.project), "message": {"role": "user", "content": text}, **fields}


def transcript(box, *rows, name="one"):
    lines = [row if isinstance(row, bytes) else json.dumps(row).encode() for row in rows]
    return write(box.claude / "projects" / "project" / f"{name}.jsonl", b"\n".join(lines))


@pytest.fixture(autouse=True)
def skill(box):
    box.add_skill(*TIDES)


def test_it_changes_no_transcript_and_stores_none_of_their_text(box):
    path = transcript(box, typed(box, f"{TIDE_PROMPT} at Zanzibarquay"), typed(box, ORDINARY))
    before = files_below(path.parents[1])
    text = box.run("eval", "--history").stdout
    assert "Zanzibarquay" in text and "2 prompts in 1 conversation" in text and "1 of them would get a hint" in text
    assert files_below(path.parents[1]) == before and box.json("stats")["skills"] == []
    others = [file for file in box.root.rglob("*") if file.is_file() and not file.is_symlink() and file != path]
    assert not any(b"zanzibar" in file.read_bytes().lower() for file in others)


def test_lines_that_it_does_not_know_are_skipped(box):
    unknown = [{"type": "new-kind"}, {"type": "user", "message": 3}, {"type": "assistant", "message": {"content": [1]}}]
    unknown += [typed(box, TIDE_PROMPT, isMeta=True), typed(box, [{"type": "tool_result", "content": TIDE_PROMPT}])]
    damaged = [b'{"type": "us', b"\xff\x00\x80", b"[1]", b"[" * 200_000, typed(box, "x" * 5 * 2**20)]
    transcript(box, *unknown, *damaged, typed(box, TIDE_PROMPT, cwd="/gone\0"), b'{"cut off')
    report = box.json("eval", "--history")
    assert (report["prompts"], report["promptsWithHint"], report["skippedLines"]) == (1, 1, 6)


def test_each_conversation_is_routed_with_its_own_projects_skills(box):
    (box.skills / "tide-table" / "SKILL.md").unlink()
    box.add_skill(*TIDES, root=box.root / "harbour" / ".claude" / "skills")
    here = transcript(box, typed(box, TIDE_PROMPT))
    transcript(box, typed(box, TIDE_PROMPT, cwd=str(box.root / "harbour")), name="two")
    report = box.json("eval", "--history")
    assert (report["conversations"], report["promptsWithHint"]) == (2, 1)
    assert box.json("eval", "--history", here)["promptsWithHint"] == 0


def test_a_prompt_cannot_write_to_the_terminal(box):
    transcript(box, typed(box, f"\x1b[2J{TIDE_PROMPT}\x07"))
    assert box.run("eval", "--history").stdout.replace("\n", "").isprintable()


def test_with_no_transcripts_it_says_where_it_looked(box):
    assert str(box.claude / "projects") in box.run("eval", "--history", code=1).stderr
