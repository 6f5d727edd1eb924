"""Which of the skills that fit are named, given what the conversation has been told."""

from __future__ import annotations

from singular.routing.judge.verdicts import KIND
from singular.routing.judge.veto import ABSENT

TYPE_CHECKING = False
if TYPE_CHECKING:
    from singular.routing.judge.verdicts import Verdict
    from singular.search.rank.ranking import Ranking, T
    from singular.skills.skill import Skill
    from singular.state.history import History

# A skill does a kind of work if it serves it with this chance.
SERVES = 0.5
# How far over its bar any but the best skill must be, even once the best has been named.
FURTHER_MARGIN = 0.3
# A skill that was named and not used is named once more at this confidence, if the odds have also grown this much.
AGAIN_CONFIDENCE, AGAIN_ODDS = 0.9, 4.5
# Below this, the best match by subject is a chance one.
SOME_RELEVANCE = 0.2


def fitting_of(verdicts: list[Verdict[T]], language: str = "") -> list[Verdict[T]]:
    """Those that fit, best first, less each that does the job of a better one. `language` is the project's main one."""
    fitting: list[Verdict[T]] = []
    for verdict in sorted(verdicts, key=lambda verdict: -verdict.margin):
        if verdict.fits and not any(_does_the_same(verdict, better) for better in fitting):
            fitting.append(_specialist_for(verdict, verdicts, language))
    return fitting


def _does_the_same(verdict: Verdict[T], better: Verdict[T]) -> bool:
    shares_kind = min(verdict.fit.kinds.get(better.kind, 0), better.fit.kinds.get(better.kind, 0)) >= SERVES
    return shares_kind or verdict.fit.resembles(better.fit)


def _specialist_for(general: Verdict[T], verdicts: list[Verdict[T]], language: str) -> Verdict[T]:
    """The skill for the same work in the project's language, if there is one. It takes over the verdict."""
    is_for_the_work = KIND in general.evidence and general.fit.kinds[general.kind] >= SERVES
    if is_for_the_work and not general.fit.products and not general.declared:
        for other in verdicts:
            is_bound_to_it = list(other.fit.products) == [language] and other.evidence
            if is_bound_to_it and other.kind == general.kind and other.fit.kinds[other.kind] >= SERVES:
                if not other.fits:
                    other.ground, other.confidence = general.ground, general.confidence
                    other.bar, other.margin = general.bar, general.margin
                other.instead_of = general
                return other
    return general


def to_name(fitting: list[Verdict[Skill]], history: History) -> list[Verdict[Skill]]:
    sure = fitting[:1] + [verdict for verdict in fitting[1:] if verdict.margin >= FURTHER_MARGIN]
    return [verdict for verdict in sure if _is_news(verdict, history)]


def _is_news(verdict: Verdict[Skill], history: History) -> bool:
    if verdict.instead_of and history.in_context(verdict.instead_of.item.name, "used"):
        return False
    # A project's hint lets the model read no library skill, so that one is still news.
    by_project = () if verdict.item.root.origin == "library" else ("project-rule",)
    told = history.still_known(verdict.item.name, "hint", "used", "rule", *by_project)
    if len(told) != 1 or told[0].kind != "hint":
        return not told
    now, before = verdict.confidence, told[0].scores.get("confidence", 1.0)
    return now >= AGAIN_CONFIDENCE and now * (1 - before) >= AGAIN_ODDS * before * (1 - now)


def why_none_fits(verdicts: list[Verdict[Skill]], ranking: Ranking[Skill]) -> str:
    if not verdicts:
        return (
            "no skill shares a word with the prompt" if ranking.query.weights else "the prompt has no word to match on"
        )
    first, best = verdicts[0], max(verdicts, key=lambda verdict: verdict.margin)
    if first.fit.is_ruled_out:
        return "the best match says that it is not for this"
    if first.standing == ABSENT and first.match.relevance >= SOME_RELEVANCE and best.confidence < best.bar:
        products = " or ".join([spelling for spelling, _ in first.fit.products.values()])
        return f"the best match is for {products}, which the project does not use and the prompt does not ask for"
    if not best.ground:
        return "no skill is close to the prompt's subject, or does its kind of work"
    if best.confidence >= best.bar:
        return "the likeliest skill is only related, and unlikely to be needed"
    return f"confidence in the closest skill is {int(best.confidence * 100) / 100:.2f}, and {best.bar:.2f} is needed"
