"""`singular help`: every command on one screen."""

from __future__ import annotations

from singular.commands.framework.call import Action, Argument, Call, Result
from singular.commands.framework.parsing import HelpWanted, parse
from singular.commands.framework.table import COMMANDS


def overview(*, in_chat: bool) -> str:
    if in_chat:
        lines = [f"  /singular {command.name:<7} {command.summary}" for command in COMMANDS if command.in_chat]
        return "\n".join([*lines, "The other commands run in a terminal: see `singular help` there."])
    lines = ["usage: singular COMMAND [--json] [--help]    singular --version"]
    previous = ""
    for command in COMMANDS:
        lines.append(f"{command.group if command.group != previous else '':<15} {command.name:<15}{command.summary}")
        previous = command.group
    return "\n".join(lines)


def _help(call: Call) -> Result:
    if call.args.command:
        try:
            parse([*call.args.command, "--help"])
        except HelpWanted as wanted:
            return Result(str(wanted), {"help": str(wanted)})
    rows = [{"name": row.name, "group": row.group, "summary": row.summary, "inChat": row.in_chat} for row in COMMANDS]
    return Result(overview(in_chat=not call.console.in_terminal), {"commands": rows})


ACTIONS = {"": Action(_help, arguments=[Argument("command", nargs="*", metavar="COMMAND")], any_config=True)}
