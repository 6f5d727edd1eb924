"""The results that list many skills: a filtered or searched page, and the report of a rescan."""

from __future__ import annotations

import json
from typing import Any

from singular.search.rank.ranking import SHORTLIST
from singular.serving.served_skills import ServedSkills
from singular.skills.skill import Skill
from singular.system.errors import SingularError

SEARCH_PAGE = 20
# Leaves room under 40,000 for the escapes that the text gains inside a JSON-RPC message.
PAGE_CHARS = 35_000
MAX_PAGE_SKILLS = 10_000
MAX_LISTED_DESCRIPTION_CHARS = 2000
MAX_LISTED_TAGS = 30
MAX_REPORTED = {"added": 300, "removed": 300, "errors": 50}
_MAX_TAG_CHARS = 100
_INDENT_CHARS = 8


def select(
    served: ServedSkills, search: str, source: str, folder: str, tag: str, *, with_excluded: bool = False
) -> list[Skill]:
    """The matching skills by name. A search gives an exact name first, then the ranked, then substring matches."""
    root = served.root(folder)
    if folder.strip() and not root:
        return []
    # A host's folder may be registered too, and then has that entry's tags.
    tagged = {each.path for each in served.library.roots if tag in each.entry.get("tags", ())}

    def accept(skill: Skill) -> bool:
        in_folder = (not root or skill.root.path == root.path) and (not tag or skill.root.path in tagged)
        return in_folder and (with_excluded or not skill.excluded) and (not source or skill.format == source)

    text = search.strip()
    if not text:
        return list(filter(accept, served.everything))
    # Past the shortlist, a skill that merely shares a word with the query is noise. Substring matches are never cut.
    ranked = [match.item for match in served.library.search(text, limit=SHORTLIST, accept=accept).matches]
    containing, folded = list(filter(accept, served.containing(text))), text.lower()
    in_name = [skill for skill in containing if folded in skill.name.lower()]
    exact = [skill for skill in in_name if folded == skill.name.lower()]
    return list({(skill.root.rank, skill.path): skill for skill in (*exact, *ranked, *in_name, *containing)}.values())


def page(skills: list[Skill], cursor: str, limit: int | None, *, is_search: bool) -> dict[str, Any]:
    """One page of results: with no `limit`, as many as fit in PAGE_CHARS. It has a `cursor` only if more follow."""
    start, summaries, size = page_start(cursor), list[dict[str, Any]](), 0
    count = min(limit or (SEARCH_PAGE if is_search else MAX_PAGE_SKILLS), MAX_PAGE_SKILLS)
    for skill in skills[start : start + count]:
        summary = _listed(skill)
        size += 0 if limit else _printed_size(summary)
        if summaries and size > PAGE_CHARS:
            break
        summaries.append(summary)
    end = start + len(summaries)
    return {"skills": summaries, "total": len(skills), **({"cursor": str(end)} if end < len(skills) else {})}


def page_start(cursor: str) -> int:
    if cursor and not (cursor.isdecimal() and len(cursor) < 10):
        raise SingularError("Invalid cursor", "pass the `cursor` of the previous page as it is, or none")
    return int(cursor or 0)


def _listed(skill: Skill) -> dict[str, Any]:
    summary = skill.summary()
    if len(skill.description) > MAX_LISTED_DESCRIPTION_CHARS:
        summary["description"] = skill.description[: MAX_LISTED_DESCRIPTION_CHARS - 1] + "…"
    if skill.tags:
        summary["tags"] = [tag[:_MAX_TAG_CHARS] for tag in skill.tags[:MAX_LISTED_TAGS]]
    return summary


def _printed_size(summary: dict[str, Any]) -> int:
    lines = len(summary) + len(summary.get("tags", ())) + 3
    return len(json.dumps(summary, ensure_ascii=False)) + lines * _INDENT_CHARS


def scan_errors(served: ServedSkills, scope: str) -> list[dict[str, str]]:
    """Missing folders and unusable files, of the root at `scope` or of all. Exclusions are not errors."""
    found = [(path, path, message) for path, message in served.library.problems()]
    found += [(skill.root.path, skill.path, skill.skipped) for skill in served.everything if skill.skipped]
    return [{"path": path, "message": message} for root, path, message in found if scope in ("", root)]


def reload_report(served: ServedSkills, before: list[Skill], scope: str) -> dict[str, Any]:
    lists: dict[str, list[Any]] = {
        "added": _only_in(served.usable, before, scope),
        "removed": _only_in(before, served.usable, scope),
        "errors": scan_errors(served, scope),
    }
    report: dict[str, Any] = {"loaded": len(served.usable)}
    for key, items in lists.items():
        report[key] = items[: MAX_REPORTED[key]]
        if len(items) > MAX_REPORTED[key]:
            report[f"{key}Total"] = len(items)
    if scope:
        own = [skill for skill in served.everything if skill.root.path == scope]
        report["scope"] = {"folder": scope, "scanned": sum(bool(each.shadowed_by or not each.excluded) for each in own)}
    return report


def _only_in(these: list[Skill], others: list[Skill], scope: str) -> list[str]:
    names = {skill.name for skill in these if scope in ("", skill.root.path)} - {skill.name for skill in others}
    return sorted(sorted(names), key=str.casefold)
