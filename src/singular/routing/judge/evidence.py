"""The features from which the confidence in a skill is estimated. None names a skill, a product or a word."""

from __future__ import annotations

from math import log

from singular.routing.judge.veto import IN_PROJECT
from singular.search.kinds.work import SUBJECT, Work
from singular.search.rank.relevance import support_of
from singular.search.text.word_table import WORDS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from singular.routing.judge.reading import Reading
    from singular.search.rank.ranking import Match, Ranking
    from singular.search.rank.scoring import Fit

_UNHEARD_OF = -9.0
_NO_RIVAL = 5.0


class Evidence:
    """For the skills of one prompt's ranking."""

    def __init__(self, reading: Reading, ranking: Ranking[Any]) -> None:
        self._reading, self._ranking = reading, ranking
        self._said = reading.prose.terms
        self._of_prompt = {
            **{form: odds for form, odds in reading.work.forms.items() if form != "reply"},
            "assent": reading.work.is_assent,
            "first turn": reading.is_first,
            "prose": reading.prose.share,
            "any kind welcome": max(reading.welcome.values()),
        }
        self._of_query: dict[str, float] = {}

    def for_kind(self, match: Match[Any], fit: Fit, standing: str, kind: str) -> dict[str, float]:
        """That the skill is welcome because it serves this kind of work."""
        reading, serves = self._reading, fit.kinds.get(kind, 0.0)
        general = [one.fit for one in self._ranking.serving.get(kind, []) if one.fit and not one.fit.products]
        name_said = sum([weight for term, weight in fit.name_weights.items() if term in self._said])
        earlier, led_up_to = reading.before(kind)
        return {
            **self._of_prompt,
            f"is {kind}": 1.0,
            "kind wanted": reading.work.wanted.get(kind, _UNHEARD_OF),
            "kind welcome": reading.work.welcome.get(kind, _UNHEARD_OF),
            "its kinds welcome": sum([chance * reading.welcome[one] for one, chance in fit.kinds.items()]),
            "kind earlier": earlier,
            "second report": kind == "diagnose" and reading.is_second_report,
            "kind led up to": led_up_to,
            "serves": serves,
            "serves over rivals": serves - max([rival.kinds.get(kind, 0.0) for rival in general], default=0.0),
            "focus": serves / (sum(fit.kinds.values()) or 1),
            "bound": bool(fit.products),
            "in project": standing == IN_PROJECT,
            "product asked for": bool(fit.products) and reading.prose.asks_for(fit),
            "relevance": match.relevance,
            "topic": fit.similarity,
            "terms": sum(fit.terms.values()),
            "name said": name_said / (sum(fit.name_weights.values()) or 1),
        }

    def for_subject(self, fit: Fit) -> dict[str, float]:
        """That the skill is welcome because the prompt is about its subject. It adds to `for_kind`."""
        best, *others = [one.fit for one in self._ranking.matches[:4] if one.fit]
        rival = next((other for other in others if not other.resembles(best)), None)
        name, reading = fit.name_weights, self._reading
        return {
            **self._query_features(),
            **support_of(fit),
            "score": fit.score,
            "behind the best": best.score - fit.score,
            "ahead of its rival": fit.score - rival.score if rival else _NO_RIVAL,
            "best term": max(fit.terms.values(), default=0.0),
            "typed terms": sum([part for term, part in fit.terms.items() if term in self._said]),
            "product only mentioned": not fit.products.keys().isdisjoint(fit.terms) and not reading.prose.asks_for(fit),
            "in summary": fit.in_summary,
            "name length": len(name),
            "best name term said": max([name[term] for term in self._said.intersection(name)], default=0.0),
            "name in project": sum([weight for term, weight in name.items() if term in reading.products]),
            "serves any kind": max(fit.kinds.values(), default=0.0),
        }

    def _query_features(self) -> dict[str, float]:
        if not self._of_query:
            reading, query = self._reading, self._ranking.query
            passage = Work(query.text) if self._ranking.is_passage else reading.work
            self._of_query = {
                # These two would count against a "yes, do it" that inherits a kind, so only subjects have them.
                "reply": reading.work.forms["reply"],
                "length": log(min(len(reading.prompt), 2000) + 10),
                "subject wanted": reading.work.wanted[SUBJECT],
                "subject welcome": reading.work.welcome[SUBJECT],
                "passage": self._ranking.is_passage,
                "passage wants subject": passage.wanted[SUBJECT],
                "passage welcomes subject": passage.welcome[SUBJECT],
                "passage is edit": passage.forms["edit"],
                "wording": self._ranking.wording,
                "query weight": query.mass,
                "unknown terms": sum([not WORDS[term].known for term in query.weights]) / (len(query.weights) + 1),
                "lines": reading.prompt.count("\n"),
                "skills": max(self._ranking.skills, 150),
            }
        return self._of_query
