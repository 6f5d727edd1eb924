"""`singular rules`: always name a skill for a phrase or a path."""

from __future__ import annotations

import os

from singular.commands.framework.call import CWD, Action, Argument, Call, Result, columns
from singular.commands.framework.opening import HOST, libraries_in_use, library_as_routed, name_meant
from singular.commands.framework.parsing import suggestion
from singular.commands.steering.shared import SCOPE, editing_rules
from singular.config.host_table import DEFAULT_HOST
from singular.config.rules import MAX_RULE_CHARS, PROJECT, TRIGGERS, Rule, rules_path
from singular.library.library import Library
from singular.routing.rule_matching import why_not_named
from singular.search.text.phrases import spaced
from singular.skills.file_patterns import alternatives
from singular.system.errors import SingularError, UsageError
from singular.system.paths import is_within
from singular.system.text import counted, one_line

# What a phrase or a path may still be wrapped in, as copied from a message or typed with curly quotes.
_QUOTES = " \t`“”„‘’"


def _libraries(call: Call) -> list[Library]:
    """A rule holds in every host, so by default a skill of any will do."""
    host = call.args.host
    return list(libraries_in_use(call)) if host == DEFAULT_HOST else [library_as_routed(call, host=host)]


def _why_idle(libraries: list[Library], rule: Rule) -> str:
    """Why a rule does nothing here, or ""."""
    try:
        if rule.trigger == "path":
            alternatives(rule.text)
    except ValueError as error:
        return str(error)
    causes = [why_not_named(one, skill, rule.scope) for one in libraries for skill in one.named(rule.skill)[:1]]
    return "" if "" in causes else next(iter(causes), "no skill here has that name")


def _list(call: Call) -> Result:
    libraries, stored = _libraries(call), call.context.rules
    idle = [_why_idle(libraries, rule) for rule in stored.rules]
    rules = [
        {"scope": rule.scope, "skill": rule.skill, rule.trigger: rule.text, "problem": why or None}
        for rule, why in zip(stored.rules, idle)
    ]
    rows = [
        (rule.scope, rule.skill, f'{rule.trigger} "{rule.text}"', why and f"does nothing: {why}")
        for rule, why in zip(stored.rules, idle)
    ]
    nothing = f"No rules. Add one: `{call.program} rules add SKILL --phrase TEXT`, or with `--path GLOB`"
    lines = [columns(rows, ("SCOPE", "SKILL", "WHEN", "")) if rows else nothing]
    muted = {"user": call.context.settings["mutedSkills"], "project": sorted(stored.project_mutes)}
    lines += [one_line(f"Muted by the {scope}: {', '.join(names)}") for scope, names in muted.items() if names]
    lines += [f"Problem: {problem}" for problem in stored.problems]
    data = {"rules": rules, "muted": muted, "problems": stored.problems}
    return Result("\n".join(lines), data, int(bool(stored.problems)))


def _phrase(text: str) -> str:
    phrase = " ".join(text.strip(_QUOTES).split())
    if not any(map(str.isalnum, phrase)) or not phrase.isprintable() or len(phrase) > MAX_RULE_CHARS:
        raise UsageError(f"a phrase is some words, of up to {MAX_RULE_CHARS} characters", 'such as --phrase "ship it"')
    return phrase


def _pattern(call: Call, text: str) -> str:
    """A pattern as it is stored. One for a team's file cannot hold a path of this machine."""
    environment, pattern = call.context.environment, text.strip(_QUOTES).removeprefix("@")
    root, is_elsewhere = environment.project_dir, pattern.startswith("~/")
    absolute = environment.expand(pattern) if is_elsewhere or os.path.isabs(pattern) else ""
    if call.args.scope == PROJECT and absolute and absolute != root and is_within(absolute, root):
        pattern = "/" + os.path.relpath(absolute, root)
    elif ".." in pattern.replace("\\", "/").split("/") or (is_elsewhere and call.args.scope == PROJECT):
        raise UsageError(f'--path "{one_line(text, 80)}" leads out of the project', "give it from the project's root")
    elif is_elsewhere:
        pattern = absolute
    try:
        if any("," in one for one in alternatives(pattern)):
            raise ValueError("give --path once for each path, or write *.{a,b}")
    except ValueError as error:
        raise UsageError(f'--path "{one_line(text, 80)}" cannot be used', str(error)) from None
    if "[" in pattern:
        call.console.note("brackets in a path stand for themselves; for a choice, write {a,b}")
    return pattern.replace("\\", "/")


def _triggers(call: Call) -> list[tuple[str, str]]:
    phrases = [("phrase", _phrase(text)) for text in call.args.phrase]
    return phrases + [("path", _pattern(call, text)) for text in call.args.path]


def _is_same(entry: dict[str, str], trigger: str, text: str) -> bool:
    stored = entry.get(trigger, "")
    return spaced(stored) == spaced(text) if trigger == "phrase" else stored == text


def _add(call: Call) -> Result:
    scope, triggers = call.args.scope, _triggers(call)
    if not triggers:
        raise UsageError("a rule needs --phrase or --path", "such as --phrase \"ship it\", or --path 'db/**'")
    libraries = _libraries(call)
    names = [skill.name for library in libraries for skill in library.listing()]
    if not (name := name_meant(call.args.skill, names)):
        next_step = suggestion(call.args.skill, names, "see `singular skills list`")
        raise SingularError(f"no skill here is called {one_line(call.args.skill, 200)}", next_step)
    if why := _why_idle(libraries, Rule(scope, name, *triggers[0])):
        raise SingularError(f"a rule for {name} would do nothing: {why}", "nothing was changed")
    added = []
    with editing_rules(call, scope) as content:
        entries = content.setdefault("rules", [])
        for trigger, text in triggers:
            if not any(entry["skill"] == name and _is_same(entry, trigger, text) for entry in entries):
                added.append({"skill": name, trigger: text})
                entries.append(added[-1])
    occasions = {"phrase": 'when you type "{}"', "path": "when {} is mentioned or edited"}
    when = ", and ".join(occasions[trigger].format(text) for trigger, text in triggers)
    lines = [f"{name} {'will be' if added else 'is already'} named {when}."]
    path = rules_path(call.context.environment, scope)
    if scope == PROJECT and added:
        lines.append(f"Commit {path} to share it.")
    return Result("\n".join(lines), {"scope": scope, "file": path, "added": added})


def _remove(call: Call) -> Result:
    scope, triggers, removed = call.args.scope, _triggers(call), []
    with editing_rules(call, scope) as content:
        entries = content.get("rules", [])
        name = name_meant(call.args.skill, (entry["skill"] for entry in entries))
        for entry in (entry for entry in entries if entry["skill"] == name):
            for key in TRIGGERS:
                is_meant = not triggers or any(_is_same(entry, key, text) for one, text in triggers if one == key)
                if key in entry and is_meant:
                    removed.append({"skill": name, key: entry.pop(key)})
        if not removed:
            other = "leave out --scope for your own" if scope == PROJECT else "add --scope project for the project's"
            raise SingularError(f"the {scope} has no such rule", f"see `{call.program} rules list`; {other}")
        content["rules"] = [entry for entry in entries if entry.keys() & TRIGGERS]
    data = {"scope": scope, "file": rules_path(call.context.environment, scope), "removed": removed}
    return Result(f"Removed {counted(len(removed), 'rule')} for {one_line(name)}.", data)


_RULE = [
    Argument("skill", metavar="SKILL"),
    Argument("--phrase", metavar="TEXT", action="append", default=[], help="whole words, in any letter case"),
    Argument("--path", metavar="GLOB", action="append", default=[], help="as in a .gitignore, such as 'db/**'"),
    SCOPE,
]
ACTIONS = {
    "": Action(_list, arguments=[HOST, CWD]),
    "list": Action(_list, "show the rules and the mutes", [HOST, CWD]),
    "add": Action(_add, "name a skill whenever a phrase or a path comes up", [*_RULE, HOST, CWD], changes=True),
    "remove": Action(_remove, "remove a skill's rules, or only those given", [*_RULE, CWD], changes=True),
}
