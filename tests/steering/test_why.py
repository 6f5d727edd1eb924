"""Seeing the hints: the line for the user, `why` and `status`."""

import json

import pytest

from support.library import KILN, KILN_PROMPT, ORDINARY, TIDE_LINE, TIDE_PROMPT, TIDES, edit, slash_answer
from support.sandbox import context_of


@pytest.fixture(autouse=True)
def skills(box):
    box.add_skill(*TIDES)
    box.add_skill(*KILN)


def test_a_hint_shows_one_line_unless_that_is_switched_off(box):
    assert box.hook("UserPromptSubmit", prompt=TIDE_PROMPT)["systemMessage"] == TIDE_LINE
    assert box.hook("UserPromptSubmit", prompt=ORDINARY) == {}
    box.run("config", "set", "showHints", "false")
    reply = box.hook("UserPromptSubmit", prompt=KILN_PROMPT)
    assert "kiln-firing" in context_of(reply) and "systemMessage" not in reply


def test_why_explains_a_hint_and_then_a_silence(box):
    assert "No prompt has been routed in this conversation" in slash_answer(box, "why")
    box.prompt(TIDE_PROMPT)
    box.prompt("/singular why")
    assert "hinted tide-table" in slash_answer(box, "why")
    (judged, *_) = json.loads(slash_answer(box, "why --json"))["decision"]["judged"]
    assert judged["name"] == "tide-table" and judged["confidence"] > judged["needed"] and judged["basis"] == "subject"
    box.prompt(TIDE_PROMPT)
    assert "no hint, as the skill that fits was named earlier" in slash_answer(box, "why")
    box.prompt("/kiln-firing now")
    assert "no hint, as the prompt is a slash command" in slash_answer(box, "why")
    box.prompt(ORDINARY)
    assert f"no hint, as {box.json('route', ORDINARY)['silence']}" in slash_answer(box, "why")


def test_why_is_about_this_conversation_and_in_a_terminal_this_project(box):
    box.prompt(TIDE_PROMPT, session="one")
    box.prompt(KILN_PROMPT, session="two", cwd=box.home)
    assert "hinted tide-table" in slash_answer(box, "why", session="one")
    assert "hinted kiln-firing" in slash_answer(box, "why", session="two")
    assert "hinted tide-table" in box.run("why").stdout
    assert box.json("why", cwd=box.root / "tmp") == {"decision": None}


def test_why_names_a_mute_and_a_rule(box):
    box.run("mute", "tide-table")
    box.prompt(TIDE_PROMPT)
    assert "Muted, and so not considered: tide-table" in slash_answer(box, "why")
    box.run("rules", "add", "kiln-firing", "--path", "db/**")
    edit(box, "db/a.sql")
    answer = slash_answer(box, "why")
    assert "On an edit" in answer and "One of your path rules named kiln-firing" in answer


def test_why_says_when_the_mode_is_off(box):
    box.config(mode="off")
    box.prompt(TIDE_PROMPT)
    assert "mode is off" in slash_answer(box, "why")


def test_no_word_of_a_prompt_is_stored(box):
    box.prompt(f"{TIDE_PROMPT} at Zanzibarquay, tomorrow's password is xylophone77 in secrets/marmalade.txt")
    box.settle()
    assert "hinted tide-table" in slash_answer(box, "why")
    files = [path for path in box.state.rglob("*") if path.is_file() and "runtime" not in path.parts]
    stored = b"".join(path.read_bytes().lower() for path in files)
    assert b"tide-table" in stored and not any(word in stored for word in (b"zanzibar", b"xylophon", b"marmalad"))


def test_status_shows_the_last_hints_newest_first(box):
    assert "Last hints: none yet" in box.run("status").stdout
    box.prompt(TIDE_PROMPT)
    box.prompt(KILN_PROMPT)
    assert [hint["name"] for hint in box.json("status")["recentHints"]] == ["kiln-firing", "tide-table"]
    assert "Last hints: kiln-firing (" in slash_answer(box, "status")
