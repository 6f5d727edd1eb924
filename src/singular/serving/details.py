"""One skill in full, as `skills__get` and `skills get` give it."""

from __future__ import annotations

from typing import Any

from singular.serving.bundled import Bundle
from singular.serving.invoke.definition import read_definition
from singular.serving.served_skills import ServedSkills
from singular.skills.skill import Skill

MAX_NAMESAKES = 20


def details(served: ServedSkills, skill: Skill, *, raw: bool) -> dict[str, Any]:
    definition, bundle = read_definition(skill), Bundle(served, skill)
    files, complete = bundle.names()
    namesakes = [
        {"sourcePath": other.path, "folder": other.root.path}
        for other in served.library.named(skill.name)
        if other.path != skill.path and (other.shadowed_by or not other.excluded)
    ]
    payload = {
        **skill.summary(),
        **definition.options,
        "extra": definition.extra or None,
        "body": definition.body,
        "raw": definition.raw if raw else None,
        "scriptsDir": (definition.scripts_dir or None) if skill.root.confirmed else None,
        "files": files,
        "filesTruncated": None if complete else True,
        "shadowedBy": skill.shadowed_by.path if skill.shadowed_by else None,
        "namesakes": namesakes[:MAX_NAMESAKES] or None,
        "note": None if skill.root.confirmed else f"Text only: {bundle.closed}.",
    }
    return {key: value for key, value in payload.items() if value is not None}
