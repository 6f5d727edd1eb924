"""Infers what a skill is for from its own text: the kinds of work that it serves, and the products it is bound to."""

from __future__ import annotations

from singular.search.kinds import KINDS
from singular.search.kinds.linear_model import LinearModel, probability
from singular.search.kinds.products import product_words
from singular.search.text.terms import stems
from singular.search.text.word_table import WORDS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from singular.search.kinds.linear_model import Features

PURPOSE_MODEL = LinearModel("search/kinds/purpose.bin")
# Its outputs: the skill is useless without this product; the product's name is also an everyday word.
PRODUCT_MODEL = LinearModel("search/kinds/products.bin")
MIN_SERVED = 0.1
_OPENING_CHARS = 240
_BODY_CHARS = 4_000
_BODY_TERMS = 40
_PROPER_WORDS = 6
_MAX_PRODUCTS = 4


class Purpose:
    """`kinds` has the chance that the skill serves each kind of work, where it is `MIN_SERVED` or more.

    `products` has the terms of the products of which it needs one. Each maps to its spelling, and to whether that is
    also an everyday word.
    """

    def __init__(self, name: str, summary: str, prose: str) -> None:
        chances = map(probability, PURPOSE_MODEL.log_odds(purpose_features(name, summary, prose)))
        self.kinds = {kind: round(chance, 2) for kind, chance in zip(KINDS, chances) if chance >= MIN_SERVED}
        self.products: dict[str, tuple[str, bool]] = {}
        for term, (spelling, features) in product_candidates(name, summary, prose).items():
            is_bound, is_everyday = [odds > 0 for odds in PRODUCT_MODEL.log_odds(features)]
            if is_bound and len(self.products) < _MAX_PRODUCTS:
                self.products[term] = spelling, is_everyday


def purpose_features(name: str, summary: str, prose: str) -> Features:
    """The name, the summary's terms and pairs with its start apart, and the commonest terms of the prose."""
    named, said = stems(name), stems(summary)[:80]
    counts: dict[str, int] = {}
    for term in stems(prose[:_BODY_CHARS]):
        counts[term] = counts.get(term, 0) + 1
    common = sorted(counts, key=counts.__getitem__, reverse=True)[:_BODY_TERMS]
    groups = (
        (0.6, [f"name:{term}" for term in named + _pairs(named)]),
        (0.5, named),
        (0.45, said[:8] + _pairs(said[:8])),
        (0.6, said),
        (0.3, _pairs(said[:40])),
        (0.25, common[: _BODY_TERMS // 4]),
        (0.45, common),
        (0.25, [f"~{int(WORDS[term].weight)}" for term in named]),
    )
    return [(weight / len(set(terms)) ** 0.5, set(map(str.encode, terms))) for weight, terms in groups if terms]


def _pairs(terms: list[str]) -> list[str]:
    return list(map(" ".join, zip(terms, terms[1:])))


def product_candidates(name: str, summary: str, prose: str) -> dict[str, tuple[str, Features]]:
    """The terms that may name a product, each with its spelling and features: the name's, and capitalised ones."""
    named, opening = product_words(name), product_words(summary[:_OPENING_CHARS])
    in_name, said = [term for term, _ in named], [term for term, _ in opening]
    proper = {term: word for term, word in opening if not word.islower()}
    text = f" {summary} {prose[:_BODY_CHARS]}".replace(".js", "js")
    candidates: dict[str, tuple[str, Features]] = {}
    for term, word in [*named, *list(proper.items())[:_PROPER_WORDS]]:
        spelling, is_named = proper.get(term, word), term in in_name
        lower, upper = text.count(f" {spelling.lower()} "), text.count(f" {proper.get(term, word.title())}")
        place = said.index(term) if term in said else -1
        found = [
            f"={term}",
            f"={term} {is_named}",
            f"name {min(in_name.index(term), 2) if is_named else ''} of {min(len(in_name), 3)}",
            f"rarity {int(WORDS[term].weight)} {WORDS[term].known} {is_named}",
            f"capitals {4 * upper // (upper + lower + 1)} {min(upper.bit_length(), 4)} {is_named}",
            f"place {(place + 1).bit_length()} {term in proper} {is_named}",
            f"others {min(len(proper), 4)} {is_named} {not proper.keys().isdisjoint(in_name)}",
            f"shape {spelling.isupper()} {spelling[1:].islower()}",
            f"after {said[place - 1] if place > 0 else ''}",
        ]
        candidates[term] = spelling, [(1.0, [feature.encode() for feature in found])]
    return candidates
