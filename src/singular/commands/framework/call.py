"""What a command declares, receives and returns."""

from __future__ import annotations

import os
from argparse import Namespace
from collections.abc import Sequence
from typing import Any, Callable, NamedTuple

from singular.config.context import Context
from singular.system.text import one_line


class Console:
    """How a command reaches its user while it runs. This one, for `/singular`, cannot ask and shows nothing."""

    in_terminal = False  # True for the command line, even in a script.
    can_ask = False

    def note(self, text: str) -> None:
        """Show a warning or a side note, unless `--quiet`."""

    def progress(self, label: str, done: int, total: int) -> None:
        """Show progress, at any rate; `done == total` ends it."""

    def ask(self, text: str, question: str) -> str:
        """Show `text`, and return the answer to `question`. It is "" when nobody can be asked."""
        return ""

    def confirm(self, plan: str, question: str) -> bool:
        return self.ask(plan, f"{question} [y/N]").lower() in ("y", "yes")


class Call(NamedTuple):
    """A command's input. `args` always has `json`, `verbose` and `quiet`; only `/singular` sets `session_id`."""

    args: Namespace
    context: Context
    console: Console
    session_id: str = ""

    @property
    def program(self) -> str:
        """What starts a command where this one was typed."""
        return "singular" if self.console.in_terminal else "/singular"

    def path(self, given: str) -> str:
        """A path from the command line. It starts where the command was typed, whatever --cwd says."""
        return self.context.environment.expand(given, os.getcwd())


class Result(NamedTuple):
    """A command's output: `text` for people, printed without control characters, and `data` for `--json`.

    `for_model` is what `/singular` hands to the model, with `text` as the notice to the user; without it, no model is
    called. `verbatim` text is printed as it is when the output is not a terminal.
    """

    text: str
    data: object = None
    exit_code: int = 0
    for_model: str = ""
    verbatim: bool = False


class Argument:
    """The parameters of one `ArgumentParser.add_argument` call."""

    def __init__(self, *names: str, **options: Any) -> None:
        self.names = names
        self.options = options


def flag(name: str, meaning: str, *aliases: str) -> Argument:
    return Argument(name, *aliases, action="store_true", help=meaning)


CWD = Argument("--cwd", metavar="DIR", help="act as if started in this project folder")
FOLDER = Argument("--folder", metavar="DIR", action="append", default=[], help="also use this library folder")


class Action(NamedTuple):
    """One thing that a command does. A command's module lists them in `ACTIONS`, by the words that follow its name.

    The key "" is the command with no further word. `any_config` lets the action run although config.json is wrong.
    With `free_text`, `/singular` parses only that many plain words and the flags around them, and passes the rest
    of the line untouched as `args.text`. A hook's dry run leaves out a `/singular` action that `changes` something.
    `for_skills` is the command that someone means who gives this one a skill's reference.
    """

    run: Callable[[Call], Result]
    summary: str = ""
    arguments: Sequence[Argument] = ()
    any_config: bool = False
    free_text: int | None = None
    changes: bool = False
    for_skills: str = ""


def columns(rows: Sequence[Sequence[object]], heading: Sequence[str] = (), indent: str = "") -> str:
    """Align rows in columns, each row on one line."""
    cells = [[one_line(str(cell)) for cell in row] for row in ([heading, *rows] if heading else rows)]
    widths = [max(map(len, column)) for column in zip(*cells)]
    return "\n".join(indent + "  ".join(map(str.ljust, row, widths)).rstrip() for row in cells)
