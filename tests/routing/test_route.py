"""`route`: one decision, the same for the hook and the commands, that changes nothing."""

import json

from singular.config.context import Context
from singular.hosts.claude import CLAUDE
from singular.library.library import Library
from singular.routing.decision import Hint, Load, Request, StackLine, Suggestion
from singular.routing.route import route
from singular.state.history import History
from support.library import TIDE_PROMPT, TIDES
from support.sandbox import write
from support.world import KILN, KILN_PROMPT, REPO, contents

GLAZE = f"{REPO}@glaze-mixing"


def context_of(box):
    return Context(str(box.project), in_host=True, variables=box.environment())


def events_of(box, session="s1"):
    history = History(context_of(box).environment, session)
    return [(event.kind, event.subject, event.root) for event in history.events]


def furnish(world):
    """A stack, an installed skill, and two third-party skills in the catalogue."""
    write(world.box.project / "package.json", {"dependencies": {"react": "1"}})
    world.box.add_skill(*TIDES)
    world.publish(GLAZE, "Mixes oxides by weight.", body="Weigh twice.")
    world.publish()
    world.warm()


def test_it_returns_typed_items_and_changes_nothing(world):
    furnish(world)
    world.box.config(pinnedSkills=[GLAZE], mode="suggest")
    context = context_of(world.box)
    library, history = Library(context, CLAUDE), History(context.environment, "s1")
    library.refresh()
    before, asked = contents(world.box.root), len(world.registry.requests)
    for prompt, kinds in [(TIDE_PROMPT, [StackLine, Hint, Load]), (KILN_PROMPT, [Load, Suggestion])] * 2:
        assert list(map(type, route(Request(prompt, context, CLAUDE, library, history)).items)) == kinds
    assert contents(world.box.root) == before and len(world.registry.requests) == asked
    assert not history.events and not world.box.processes()


def test_the_command_prints_all_that_the_hook_gives(world):
    furnish(world)
    box = world.box
    box.run("load", GLAZE)
    for number, pinned in enumerate([[], [GLAZE]]):
        box.config(pinnedSkills=pinned)
        for prompt, expected in [(TIDE_PROMPT, "Stack: "), (KILN_PROMPT, f"/singular load {KILN}")]:
            given = box.prompt(prompt, session=f"{number} {prompt}")
            assert expected in given and ("Weigh twice." in given) == bool(pinned)
            assert box.run("route", prompt).stdout == given + "\n" and box.json("route", prompt)["context"] == given
            assert given in box.run("route", prompt, "--why").stdout
    details = box.json("route", KILN_PROMPT)
    assert (details["shown"], details["suggested"], details["loads"]) == ([], [KILN], [GLAZE])
    told = box.hook("UserPromptSubmit", prompt=KILN_PROMPT)["systemMessage"]
    assert "\n".join(details["notices"]) == told and "To use it, type" in box.run("route", KILN_PROMPT).stderr
    row = json.loads(box.run("route", "--batch", "-", stdin=json.dumps({"prompt": KILN_PROMPT})).stdout)
    assert (row["shown"], row["suggested"]) == ([], [KILN])


def test_the_command_names_a_load_that_it_would_have_to_fetch(world):
    furnish(world)
    world.box.config(pinnedSkills=[GLAZE], mode="auto")
    asked = len(world.registry.requests)
    done = world.box.run("route", KILN_PROMPT)
    assert f"{GLAZE} is not on this machine yet" in done.stderr and f"auto would fetch and load {KILN}" in done.stderr
    assert world.pins() == {} and len(world.registry.requests) == asked and not world.box.processes()


def test_a_skill_that_is_loaded_is_not_suggested_beside_it(world):
    furnish(world)
    world.box.config(pinnedSkills=[KILN])
    given = world.box.prompt(KILN_PROMPT)
    assert "Fire slowly." in given and "may fit" not in given
    row = json.loads(world.box.run("route", "--batch", "-", stdin=json.dumps({"prompt": KILN_PROMPT})).stdout)
    assert row["loads"] == [KILN] and "suggested" not in row and world.box.json("route", KILN_PROMPT)["suggested"] == []


def test_the_history_holds_what_happened_in_order(world):
    furnish(world)
    box, root = world.box, str(world.box.skills)
    box.prompt(KILN_PROMPT)
    box.hook("PreToolUse", tool_name="Agent", tool_input={"prompt": TIDE_PROMPT})
    assert "tide-table" in box.prompt(TIDE_PROMPT)
    box.hook("PostToolUse", tool_name="Skill", tool_input={"skill": "tide-table"})
    box.slash(f"load {GLAZE}")
    box.hook("SessionStart", source="compact")
    box.prompt("/tide-table")
    assert [event for event in events_of(box) if event[0] != "decision"] == [
        ("prompt", "", ""),
        ("suggested", KILN, ""),
        ("subagent", "tide-table", root),
        ("prompt", "", ""),
        ("stack", "", ""),
        ("hint", "tide-table", root),
        ("used", "tide-table", ""),
        ("loaded", GLAZE, ""),
        ("reset", "", ""),
        ("stack", "", ""),
        ("used", "tide-table", root),
    ]


def test_a_torn_line_in_the_history_costs_only_itself(box):
    box.add_skill(*TIDES)
    box.prompt(TIDE_PROMPT)
    (path,) = (box.state / "cache" / "sessions").iterdir()
    path.write_bytes(path.read_bytes() + b"\nskill:from-an-older-release\nhint:cut\t/ro")
    box.hook("PostToolUse", tool_name="Skill", tool_input={"skill": "other"})
    assert [event[0] for event in events_of(box)] == ["prompt", "decision", "hint", "used"]
    assert [event[1] for event in events_of(box)[2:]] == ["tide-table", "other"]
