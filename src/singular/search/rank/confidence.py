"""How likely it is that naming the best skill helps: a logistic model, fitted by tools/fit_confidence.py."""

from __future__ import annotations

from math import exp, log

TYPE_CHECKING = False
if TYPE_CHECKING:
    from singular.search.rank.scoring import Fit
    from singular.search.text.query import Query

THRESHOLDS = {"quiet": 0.65, "normal": 0.36, "eager": 0.18}
WEIGHTS = {
    "base": -5.65, "topic": 0.68, "large library": -0.16, "other terms": 1.4, "phrases": 1.41,
    "summary covered": 12.14, "whole name": 1.58, "wording": 0.96, "long wording": -2.18,
}  # fmt: skip


def features_of(query: Query, fit: Fit, request_log_odds: float, skills: int) -> dict[str, float]:
    """The model's features. None compares the skill with its rivals, so a copy of it cannot lower the confidence."""
    length = log(query.mass + 3)
    # Bounded, so that wording can neither make a match nor undo a plain one.
    wording = min(max(request_log_odds, -3), 1.5)
    return {
        "base": 1.0,
        "topic": fit.similarity * 10,
        # More skills bring more chance matches.
        "large library": max(log(skills / 150), 0),
        # One shared word, however rare, is often a pun. What counts is the support from the others.
        "other terms": log(1 + sum(sorted(fit.terms.values())[:-1])),
        "phrases": log(1 + sum(fit.pairs.values())),
        "summary covered": fit.in_summary / (fit.summary_mass + 10),
        "whole name": float(fit.is_named),
        "wording": wording,
        # Any long request is worded like one, whether or not a skill fits it.
        "long wording": max(wording, 0) * max(length - 3, 0),
    }


def confidence(features: dict[str, float]) -> float:
    odds = sum([weight * features[name] for name, weight in WEIGHTS.items()])
    return 1 / (1 + exp(-max(odds, -30)))
