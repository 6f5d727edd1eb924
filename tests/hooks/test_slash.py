import json

import pytest

from singular.system.files import Lock
from support.library import TIDE_PROMPT, TIDES, slash_answer


@pytest.mark.parametrize(
    "line, expected",
    [
        ("", "/singular load"),
        ("STATUS", "Skills: 1"),
        ("help", "/singular why"),
        ("help --all", "/singular mode"),
        ("mode --help", "usage: singular mode"),
        ("mode loud", "invalid choice"),
        ("statsu", "did you mean"),
        ("install", "runs in a terminal"),
        ("--json uninstall --purge", "terminal"),
        (f"route --why what's up? {TIDE_PROMPT}", "tide-table"),
    ],
)
def test_commands_are_answered_with_no_model_call(box, line, expected):
    box.add_skill(*TIDES)
    assert expected in slash_answer(box, line)


def test_mode_is_saved_and_other_keys_stay(box):
    box.config(colour=3)
    assert json.loads(slash_answer(box, "mode local --json"))["mode"] == "local"
    assert box.config() == {"colour": 3, "version": "1.0", "mode": "local"}


def test_arguments_never_reach_a_shell(box):
    slash_answer(box, "mode $(touch pwned); `touch pwned` 'unclosed")
    assert not list(box.root.rglob("pwned"))


def test_a_projects_own_singular_skill_is_left_alone(box):
    event = {"command_name": "singular", "command_source": "projectSettings", "command_args": "mode off"}
    assert box.hook("UserPromptExpansion", **event) == {} and box.config() == {}


def test_a_command_waits_for_a_lock_no_longer_than_the_budget(box):
    box.config(totalBudgetMs=50)
    with Lock(str(box.state / "locks" / "config")):
        assert "another Singular process" in box.slash("mode local")["systemMessage"]
    assert "mode" not in box.config()
