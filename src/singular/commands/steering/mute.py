"""`singular mute`: stop the hints for some skills. They stay listed, and can still be used."""

from __future__ import annotations

import shlex

from singular.commands.framework.call import CWD, Action, Argument, Call, Result
from singular.commands.framework.opening import libraries_in_use, name_meant
from singular.commands.framework.parsing import suggestion
from singular.commands.steering.shared import SCOPE, editing_rules, names_given
from singular.config.editing import editing_config
from singular.config.rules import PROJECT, PROJECT_FILE
from singular.skills.globs import name_matches
from singular.state.history import History
from singular.system.errors import SingularError, UsageError
from singular.system.text import one_line


def _last_hint(call: Call) -> str:
    if call.console.in_terminal:
        raise UsageError("give the name of a skill", "`singular status` shows the last hints")
    history = History(call.context.environment, call.session_id)
    if not (event := history.last("hint", "rule", "project-rule", "subagent", "suggested")):
        raise SingularError("this conversation has had no hint yet", "give a skill's name: /singular mute NAME")
    if call.args.scope != PROJECT and _is_glob(event.subject):
        raise SingularError(f"the name {one_line(event.subject)} would mute others too", "add --scope project")
    return event.subject


def _is_glob(name: str) -> bool:
    return "*" in name or "?" in name


def _entries(call: Call) -> list[str]:
    """What to store for the names given. A project's file holds whole names, so a glob is expanded for it."""
    names = list(dict.fromkeys(skill.name for library in libraries_in_use(call) for skill in library.listing()))
    entries: list[str] = []
    for typed in names_given(call):
        if not typed.strip() or not typed.isprintable():
            raise UsageError("a name is blank, or has a control character", "nothing was changed")
        is_glob = typed not in names and _is_glob(typed)
        covered = [name for name in names if name_matches(typed, name)] if is_glob else [name_meant(typed, names)]
        if is_glob and call.args.scope == PROJECT and not covered:
            raise SingularError(f"no skill here matches {typed}", "a project mutes whole names; nothing was changed")
        if not any(covered) and any(name.startswith(f"{typed}:") for name in names):
            raise SingularError(f"{typed} is a plugin, not a skill", f"give '{typed}:*' for all its skills")
        # It may be another project's, another host's, or a third-party skill's reference.
        if not any(covered) and "/" not in typed:
            other = suggestion(typed, names, "see `singular skills list`")
            call.console.note(f"no skill here is called {typed}, though it is muted all the same; {other}")
        entries += [typed.strip()] if not any(covered) or (is_glob and call.args.scope != PROJECT) else covered
    return list(dict.fromkeys(entries))


def _mute(call: Call) -> Result:
    scope, entries = call.args.scope, _entries(call) if call.args.names else [_last_hint(call)]
    if scope == PROJECT:
        with editing_rules(call, scope) as rules:
            new = [entry for entry in entries if entry not in rules.get("muted", [])]
            rules["muted"] = sorted([*rules.get("muted", []), *new])
    else:
        with editing_config(call.context) as config:
            new = [entry for entry in entries if entry not in config["mutedSkills"]]
            config["mutedSkills"] += new
    where = f" in this project ({PROJECT_FILE})" if scope == PROJECT else ""
    text = f"{'Muted' if new else 'Already muted:'} {one_line(', '.join(new or entries))}{where}."
    undo = f"{call.program} unmute {one_line(shlex.join(new or entries))}" + " --scope project" * (scope == PROJECT)
    return Result(f"{text} To undo: `{undo}`", {"scope": scope, "muted": entries, "added": new})


_NAMES = Argument("names", nargs="*", metavar="NAME", help="a skill, or a glob; in the chat, the last hint by default")
ACTIONS = {"": Action(_mute, arguments=[_NAMES, SCOPE, CWD], changes=True)}
