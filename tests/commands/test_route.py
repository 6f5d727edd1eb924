import json

import pytest

from support.library import EXAMPLES, ORDINARY, OUTAGE, TIDE_PROMPT, TIDES
from support.sandbox import write


def test_why_shows_terms_and_scores_or_the_reason_for_silence(box):
    shown = box.run("route", OUTAGE, "--why", "--folder", EXAMPLES).stdout
    assert "* postmortem-writing" in shown and "blameless" in shown.partition("Terms:")[2]
    assert box.run("route", "/help", "--why").stdout.startswith("Silent: the prompt is a slash command")


def test_silence_prints_nothing_but_a_remark(box):
    done = box.run("route", ORDINARY, "--folder", EXAMPLES)
    assert done.stdout == "" and "no hint" in done.stderr


def test_words_need_no_quotes_and_may_come_from_standard_input(box):
    box.add_skill(*TIDES)
    assert box.run("route", *TIDE_PROMPT.split()).stdout == box.run("route", "-", stdin=TIDE_PROMPT).stdout != ""


def test_batch_treats_each_prompt_as_a_new_session(box):
    prompts = {"a": OUTAGE, 2: f"{OUTAGE}\u2028", "c": ORDINARY}
    lines = "\ufeff" + "\r\n\r\n".join(
        json.dumps({"id": key, "prompt": text}, ensure_ascii=False) for key, text in prompts.items()
    )
    output = box.run("route", "--batch", "-", "--folder", EXAMPLES, stdin=lines).stdout
    rows = [json.loads(line) for line in output.splitlines()]
    assert [(row["id"], row["shown"]) for row in rows] == [
        ("a", ["postmortem-writing"]),
        (2, ["postmortem-writing"]),
        ("c", []),
    ]
    assert list(rows[0]) == ["id", "ranked", "shown"] and rows[0]["ranked"][0] == "postmortem-writing"


@pytest.mark.parametrize("line", ["{nope", '{"id": 1}', "[]"])
def test_a_bad_batch_line_is_named(box, line):
    path = write(box.project / "prompts.jsonl", f'{{"prompt": "a"}}\n{line}\n')
    assert "line 2" in box.run("route", "--batch", path, code=1).stderr


@pytest.mark.parametrize("line, cause", [('{"prompt": "b",}', "a trailing comma"), ("// b", "a comment")])
def test_a_mistake_in_a_batch_line_is_named_whatever_the_line_ends(box, line, cause):
    path = write(box.project / "prompts.jsonl", f'{{"prompt": "a"}}\r{line}\r')
    assert f"line 2, is not JSON: {cause}\n" in box.run("route", "--batch", path, code=1).stderr


def test_misuse(box):
    box.run("route", code=2)
    assert "not a folder" in box.run("route", "x", "--folder", "nowhere", code=1).stderr
