"""The second stage of ranking: one query against one skill's whole profile."""

from __future__ import annotations

from _operator import mul
from math import log

from singular.search.index.segment import IN_SUMMARY, STRENGTH_STEP, Profile
from singular.search.text.query import Query

# A score is in natural-log odds: a skill that scores 1 more than another is e times as likely to be the one.
TERMS, PAIRS, SHARE = 3.4, 1.2, 11.0
TOPIC, WHOLE_NAME, NAME_UNSAID, LONG_BODY, STACK = 14.0, 0.8, 0.1, 0.2, 0.3
# Topic tells a related skill from an unrelated one. Among related ones, only the words can tell.
ON_TOPIC = 0.45


def topic_weight(skills: int) -> float:
    """The weight of topic. In a large library every candidate is on topic, and similarity only favours the vaguest."""
    return float(TOPIC * (150 / max(skills, 150)) ** 0.6)


class Fit:
    """How one skill fits a query. `terms` and `pairs` hold what each shared one adds; `in_summary` is a weight.

    `is_ruled_out` says that the query has more in common with the skill's "not for" clauses than with what it is for.
    Comparing topics is the slow part, so `score` assumes the best until `compare_topics` has been called.
    """

    def __init__(self, query: Query, candidate: int, stored: bytes, stack: frozenset[str], for_topic: float) -> None:
        profile = Profile(stored)
        self.candidate, self.name, self.summary_mass = candidate, profile.name, profile.summary_mass
        self.name_weights, self.kinds, self.products = profile.name_weights, profile.kinds, profile.products
        self.topic = memoryview(profile.topic).cast("b")
        self.similarity = ON_TOPIC
        self.is_final = False
        self._match(query, profile)
        self.is_ruled_out = sum([query.weights.get(term, 0) for term in profile.not_for.split()]) > self.in_summary
        unsaid = sum([weight for term, weight in profile.name_weights.items() if term not in query.weights])
        self.is_named = bool(profile.name_weights) and not unsaid
        from_terms, from_pairs = sum(self.terms.values()), sum(self.pairs.values())
        self.score: float = (
            TERMS * log(1 + from_terms)
            + PAIRS * log(1 + from_pairs)
            + SHARE * (from_terms + from_pairs) / (query.mass + 3) ** 1.2
            + for_topic * ON_TOPIC
            + WHOLE_NAME * self.is_named
            - NAME_UNSAID * unsaid
            - LONG_BODY * profile.log_body_size
            + STACK * (not stack.isdisjoint(profile.name_weights))
        )

    def compare_topics(self, query: Query, for_topic: float) -> None:
        self.similarity = sum(map(mul, query.topic(), self.topic)) / 65536
        self.score -= for_topic * max(ON_TOPIC - self.similarity, 0)
        self.is_final = True

    def _match(self, query: Query, profile: Profile) -> None:
        terms, pairs, strengths = profile.terms, profile.pairs, profile.strengths
        self.terms: dict[str, float] = {}
        self.pairs: dict[str, float] = {}
        self.in_summary = 0.0
        for term, weight, key in query.keys:
            if (offset := terms.find(key)) % 4 == 0:
                strength = strengths[offset // 4]
                self.terms[term] = weight * (strength & ~IN_SUMMARY) * STRENGTH_STEP
                if strength & IN_SUMMARY:
                    self.in_summary += weight
        for first, second, key in query.pair_keys:
            if first in self.terms and second in self.terms and (offset := pairs.find(key)) % 4 == 0:
                weight = (query.weights[first] + query.weights[second]) / 2
                self.pairs[f"{first} {second}"] = weight * strengths[(len(terms) + offset) // 4] * STRENGTH_STEP

    def resembles(self, other: Fit) -> bool:
        """Whether the two skills are copies, or nearly."""
        return bool(sum(map(mul, self.topic, other.topic)) > 0.96 * 65536)

    def best_terms(self) -> list[tuple[str, float]]:
        return sorted([*self.terms.items(), *self.pairs.items()], key=lambda part: -part[1])[:6]
