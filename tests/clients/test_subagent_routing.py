from support.claude import Claude
from support.library import TIDE_PROMPT, TIDES
from support.namespace import in_loopback_namespace


@in_loopback_namespace
def test_a_subagent_gets_the_hint_and_its_use_is_counted(box):
    claude = Claude(box)
    box.add_skill(*TIDES)
    task = {
        "description": "tides",
        "prompt": TIDE_PROMPT,
        "subagent_type": "general-purpose",
        "run_in_background": False,
    }
    claude.ask("hello", replies=[{"tool": "Agent", "input": task}, {"tool": "Skill", "input": {"skill": "tide-table"}}])
    parent, subagent = claude.told()[:2]
    assert "may fit" not in parent
    assert f'{TIDE_PROMPT}\n\n[singular] The skill "tide-table" may fit' in subagent
    claude.ask("/tide-table")
    assert box.json("stats")["skills"] == [{"name": "tide-table", "named": 1, "usedAfterHint": 1, "usedWithoutHint": 1}]
