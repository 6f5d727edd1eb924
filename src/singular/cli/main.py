"""Runs a command line, and prints its result, its notes or its error."""

from __future__ import annotations

import io
import json
import os
import sys
import time
from contextlib import suppress

from singular import __version__
from singular.commands.framework import parsing
from singular.commands.framework.call import Console, Result
from singular.config.context import Context
from singular.config.environment import Environment
from singular.config.own_command import with_working_command
from singular.system.errors import SingularError, describe_os_error
from singular.system.log import LOG_NAME, crash_report
from singular.system.text import one_line, visible

_INTERRUPTED = 130
_PIPE_CLOSED = 141
_PROGRESS_PAUSE_SECONDS = 0.1


def main(words: list[str]) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    console = TerminalConsole()
    context = None
    try:
        if words in (["--version"], ["-v"], ["-V"], ["version"]):
            return _print(Result(__version__))
        try:
            invocation = parsing.parse(words)
        except parsing.HelpWanted as wanted:
            return _print(Result(str(wanted)))
        args = invocation.args
        console = TerminalConsole(quiet=args.quiet)
        context = Context(parsing.project_folder(args), in_host=False)
        console.environment = context.environment
        if invocation.command.name != "status":
            for warning in context.environment.warnings:
                console.note(warning)
        result = parsing.run(invocation, context, console)
        console.clear_progress()
        text = result.text if result.verbatim else console.typable(result.text)
        return _print(result._replace(text=text), as_json=args.json)
    except SingularError as error:
        return _fail(console, error)
    except BrokenPipeError:
        # Python would otherwise complain again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return _PIPE_CLOSED
    except OSError as error:
        return _fail(console, SingularError(describe_os_error(error), "check the path, its permissions and free space"))
    except KeyboardInterrupt:
        console.say("singular: interrupted")
        return _INTERRUPTED
    except Exception as error:
        where = "the command that you ran"
        if context:
            context.log("error", "crash", **crash_report(error))
            where = f"the last line of {context.environment.state_path(LOG_NAME)}"
        return _fail(console, SingularError(f"internal error: {error!r}", f"please report it, with {where}"))


def _print(result: Result, *, as_json: bool = False) -> int:
    if as_json and result.data is not None:
        text = json.dumps(result.data)
    else:
        text = result.text if result.verbatim and not sys.stdout.isatty() else visible(result.text)
    if text:
        print(text, flush=True)
    return result.exit_code


def _fail(console: TerminalConsole, error: SingularError) -> int:
    console.say(f"singular: {error.message}" + (f"\n  {one_line(error.next_step)}" if error.next_step else ""))
    return error.exit_code


class TerminalConsole(Console):
    in_terminal = True

    def __init__(self, *, quiet: bool = False) -> None:
        self.can_ask = sys.stdin is not None and sys.stdin.isatty()
        self.environment: Environment | None = None
        self._quiet = quiet
        self._animated = sys.stderr.isatty() and not quiet
        self._last_drawn = time.monotonic()
        self._drawn_width = 0

    def say(self, text: str) -> None:
        self.clear_progress()
        print(visible(self.typable(text)), file=sys.stderr, flush=True)

    def typable(self, text: str) -> str:
        """`text`, with a command that works here wherever it says to run `singular`."""
        with suppress(SingularError, OSError):
            return with_working_command(self.environment or Environment(os.environ, os.getcwd()), text)
        return text

    def note(self, text: str) -> None:
        if not self._quiet:
            self.say(f"singular: {text}")

    def progress(self, label: str, done: int, total: int) -> None:
        if done >= total:
            self.clear_progress()
        elif self._animated and time.monotonic() - self._last_drawn >= _PROGRESS_PAUSE_SECONDS:
            line = f"{visible(label)} {done:,}/{total:,} ({100 * done // total}%)".ljust(self._drawn_width)
            print(f"\r{line}", end="", file=sys.stderr, flush=True)
            self._last_drawn, self._drawn_width = time.monotonic(), len(line)

    def clear_progress(self) -> None:
        if self._drawn_width:
            print("\r" + " " * self._drawn_width + "\r", end="", file=sys.stderr, flush=True)
            self._drawn_width = 0

    def ask(self, text: str, question: str) -> str:
        if not self.can_ask:
            return ""
        self.say(text)
        print(f"{visible(question)} ", end="", file=sys.stderr, flush=True)
        return sys.stdin.readline().strip()
