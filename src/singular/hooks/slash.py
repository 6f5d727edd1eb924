"""The hook that answers `/singular`, with no shell, and with no model call unless a skill is loaded."""

from __future__ import annotations

import json
import re
import shlex

from singular.commands.daily.help import overview
from singular.commands.framework import parsing
from singular.commands.framework.call import Console, Result
from singular.config.own_command import with_working_command
from singular.hooks.turn import Turn
from singular.system.errors import SingularError, UsageError, describe_os_error
from singular.system.text import one_line

MAX_ANSWER_CHARS = 20_000
# A command may take two locks after all its time for the network, and hooks.json gives it 120 s.
_MAX_LOCK_SECONDS = 6
_WORD = re.compile(r"""\s*((?:"[^"]*"|'[^']*'|\S)+)""")


class _ChatConsole(Console):
    def __init__(self) -> None:
        self.notes: list[str] = []

    def note(self, text: str) -> None:
        self.notes.append(text)


def on_slash_command(turn: Turn) -> None:
    if turn.event.command_line is None:
        return
    # Set first, so that even a crash costs no model call.
    turn.reply.stops_prompt = True
    turn.context.longest_lock_wait = min(turn.context.settings["totalBudgetMs"] / 1000, _MAX_LOCK_SECONDS)
    line, console = turn.event.command_line.strip(), _ChatConsole()
    try:
        result = _run(turn, line, console)
    except parsing.HelpWanted as wanted:
        result = Result(str(wanted))
    except SingularError as error:
        result = Result(f"[singular] {error.message}\n{error.next_step}".strip())
    except OSError as error:
        result = Result(f"[singular] {describe_os_error(error)}")
    text = "\n".join(filter(None, [*console.notes, result.text, "" if line else "\n" + overview(in_chat=True)]))
    text = with_working_command(turn.context.environment, text)
    if len(text) > MAX_ANSWER_CHARS:
        text = f"{text[:MAX_ANSWER_CHARS]}\n… (run the command in a terminal for the rest)"
    turn.reply.for_user.append(text)
    if result.for_model:
        turn.reply.stops_prompt = False
        turn.reply.for_model.append(result.for_model)


def _run(turn: Turn, line: str, console: Console) -> Result:
    command, _ = parsing.choose_command(line.split(None, 5))
    if not command.in_chat:
        raise SingularError(f"`{command.name}` runs in a terminal", f"run `singular {one_line(line, 200)}` there")
    action = parsing.actions_of(command).get("")
    if action and action.free_text is not None:
        words, text = _split_off_text(line, action.free_text)
    else:
        words, text = _split(line), ""
    invocation = parsing.parse(words)
    if not invocation.command.in_chat or getattr(invocation.args, "cwd", None):
        raise SingularError("--cwd works in a terminal only", "leave it out: /singular acts on this project")
    invocation.args.text = text
    if turn.dry_run and (invocation.action.changes or getattr(invocation.args, "mode", None)):
        return Result(f"[singular] This would run `singular {shlex.join(words)}`; a dry run changes nothing.")
    result = parsing.run(invocation, turn.context, console, turn.event.session_id)
    return result._replace(text=json.dumps(result.data)) if invocation.args.json and result.data is not None else result


def _split(line: str) -> list[str]:
    """Words as a shell would split them, except that a lone quote, as in "what's", is just a character."""
    lexer = shlex.shlex(line.replace("“", '"').replace("”", '"'), posix=True)
    lexer.whitespace_split, lexer.commenters, lexer.escape = True, "", ""
    try:
        return list(lexer)
    except ValueError:
        return line.split()


def _split_off_text(line: str, plain_words: int) -> tuple[list[str], str]:
    """The command's name, its flags and `plain_words` other words; and the rest of the line as it was typed."""
    words: list[str] = []
    position, left = 0, plain_words + 1
    while found := _WORD.match(line, position):
        is_flag = found[1].startswith("--") or found[1] == "-h"
        if not is_flag and not left:
            break
        position = found.end()
        if found[1] == "--":
            break
        if len(words) > 50:
            raise UsageError("too many flags", "see `/singular help`")
        words += _split(found[1])
        left -= not is_flag
    return words, line[position:].strip()
