import json

import pytest

from support.library import ORDINARY, TIDE_PROMPT, TIDES


def call_agent(box, task):
    return box.hook("PreToolUse", tool_name="Agent", tool_input={"prompt": task, "subagent_type": "general-purpose"})


def test_the_hint_is_appended_to_the_task_with_no_permission_decision(box):
    box.add_skill(*TIDES)
    fallback = f' (if you have no such tool, read "{box.skills / TIDES[0] / "SKILL.md"}")'
    hint = box.prompt(TIDE_PROMPT).replace("before you start", f"before you start{fallback}")
    updated = {"prompt": f"{TIDE_PROMPT}\n\n{hint}", "subagent_type": "general-purpose"}
    assert call_agent(box, TIDE_PROMPT) == {
        "hookSpecificOutput": {"hookEventName": "PreToolUse", "updatedInput": updated},
        "systemMessage": "[singular] Hint to a subagent: tide-table (/singular why, /singular mute)",
    }
    assert call_agent(box, updated["prompt"]) == call_agent(box, ORDINARY) == {}


def test_a_subagents_hint_does_not_use_up_the_parents(box):
    box.add_skill(*TIDES)
    assert call_agent(box, TIDE_PROMPT) and box.prompt(TIDE_PROMPT)


@pytest.mark.parametrize("config", [{"subagentRouting": False}, {"mode": "off"}])
def test_it_can_be_switched_off(box, config):
    box.add_skill(*TIDES)
    box.config(**config)
    assert call_agent(box, TIDE_PROMPT) == {}


def test_a_call_that_cannot_be_written_back_is_left_as_it_is(box):
    box.add_skill(*TIDES)
    call = {"hook_event_name": "PreToolUse", "cwd": str(box.project), "tool_input": {"prompt": TIDE_PROMPT, "n": 1.5}}
    reply = box.raw_hook("PreToolUse", json.dumps(call).encode(), "Agent")
    assert reply["hookSpecificOutput"]["updatedInput"]["n"] == 1.5
    assert box.raw_hook("PreToolUse", json.dumps(call).replace("1.5}", "1e999}").encode(), "Agent") == {}
