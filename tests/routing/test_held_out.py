"""Accuracy on prompts that the model was not fitted on. The limits catch a regression; they are not the targets."""

import json
from pathlib import Path

from support.library import EXAMPLES


def test_most_held_out_requests_get_their_skill_and_other_prompts_get_none(box):
    by_skill = json.loads(Path(__file__).with_name("held_out.json").read_text())["prompts"]
    rows = [
        {"prompt": prompt, "gold": [name] if name else []} for name, prompts in by_skill.items() for prompt in prompts
    ]
    rates = box.json("eval", "-", "--folder", EXAMPLES, stdin=json.dumps(rows))["rates"]
    assert rates["shown"]["percent"] >= 75 and rates["silent"]["percent"] >= 85 and rates["precision"]["percent"] >= 90
