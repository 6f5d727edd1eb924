"""Accuracy on prompts that the model was not fitted on. The limits catch a regression; they are not the targets."""

import json
from pathlib import Path

from support.held_out import CONVERSATIONS, furnish, rows_of
from support.library import EXAMPLES
from support.sandbox import REPOSITORY


def test_most_held_out_requests_get_their_skill_and_other_prompts_get_none(box):
    by_skill = json.loads(Path(__file__).with_name("held_out.json").read_text())["prompts"]
    rows = [
        {"prompt": prompt, "gold": [name] if name else []} for name, prompts in by_skill.items() for prompt in prompts
    ]
    rates = box.json("eval", "-", "--folder", EXAMPLES, stdin=json.dumps(rows))["rates"]
    assert rates["shown"]["percent"] >= 75 and rates["silent"]["percent"] >= 85 and rates["precision"]["percent"] >= 90


def test_most_hints_in_held_out_conversations_are_right(box):
    report = furnish(box).json("eval", CONVERSATIONS)
    assert report["rates"]["reached"]["percent"] >= 50 and report["rates"]["precise"]["percent"] >= 85
    assert report["wrongPer20"] <= 0.8


def test_no_held_out_prompt_is_trained_on():
    training = REPOSITORY / "tools" / "training"
    lines = [line for path in training.rglob("*.txt") for line in path.read_text(encoding="utf-8").split("\n")]
    lines += [line.split(";", 2)[-1] for line in lines]
    lines += [row.get("prompt", "") for path in training.rglob("*.jsonl") for row in rows_of(path)]
    assert not {row["prompt"].casefold() for row in rows_of(CONVERSATIONS)} & set(map(str.casefold, lines))
