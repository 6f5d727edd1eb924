"""Ranks the docs of some segments against a prompt, and decides which are sure enough to name."""

from __future__ import annotations

from _operator import attrgetter

from singular.search.index.segment import STRENGTH_STEP
from singular.search.logarithms import exp
from singular.search.rank.confidence import THRESHOLDS, confidence, evidence
from singular.search.rank.request_odds import request_log_odds
from singular.search.rank.retrieval import DOC_MASK, POSTINGS_PER_TERM, Finder
from singular.search.rank.scoring import Fit, topic_weight
from singular.search.text.query import Query, ends_of, passages, typed_lines
from singular.search.text.terms import stems

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator, Sequence
    from typing import Generic, TypeVar

    from singular.search.index.segment import Segment

    T = TypeVar("T")
else:
    # Generic for the type checker alone: importing typing would double the prompt hook's time.
    T = None
    Generic = {T: object}

# How many candidates are scored in full, and how many of the best may be shown.
SHORTLIST = 20
MAX_SHOWN = 3
# A runner-up is shown beside the best skill if it scores within this of it: less, the surer the best one is.
CLOSE, NARROWING = 2.8, 1.4
# A prompt of several passages is read whole and then by its likeliest passage, so each reading has to be surer.
MULTI_PASSAGE_PENALTY = 0.72
# A prompt counts in full if this much of it is not code.
TYPED_SHARE = 0.6
_NAME, _SCORE = attrgetter("name"), attrgetter("score")


class Match(Generic[T]):
    __slots__ = ("confidence", "item", "score", "shown", "terms")

    def __init__(self, item: T, score: float, confidence: float, shown: bool, terms: list[tuple[str, float]]) -> None:
        self.item = item
        self.score = score
        self.confidence = confidence
        self.shown = shown
        self.terms = terms


class Ranking(Generic[T]):
    __slots__ = ("matches", "silence", "terms")

    def __init__(self, matches: list[Match[T]], terms: list[str], silence: str) -> None:
        self.matches = matches
        self.terms = terms
        self.silence = silence


class Search(Generic[T]):
    """One prompt's access to a library. `admit` is asked once at most about each doc."""

    __slots__ = ("_admit", "_items", "finder", "skills", "stack")

    def __init__(
        self, segments: Sequence[Segment], admit: Callable[[Segment, int], T | None], stack: Sequence[str] = ()
    ) -> None:
        self.finder = Finder(segments)
        self.skills = sum([segment.count - len(segment.dead) for segment in segments])
        self.stack = frozenset(stems(" ".join(stack)))
        self._admit = admit
        self._items: dict[int, T | None] = {}

    def query(self, text: str) -> Query:
        return Query(text, self.finder.terms(text))

    def item(self, candidate: int) -> T | None:
        if candidate not in self._items:
            self._items[candidate] = self._admit(self.finder.segments[candidate >> 24], candidate & DOC_MASK)
        return self._items[candidate]

    def fits(self, query: Query) -> Iterator[Fit]:
        """The admitted docs of the shortlist, best first. One that is turned away gives its place to the next."""
        scores = self.finder.scores(query)
        waiting = sorted(scores, key=scores.__getitem__)
        for_topic = topic_weight(self.skills)
        shortlist: list[Fit] = []
        places = SHORTLIST
        while shortlist or (waiting and places):
            while waiting and len(shortlist) < places:
                candidate = waiting.pop()
                profile = self.finder.segments[candidate >> 24].profile(candidate & DOC_MASK)
                shortlist.append(Fit(query, candidate, profile, self.stack, for_topic))
            # Of equal scores, the name that sorts first wins.
            shortlist.sort(key=_NAME)
            while not (best := max(shortlist, key=_SCORE)).is_final:
                best.compare_topics(query, for_topic)
            shortlist.remove(best)
            if self.item(best.candidate) is not None:
                places -= 1
                yield best

    def likeliest_passage(self, parts: list[str]) -> Query:
        """Of a prompt that says several things, the one that most looks like work for an installed skill."""
        # Pasted text lies between a request at one end and whatever is said at the other.
        ends = [parts[0], parts[-1]]
        odds = {part: request_log_odds(part) for part in parts[:12] + parts[-12:]}
        likely = sorted(odds, key=odds.__getitem__)[-2:]
        queries = [self.query(part) for part in dict.fromkeys(likely + ends)]
        return max(queries, key=lambda query: self._promise(query) + odds[query.text])

    def _promise(self, query: Query) -> float:
        best = max(self.finder.scores(query, 16).values(), default=-1e9)
        return float(best * STRENGTH_STEP / (query.mass + 3) ** 0.5)


class Reading:
    """The prompt, or one passage of it, with its best few skills and the confidence in the first."""

    __slots__ = ("confidence", "features", "leaders", "others", "query")

    def __init__(self, search: Search[T], query: Query) -> None:
        self.query = query
        self.others = search.fits(query)
        self.leaders = sorted([fit for _, fit in zip(range(MAX_SHOWN), self.others)], key=_SCORE, reverse=True)
        self.features: dict[str, float] = {}
        self.confidence = 0.0
        if self.leaders:
            self.features = evidence(query, self.leaders[0], request_log_odds(query.text), search.skills)
            self.confidence = 0.0 if self.leaders[0].is_refused(query) else confidence(self.features)

    def worth_showing(self) -> list[Fit]:
        shown: list[Fit] = []
        for fit in self.leaders:
            is_close = fit.score >= self.leaders[0].score - CLOSE + NARROWING * self.confidence
            if is_close and not fit.is_refused(self.query) and not any(map(fit.resembles, shown)):
                shown.append(fit)
        return shown


def rank(
    prompt: str,
    segments: Sequence[Segment],
    admit: Callable[[Segment, int], T | None],
    *,
    stack: Sequence[str] = (),
    sensitivity: str = "normal",
    limit: int = 10,
) -> Ranking[T]:
    """The best `limit` docs that `admit` lets in, best first. What is shown does not depend on `limit`."""
    threshold = THRESHOLDS[sensitivity]
    search = Search(segments, admit, stack)
    reading = _best_reading(search, ends_of(prompt), threshold)
    shown = reading.worth_showing() if reading.confidence >= threshold else []
    matches = _matches(search, reading, shown, limit)
    return Ranking(matches, list(reading.query.weights), "" if shown else _why_silent(reading, threshold))


def _best_reading(search: Search[T], text: str, threshold: float) -> Reading:
    """The whole prompt, unless only one passage of it is sure of a skill."""
    whole = Reading(search, search.query(text))
    lines = typed_lines(text)
    # Pasted code shares words with many skills, and asks for none of them.
    whole.confidence *= min(1.0, sum(map(len, lines)) / (len(text) + 1) / TYPED_SHARE)
    parts = passages(lines)
    if not parts or parts[0].strip() == text.strip():
        return whole
    whole.confidence *= MULTI_PASSAGE_PENALTY
    if whole.confidence >= threshold:
        return whole
    passage = Reading(search, search.likeliest_passage(parts))
    passage.confidence *= MULTI_PASSAGE_PENALTY
    return passage if passage.confidence >= threshold else whole


def _matches(search: Search[T], reading: Reading, shown: list[Fit], limit: int) -> list[Match[T]]:
    fits = reading.leaders + [fit for _, fit in zip(range(limit - len(reading.leaders)), reading.others)]
    matches: list[Match[T]] = []
    for fit in fits[:limit]:
        if (item := search.item(fit.candidate)) is not None:
            score = min(fit.score, matches[-1].score) if matches else fit.score
            sureness = reading.confidence * exp(score - fits[0].score)
            matches.append(Match(item, score, sureness, fit in shown, fit.best_terms()))
    if len(matches) == SHORTLIST < limit:
        # A long list goes on in the first stage's order.
        scores = search.finder.scores(reading.query, max(POSTINGS_PER_TERM, 2 * limit))
        for fit in fits:
            scores.pop(fit.candidate, None)
        last, best = matches[-1].score, max(scores.values(), default=1.0)
        for candidate in sorted(scores, key=scores.__getitem__, reverse=True):
            if len(matches) == limit:
                break
            if (item := search.item(candidate)) is not None:
                matches.append(Match(item, last + scores[candidate] / best - 1, 0.0, False, []))
    return matches


def _why_silent(reading: Reading, threshold: float) -> str:
    if not reading.query.weights:
        return "the prompt has no word to match on"
    if not reading.leaders:
        return "no skill shares a word with the prompt"
    if reading.leaders[0].is_refused(reading.query):
        return "the best match says that it is not for this"
    return f"confidence in the best match is {int(reading.confidence * 100) / 100:.2f}, and {threshold:.2f} is needed"
