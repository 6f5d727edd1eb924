"""Finding skills as the MCP tools and `singular skills` do: by name, folder or substring."""

from __future__ import annotations

import gc
import os
from functools import cached_property

from singular.config.context import Context
from singular.library.folder_entries import typed_path
from singular.library.library import Library
from singular.serving.substrings import JoinedTexts, search_records
from singular.skills.skill import Root, Skill
from singular.system.errors import SingularError
from singular.system.paths import is_within
from singular.system.text import one_line

MAX_SUGGESTIONS = 5


class ServedSkills:
    """A library with its listing cached. Make a new one when the library's files or settings change."""

    def __init__(self, library: Library) -> None:
        self.library = library
        self._environment = library.context.environment
        self._has_searched = False

    @cached_property
    def everything(self) -> list[Skill]:
        """All skills by name, including the skipped, excluded and shadowed ones."""
        # The collector would walk the growing list again and again, and find nothing.
        gc.disable()
        try:
            return self.library.listing()
        finally:
            gc.enable()

    @property
    def usable(self) -> list[Skill]:
        return [skill for skill in self.everything if not skill.excluded]

    @cached_property
    def _texts(self) -> JoinedTexts:
        return JoinedTexts(self.everything)

    def containing(self, text: str) -> list[Skill]:
        """The skills, usable or not, that have `text` in their name or description, in any letter case."""
        # The first search may be the only one, so it does not pay for a listing.
        is_first, self._has_searched = not self._has_searched and "everything" not in vars(self), True
        wanted = text.lower()
        if is_first and text.isascii() and (found := search_records(self.library, wanted)) is not None:
            return found
        return self._texts.search(wanted)

    def root(self, reference: str) -> Root | None:
        """The root with this alias, or else this path."""
        roots, alias = self.library.roots, reference.strip().lower()
        for root in roots:
            if alias and root.entry.get("alias", "").lower() == alias:
                return root
        path = typed_path(self._environment, reference)
        real = os.path.realpath(path)
        same = [root for root in roots if root.path == path] or [r for r in roots if os.path.realpath(r.path) == real]
        return same[0] if same else None

    def usable_named(self, name: str) -> Skill | None:
        return next((skill for skill in self.library.named(name) if not skill.excluded), None)

    def find(self, name: str, folder: str = "", source_path: str = "") -> Skill:
        """The skill in use under this name; with a folder or a path, the one there, even if it is shadowed."""
        same_name = self.library.named(name)
        candidates = [skill for skill in same_name if self._is_at(skill, folder, source_path)]
        for skill in candidates:
            if not skill.excluded or (skill.shadowed_by and (folder or source_path)):
                return skill
        missing = f"Skill not found: {one_line(name, 200)}"
        if candidates:
            cause = next((skill for skill in candidates if not skill.shadowed_by), candidates[0]).excluded
            raise SingularError(missing, f"it is excluded: {cause}")
        if same_name:
            raise SingularError(
                missing, "not in that place; it is at " + ", ".join(skill.path for skill in same_name[:5])
            )
        near = _near_names(name[:200], [skill.name for skill in self.usable])
        raise SingularError(missing, f"did you mean {', '.join(near)}?" if near else "")

    def _is_at(self, skill: Skill, folder: str, source_path: str) -> bool:
        if source_path and skill.path != typed_path(self._environment, source_path):
            return False
        if not folder:
            return True
        root = self.root(folder)
        return skill.root.path == root.path if root else is_within(skill.path, typed_path(self._environment, folder))


def pattern_warnings(context: Context) -> list[str]:
    if "security.auditPatterns" not in context.settings.from_file:
        return []
    from singular.skills.audit import invalid_patterns

    invalid = invalid_patterns(context.settings["security.auditPatterns"])
    return [f"the audit pattern {one_line(pattern)} is not a regular expression, and is ignored" for pattern in invalid]


def _near_names(wanted: str, names: list[str]) -> list[str]:
    import difflib

    folded = wanted.strip().casefold()
    by_folded = {name.casefold(): name for name in names}
    partial = sorted((name for name in by_folded if len(folded) > 2 and folded in name), key=len)
    close = difflib.get_close_matches(folded, by_folded, MAX_SUGGESTIONS, 0.7)
    return [by_folded[name] for name in dict.fromkeys([*partial[:2], *close, *partial])][:MAX_SUGGESTIONS]
