"""Search results from before the index is built. Such a page has no `total`, and never passes for the last.

Its cursor leads on to the exact results that it did not show, so following cursors gives each skill once.
"""

from __future__ import annotations

import os
from typing import Any

from singular.serving.listing import page, page_start
from singular.skills.skill import Skill

_MAX_REMEMBERED = 100
_NOTE = (
    "Provisional: the index is still being built, so these were found by name and description and others may fit "
    "better. Use one if it fits; otherwise search again shortly, or pass the cursor, which waits for the index."
)


class ProvisionalPages:
    def __init__(self) -> None:
        # The paths of each page's skills, by the first part of its cursor.
        self._shown: dict[str, set[str]] = {}

    def first_page(self, skills: list[Skill], limit: int | None) -> dict[str, Any]:
        summaries, key = page(skills, "", limit, is_search=True)["skills"], f"p{os.urandom(4).hex()}"
        self._shown[key] = {summary["sourcePath"] for summary in summaries}
        self._shown = dict(list(self._shown.items())[-_MAX_REMEMBERED:])
        return {"provisional": True, "note": _NOTE, "skills": summaries, "cursor": f"{key}-0"}

    def require_valid(self, cursor: str) -> None:
        key, _, start = cursor.partition("-")
        page_start(start if key in self._shown else cursor)

    def exact_page(self, skills: list[Skill], cursor: str, limit: int | None) -> dict[str, Any]:
        key, _, start = cursor.partition("-")
        if key not in self._shown:
            return page(skills, cursor, limit, is_search=True)
        result = page([skill for skill in skills if skill.path not in self._shown[key]], start, limit, is_search=True)
        result["total"] += len(self._shown[key])
        return {**result, "cursor": f"{key}-{result['cursor']}"} if "cursor" in result else result
