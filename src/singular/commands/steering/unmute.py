"""`singular unmute`: let muted skills be hinted again."""

from __future__ import annotations

from singular.commands.framework.call import CWD, Action, Argument, Call, Result
from singular.commands.framework.opening import name_meant
from singular.commands.steering.shared import SCOPE, editing_rules, names_given
from singular.config.editing import editing_config
from singular.config.rules import PROJECT
from singular.skills.globs import name_matches
from singular.system.errors import SingularError
from singular.system.text import one_line


def _muted_elsewhere(call: Call, name: str) -> str:
    """What still mutes `name`, with the command that lifts it; or ""."""
    if name in call.context.rules.project_mutes:
        return f"this project mutes {name}: `{call.program} unmute {name} --scope project` lifts that"
    entry = next((entry for entry in call.context.settings["mutedSkills"] if name_matches(entry, name)), "")
    return entry and f"your entry \"{entry}\" mutes {name}: `{call.program} unmute '{entry}'` lifts that"


def _meant(call: Call, entries: list[str]) -> list[str]:
    """The entries that the names given stand for. A glob stands for itself, or else for the names that it covers."""
    meant = []
    for typed in names_given(call):
        entry = name_meant(typed, entries)
        if not (found := [entry] if entry else [entry for entry in entries if name_matches(typed, entry)]):
            listed = f"muted there: {one_line(', '.join(entries), 300) or 'nothing'}"
            message = f"{typed} is not among the {call.args.scope}'s mutes, so nothing was changed"
            raise SingularError(message, _muted_elsewhere(call, typed) or listed)
        meant += found
    return list(dict.fromkeys(meant))


def _unmute(call: Call) -> Result:
    if call.args.scope == PROJECT:
        with editing_rules(call, PROJECT) as rules:
            lifted = _meant(call, rules.get("muted", []))
            rules["muted"] = [entry for entry in rules["muted"] if entry not in lifted]
    else:
        with editing_config(call.context) as config:
            lifted = _meant(call, config["mutedSkills"])
            config["mutedSkills"] = [entry for entry in config["mutedSkills"] if entry not in lifted]
    for remark in filter(None, (_muted_elsewhere(call, name) for name in lifted)):
        call.console.note(remark)
    return Result(f"Unmuted {one_line(', '.join(lifted))}.", {"scope": call.args.scope, "unmuted": lifted})


_NAMES = Argument("names", nargs="+", metavar="NAME", help="a muted skill, or a glob")
ACTIONS = {"": Action(_unmute, arguments=[_NAMES, SCOPE, CWD], changes=True)}
