"""Ranks the docs of some segments against a prompt, by subject, and finds those that serve some kinds of work."""

from __future__ import annotations

from _operator import attrgetter
from math import exp

from singular.search.index.segment import STRENGTH_STEP
from singular.search.kinds.products import product_words
from singular.search.rank.relevance import features_of, relevance, request_log_odds
from singular.search.rank.retrieval import DOC_MASK, POSTINGS_PER_TERM, Retriever
from singular.search.rank.scoring import Fit, topic_weight
from singular.search.text.query import Query, ends_of, passages, typed_lines
from singular.search.text.terms import stems

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator, Sequence
    from typing import Generic as Generic
    from typing import TypeVar

    from singular.search.index.segment import Segment

    T = TypeVar("T")
else:
    # Generic for the type checker alone: importing typing would double the prompt hook's time.
    T = None
    Generic = {T: object}

# How many candidates are scored in full, and how many of the best are compared by topic before the first is chosen.
SHORTLIST = 20
LEADERS = 3
# A prompt of several passages is read whole and then by its likeliest passage, so each is held to be less relevant.
MULTI_PASSAGE_PENALTY = 0.72
# The relevance at which the whole prompt, or else that passage, is taken to be the request.
RELEVANT = 0.36
# How many of the skills that serve a kind of work are compared.
PER_KIND = 3
MAX_CUED = 5
# A prompt counts in full if this much of it is not code.
TYPED_SHARE = 0.6
_NAME, _SCORE = attrgetter("name"), attrgetter("score")


class Match(Generic[T]):
    """One ranked doc. Only those on the shortlist have a `fit`."""

    def __init__(self, item: T, score: float, relevance: float = 0.0, fit: Fit | None = None) -> None:
        self.item, self.score, self.relevance, self.fit = item, score, relevance, fit

    @property
    def terms(self) -> list[tuple[str, float]]:
        """The terms and pairs that add most to the score, with what each adds."""
        return self.fit.best_terms() if self.fit else []


class Ranking(Generic[T]):
    """The best `matches` by subject for `query`, best first, and the docs `serving` each kind of work asked for.

    `is_passage` says that the query is only one passage of the prompt. `skills` is how many docs were searched, and
    `wording` is as in `QueryResult`. `cued` are the docs that have a cue in the prompt.
    """

    def __init__(self, matches: list[Match[T]], result: QueryResult, skills: int, *, is_passage: bool) -> None:
        self.matches, self.skills, self.is_passage = matches, skills, is_passage
        self.query, self.wording = result.query, result.wording
        self.serving: dict[str, list[Match[T]]] = {}
        self.cued: list[Match[T]] = []


class Search(Generic[T]):
    """One prompt's search over some segments. `admit` is called at most once for each doc."""

    def __init__(
        self, segments: Sequence[Segment], admit: Callable[[Segment, int], T | None], stack: Sequence[str] = ()
    ) -> None:
        self.retriever = Retriever(segments)
        self.skills = sum([segment.count - len(segment.dead) for segment in segments])
        self.stack = frozenset(stems(" ".join(stack)))
        self._for_topic = topic_weight(self.skills)
        self._admit = admit
        self._items: dict[int, T | None] = {}

    def query(self, text: str) -> Query:
        return Query(text, self.retriever.terms(text))

    def item(self, candidate: int) -> T | None:
        if candidate not in self._items:
            self._items[candidate] = self._admit(self.retriever.segments[candidate >> 24], candidate & DOC_MASK)
        return self._items[candidate]

    def fit(self, query: Query, candidate: int) -> Fit:
        profile = self.retriever.segments[candidate >> 24].profile(candidate & DOC_MASK)
        return Fit(query, candidate, profile, self.stack, self._for_topic)

    def serving(self, query: Query, kind: str, products: Sequence[str]) -> list[Match[T]]:
        """The admitted docs that best serve a kind of work: in general, and for each of `products`."""
        matches: dict[int, Match[T]] = {}
        for key, most in [(kind, PER_KIND), *[(f"{kind} {product}", 1) for product in products]]:
            admitted = (one for one in self.retriever.serving(key, SHORTLIST) if self.item(one) is not None)
            for _, candidate in zip(range(most), admitted):
                if candidate not in matches and (item := self.item(candidate)) is not None:
                    matches[candidate] = self._match(query, candidate, item)
        return list(matches.values())

    def cued(self, query: Query, text: str) -> list[Match[T]]:
        """The admitted docs that have a cue in `text`, those with the longest cue first."""
        items = ((one, self.item(one)) for one in self.retriever.cued(text)[:SHORTLIST])
        admitted = ((one, item) for one, item in items if item is not None)
        return [self._match(query, *found) for _, found in zip(range(MAX_CUED), admitted)]

    def _match(self, query: Query, candidate: int, item: T) -> Match[T]:
        fit = self.fit(query, candidate)
        fit.compare_topics(query, self._for_topic)
        return Match(item, fit.score, fit=fit)

    def fits(self, query: Query) -> Iterator[Fit]:
        """The admitted docs of the shortlist, best first. One that is turned away gives its place to the next."""
        scores = self.retriever.scores(query)
        waiting = sorted(scores, key=scores.__getitem__)
        shortlist: list[Fit] = []
        places = SHORTLIST
        while shortlist or (waiting and places):
            while waiting and len(shortlist) < places:
                shortlist.append(self.fit(query, waiting.pop()))
            # Of equal scores, the name that sorts first wins.
            shortlist.sort(key=_NAME)
            while not (best := max(shortlist, key=_SCORE)).is_final:
                best.compare_topics(query, self._for_topic)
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
    """The prompt, or one passage of it, with its best few skills and the relevance of the first.

    `wording` is the query's `request_log_odds`, if there is any relevance.
    """

    def __init__(self, search: Search[T], query: Query) -> None:
        self.query = query
        self.others = search.fits(query)
        self.leaders = sorted([fit for _, fit in zip(range(LEADERS), self.others)], key=_SCORE, reverse=True)
        self.relevance = self.wording = 0.0
        if self.leaders and not self.leaders[0].is_ruled_out:
            self.wording = request_log_odds(query.text)
            self.relevance = relevance(features_of(query, self.leaders[0], self.wording, search.skills))


def rank(
    prompt: str,
    segments: Sequence[Segment],
    admit: Callable[[Segment, int], T | None],
    *,
    stack: Sequence[str] = (),
    kinds: Sequence[str] = (),
    with_cued: bool = False,
    limit: int = 10,
) -> Ranking[T]:
    """The best `limit` docs that `admit` lets in, best first. A larger `limit` only adds matches."""
    search, text = Search(segments, admit, stack), ends_of(prompt)
    result = _best_result(search, text)
    ranking = Ranking(matches_of(search, result, limit), result, search.skills, is_passage=result.query.text != text)
    products = [term for term, _ in product_words(", ".join(stack))] if kinds else []
    ranking.serving = {kind: search.serving(result.query, kind, products) for kind in kinds}
    ranking.cued = search.cued(result.query, text) if with_cued else []
    return ranking


def _best_result(search: Search[T], text: str) -> QueryResult:
    """The whole prompt, unless only one passage of it is relevant to a skill."""
    whole = QueryResult(search, search.query(text))
    lines = typed_lines(text)
    # Pasted code shares words with many skills, and asks for none of them.
    whole.relevance *= min(1.0, sum(map(len, lines)) / (len(text) + 1) / TYPED_SHARE)
    parts = passages(lines)
    if not parts or parts[0].strip() == text.strip():
        return whole
    whole.relevance *= MULTI_PASSAGE_PENALTY
    if whole.relevance >= RELEVANT:
        return whole
    passage = QueryResult(search, search.likeliest_passage(parts))
    passage.relevance *= MULTI_PASSAGE_PENALTY
    return passage if passage.relevance >= RELEVANT else whole


def matches_of(search: Search[T], result: QueryResult, limit: int) -> list[Match[T]]:
    fits = result.leaders + [fit for _, fit in zip(range(limit - len(result.leaders)), result.others)]
    matches: list[Match[T]] = []
    for fit in fits[:limit]:
        if (item := search.item(fit.candidate)) is not None:
            score = min(fit.score, matches[-1].score) if matches else fit.score
            matches.append(Match(item, score, result.relevance * exp(score - fits[0].score), fit))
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
