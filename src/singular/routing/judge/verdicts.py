"""A verdict on each skill of a ranking: how likely it is to be welcome, and whether that is enough to name it."""

from __future__ import annotations

from singular.routing.judge.evidence import Evidence
from singular.routing.judge.reading import MIN_WELCOME, Reading
from singular.routing.judge.trees import Trees
from singular.routing.judge.veto import ABSENT, standing_of
from singular.search.rank.ranking import Generic, T

TYPE_CHECKING = False
if TYPE_CHECKING:
    from singular.search.rank.ranking import Match, Ranking
    from singular.search.rank.scoring import Fit

# A verdict must not depend on how many matches are listed, so each ranking holds at least this many.
JUDGED = 4
# The relevance that the first three matches need to be judged on their subject. Below it, almost none would fit.
_MIN_RELEVANCE = (0.003, 0.03, 0.06)


class Ground:
    """One reason to name a skill, with its two models and the bar for each `sensitivity`.

    `acceptable` is the chance that the name annoys no one; `needed`, that the conversation also calls for the skill.
    """

    def __init__(self, name: str, bars: dict[str, float]) -> None:
        self.bars = bars
        self.acceptable = Trees(f"routing/judge/{name}_acceptable.bin")
        self.needed = Trees(f"routing/judge/{name}_needed.bin")


KIND = Ground("kind", {"quiet": 0.66, "normal": 0.55, "eager": 0.38})
SUBJECT = Ground("subject", {"quiet": 0.8, "normal": 0.6, "eager": 0.38})
# Prompts in other languages give weaker evidence, and at the same bar would get half as many hints.
FOREIGN_ALLOWANCE = {"quiet": 0.0, "normal": 0.1, "eager": 0.1}


class Verdict(Generic[T]):
    """`kind` is the work that the skill is likeliest to do here, and `evidence` has the features for each ground.

    After `weigh`, `ground` is the better one, with its `confidence` and `bar`. The skill fits if `margin` is 0 or more.
    """

    def __init__(self, match: Match[T], fit: Fit, reading: Reading) -> None:
        self.match, self.item, self.fit = match, match.item, fit
        self.standing = standing_of(fit, reading.products, reading.prose)
        self.kind = max(fit.kinds, key=lambda kind: fit.kinds[kind] * reading.welcome[kind], default="")
        self.evidence: dict[Ground, dict[str, float]] = {}
        self.ground: Ground | None = None
        # The general skill whose place this one takes.
        self.instead_of: Verdict[T] | None = None
        # "phrase" or "path", if the prompt has one that the skill's author declared.
        self.declared = ""
        self.confidence, self.bar, self.margin = 0.0, 1.0, -2.0

    @property
    def fits(self) -> bool:
        return self.margin >= 0

    @property
    def is_on_kind(self) -> bool:
        return self.ground is KIND

    @property
    def basis(self) -> str:
        """What its confidence rests on: a declared "phrase" or "path", a kind of work, or its "subject"."""
        return self.declared or (self.kind if self.is_on_kind else "subject")

    def weigh(self, sensitivity: str) -> None:
        for ground, evidence in self.evidence.items():
            confidence = ground.acceptable.chance(evidence)
            bar = ground.bars[sensitivity] - FOREIGN_ALLOWANCE[sensitivity] * (evidence["foreign"] > 0)
            # A name that is only harmless spends attention for nothing, so the chance of real need counts equally.
            needed = min(ground.needed.chance(evidence), confidence) if confidence >= bar else 0.0
            if (margin := (confidence + needed) / 2 - bar) > self.margin:
                self.ground, self.confidence, self.bar, self.margin = ground, confidence, bar, margin


def candidates_of(reading: Reading, ranking: Ranking[T]) -> list[Verdict[T]]:
    """The matches by subject in order, then the other skills that serve a kind asked for. None is weighed yet."""
    verdicts: dict[int, Verdict[T]] = {}
    evidence = None
    serving = [(-1, match) for matches in ranking.serving.values() for match in matches]
    for place, match in [*enumerate(ranking.matches[:JUDGED]), *serving]:
        if (fit := match.fit) and fit.candidate not in verdicts:
            verdict = verdicts[fit.candidate] = Verdict(match, fit, reading)
            kind = verdict.kind
            on_kind = kind in ranking.serving and fit.kinds[kind] * reading.welcome[kind] >= MIN_WELCOME
            on_subject = 0 <= place < len(_MIN_RELEVANCE) and match.relevance > _MIN_RELEVANCE[place]
            if (on_kind or on_subject) and verdict.standing != ABSENT and not fit.is_ruled_out:
                evidence = evidence or Evidence(reading, ranking)
                for_kind = evidence.for_kind(match, fit, verdict.standing, kind)
                if on_kind:
                    verdict.evidence[KIND] = for_kind
                if on_subject:
                    verdict.evidence[SUBJECT] = for_kind | evidence.for_subject(fit)
    return list(verdicts.values())


def judge(reading: Reading, ranking: Ranking[T], sensitivity: str) -> list[Verdict[T]]:
    verdicts = candidates_of(reading, ranking)
    for verdict in verdicts:
        verdict.weigh(sensitivity)
    return verdicts
