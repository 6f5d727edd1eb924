"""Finding skills as the MCP tools and `singular skills` do: by name, folder or substring."""

from __future__ import annotations

import gc
import os
from bisect import bisect_right
from collections.abc import Iterator
from functools import cached_property
from itertools import accumulate

from singular.config.context import Context
from singular.library.folder_entries import entry_called, typed_path
from singular.library.library import Library
from singular.search.index.segment import DamagedIndexError, Segment
from singular.skills.skill import Root, Skill
from singular.system.errors import SingularError
from singular.system.paths import is_within
from singular.system.text import one_line

MAX_SUGGESTIONS = 5
# Looking up more names than this one by one costs more than listing a large library whole.
_MAX_LOOKUPS = 1000


class NotServedError(SingularError):
    """A request names no skill, file or folder that is served, or has a bad cursor."""


class ServedSkills:
    """A library with its listing cached. Make a new one when the library's files or settings change."""

    def __init__(self, library: Library) -> None:
        self.library = library
        self._context = library.context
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

    @cached_property
    def as_routed(self) -> ServedSkills:
        """With the host's own skills that the audit keeps from being served. They may be named, and no more."""
        return ServedSkills(self.library.as_routed())

    @property
    def usable(self) -> list[Skill]:
        return [skill for skill in self.everything if not skill.excluded]

    @cached_property
    def withheld_paths(self) -> list[str]:
        """The files of the skills that the policy excludes."""
        return [one.path for one in self.everything if one.excluded and not (one.shadowed_by or one.skipped)]

    @cached_property
    def _joined_texts(self) -> tuple[bytes, list[int]]:
        """The searched texts as one string, so that a search is a single scan, and where each ends."""
        # No UTF-8 text has this byte, so no match spans two skills.
        texts = [_searched_text(skill).encode("utf-8", "surrogatepass") + b"\xff" for skill in self.everything]
        return b"".join(texts), list(accumulate(map(len, texts)))

    def containing(self, text: str) -> list[Skill]:
        """The skills, usable or not, that have `text` in their name or description, in any letter case."""
        # The first search may be the only one, so it does not pay for a listing. For many, a listing is quicker.
        is_first, self._has_searched = not self._has_searched and "everything" not in vars(self), True
        wanted = text.lower()
        if is_first and text.isascii() and (found := _search_records(self.library, wanted)) is not None:
            return found
        numbers = _parts_with(*self._joined_texts, wanted.encode("utf-8", "surrogatepass"))
        return [self.everything[number] for number in numbers]

    def root(self, reference: str) -> Root | None:
        """The root with this alias, or else this path."""
        roots = self.library.roots
        if not reference.strip():
            return None
        if entry := entry_called([root.entry for root in roots], reference):
            return next(root for root in roots if root.entry is entry)
        path = typed_path(self._context, reference)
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
            raise NotServedError(missing, f"it is excluded: {cause}")
        if same_name:
            paths = ", ".join(skill.path for skill in same_name[:5])
            raise NotServedError(missing, f"not in that place; it is at {paths}")
        near = _near_names(name[:200], [skill.name for skill in self.usable])
        raise NotServedError(missing, f"did you mean {', '.join(near)}?" if near else "")

    def _is_at(self, skill: Skill, folder: str, source_path: str) -> bool:
        if source_path and skill.path != typed_path(self._context, source_path):
            return False
        if not folder:
            return True
        root = self.root(folder)
        return skill.root.path == root.path if root else is_within(skill.path, typed_path(self._context, folder))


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


def _searched_text(skill: Skill) -> str:
    return f"{skill.name} {skill.description}".lower()


def _search_records(library: Library, wanted: str) -> list[Skill] | None:
    """The skills that contain this lowercase ASCII text, by name. None if a listing would do better."""
    # Word by word, as a record keeps name and description apart and a match may span both.
    words = sorted(wanted.encode().split(), key=len, reverse=True) or [b""]
    names = set()
    try:
        for index in library.indexes:
            for segment in index.segments:
                for doc in _docs_with(segment, words):
                    names.add(Skill.unpacked(segment.record(doc), index.roots).name)
                    if len(names) > _MAX_LOOKUPS:
                        return None
    except DamagedIndexError:
        return None
    candidates = (skill for name in sorted(sorted(names), key=str.casefold) for skill in library.named(name))
    return [skill for skill in candidates if wanted in _searched_text(skill)]


def _docs_with(segment: Segment, words: list[bytes]) -> Iterator[int]:
    """The live docs whose record has all the words, in any letter case. The rarest word should come first."""
    records, ends = segment.records_unchecked()
    records = records.lower()
    for doc in _parts_with(records, ends, words[0]):
        record = records[ends[doc - 1] if doc else 0 : ends[doc]]
        if doc not in segment.dead and all(map(record.__contains__, words)):
            yield doc


def _parts_with(joined: bytes, ends: list[int], needle: bytes) -> Iterator[int]:
    """The numbers of the parts in which `needle` starts. `ends` says where each part of `joined` ends."""
    position = 0
    while 0 <= (position := joined.find(needle, position)) < len(joined):
        number = bisect_right(ends, position)
        yield number
        position = ends[number]
