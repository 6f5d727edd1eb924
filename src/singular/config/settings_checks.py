"""Checking a config file's values against their kinds, and telling the stricter of two values."""

from __future__ import annotations

from singular.config.settings_table import CONFIG_VERSION, MODES, SECTIONS, SETTINGS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable

_LARGEST_NUMBER = 2**40


def _each(check: Callable[[Any], bool]) -> Callable[[Any], bool]:
    return lambda value: isinstance(value, list) and all(map(check, value))


_is_strings = _each(lambda item: isinstance(item, str))


def _is_folder(entry: Any) -> bool:
    if isinstance(entry, str):
        entry = {"path": entry}
    return (
        isinstance(entry, dict)
        and isinstance(entry.get("path"), str)
        and bool(entry["path"].strip())
        and "\0" not in entry["path"]
        and type(entry.get("priority", 0)) is int
        and all(isinstance(entry.get(flag, True), bool) for flag in ("enabled", "confirmed"))
        and _is_strings(entry.get("tags", []))
        and isinstance(entry.get("alias", ""), str)
    )


def _is_format(entry: Any) -> bool:
    match = entry.get("match") if isinstance(entry, dict) else None
    if not isinstance(match, dict) or match.get("type") not in ("filename", "filenameGlob", "frontmatterField"):
        return False
    wanted = match.get("field" if match["type"] == "frontmatterField" else "value")
    return (
        all(isinstance(text, str) and text for text in (wanted, entry.get("id"), entry.get("nameField", "name")))
        and all(isinstance(entry.get(flag, True), bool) for flag in ("enabled", "deriveNameFromDir"))
        and type(entry.get("priority", 0)) is int
    )


def is_version_choice(value: Any) -> bool:
    parts = value.split(".") if isinstance(value, str) else []
    return value == "latest" or (len(parts) == 3 and all(part.isdecimal() and len(part) < 20 for part in parts))


_KINDS: dict[str, tuple[Callable[[Any], bool], str]] = {
    "flag": (lambda value: isinstance(value, bool), "true or false, without quotes"),
    "count": (lambda value: type(value) is int and 0 <= value < _LARGEST_NUMBER, "a whole number, 0 or more"),
    "number": (lambda value: type(value) in (int, float) and 0 <= value < _LARGEST_NUMBER, "a number, 0 or more"),
    "text": (lambda value: value is None or isinstance(value, str), "a string"),
    "strings": (_is_strings, "a list of strings"),
    "objects": (_each(lambda entry: isinstance(entry, dict)), "a list of objects"),
    "version": (
        lambda value: value in (CONFIG_VERSION, "1", 1),
        f'"{CONFIG_VERSION}" (a later version needs a newer Singular)',
    ),
    "folders": (
        _each(_is_folder),
        'a list of paths, or of {"path": string, "priority": whole number, "enabled": true or false, '
        '"tags": list of strings, "alias": string}',
    ),
    "formats": (
        _each(_is_format),
        'a list of {"id": string, "match": {"type": "filename" or "filenameGlob", "value": string} or '
        '{"type": "frontmatterField", "field": string}}',
    ),
    "versions": (
        lambda value: isinstance(value, dict) and all(map(is_version_choice, value.values())),
        'an object whose values are "latest" or "x.y.z"',
    ),
}


def allowed(kind: str | tuple[str, ...]) -> str:
    """What a value of this kind may be, in words."""
    return _KINDS[kind][1] if isinstance(kind, str) else "one of " + ", ".join(kind)


def checked(value: Any, kind: str | tuple[str, ...]) -> Any:
    """`value` in its one normal form; a ValueError if it is not of its kind."""
    if kind == "count" and isinstance(value, float) and value.is_integer():
        value = int(value)
    if not isinstance(kind, str):
        if isinstance(value, str) and value.strip().lower() in kind:
            return value.strip().lower()
    elif _KINDS[kind][0](value):
        return [folder_entry(entry) for entry in value] if kind == "folders" else value
    raise ValueError(allowed(kind))


def folder_entry(entry: str | dict[str, Any]) -> dict[str, Any]:
    given = {"path": entry} if isinstance(entry, str) else entry
    return {"path": given["path"], "priority": 100, "enabled": True, "tags": [], **given}


def check_config(config: dict[str, Any], path: str) -> tuple[dict[str, Any], list[str], list[str]]:
    """The valid settings of a config file by dotted key, a message for each wrong one, and the unknown keys."""
    values: dict[str, Any] = {}
    problems: list[str] = []
    unknown: list[str] = []
    pairs: list[tuple[str, Any]] = []
    for key, value in config.items():
        if key not in SECTIONS:
            pairs.append((key, value))
        elif isinstance(value, dict):
            pairs += [(f"{key}.{inner}", item) for inner, item in value.items()]
        else:
            problems.append(f'{path}: "{key}" must be an object in braces')
    for key, value in pairs:
        if key in SETTINGS:
            try:
                values[key] = checked(value, SETTINGS[key][1])
            except ValueError as error:
                problems.append(f'{path}: "{key}" must be {error}, not {repr(value)[:60]}')
        elif meant := [known for known in (*SETTINGS, *SECTIONS) if _normalized(known) == _normalized(key)]:
            problems.append(f'{path}: "{key}" must be spelled "{meant[0]}"')
        else:
            unknown.append(key)
    return values, problems, unknown


def _normalized(key: str) -> str:
    return key.strip().lower().replace("_", "").replace("-", "")


def _union(entries: list[str], others: list[str]) -> list[str]:
    return [*entries, *(entry for entry in others if entry not in entries)]


def _allowed_by_both(entries: list[str], others: list[str]) -> list[str]:
    # `owner` covers `owner/repo`.
    lists = [{entry.lower() for entry in listed} for listed in (entries, others)]
    return [
        entry
        for entry in _union(entries, others)
        if all({entry.lower(), entry.lower().split("/")[0]} & listed for listed in lists)
    ]


# For each setting that forbids something: the stricter of two values.
STRICTER: dict[str, Callable[[Any, Any], Any]] = {
    "mode": lambda mode, other: min(mode, other, key=MODES.index),
    "allowlist": _allowed_by_both,
    **dict.fromkeys(("prefetch", "security.allowScripts", "logging.promptWords"), min),
    **dict.fromkeys(("offline", "requireAuditPass", "installFloor"), max),
    **dict.fromkeys(("security.autoAudit", "security.sandboxScripts"), max),
    "security.auditTarget": lambda target, other: "all" if other == "all" else target,
    "security.auditExceptions": lambda names, others: [name for name in names if name in others],
    **dict.fromkeys(("blacklist", "blockedRefs", "mutedSkills"), _union),
    **dict.fromkeys(("security.auditPatterns", "security.sandboxRestrictedPaths"), _union),
}
