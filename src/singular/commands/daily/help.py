"""`singular help`: the everyday commands, or all of them."""

from __future__ import annotations

from singular.commands.framework.call import Action, Argument, Call, Result, flag
from singular.commands.framework.parsing import HelpWanted, parse
from singular.commands.framework.table import COMMANDS, EVERYDAY


def overview(*, in_chat: bool, everything: bool = False) -> str:
    by_name = {command.name: command for command in COMMANDS}
    commands = list(COMMANDS) if everything else [by_name[name] for name in EVERYDAY]
    if in_chat:
        lines = [f"  /singular {command.name:<7} {command.summary}" for command in commands if command.in_chat]
        rest = "The other commands run in a terminal: see `singular help --all` there."
        return "\n".join([*lines, rest if everything else "`/singular help --all` shows the rest."])
    lines = ["usage: singular COMMAND [--json] [--help]    singular --version"]
    if not everything:
        lines += [f"  {command.name:<9}{command.summary}" for command in commands]
        return "\n".join([*lines, f"`singular help --all` shows the other {len(COMMANDS) - len(commands)} commands."])
    previous = ""
    for command in commands:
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
    return Result(overview(in_chat=not call.console.in_terminal, everything=call.args.all), {"commands": rows})


_ARGUMENTS = [Argument("command", nargs="*", metavar="COMMAND"), flag("--all", "list every command", "-a")]
ACTIONS = {"": Action(_help, arguments=_ARGUMENTS, any_config=True)}
