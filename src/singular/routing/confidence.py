"""How likely it is that naming the best skill helps: a logistic model, fitted by tools/fit_confidence.py."""

from __future__ import annotations

from math import exp, log, log1p

TYPE_CHECKING = False
if TYPE_CHECKING:
    from singular.routing.query import Query
    from singular.routing.scoring import Fit

THRESHOLDS = {"quiet": 0.65, "normal": 0.36, "eager": 0.2}
WEIGHTS = {
    "base": -7.62, "topic": 0.76, "length": 0.79, "excess length": -3.06, "other terms": 1.1, "phrases": 1.59,
    "prompt covered": 1.85, "summary covered": 4.19, "whole name": 1.9, "wording": 0.86, "large library": -0.26,
}  # fmt: skip


def evidence(query: Query, fit: Fit, leaning: float, skills: int) -> dict[str, float]:
    """No sign compares the skill with its rivals, so a copy of it cannot lower the confidence."""
    length = log(query.mass + 3)
    return {
        "base": 1.0,
        "topic": fit.similarity * 10,
        "length": length,
        # Past about ten terms, more text mostly brings more chance matches, and so do more skills past 150.
        "excess length": max(length - 3.6, 0),
        "large library": max(log(skills / 150), 0),
        # One shared word, however rare, is often a pun. What counts is the support from the others.
        "other terms": log1p(sum(sorted(fit.terms.values())[:-1])),
        "phrases": log1p(sum(fit.pairs.values())),
        "prompt covered": fit.in_summary / query.mass,
        "summary covered": fit.in_summary / (fit.summary_mass + 10),
        "whole name": float(fit.is_named()),
        # Bounded, so that wording can neither make a match nor undo a plain one.
        "wording": min(max(leaning, -3), 1.5),
    }


def confidence(signs: dict[str, float]) -> float:
    odds = sum([weight * signs[sign] for sign, weight in WEIGHTS.items()])
    return 1 / (1 + exp(-max(odds, -30)))
