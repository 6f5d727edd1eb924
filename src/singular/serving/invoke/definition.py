"""A skill's file, read afresh: its text, and the frontmatter fields that say how it is invoked."""

from __future__ import annotations

import os
import re
from typing import Any, NamedTuple

from singular.skills.frontmatter import split_frontmatter
from singular.skills.reading import read_skill_text
from singular.skills.skill import Skill
from singular.system.errors import SingularError, describe_os_error

STRATEGIES = ("prompt", "script", "hybrid")
_SNAKE_CASE = {
    "allow_scripts": "allowScripts",
    "allow_network": "allowNetwork",
    "timeout_ms": "timeoutMs",
    "cache_ttl_ms": "cacheTtlMs",
}
_NOT_EXTRA = {"name", "description", "tags", "format", "strategy", "skills", "scripts", "cacheable"}
_NOT_EXTRA |= {*_SNAKE_CASE, *_SNAKE_CASE.values()}


class Definition(NamedTuple):
    """A parsed skill file. `options` has the valid invocation fields by their public names, `extra` the others."""

    skill: Skill
    body: str
    raw: str
    options: dict[str, Any]
    extra: dict[str, Any]

    @property
    def strategy(self) -> str:
        if self.options.get("skills"):
            return "composite"
        return str(self.options.get("strategy") or ("script" if self.options.get("scripts") else "prompt"))

    @property
    def scripts_dir(self) -> str:
        path = os.path.join(os.path.dirname(self.skill.path), "scripts")
        return path if os.path.isdir(path) else ""


def read_definition(skill: Skill) -> Definition:
    try:
        raw = read_skill_text(skill.path)
    except OSError as error:
        raise SingularError(f"Skill {skill.name} cannot be read: {describe_os_error(error)}") from error
    parts = split_frontmatter(raw)
    extra = {key: value for key, value in parts.fields.items() if key not in _NOT_EXTRA}
    return Definition(skill, parts.body, raw, _options(parts.fields, parts.block or ""), extra)


def _options(fields: dict[str, Any], block: str) -> dict[str, Any]:
    given = {**fields, **{camel: fields[snake] for snake, camel in _SNAKE_CASE.items() if snake in fields}}
    options = {
        "strategy": given.get("strategy") if given.get("strategy") in STRATEGIES else None,
        "allowScripts": _says_true(fields, block, "allow_scripts"),
        "allowNetwork": _says_true(fields, block, "allow_network"),
        "skills": _names(given.get("skills")),
        "timeoutMs": _duration(given.get("timeoutMs")),
        "scripts": _names(given.get("scripts")),
        "cacheable": given.get("cacheable") if isinstance(given.get("cacheable"), bool) else None,
        "cacheTtlMs": _duration(given.get("cacheTtlMs")),
    }
    return {key: value for key, value in options.items() if value is not None}


def _says_true(fields: dict[str, Any], block: str, snake_key: str) -> bool:
    """Whether a field is a literal `true`. YAML readers disagree on `yes` and `on`, so those grant no permission."""
    key = snake_key if snake_key in fields else _SNAKE_CASE[snake_key]
    return fields.get(key) is True and bool(re.search(rf"""\b{key}["']?\s*:\s*(?i:true)\b""", block))


def _names(value: object) -> list[str] | None:
    return [item for item in value if isinstance(item, str)] if isinstance(value, list) else None


def _duration(value: Any) -> float | None:
    return value if type(value) in (int, float) and 0 < value < 2**53 else None
