"""The methods of MCP's skills extension, over the same skills and under the same policy as the tools."""

from __future__ import annotations

import base64
import json
from bisect import bisect_right
from contextlib import suppress
from typing import Any, Callable
from urllib.parse import unquote

from singular.serving.published_skill import SCHEME, SKILL_FILE, PublishedSkill
from singular.serving.served_skills import NotServedError, ServedSkills
from singular.serving.tool_table import READ, READ_DIRECTORY
from singular.skills.skill import Skill
from singular.system.text import one_line

__all__ = ["SKILL_FILE", "answer_at", "list_skills", "locate"]

# A page ends at the first of these: its skills, its JSON, the bytes hashed for it, the skills looked at.
PAGE_SKILLS, _PAGE_CHARS, _PAGE_BYTES, _PAGE_CANDIDATES = 100, 256 * 1024, 64 * 1024 * 1024, 1000
_CURSOR_START = "after:"

Finder = Callable[[str], tuple[ServedSkills, Skill]]


def list_skills(served: ServedSkills, cursor: object, *, with_own: bool) -> dict[str, Any]:
    """One page, by name. The cursor is the last name, so a change meanwhile neither repeats nor skips a skill."""
    # What a host lists stays before the model, as a hint does. So a model cannot put a folder there.
    confirmed = (skill for skill in served.usable if skill.root.confirmed)
    names = sorted(skill.name for skill in confirmed if with_own or skill.root.origin == "library")
    start = 0 if cursor is None else bisect_right(names, _name_in(cursor))
    entries, chars, size, end = [], 0, 0, start
    for name in names[start : start + _PAGE_CANDIDATES]:
        end += 1
        with suppress(NotServedError):
            if skill := served.usable_named(name):  # As its file is now.
                published = PublishedSkill(served, skill)
                entries.append(published.entry())
                chars, size = chars + len(json.dumps(entries[-1])), size + published.size
        if len(entries) == PAGE_SKILLS or chars > _PAGE_CHARS or size > _PAGE_BYTES:
            break
    return {"skills": entries, **({"nextCursor": _cursor_after(names[end - 1])} if end < len(names) else {})}


def _cursor_after(name: str) -> str:
    return base64.urlsafe_b64encode(f"{_CURSOR_START}{name}".encode("utf-8", "surrogatepass")).decode()


def _name_in(cursor: object) -> str:
    with suppress(ValueError):
        text = base64.urlsafe_b64decode(str(cursor)).decode("utf-8", "surrogatepass")
        if text.startswith(_CURSOR_START):
            return text[len(_CURSOR_START) :]
    raise NotServedError("Invalid cursor", "pass the `nextCursor` of the previous page as it is, or none")


def locate(uri: object, find: Finder) -> tuple[Skill, PublishedSkill, str]:
    """The skill that a URI lies in, and the path in its folder. A path is only ever compared with the skill's own."""
    if not isinstance(uri, str) or not uri.startswith(SCHEME) or uri == SCHEME:
        raise NotServedError(f'Invalid params: "uri" must be {SCHEME}NAME, and any path below that')
    segments = [unquote(segment, errors="surrogateescape") for segment in uri[len(SCHEME) :].split("/")]
    served, skill = find(segments[0])
    published = PublishedSkill(served, skill)
    depth = published.root.count("/") - 1
    if segments[depth - 1 : depth] != [published.frontmatter["name"]] or "" in segments:
        raise NotServedError(f"{one_line(uri, 300)} is not served", f"that skill is {published.uri(SKILL_FILE)}")
    return skill, published, "/".join(segments[depth:])


def answer_at(method: str, published: PublishedSkill, path: str, cursor: object) -> dict[str, Any]:
    if method == READ:
        return {"contents": [published.read(path)]}
    if method == READ_DIRECTORY:
        if cursor is not None:
            raise NotServedError("Invalid cursor", "a folder's list has one page")
        return {"resources": published.children(path)}
    if path != SKILL_FILE:
        cause = f"that lies in {published.uri(SKILL_FILE)}, and is no skill's own URI"
        raise NotServedError(cause, "a nested skill has one of its own, which skills/list gives")
    return {"skill": published.entry()}
