import subprocess

import pytest

from singular.commands.framework.parsing import actions_of, parser_for
from singular.commands.framework.table import COMMANDS


def test_help_shows_the_everyday_commands(box):
    text = box.run("help").stdout
    shown = [line.split()[0] for line in text.splitlines() if line.startswith("  ")]
    assert 8 <= len(shown) <= 12 and {"status", "why", "mute", "rules", "slim"} <= set(shown)
    assert "help --all" in text and box.run("--help").stdout == text
    assert len(box.json("help")["commands"]) == len(COMMANDS)


def test_help_for_all_fits_a_screen_and_names_every_command(box):
    lines = box.run("help", "--all").stdout.splitlines()
    assert len(lines) <= 36 and max(map(len, lines)) <= 100
    assert all(any(f" {command.name} " in line for line in lines) for command in COMMANDS)


@pytest.mark.parametrize("command", COMMANDS, ids=lambda command: command.name)
def test_every_command_has_help(box, command):
    assert f"singular {command.name}" in box.run(command.name, "--help").stdout
    assert all("--json" in parser_for(command, *action).format_help() for action in actions_of(command).items())


@pytest.mark.parametrize("command", COMMANDS, ids=lambda command: command.name)
def test_help_has_no_placeholder_that_the_generated_reference_would_show(command):
    arguments = [argument for action in actions_of(command).values() for argument in action.arguments]
    assert [argument.names for argument in arguments if "%(" in argument.options.get("help", "")] == []


@pytest.mark.parametrize(
    "words, next_step",
    [(["rout"], "`route`"), (["skills", "lst"], "`list`"), (["route", "x", "--wy"], "`--why`"), (["skills"], "list")],
)
def test_a_typo_gets_a_suggestion(box, words, next_step):
    done = box.run(*words, code=2)
    assert done.stdout == "" and next_step in done.stderr and len(done.stderr.splitlines()) == 2


def test_no_command_means_status(box):
    assert box.run().stdout.startswith("Singular ") and box.json()["mode"] == "suggest"


def test_a_closed_pipe_is_no_error_message(box):
    child = subprocess.Popen(
        box.command("help"), stdout=subprocess.PIPE, stderr=subprocess.PIPE, env=box.env, cwd=box.project
    )
    child.stdout.close()
    assert (child.stderr.read(), child.wait()) == (b"", 141)
