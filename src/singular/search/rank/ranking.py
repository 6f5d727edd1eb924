"""Ranks the docs of some segments against a prompt, with a score and a confidence for each."""

from __future__ import annotations

from _operator import attrgetter, mul
from math import exp

from singular.search.index.segment import STRENGTH_STEP
from singular.search.rank.confidence import THRESHOLDS, confidence, features_of, request_log_odds
from singular.search.rank.retrieval import DOC_MASK, POSTINGS_PER_TERM, Retriever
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

# How many candidates are scored in full, and how many of the best are compared by topic before the first is chosen.
SHORTLIST = 20
LEADERS = 3
# A prompt of several passages is read whole and then by its likeliest passage, so each needs more confidence.
MULTI_PASSAGE_PENALTY = 0.72
# A prompt counts in full if this much of it is not code.
TYPED_SHARE = 0.6
_NAME, _SCORE = attrgetter("name"), attrgetter("score")


class Match(Generic[T]):
    """One ranked doc. `terms` are those that add most to its score, and `is_ruled_out` is as in `Fit`."""

    def __init__(self, item: T, score: float, confidence: float = 0.0, fit: Fit | None = None) -> None:
        self.item = item
        self.score = score
        self.confidence = confidence
        self.terms = fit.best_terms() if fit else []
        self.is_ruled_out = bool(fit and fit.is_ruled_out)
        self._topic = fit.topic if fit else ()

    def resembles(self, other: Match[T]) -> bool:
        """Whether the two skills are copies, or nearly."""
        return bool(sum(map(mul, self._topic, other._topic)) > 0.96 * 65536)


class Ranking(Generic[T]):
    """The best matches, best first, with the query's terms and the confidence that its sensitivity asks for."""

    def __init__(self, matches: list[Match[T]], terms: list[str], threshold: float) -> None:
        self.matches = matches
        self.terms = terms
        self.threshold = threshold


class Search(Generic[T]):
    """One prompt's search over some segments. `admit` is called at most once for each doc."""

    def __init__(
        self, segments: Sequence[Segment], admit: Callable[[Segment, int], T | None], stack: Sequence[str] = ()
    ) -> None:
        self.retriever = Retriever(segments)
        self.skills = sum([segment.count - len(segment.dead) for segment in segments])
        self.stack = frozenset(stems(" ".join(stack)))
        self._admit = admit
        self._items: dict[int, T | None] = {}

    def query(self, text: str) -> Query:
        return Query(text, self.retriever.terms(text))

    def item(self, candidate: int) -> T | None:
        if candidate not in self._items:
            self._items[candidate] = self._admit(self.retriever.segments[candidate >> 24], candidate & DOC_MASK)
        return self._items[candidate]

    def fits(self, query: Query) -> Iterator[Fit]:
        """The admitted docs of the shortlist, best first. One that is turned away gives its place to the next."""
        scores = self.retriever.scores(query)
        waiting = sorted(scores, key=scores.__getitem__)
        for_topic = topic_weight(self.skills)
        shortlist: list[Fit] = []
        places = SHORTLIST
        while shortlist or (waiting and places):
            while waiting and len(shortlist) < places:
                candidate = waiting.pop()
                profile = self.retriever.segments[candidate >> 24].profile(candidate & DOC_MASK)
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
        return max(queries, key=lambda query: self._rough_score(query) + odds[query.text])

    def _rough_score(self, query: Query) -> float:
        best = max(self.retriever.scores(query, 16).values(), default=-1e9)
        return float(best * STRENGTH_STEP / (query.mass + 3) ** 0.5)


class QueryResult:
    """The prompt, or one passage of it, with its best few skills and the confidence in the first."""

    def __init__(self, search: Search[T], query: Query) -> None:
        self.query = query
        self.others = search.fits(query)
        self.leaders = sorted([fit for _, fit in zip(range(LEADERS), self.others)], key=_SCORE, reverse=True)
        self.features: dict[str, float] = {}
        self.confidence = 0.0
        if self.leaders:
            self.features = features_of(query, self.leaders[0], request_log_odds(query.text), search.skills)
            self.confidence = 0.0 if self.leaders[0].is_ruled_out else confidence(self.features)


def rank(
    prompt: str,
    segments: Sequence[Segment],
    admit: Callable[[Segment, int], T | None],
    *,
    stack: Sequence[str] = (),
    sensitivity: str = "normal",
    limit: int = 10,
) -> Ranking[T]:
    """The best `limit` docs that `admit` lets in, best first. A larger `limit` only adds matches."""
    threshold = THRESHOLDS[sensitivity]
    search = Search(segments, admit, stack)
    result = _best_result(search, ends_of(prompt), threshold)
    return Ranking(matches_of(search, result, limit), list(result.query.weights), threshold)


def _best_result(search: Search[T], text: str, threshold: float) -> QueryResult:
    """The whole prompt, unless only one passage of it is confident of a skill."""
    whole = QueryResult(search, search.query(text))
    lines = typed_lines(text)
    # Pasted code shares words with many skills, and asks for none of them.
    whole.confidence *= min(1.0, sum(map(len, lines)) / (len(text) + 1) / TYPED_SHARE)
    parts = passages(lines)
    if not parts or parts[0].strip() == text.strip():
        return whole
    whole.confidence *= MULTI_PASSAGE_PENALTY
    if whole.confidence >= threshold:
        return whole
    passage = QueryResult(search, search.likeliest_passage(parts))
    passage.confidence *= MULTI_PASSAGE_PENALTY
    return passage if passage.confidence >= threshold else whole


def matches_of(search: Search[T], result: QueryResult, limit: int) -> list[Match[T]]:
    fits = result.leaders + [fit for _, fit in zip(range(limit - len(result.leaders)), result.others)]
    matches: list[Match[T]] = []
    for fit in fits[:limit]:
        if (item := search.item(fit.candidate)) is not None:
            score = min(fit.score, matches[-1].score) if matches else fit.score
            matches.append(Match(item, score, result.confidence * exp(score - fits[0].score), fit))
    if len(matches) == SHORTLIST < limit:
        # A long list goes on in the first stage's order.
        scores = search.retriever.scores(result.query, max(POSTINGS_PER_TERM, 2 * limit))
        for fit in fits:
            scores.pop(fit.candidate, None)
        last, best = matches[-1].score, max(scores.values(), default=1.0)
        for candidate in sorted(scores, key=scores.__getitem__, reverse=True):
            if len(matches) == limit:
                break
            if (item := search.item(candidate)) is not None:
                matches.append(Match(item, last + scores[candidate] / best - 1))
    return matches
