"""Parses a command line, or `/singular`'s words, into an action and its arguments."""

from __future__ import annotations

import argparse
import importlib
import os
import shlex
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import NamedTuple, NoReturn

from singular.commands.framework.call import Action, Call, Console, Result, flag
from singular.commands.framework.table import COMMANDS, Command
from singular.config.context import Context
from singular.config.host_table import HOST_TABLE
from singular.system.errors import SingularError, UsageError

_COMMON_FLAGS = [
    flag("--json", "print the result as JSON"),
    flag("--verbose", "say more, on standard error", "-v"),
    flag("--quiet", "print no warnings or progress", "-q"),
]
_COMMON_NAMES = [name for argument in _COMMON_FLAGS for name in argument.names]


class HelpWanted(Exception):  # noqa: N818 - not an error
    """`--help` was given; the message is the help."""


class Invocation(NamedTuple):
    command: Command
    action: Action
    args: argparse.Namespace


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(message, f"see `{self.prog} --help`")

    def print_help(self, file: object = None) -> None:
        raise HelpWanted(self.format_help().rstrip())


def suggestion(word: str, known: Iterable[str], otherwise: str) -> str:
    import difflib

    close = difflib.get_close_matches(word.lower(), list(known), 1)
    return f"did you mean `{close[0]}`?" if close else otherwise


def actions_of(command: Command) -> dict[str, Action]:
    actions: dict[str, Action] = importlib.import_module(f"singular.commands.{command.module}").ACTIONS
    return actions


def parser_for(command: Command, words: str, action: Action) -> argparse.ArgumentParser:
    summary = action.summary or command.summary
    parser = _Parser(f"singular {command.name} {words}".strip(), description=summary, allow_abbrev=False)
    for argument in [*action.arguments, *_COMMON_FLAGS]:
        parser.add_argument(*argument.names, **argument.options)
    return parser


def choose_command(words: Sequence[str]) -> tuple[Command, list[str]]:
    """The command that `words` name, and the words after it. No name means `status`."""
    common = set(_COMMON_NAMES) - {"-v"}
    leading = next((position for position, word in enumerate(words) if word not in common), len(words))
    name, *rest = words[leading:] or ["status"]
    if name in ("--help", "-h"):
        name = "help"
    elif name == "--version":
        name = "status"
    elif name.startswith("-"):
        name, rest = "status", [name, *rest]
    for command in COMMANDS:
        if name.lower() in (command.name, *command.aliases):
            return command, [*words[:leading], *rest]
    known = (command.name for command in COMMANDS)
    raise UsageError(f'there is no command "{name}"', suggestion(name, known, "see `singular help --all`"))


def parse(words: Sequence[str]) -> Invocation:
    command, rest = choose_command(words)
    actions = actions_of(command)
    chosen, rest = _choose_action(command, actions, rest)
    parser = parser_for(command, chosen, actions[chosen])
    if not chosen and len(actions) > 1:
        parser.formatter_class = argparse.RawDescriptionHelpFormatter
        parser.epilog = _action_list(command, actions)
    # No flag has a space in its name, so "-v is broken" is text, which argparse would take for the flag.
    rest = [f" {word}" if word.startswith("-") and " " in word.partition("=")[0] else word for word in rest]
    args, unknown = parser.parse_known_args(rest)
    if unknown and "--" not in rest:
        args, unknown = parser.parse_known_intermixed_args(rest)
    if unknown and actions[chosen].for_skills:
        _point_to_skill_command(command, actions[chosen], unknown, "--all" in rest)
    if unknown:
        flags = [name for argument in actions[chosen].arguments for name in argument.names if name.startswith("-")]
        flags += [argument.names[0] for argument in _COMMON_FLAGS]
        otherwise = (
            "put quotes around a value with spaces, or " * (unknown[0][:1] != "-") + f"see `{parser.prog} --help`"
        )
        raise UsageError(f'unexpected "{unknown[0]}"', suggestion(unknown[0], flags, otherwise))
    return Invocation(command, actions[chosen], args)


def _point_to_skill_command(command: Command, action: Action, words: list[str], has_all: bool) -> None:
    """Other tools' `install`, `update` and `uninstall` are for skills. Here they are for Singular itself."""
    from singular.trust.names import is_skill_id
    from singular.trust.references import parse_reference

    for word in words:
        with suppress(SingularError):
            if "/" in word and not word.endswith(".pyz"):
                parse_reference(word.replace("*", "x"))
            elif command.name == "install" or not is_skill_id(word) or "." in word or word.lower() in HOST_TABLE:
                continue
            break
    else:
        return
    meant = action.for_skills.format(shlex.quote(word)) + " --all" * (has_all and command.name == "install")
    raise UsageError(f"`{command.name}` is for Singular itself, not for a skill", f"run `singular {meant}`")


def _choose_action(command: Command, actions: dict[str, Action], rest: list[str]) -> tuple[str, list[str]]:
    positions = [position for position, word in enumerate(rest) if word not in _COMMON_NAMES]
    for length in (2, 1):
        chosen = " ".join(rest[position] for position in positions[:length]).lower()
        if chosen and len(positions) >= length and chosen in actions and chosen.count(" ") == length - 1:
            return chosen, [word for position, word in enumerate(rest) if position not in positions[:length]]
    given = " ".join(rest[position] for position in positions[:2] if not rest[position].startswith("-"))
    if "" in actions and (len(actions) == 1 or not given or rest[positions[0]].startswith("-")):
        return "", rest
    if "--help" in rest or "-h" in rest:
        raise HelpWanted(f"singular {command.name}: {command.summary}\n\n{_action_list(command, actions)}")
    stem = f"{given} ".lstrip()
    if following := [name[len(stem) :] for name in actions if name and name.startswith(stem)]:
        typed = f"singular {command.name} {given}".strip()
        raise UsageError(f"`{typed}` needs an action", "choose from: " + ", ".join(following))
    choices = "choose from: " + ", ".join(filter(None, actions))
    raise UsageError(f'`singular {command.name}` has no action "{given}"', suggestion(given, actions, choices))


def _action_list(command: Command, actions: dict[str, Action]) -> str:
    width = max(map(len, actions))
    return "\n".join(f"  {command.name} {name:<{width}}  {action.summary}" for name, action in actions.items() if name)


def project_folder(args: argparse.Namespace) -> str | None:
    """The folder given with `--cwd`, if the action takes that flag."""
    given: str | None = getattr(args, "cwd", None)
    folder = given and os.path.expanduser(given)
    if folder and not os.path.isdir(folder):
        raise SingularError(f"--cwd {given} is not a folder", "give the project's folder")
    return folder


def run(invocation: Invocation, context: Context, console: Console, session_id: str = "") -> Result:
    if not invocation.action.any_config:
        context.settings.require_valid()
    return invocation.action.run(Call(invocation.args, context, console, session_id))
