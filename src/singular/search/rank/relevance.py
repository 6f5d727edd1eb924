"""How likely it is that a text asks about a skill's subject: a logistic model, fitted by tools/fit_relevance.py."""

from __future__ import annotations

from math import log

from singular.search.kinds.linear_model import probability
from singular.search.rank.scoring import Fit
from singular.search.text.query import Query
from singular.search.text.terms import STOP_WORDS, stems, term_hash, words
from singular.search.text.word_table import WORDS
from singular.system.program import read_resource

WEIGHTS = {
    "base": -5.65, "topic": 0.68, "large library": -0.16, "other terms": 1.4, "phrases": 1.41,
    "summary covered": 12.14, "whole name": 1.58, "wording": 0.96, "long wording": -2.18,
}  # fmt: skip
# The sorted 32-bit hashes of cues, then a signed byte for each. A term can only lower the odds, so no topic gains.
ODDS_RESOURCE = "search/rank/request_odds.bin"
ODDS_STEP = 1 / 12


def features_of(query: Query, fit: Fit, log_odds: float, skills: int) -> dict[str, float]:
    """The model's features. None compares the skill with its rivals, so a copy of it cannot lower the relevance."""
    length = log(query.mass + 3)
    # Bounded, so that wording can neither make a match nor undo a plain one.
    wording = min(max(log_odds, -3), 1.5)
    return {
        "base": 1.0,
        "topic": fit.similarity * 10,
        # More skills bring more chance matches.
        "large library": max(log(skills / 150), 0),
        **support_of(fit),
        "wording": wording,
        # Any long request is worded like one, whether or not a skill fits it.
        "long wording": max(wording, 0) * max(length - 3, 0),
    }


def support_of(fit: Fit) -> dict[str, float]:
    return {
        # One shared word, however rare, is often a pun. What counts is the support from the others.
        "other terms": log(1 + sum(sorted(fit.terms.values())[:-1])),
        "phrases": log(1 + sum(fit.pairs.values())),
        "summary covered": fit.in_summary / (fit.summary_mass + 10),
        "whole name": float(fit.is_named),
    }


def relevance(features: dict[str, float]) -> float:
    odds = sum([weight * features[name] for name, weight in WEIGHTS.items()])
    return probability(odds)


def cues(text: str) -> dict[str, float]:
    """The terms, how rare each is (~), and what ranking ignores: stop words (_), the opening word (^), numbers (#)."""
    said = [word.decode() for word in words(text.lower())]
    terms = {"#" if term.isdigit() else term for term in stems(text)}
    marks = [f"_{word}" for word in STOP_WORDS.intersection(said)] + [f"^{word}" for word in said[:1]]
    share = (len(terms) + len(marks) or 1) ** -0.5
    found = dict.fromkeys([*terms, *marks], share)
    for term in terms - {"#"}:
        rarity = f"~{int(WORDS[term].weight)}" if WORDS[term].known else "~"
        found[rarity] = found.get(rarity, 0.0) + share
    return found


def request_log_odds(text: str, table: bytes = b"") -> float:
    """Log odds, from the wording alone, that this is a request for know-how and not a small edit or a reply."""
    table = table or read_resource(ODDS_RESOURCE)
    end = len(table) // 5 * 4
    total = 0.0
    for cue, share in sorted(cues(text).items()):
        offset = table.find(term_hash(cue).to_bytes(4, "little"), 0, end)
        if offset % 4 == 0:
            total += share * ((table[end + offset // 4] ^ 128) - 128)
    return ODDS_STEP * total
