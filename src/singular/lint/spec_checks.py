"""Checks a SKILL.md against the Agent Skills specification, and how Claude Code reads it."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterator
from typing import Any, NamedTuple

from singular.skills.frontmatter import Frontmatter

ERROR, WARNING = "error", "warning"

_MAX_CHARS = {"name": 64, "description": 1024, "compatibility": 500}
_ADVISED_LINES = 500
_SPEC_KEYS = ("name", "description", "license", "compatibility", "metadata", "allowed-tools")
_CLAUDE_KEYS = """when_to_use argument-hint arguments disable-model-invocation user-invocable disallowed-tools model
    effort context agent hooks paths shell"""
_LIBRARY_KEYS = "tags strategy scripts skills persona allowScripts allowNetwork timeoutMs cacheable cacheTtlMs"
_KNOWN_KEYS = (*_SPEC_KEYS, *_CLAUDE_KEYS.split(), *_LIBRARY_KEYS.split())
_CUT_DESCRIPTION = re.compile(r"""^description:\s+[^\s"'|>#](?:.|\n(?=[ \t]+[^\s#]))*?\S[ \t]{1,9}#""", re.M)


class Problem(NamedTuple):
    """One lint result. `rule` is as `--ignore` takes it, `file` is in the skill's folder; `line` 0 is all of it."""

    level: str
    rule: str
    message: str
    file: str = "SKILL.md"
    line: int = 0


def check_skill_file(frontmatter: Frontmatter, folder_name: str) -> Iterator[Problem]:
    if frontmatter.block is None:
        advice = "start the file with `---`, a name and a description"
        yield Problem(ERROR, "frontmatter", f"there is no frontmatter; {advice}")
        return
    for warning in frontmatter.warnings:
        advice = ". Quote a value that holds `: ` or starts with punctuation" if "YAML" in warning else ""
        yield Problem(ERROR, "frontmatter", warning + advice)
    for feature in frontmatter.unusual:
        yield Problem(WARNING, "frontmatter", f"the frontmatter uses {feature}, on which YAML readers differ")
    if _CUT_DESCRIPTION.search(frontmatter.block):
        yield Problem(ERROR, "frontmatter", "the description is cut at ` #`, which starts a comment; quote it")
    for level, message in (*_check_fields(frontmatter.fields, folder_name), *_check_keys(frontmatter.fields)):
        yield Problem(level, "spec", message)
    if (lines := frontmatter.body.count("\n")) > _ADVISED_LINES:
        advice = f"past {_ADVISED_LINES}, move detail into other files"
        yield Problem(WARNING, "spec", f"the body has {lines:,} lines; {advice}")


def _check_fields(fields: dict[str, Any], folder_name: str) -> Iterator[tuple[str, str]]:
    for key, limit in _MAX_CHARS.items():
        value = fields.get(key)
        if value is None or (isinstance(value, str) and not value.strip()):
            if key != "compatibility":
                yield ERROR, f"the {key} is missing"
        elif not isinstance(value, str):
            yield ERROR, f"the {key} must be a string; quote it"
        elif len(value.strip()) > limit:
            yield ERROR, f"the {key} has {len(value.strip()):,} characters; the limit is {limit:,}"
    name = fields.get("name")
    if isinstance(name, str) and name.strip():
        name = unicodedata.normalize("NFKC", name)
        if name != name.lower() or not all(part.isalnum() for part in name.split("-")):
            yield ERROR, f'the name "{name}" must be lower-case letters and digits, joined by single hyphens'
        if name != unicodedata.normalize("NFKC", folder_name):
            yield ERROR, f'the name "{name}" differs from the folder, "{folder_name}", by which Claude Code calls it'
    metadata = fields.get("metadata") or {}
    if not isinstance(metadata, dict) or not all(isinstance(value, str) for value in metadata.values()):
        yield WARNING, "metadata should map strings to strings"


def _check_keys(fields: dict[str, Any]) -> Iterator[tuple[str, str]]:
    import difflib

    for key in fields:
        if key not in _KNOWN_KEYS:
            close = difflib.get_close_matches(key.lower()[:100], _KNOWN_KEYS, 1, 0.8)
            advice = f"did you mean `{close[0]}`?" if close else "put it under `metadata`"
            yield WARNING, f"the key `{key}` is not in the specification; {advice}"
