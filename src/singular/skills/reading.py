"""Parses a skill file into a Skill record and its text."""

from __future__ import annotations

import os
import re
from typing import Any, NamedTuple

from singular.skills.declarations import declared
from singular.skills.frontmatter import Frontmatter, decode, split_frontmatter
from singular.skills.globs import name_matches
from singular.skills.scanning import SkillFile, known_file
from singular.skills.skill import MAX_SKILL_BYTES, Skill, stamp_of
from singular.system.files import read_bytes
from singular.system.text import one_line, visible

MAX_NAME_CHARS = 200
_MAX_FIRST_LINE_CHARS = 300
_KEYS = ("name", "description", "when_to_use", "tags", "paths", "disable-model-invocation")

# A format says which Markdown files in a library folder are skills, and where their names come from.
_DEFAULTS: dict[str, Any] = {"nameField": "name", "deriveNameFromDir": False, "enabled": True, "priority": 100}
_FORMATS: list[dict[str, Any]] = [
    {"id": "claude", "match": {"type": "filename", "value": "SKILL.md"}, "deriveNameFromDir": True},
    {"id": "codex", "match": {"type": "filename", "value": "AGENTS.md"}, "deriveNameFromDir": True},
    {"id": "persona", "match": {"type": "frontmatterField", "field": "persona"}, "priority": 90},
    {"id": "custom", "match": {"type": "filenameGlob", "value": "*.md"}, "priority": 10},
]


class ParsedSkill(NamedTuple):
    """A skill and its text. `title` is the name to rank: no plugin prefix, but with the frontmatter's alias."""

    skill: Skill
    title: str = ""
    when_to_use: str = ""
    body: str = ""


def read_skill_text(path: str) -> str:
    """The file's text. Raises OSError if it cannot be a skill."""
    if os.path.islink(path) and not os.path.realpath(path).lower().endswith(".md"):
        raise OSError(0, "a link to a file that is not Markdown", path)
    data = read_bytes(path, MAX_SKILL_BYTES)
    if b"\0" in data[:100]:
        raise OSError(0, "not UTF-8 text (binary, or saved as UTF-16); save it as UTF-8", path)
    return decode(data)


def read_skill(found: SkillFile, registry: list[dict[str, Any]]) -> ParsedSkill | None:
    """Parse a file; None if it is Markdown but no skill. An unusable file does not raise, but sets `skipped`."""
    skill = Skill(found.name, found.path, found.skipped)
    skill.root_number, skill.stamp = found.root_number, stamp_of(found.path, settled=True)
    if skill.skipped:
        return ParsedSkill(skill)
    try:
        text = read_skill_text(found.path)
    except OSError as error:
        skill.skipped = error.strerror or "the file cannot be read"
        return ParsedSkill(skill)
    frontmatter = split_frontmatter(text)
    fields = _with_usual_spelling(frontmatter)
    skill.description = as_text(fields.get("description"))
    skill.alias, skill.plugin = as_text(fields.get("name")), found.plugin
    skill.tags = _tags(fields.get("tags"))
    skill.has_invalid_yaml, skill.platforms = not frontmatter.valid, _tags(fields.get("platforms"))
    skill.paths_only = found.layout != "library" and bool(fields.get("paths"))
    # Only the first word, since a stray line in invalid frontmatter joins the value above it.
    switch = str(fields.get("disable-model-invocation")).lower().split()[:1]
    skill.turned_off = switch in (["true"], ["yes"], ["on"], ["1"])
    skill.warnings = frontmatter.warnings + ([found.unknown_to_host] if found.unknown_to_host else [])
    if "\ufffd" in (frontmatter.block or ""):
        skill.warnings.append("the frontmatter has bytes that are not UTF-8; save the file as UTF-8")
    if found.layout == "library":
        if not _name_by_format(skill, found, fields, registry):
            return None
    elif found.layout == "named":
        skill.skipped = "the host rejects a file with no frontmatter" if frontmatter.block is None else ""
        _prefer_frontmatter_name(skill)
    else:
        if found.layout == "single":
            _prefer_frontmatter_name(skill)
        # The host trims the name that it is called with, and would launch another skill or none.
        skill.unknown_to_host = bool(found.unknown_to_host) or skill.name != skill.name.strip().lstrip("/")
        skill.description = skill.description or _first_line(frontmatter.body)
    if len(skill.name) > MAX_NAME_CHARS or visible(skill.name) != skill.name or set(skill.name) & set("\n\t"):
        skill.skipped = f"the name has control or hidden characters, or more than {MAX_NAME_CHARS} characters"
        skill.name = one_line(skill.name, MAX_NAME_CHARS)
    if found.layout != "commands" and os.path.basename(found.path) == "SKILL.md":
        is_linked = os.path.islink(found.path) or os.path.islink(os.path.dirname(found.path))
        folder = os.path.basename(os.path.dirname(os.path.realpath(found.path) if is_linked else found.path))
        skill.other_name = "" if folder == skill.name.rpartition(":")[2] else folder
    when_to_use = fields.get("when_to_use")
    when_to_use = "\n".join(map(as_text, when_to_use)) if isinstance(when_to_use, list) else as_text(when_to_use)
    skill.phrases, skill.file_patterns = declared(fields, f"{skill.description}. {when_to_use}")
    return ParsedSkill(skill, _title(skill), when_to_use, frontmatter.body)


def read_again(stored: Skill, formats: list[dict[str, Any]]) -> Skill | None:
    """A skill from the index as its file is now."""
    if stored.skipped:
        return stored
    # A host's name for a skill is kept until the next scan.
    layout = stored.root.layout if stored.root.layout in ("library", "named") else "skills"
    parsed = read_skill(known_file(stored.path, stored.name, layout), format_registry(formats))
    if not parsed:
        return None
    skill = parsed.skill
    skill.name = stored.name if layout == "named" else skill.name
    skill.root, skill.plugin, skill.unknown_to_host = stored.root, stored.plugin, stored.unknown_to_host
    return skill


def as_text(value: object) -> str:
    """A frontmatter value as a string, since people leave numbers unquoted."""
    return str(value).strip() if isinstance(value, (str, int, float)) and not isinstance(value, bool) else ""


def _with_usual_spelling(frontmatter: Frontmatter) -> dict[str, Any]:
    fields = dict(frontmatter.fields)
    usual = {key.replace("_", "-"): key for key in _KEYS}
    for key, value in frontmatter.fields.items():
        meant = usual.get(key.lower().replace("_", "-"), key)
        if meant not in fields:
            fields[meant] = value
            frontmatter.warnings.append(f"`{key}` was read as `{meant}`, the only spelling that hosts know")
    return fields


def _tags(value: object) -> list[str]:
    items = value.split(",") if isinstance(value, str) else value if isinstance(value, list) else []
    return [tag for tag in map(as_text, items) if tag]


def _first_line(body: str) -> str:
    line = body.lstrip()[: 2 * _MAX_FIRST_LINE_CHARS].partition("\n")[0]
    return one_line(line.lstrip("#"), _MAX_FIRST_LINE_CHARS)


def _title(skill: Skill) -> str:
    own = skill.name if skill.name_source == "frontmatter" else skill.name.rpartition(":")[2]
    return own if not skill.alias or name_from_folder(skill.alias) == name_from_folder(own) else f"{own} {skill.alias}"


def format_registry(configured: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """The built-in descriptors and the configured ones, which replace a built-in of the same id."""
    by_id = {entry["id"]: entry for entry in (*_FORMATS, *configured)}
    return [{"id": name, "match": entry["match"], **_DEFAULTS, **entry} for name, entry in by_id.items()]


def _fits(match: dict[str, str], file_name: str, fields: dict[str, Any]) -> bool:
    if match["type"] == "filename":
        return file_name == match["value"]
    if match["type"] == "filenameGlob":
        return name_matches(match["value"].lower(), file_name.lower())
    value = fields.get(match["field"])
    return isinstance(value, str) and bool(value.strip())


def name_from_folder(folder_name: str) -> str:
    """The folder's name as a slug, or as it is if it has no Latin letter or digit."""
    return re.sub(r"[^a-z0-9]+", "-", folder_name.lower()).strip("-") or folder_name


def _name_by_format(skill: Skill, found: SkillFile, fields: dict[str, Any], registry: list[dict[str, Any]]) -> bool:
    folder, file_name = os.path.split(found.path)
    file_name = "SKILL.md" if file_name.lower() == "skill.md" else file_name
    fitting = (entry for entry in registry if entry["enabled"] and _fits(entry["match"], file_name, fields))
    if not (descriptor := max(fitting, key=lambda entry: entry["priority"], default=None)):
        return False
    skill.format_id = descriptor["id"]
    if name := as_text(fields.get(descriptor["nameField"])):
        skill.name, skill.name_source = name, "frontmatter"
    elif descriptor["deriveNameFromDir"] and descriptor["match"]["type"] != "frontmatterField":
        skill.name = name_from_folder(os.path.basename(folder))
    elif skill.description and "title" not in fields:  # With a title it is a page of some site's docs.
        skill.skipped = f"it has a description but no `{descriptor['nameField']}`"
    else:
        return False
    return not found.in_build_output or name == os.path.basename(folder)


def _prefer_frontmatter_name(skill: Skill) -> None:
    if skill.alias:
        prefix = skill.name[: -len(os.path.basename(os.path.dirname(skill.path)))]
        skill.name, skill.name_source = prefix + skill.alias, "frontmatter"
