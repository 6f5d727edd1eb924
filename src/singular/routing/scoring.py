"""The second stage of ranking: one query against one skill's whole profile."""

from __future__ import annotations

import marshal
from _operator import mul

from singular.routing.logarithms import log
from singular.routing.segment import IN_SUMMARY, STRENGTH_STEP

TYPE_CHECKING = False
if TYPE_CHECKING:
    from singular.routing.query import Query

# A score is in natural-log odds: a skill that scores 1 more than another is e times as likely to be the one.
TERMS, PAIRS, SHARE = 3.4, 1.2, 11.0
TOPIC, WHOLE_NAME, NAME_UNSAID, LONG_BODY, STACK = 14.0, 0.8, 0.1, 0.2, 0.3
# Topic tells a related skill from an unrelated one. Among related ones, only the words can tell.
ON_TOPIC = 0.45


def topic_weight(skills: int) -> float:
    """In a large library every candidate is on topic, and similarity only favours the vaguest."""
    return float(TOPIC * (150 / max(skills, 150)) ** 0.6)


class Fit:
    """How one skill fits a query. `terms` and `pairs` hold what each shared one adds; `in_summary` is a weight."""

    __slots__ = (
        "body_size", "candidate", "in_stack", "in_summary", "name", "name_said", "name_unsaid", "pairs", "refused",
        "score", "similarity", "summary_mass", "terms", "topic",
    )  # fmt: skip

    def __init__(self, query: Query, candidate: int, profile: bytes, stack: frozenset[str]) -> None:
        name, terms, pairs, marks, topic, name_weights, refused, summary_mass, body_size = marshal.loads(profile)
        self.candidate = candidate
        self.name: str = name
        self.summary_mass: float = summary_mass
        self.body_size: float = body_size
        self.topic = memoryview(topic).cast("b")
        self.similarity: float = sum(map(mul, query.topic(), self.topic)) / 65536
        self._match(query, terms, pairs, marks)
        said = query.weights
        self.name_said = sum([said[term] for term in name_weights if term in said])
        self.name_unsaid: float = sum([weight for term, weight in name_weights.items() if term not in said])
        self.refused = sum([said[term] for term in refused.split() if term in said])
        self.in_stack = not stack.isdisjoint(name_weights)
        self.score = 0.0

    def weigh(self, query: Query, for_topic: float) -> None:
        terms, pairs = sum(self.terms.values()), sum(self.pairs.values())
        self.score = (
            TERMS * log(1 + terms)
            + PAIRS * log(1 + pairs)
            + SHARE * (terms + pairs) / (query.mass + 3) ** 1.2
            + for_topic * min(self.similarity, ON_TOPIC)
            + WHOLE_NAME * self.is_named()
            - NAME_UNSAID * self.name_unsaid
            - LONG_BODY * self.body_size
            + STACK * self.in_stack
        )

    def _match(self, query: Query, terms: bytes, pairs: bytes, marks: bytes) -> None:
        """`terms` and `pairs` are 32-bit hashes, and `marks` has a byte for each, in that order."""
        self.terms: dict[str, float] = {}
        self.pairs: dict[str, float] = {}
        self.in_summary = 0.0
        for term, weight, key in query.keys:
            if (offset := terms.find(key)) % 4 == 0:
                mark = marks[offset // 4]
                self.terms[term] = weight * (mark & ~IN_SUMMARY) * STRENGTH_STEP
                if mark & IN_SUMMARY:
                    self.in_summary += weight
        for first, second, key in query.pair_keys:
            if first in self.terms and second in self.terms and (offset := pairs.find(key)) % 4 == 0:
                weight = (query.weights[first] + query.weights[second]) / 2
                self.pairs[f"{first} {second}"] = weight * marks[(len(terms) + offset) // 4] * STRENGTH_STEP

    def is_named(self) -> bool:
        return bool(self.name_said and not self.name_unsaid)

    def is_refused(self) -> bool:
        """Whether the query has more in common with the skill's "not for" clauses than with what it is for."""
        return self.refused > self.in_summary

    def resembles(self, other: Fit) -> bool:
        """Whether the two skills are copies, or nearly."""
        return bool(sum(map(mul, self.topic, other.topic)) > 0.96 * 65536)

    def best_terms(self) -> list[tuple[str, float]]:
        return sorted([*self.terms.items(), *self.pairs.items()], key=lambda part: -part[1])[:6]
