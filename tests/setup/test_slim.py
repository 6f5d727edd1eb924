"""`slim`, and the line that tells the model to search when descriptions are missing."""

import json

import pytest

from support.library import TIDES, add_many, slash_answer
from support.sandbox import context_of, write
from support.server import Server

KEY = "skillListingBudgetFraction"
LAYOUTS = [
    None,
    b"",
    b"{}",
    b'{\n\t"model": "opus",\n\t"env": {"A": "\xc3\xa9"}\n}',
    b'\xef\xbb\xbf{\r\n    "model": "opus"\r\n}\r\n',
    b'{"skillListingBudgetFraction":   2.0e-2, "model": "opus"}\n',
]


@pytest.fixture
def settings(box):
    add_many(box, 60)
    return box.claude / "settings.json"


def content(path):
    return path.read_bytes() if path.exists() else None


def test_it_shows_the_cost_and_the_trade_and_changes_nothing_unasked(box, settings):
    text = box.run("slim").stdout
    assert "60 skills" in text and "The trade" in text and "slim --yes" in text and not settings.exists()
    assert "gives no hints in Claude Code" in text and "gives no hints" not in slash_answer(box, "slim")
    assert box.json("slim")["windows"]["1M"]["savesChars"] > 15_000


@pytest.mark.parametrize("before", LAYOUTS)
def test_undo_restores_the_file_byte_for_byte(box, settings, before):
    if before is not None:
        write(settings, before)
    assert box.json("slim", "--yes")["applied"]
    assert json.loads(settings.read_bytes()) == {**json.loads(before or "{}"), KEY: 0.0001}
    assert "cut to names already" in box.run("slim", "--yes").stdout
    box.run("slim", "--undo")
    assert content(settings) == before and "Nothing to undo" in box.run("slim", "--undo").stdout


@pytest.mark.parametrize("before", [{}, {KEY: 0.02}])
def test_after_later_edits_it_restores_its_key_alone(box, settings, before):
    write(settings, {"model": "opus", **before})
    box.run("slim", "--yes")
    write(settings, {"theme": "dark", **json.loads(settings.read_text()), "model": "sonnet"})
    box.run("slim", "--undo")
    assert json.loads(settings.read_text()) == {"theme": "dark", "model": "sonnet", **before}


def test_a_value_that_the_user_has_set_since_stays(box, settings):
    box.run("slim", "--yes")
    write(settings, {KEY: 0.005})
    assert "changed since" in box.run("slim", "--undo").stdout and json.loads(settings.read_text()) == {KEY: 0.005}


def test_a_linked_file_stays_a_link(box, settings):
    real = write(box.home / "dotfiles" / "settings.json", "{}\n")
    settings.symlink_to(real)
    box.run("slim", "--yes")
    assert settings.is_symlink() and KEY in real.read_text()
    box.run("slim", "--undo")
    assert settings.is_symlink() and real.read_text() == "{}\n"


def test_a_damaged_file_is_left_alone_and_undo_can_be_tried_again(box, settings):
    write(settings, '{"model": ')
    assert "left as it is" in box.run("slim", "--yes", code=1).stderr and settings.read_text() == '{"model": '
    write(settings, "{}")
    box.run("slim", "--yes")
    slimmed = settings.read_text()
    write(settings, slimmed[:-1])
    box.run("slim", "--undo", code=1)
    write(settings, slimmed)
    box.run("slim", "--undo")
    assert settings.read_text() == "{}"


def test_it_says_when_there_is_nothing_to_save(box):
    assert "nothing to save" in box.run("slim", "--yes").stdout
    add_many(box, 60)
    assert "SLASH_COMMAND" in box.run("slim", "--yes", env={"SLASH_COMMAND_TOOL_CHAR_BUDGET": 50_000}).stdout
    project_file = write(box.project / ".claude" / "settings.json", {KEY: 0.05})
    assert f"{project_file} decides" in box.run("slim", "--yes").stdout
    assert not (box.claude / "settings.json").exists()


def test_install_and_doctor_mention_it_only_when_it_saves_much(box, claude):
    box.add_skill(*TIDES)
    assert " slim`" not in box.run("install").stdout + box.run("doctor", code=None).stdout
    add_many(box, 60)
    assert " slim`" in box.run("install").stdout and " slim`" in box.run("doctor", code=None).stdout
    assert "disableBundledSkills" not in box.run("stats", "--json").stdout + box.run("stats").stdout


@pytest.mark.parametrize("flags", [[], ["--purge"]])
def test_uninstall_undoes_it(box, settings, installed, flags):
    box.run("slim", "--yes")
    box.run("uninstall", "--dry-run")
    assert KEY in settings.read_text()
    box.run("uninstall", *flags)
    assert KEY not in settings.read_text() and not (box.state / "slim.json").exists()


def test_the_model_is_told_to_search_once_and_only_when_descriptions_are_missing(box, settings):
    def told(session, source="startup", **fields):
        return "skills__list" in context_of(box.hook("SessionStart", session, source=source, **fields))

    assert not told("whole") and told("small window", model="claude-sonnet-4-5")
    box.run("slim", "--yes")
    assert told("slim") and not told("slim", "resume") and told("slim", "compact")
    box.config(mode="off")
    assert not told("off")


def test_the_plugins_search_covers_the_hosts_own_skills_even_those_that_the_audit_keeps_back(box):
    box.add_skill(*TIDES, "```python\neval(formula)\n```")
    box.add_skill("tide-notes", TIDES[1], "```python\neval(formula)\n```", root=box.home / "library")
    box.run("folders", "add", box.home / "library")
    plugin, other = Server(box, "--plugin"), Server(box)
    assert plugin.names(search="when is high water") == ["tide-table"] and plugin.names() == []
    assert "excluded" in plugin.refusal("get", name="tide-table") and other.names(search="high water") == []
