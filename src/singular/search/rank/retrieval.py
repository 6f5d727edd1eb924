"""The first stage of ranking: the docs that share terms with a query, in rough order, from the postings alone."""

from __future__ import annotations

from singular.search.index.segment import KIND_PREFIX
from singular.search.text.phrases import cue_hashes
from singular.search.text.terms import stems
from singular.search.text.word_table import WORDS, corrected

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from singular.search.index.segment import Segment
    from singular.search.text.query import Query

# Only a query's heaviest terms find docs, and only the docs in which they are strongest. All terms score later.
FEW_TERMS, MAX_TERMS = 12, 64
POSTINGS_PER_TERM = 128
MAX_CORRECTIONS = 4
DOC_MASK = 0xFFFFFF


class Retriever:
    """Reads the postings for one prompt. A candidate is `segment's place << 24 | doc`."""

    def __init__(self, segments: Sequence[Segment]) -> None:
        self.segments = [segment for segment in segments if segment.count]
        self._postings: dict[str, list[memoryview]] = {}
        self._corrections: dict[str, str] = {}

    def terms(self, text: str) -> list[str]:
        """The terms of `text`, with typos corrected in words that neither the table nor any skill knows."""
        terms = stems(text)
        for term in terms:
            if len(self._corrections) >= MAX_CORRECTIONS:
                break
            if len(term) > 5 and not (WORDS[term].known or term in self._corrections or any(self._lists(term))):
                self._corrections[term] = corrected(term)
        return [self._corrections.get(term, term) for term in terms]

    def scores(self, query: Query, depth: int = POSTINGS_PER_TERM) -> dict[int, float]:
        scores: dict[int, float] = {}
        score_of = scores.get
        heaviest = sorted(query.weights, key=query.weights.__getitem__, reverse=True)
        for term in heaviest[: min(FEW_TERMS + len(heaviest) // 3, MAX_TERMS)]:
            weight = query.weights[term]
            lists = self._lists(term)
            floor = _floor(lists, depth)
            for place, postings in enumerate(lists):
                base = place << 24
                for posting in postings:
                    if posting < floor:
                        break
                    candidate = posting & DOC_MASK | base
                    scores[candidate] = score_of(candidate, 0.0) + weight * (posting >> 24)
        for place, segment in enumerate(self.segments):
            for doc in segment.dead:
                scores.pop(place << 24 | doc, None)
        return scores

    def serving(self, kind: str, most: int) -> list[int]:
        """The docs that are likeliest to serve a kind of work. `kind` may be followed by " " and a product."""
        found: list[tuple[int, int]] = []
        for place, postings in enumerate(self._lists(KIND_PREFIX + kind)):
            dead = self.segments[place].dead
            live = [posting for posting in postings[: most + len(dead)] if posting & DOC_MASK not in dead]
            found += [(posting >> 24, posting & DOC_MASK | place << 24) for posting in live]
        return [candidate for _, candidate in sorted(found, reverse=True)[:most]]

    def cued(self, text: str) -> list[int]:
        """The docs that have a cue in `text`, those with the longest cue first."""
        tables = [segment.cues() for segment in self.segments]
        if not any(hashes for hashes, _ in tables):
            return []
        found = []
        lengths = cue_hashes(text)
        for place, (hashes, docs) in enumerate(tables):
            # No list or set is made of the table, which has thousands of entries.
            for cue in set(lengths).intersection(hashes):
                at = _first_position(hashes, cue)
                while at < len(hashes) and hashes[at] == cue:
                    if docs[at] not in self.segments[place].dead:
                        found.append((-lengths[cue], place << 24 | docs[at]))
                    at += 1
        return list(dict.fromkeys([candidate for _, candidate in sorted(found)]))

    def _lists(self, term: str) -> list[memoryview]:
        if term not in self._postings:
            self._postings[term] = [memoryview(segment.postings(term)).cast("I") for segment in self.segments]
        return self._postings[term]


def _first_position(ordered: memoryview, value: int) -> int:
    """As `bisect_left`, whose import costs more than all these searches."""
    low, high = 0, len(ordered)
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if ordered[middle] < value else (low, middle)
    return low


def _floor(lists: list[memoryview], depth: int) -> int:
    """The least posting worth reading. It is set over all segments, so it does not matter which one holds a doc."""
    if sum(map(len, lists)) <= depth:
        return 0
    strongest: list[int] = []
    for postings in lists:
        strongest += postings[:depth].tolist()
    return sorted(strongest)[-depth] & ~DOC_MASK
