"""`singular security`: the blacklist and the code audit."""

from __future__ import annotations

from functools import partial

from singular.commands.framework.call import Action, Argument, Call, Result, columns
from singular.commands.framework.clearing import clearing
from singular.config.editing import ConfigDraft, editing_config
from singular.skills.audit import invalid_patterns
from singular.skills.globs import blacklist_kind
from singular.system.errors import SingularError, UsageError

_EXCEPTIONS = "security.auditExceptions"


def _json_key(key: str) -> str:
    return key.rpartition(".")[2]


def _list_blacklist(call: Call) -> Result:
    settings = call.context.settings
    rows = [
        (entry, blacklist_kind(entry), "a model" if entry in settings["blacklistFromTools"] else "you")
        for entry in settings["blacklist"]
    ]
    text = columns(rows, ("PATTERN", "KIND", "ADDED BY")) if rows else "The blacklist is empty."
    return Result(text, {"blacklist": settings["blacklist"]})


def _list_exceptions(call: Call) -> Result:
    names = call.context.settings[_EXCEPTIONS]
    return Result(columns([[name] for name in names]) or "No audit exceptions.", {"auditExceptions": names})


def _list_patterns(call: Call) -> Result:
    patterns = call.context.settings["security.auditPatterns"]
    invalid = invalid_patterns(patterns)
    rows = [(pattern, "(not a regular expression, so ignored)" if pattern in invalid else "") for pattern in patterns]
    return Result(columns(rows) or "No audit patterns.", {"auditPatterns": patterns})


def _given(call: Call) -> list[str]:
    values = list(dict.fromkeys(map(str.strip, call.args.values)))
    if "" in values:
        raise UsageError("an entry must not be blank")
    return values


def _add(key: str, call: Call) -> Result:
    values = _given(call)
    with editing_config(call.context) as config:
        held = list(map(str.strip, config[key]))
        added = [value for value in values if value not in held]
        config[key] += added
        _mark_as_users(config, key, values)
    rows = [("Added" if value in added else "Already there:", value) for value in values]
    return Result(columns(rows), {_json_key(key): call.context.settings[key], "added": added})


def _remove(key: str, call: Call) -> Result:
    values = _given(call)
    with editing_config(call.context) as config:
        held = list(map(str.strip, config[key]))
        removed = [value for value in values if value in held]
        if not removed:
            raise SingularError(f"not in {key}: {', '.join(values)}", "nothing was changed")
        config[key] = [entry for entry in config[key] if entry.strip() not in removed]
        _mark_as_users(config, key, values)
    rows = [("Removed" if value in removed else "Not there:", value) for value in values]
    return Result(columns(rows), {_json_key(key): call.context.settings[key], "removed": removed})


def _mark_as_users(config: ConfigDraft, key: str, values: list[str]) -> None:
    """Mark blacklist entries as the user's own, even if a model added them first."""
    if key == "blacklist" and config["blacklistFromTools"]:
        config["blacklistFromTools"] = [entry for entry in config["blacklistFromTools"] if entry not in values]


def _audit_target(call: Call) -> Result:
    if call.args.target:
        with editing_config(call.context) as config:
            config["security.auditTarget"] = call.args.target
    target = call.context.settings["security.auditTarget"]
    return Result(target, {"auditTarget": target})


_PATTERNS = [Argument("values", nargs="+", metavar="PATTERN", help="a name, a name glob, or a path glob with /")]
_NAMES = [Argument("values", nargs="+", metavar="NAME")]
ACTIONS = {
    "blacklist list": Action(_list_blacklist, "show what is neither hinted nor served"),
    "blacklist add": Action(partial(_add, "blacklist"), "exclude skills", _PATTERNS),
    "blacklist remove": Action(partial(_remove, "blacklist"), "remove entries", _PATTERNS),
    "blacklist clear": clearing("blacklist", "blacklist entry", "blacklist entries", "blacklistFromTools"),
    "audit-exceptions list": Action(_list_exceptions, "show the skills that the audit leaves alone"),
    "audit-exceptions add": Action(partial(_add, _EXCEPTIONS), "let skills past the audit", _NAMES),
    "audit-exceptions remove": Action(partial(_remove, _EXCEPTIONS), "audit skills again", _NAMES),
    "audit-exceptions clear": clearing(_EXCEPTIONS, "audit exception", "audit exceptions"),
    "audit-patterns list": Action(_list_patterns, "show the audit's regular expressions"),
    "audit-target": Action(
        _audit_target,
        "show or set what the audit reads: fenced code (scripts) or the whole body (all)",
        [Argument("target", nargs="?", type=str.lower, choices=("scripts", "all"))],
    ),
}
