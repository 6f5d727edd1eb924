"""`singular security`: the blacklist and the code audit."""

from __future__ import annotations

from functools import partial

from singular.commands.framework.call import Action, Argument, Call, Result, columns
from singular.commands.framework.clearing import clearing
from singular.config.editing import editing_config
from singular.skills.audit import invalid_patterns
from singular.skills.globs import blacklist_kind
from singular.system.errors import SingularError, UsageError

_EXCEPTIONS = "security.auditExceptions"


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


def _edit(key: str, adding: bool, call: Call) -> Result:
    """Add entries to a list setting, or remove them."""
    values = list(dict.fromkeys(map(str.strip, call.args.values)))
    if "" in values:
        raise UsageError("an entry must not be blank")
    with editing_config(call.context) as config:
        held = list(map(str.strip, config[key]))
        if adding:
            changed = [value for value in values if value not in held]
            config[key] += changed
        elif changed := [value for value in values if value in held]:
            config[key] = [entry for entry in config[key] if entry.strip() not in changed]
        else:
            raise SingularError(f"not in {key}: {', '.join(values)}", "nothing was changed")
        # These entries are now the user's own, even if a model added them first.
        if key == "blacklist" and config["blacklistFromTools"]:
            config["blacklistFromTools"] = [entry for entry in config["blacklistFromTools"] if entry not in values]
    done, not_done = ("Added", "Already there:") if adding else ("Removed", "Not there:")
    rows = [(done if value in changed else not_done, value) for value in values]
    return Result(columns(rows), {key.rpartition(".")[2]: call.context.settings[key], done.lower(): changed})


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
    "blacklist add": Action(partial(_edit, "blacklist", True), "exclude skills", _PATTERNS),
    "blacklist remove": Action(partial(_edit, "blacklist", False), "remove entries", _PATTERNS),
    "blacklist clear": clearing("blacklist", "blacklist entry", "blacklist entries", "blacklistFromTools"),
    "audit-exceptions list": Action(_list_exceptions, "show the skills that the audit leaves alone"),
    "audit-exceptions add": Action(partial(_edit, _EXCEPTIONS, True), "let skills past the audit", _NAMES),
    "audit-exceptions remove": Action(partial(_edit, _EXCEPTIONS, False), "audit skills again", _NAMES),
    "audit-exceptions clear": clearing(_EXCEPTIONS, "audit exception", "audit exceptions"),
    "audit-patterns list": Action(_list_patterns, "show the audit's regular expressions"),
    "audit-target": Action(
        _audit_target,
        "show or set what the audit reads: fenced code (scripts) or the whole body (all)",
        [Argument("target", nargs="?", type=str.lower, choices=("scripts", "all"))],
    ),
}
