"""Ranking the catalogue against a prompt or a query, with the gates applied as the settings are now."""

from __future__ import annotations

import marshal
from math import log10

from singular.remote.remote_index import dropped_candidates
from singular.search.rank.ranking import rank
from singular.search.text.terms import stems
from singular.trust.gates import Gates

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Sequence

    from singular.config.context import Context
    from singular.library.library import Library
    from singular.search.index.segment import Segment
    from singular.search.rank.ranking import Match, Ranking
    from singular.trust.gates import Rejection

# Ten times the installs adds this to a score: enough to order equals, too little to buy a match.
_POPULARITY = 0.2
# Too common in requests to a coding agent for one of them to mean a skill.
_COMMON = """add agent api app best build change check code config create data design dev doc error file fix function
guide guideline help helper list make manage new page practice project review run script server service setup skill
task test tool update use user util web work workflow write"""
# What people ask for, and what skills that do it are called.
_INTENTS = {
    "landing page": "frontend design",
    "slide deck": "pptx",
    "powerpoint": "pptx",
    "spreadsheet": "xlsx",
    "excel": "xlsx",
    "word document": "docx",
}


class Candidate:
    """A skill in the catalogue. `folder` is where it would install.

    `commit` and `description` are empty until its SKILL.md has been read.
    """

    __slots__ = ("audit", "checked", "commit", "description", "folder", "installs", "names", "reference", "source")

    def __init__(self, reference: str, folder: str, installs: int | None, source: str = "") -> None:
        self.reference = reference
        self.folder = folder
        self.installs = installs
        self.source = source
        self.names = [self.skill]
        self.audit = "unknown"
        self.checked = self.commit = self.description = ""

    @property
    def repository(self) -> str:
        return self.reference.partition("@")[0]

    @property
    def skill(self) -> str:
        return self.reference.partition("@")[2]

    def rejection(self, gates: Gates) -> Rejection | None:
        return gates.check(self.repository, self.names, self.source, self.installs, self.audit)

    def packed(self) -> bytes:
        return marshal.dumps([getattr(self, name) for name in self.__slots__], 2)

    @classmethod
    def unpacked(cls, record: bytes) -> Candidate:
        candidate = cls.__new__(cls)
        for name, value in zip(cls.__slots__, marshal.loads(record)):
            setattr(candidate, name, value)
        return candidate


def silenced(context: Context, repository: str, names: Iterable[str], *, unasked: bool) -> Rejection | None:
    """Reject a third-party skill that `blacklist` covers, or that is muted if it comes `unasked`.

    Letter case is ignored, as references ignore it. An entry with a `/` may mean its path or its reference.
    """
    settings, spellings = context.settings, {name.lower() for name in names}
    mutes = {entry.lower() for entry in context.rules.project_mutes if unasked}
    if mutes and not mutes.isdisjoint(
        [repository.lower(), *spellings, *(f"{repository.lower()}@{n}" for n in spellings)]
    ):
        return "muted", "muted in this project"
    entries = [("blacklist", "blacklist", entry) for entry in settings["blacklist"]]
    entries += [("muted", "mutedSkills", entry) for entry in settings["mutedSkills"] if unasked]
    if not entries:
        return None
    from singular.skills.globs import name_matches, path_matches

    paths = [repository, *(path for name in spellings for path in (f"{repository}@{name}", f"{name}/skill.md"))]
    for gate, key, entry in entries:
        pattern = entry.strip().lower()
        matches, subjects = (path_matches, paths) if "/" in pattern else (name_matches, list(spellings))
        if any(matches(pattern, subject) for subject in subjects):
            return gate, f'covered by "{entry}" in {key}'
    return None


def name_overlap(prompt: str, name: str) -> float:
    """The share of the name's distinctive words that the prompt holds. One common word alone counts for nothing.

    The skill's body is not used, so stuffing it with keywords wins nothing.
    """
    said = stems(prompt[:4000])
    spaced = f" {' '.join(said)} "
    for phrase, meaning in _INTENTS.items():
        if f" {' '.join(stems(phrase))} " in spaced:
            said += stems(meaning)
    words = set(stems(name))
    distinctive = words.difference(stems(_COMMON))
    if shared := distinctive.intersection(said):
        return len(shared) / len(distinctive)
    return 1.0 if len(words) > 1 and not distinctive and words.issubset(said) else 0.0


class Chooser:
    """Ranks the catalogue's skills that may be offered. `unasked` is false for a search, which lists muted ones too."""

    def __init__(
        self, context: Context, library: Library, segments: Sequence[Segment], *, unasked: bool = True
    ) -> None:
        self._unasked = unasked
        self._context, self._library, self._segments = context, library, segments
        self._gates = Gates(context.settings)
        self._dropped = dropped_candidates(context.environment)

    def rank(self, prompt: str, limit: int, accept: Callable[[Candidate], bool] | None = None) -> Ranking[Candidate]:
        def admit(segment: Segment, doc: int) -> Candidate | None:
            candidate = Candidate.unpacked(segment.record(doc))
            return None if (accept and not accept(candidate)) or self.rejection(candidate) else candidate

        return rank(prompt, self._segments, admit, stack=self._library.project.stack_words, limit=limit)

    @staticmethod
    def by_popularity(matches: list[Match[Candidate]]) -> list[Match[Candidate]]:
        return sorted(matches, key=lambda match: -match.score - _POPULARITY * log10(1 + (match.item.installs or 0)))

    def rejection(self, candidate: Candidate) -> Rejection | None:
        if rejection := self._own_rejection(candidate):
            return rejection
        # Kept out of `_own_rejection`, or muting a skill would have its forks suggested in its place.
        names = [*candidate.names, candidate.folder]
        if rejection := silenced(self._context, candidate.repository, names, unasked=self._unasked):
            return rejection
        original = self.original(candidate.folder)
        if original and (original.reference, original.source) != (candidate.reference, candidate.source):
            same = original.reference == candidate.reference
            return "fork", f"supplied via {original.source}" if same else f"fork of {original.reference}"
        return ("installed", "already installed locally") if self._is_installed(candidate) else None

    def original(self, folder: str) -> Candidate | None:
        """Of skills with one folder name, the one from the user's own source, and otherwise the most installed."""
        records = (segment.record(doc) for segment in self._segments for doc in segment.keyed(folder))
        allowed = [candidate for candidate in map(Candidate.unpacked, records) if not self._own_rejection(candidate)]
        return max(allowed, key=lambda one: float("inf") if one.source else one.installs or 0, default=None)

    def _own_rejection(self, candidate: Candidate) -> Rejection | None:
        if not candidate.source and candidate.reference in self._dropped:
            return "gone", "refused or not found when it was last loaded"
        return candidate.rejection(self._gates)

    def _is_installed(self, candidate: Candidate) -> bool:
        prefixes = {"", *(f"{root.prefix}:" for root in self._library.roots if root.prefix)}
        names = {candidate.folder, candidate.skill}
        return any(self._library.named(prefix + name) for prefix in prefixes for name in names)
