"""What a conversation is given and what its history records, when room runs short or a step fails."""

import errno

import pytest

from singular.config.environment import Environment
from singular.hosts.host import OUTPUT_LIMIT
from singular.routing import load_waiting
from singular.state import history
from singular.system.text import utf16_length
from support.library import TIDE_PROMPT, TIDES
from support.sandbox import context_of, write
from support.world import KILN, KILN_PROMPT, REPO

GLAZE = f"{REPO}@glaze-mixing"
LONG = "Weigh 🧪 twice.\n" * 3000


def fail(*arguments, **options):
    raise OSError(errno.ENOSPC, "No space left on device")


@pytest.fixture
def in_process(box):
    if not box.in_process:
        pytest.skip("the fault is injected in this process")


@pytest.mark.parametrize("mode", ["suggest", "auto"])
@pytest.mark.parametrize("prompt", [TIDE_PROMPT, KILN_PROMPT])
def test_long_loads_share_the_output_limit_and_come_once_per_context(world, mode, prompt):
    box = world.box
    write(box.project / "package.json", {"dependencies": {"react": "1"}})
    box.add_skill(*TIDES)
    world.publish(GLAZE, "Mixes oxides by weight.", body=LONG)
    world.publish(body=LONG)
    world.warm()
    box.config(pinnedSkills=[GLAZE], mode=mode, contextBudgetChars=10**6)
    given = box.prompt(prompt)
    assert GLAZE in given and ("tide-table" if prompt == TIDE_PROMPT else KILN) in given
    assert utf16_length(given) <= OUTPUT_LIMIT
    assert box.run("route", prompt).stdout == given + "\n"
    # A load of `auto` that found no room was suggested, and comes with the next prompt.
    assert ("Loaded" in box.prompt(prompt)) == (mode == "auto" and prompt == KILN_PROMPT)
    assert box.prompt(prompt) == ""
    box.hook("SessionStart", source="compact")
    assert GLAZE in box.prompt(prompt)


def test_a_failed_auto_load_costs_nothing_that_was_settled_before_it(world, in_process, monkeypatch):
    box = world.box
    world.publish(GLAZE, "Mixes oxides by weight.", body="Weigh twice.")
    world.publish()
    world.warm()
    box.config(pinnedSkills=[GLAZE, "stranger/skills@x"], mode="auto", logging={"level": "info"})
    monkeypatch.setattr(load_waiting, "load_auto", fail)
    reply = box.hook("UserPromptSubmit", prompt=KILN_PROMPT)
    assert "Weigh twice." in context_of(reply) and f"/singular load {KILN}" in context_of(reply)
    assert "A skill in pinnedSkills was ignored" in reply["systemMessage"] and "No space" in reply["systemMessage"]
    assert GLAZE in str(box.log())


def test_a_compaction_counts_on_a_full_disk(box, in_process, monkeypatch):
    box.add_skill(*TIDES)
    assert "tide-table" in box.prompt(TIDE_PROMPT)
    monkeypatch.setattr(history, "append_line", fail)
    box.hook("SessionStart", source="compact")
    assert "tide-table" in box.prompt(TIDE_PROMPT)


def test_a_subject_with_a_tab_is_found_again(box):
    past = history.History(Environment(box.environment(), str(box.project)))
    past.add(history.HistoryEvent("pinned", f"{KILN}\t"))
    assert past.in_context(f"{KILN}\t", "pinned")
