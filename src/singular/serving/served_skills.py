"""The library as one listing, kept for as long as its files and settings stay the same."""

from __future__ import annotations

import gc
import os
import time
from collections.abc import Callable, Sequence
from typing import Any

from singular.config.context import Context
from singular.library.folder_entries import typed_path
from singular.library.library import Library
from singular.serving.quick_library import QuickLibrary
from singular.serving.substrings import Haystack
from singular.skills.skill import Root, Skill
from singular.system.errors import SingularError
from singular.system.paths import is_within
from singular.system.text import one_line

# Checking every file of a library this small takes a few milliseconds, so each call does it.
SMALL_LIBRARY = 500
MAX_SUGGESTIONS = 5


class ServedSkills:
    """`options` go to QuickLibrary. Call `refresh` or `keep_current` first. Not safe to share between threads."""

    def __init__(self, context: Context, **options: Any) -> None:
        self.context = context
        self._options = options
        self._settings = context.settings
        self.library = QuickLibrary(context, **options)
        self._everything: list[Skill] | None = None
        self._haystack: Haystack | None = None
        self._has_searched = False
        self._checked_at: float | None = None

    @property
    def everything(self) -> list[Skill]:
        """By name, with the skipped, excluded and shadowed skills."""
        if self._everything is None:
            # The collector would walk the growing list again and again, and find nothing.
            gc.disable()
            try:
                self._everything = self.library.listing()
            finally:
                gc.enable()
        return self._everything

    @property
    def usable(self) -> list[Skill]:
        return [skill for skill in self.everything if not skill.excluded]

    def refresh(
        self,
        *,
        rebuild: bool = False,
        for_search: bool = False,
        progress: Callable[[str, int, int], None] | None = None,
    ) -> None:
        self._checked_at = self._everything = self._haystack = None
        if for_search:
            self.library.refresh_for_search(progress)
        else:
            self.library.refresh(rebuild=rebuild, progress=progress)
        self._checked_at = time.monotonic()

    def keep_current(self, *, thoroughly: bool = False, for_search: bool = False, reloading: bool = False) -> None:
        """Follow changes to settings and files. Of a large library, most calls check only the top folders.

        `reloading` also searches the whole project for packages with skills, which can take seconds.
        """
        changed = self._settings is not self.context.settings
        if self._checked_at is None and not changed:
            self.refresh(for_search=for_search)
        elif changed or thoroughly or self._is_due():
            latest = QuickLibrary(self.context, **self._options)
            if reloading:
                latest.find_subprojects()
            if changed or _outline(latest) != _outline(self.library) or not self.library.is_current():
                self.library.close()
                self.library, self._settings = latest, self.context.settings
                self.refresh()
            self._checked_at, self.library.is_behind = time.monotonic(), False

    def _is_due(self) -> bool:
        settings, age_ms = self._settings, (time.monotonic() - (self._checked_at or 0)) * 1000
        if age_ms >= settings["cache.metadataTtlMs"]:
            return True
        if not settings["watcher.enabled"]:
            return False
        is_small = self.library.size() <= SMALL_LIBRARY
        return (
            is_small
            or age_ms >= settings["watcher.debounceMs"]
            or self.library.is_behind
            or not self.library.looks_current()
        )

    def containing(self, text: str) -> list[Skill]:
        """The skills, usable or not, that have `text` in their name or description, in any letter case."""
        # The first search may be the only one, and does not pay for a listing.
        is_first, self._has_searched = not self._has_searched, True
        if is_first and self._everything is None and (found := self.library.containing(text)) is not None:
            return found
        self._haystack = self._haystack or Haystack(self.everything)
        return self._haystack.containing(text)

    def root(self, reference: str) -> Root | None:
        """The root with this alias, or else this path."""
        roots, alias = self.library.roots, reference.strip().lower()
        for root in roots:
            if alias and root.entry.get("alias", "").lower() == alias:
                return root
        path = typed_path(self.context.environment, reference)
        real = os.path.realpath(path)
        same = [root for root in roots if root.path == path] or [r for r in roots if os.path.realpath(r.path) == real]
        return same[0] if same else None

    def usable_named(self, name: str) -> Skill | None:
        return next((skill for skill in self.library.named(name) if not skill.excluded), None)

    def find(self, name: str, folder: str = "", source_path: str = "") -> Skill:
        """The skill in use under this name; with a folder or a path, the namesake there, even if it is shadowed."""
        namesakes = self.library.named(name)
        candidates = [skill for skill in namesakes if self._is_at(skill, folder, source_path)]
        for skill in candidates:
            if not skill.excluded or (skill.shadowed_by and (folder or source_path)):
                return skill
        missing = f"Skill not found: {one_line(name, 200)}"
        if candidates:
            cause = next((skill for skill in candidates if not skill.shadowed_by), candidates[0]).excluded
            raise SingularError(missing, f"it is excluded: {cause}")
        if namesakes:
            raise SingularError(
                missing, "not in that place; it is at " + ", ".join(skill.path for skill in namesakes[:5])
            )
        near = _near_names(name[:200], [skill.name for skill in self.usable])
        raise SingularError(missing, f"did you mean {', '.join(near)}?" if near else "")

    def _is_at(self, skill: Skill, folder: str, source_path: str) -> bool:
        environment = self.context.environment
        if source_path and skill.path != typed_path(environment, source_path):
            return False
        if not folder:
            return True
        root = self.root(folder)
        return skill.root.path == root.path if root else is_within(skill.path, typed_path(environment, folder))


def pattern_warnings(context: Context) -> list[str]:
    if "security.auditPatterns" not in context.settings.from_file:
        return []
    from singular.skills.audit import invalid_patterns

    invalid = invalid_patterns(context.settings["security.auditPatterns"])
    return [f"the audit pattern {one_line(pattern)} is not a regular expression, and is ignored" for pattern in invalid]


def _outline(library: Library) -> object:
    """What the host's own settings contribute: plugins, project folders and switched-off skills."""
    return [(root.path, root.prefix, root.off) for root in library.roots], library.host_skills.snapshot


def _near_names(wanted: str, names: Sequence[str]) -> list[str]:
    import difflib

    folded = wanted.strip().casefold()
    by_folded = {name.casefold(): name for name in names}
    partial = sorted((name for name in by_folded if len(folded) > 2 and folded in name), key=len)
    close = difflib.get_close_matches(folded, by_folded, MAX_SUGGESTIONS, 0.7)
    return [by_folded[name] for name in dict.fromkeys([*partial[:2], *close, *partial])][:MAX_SUGGESTIONS]
