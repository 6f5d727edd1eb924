"""The part of `route` that picks third-party skills to suggest, or for `auto` to load. It reads only the cache."""

from __future__ import annotations

from singular.remote.remote_index import RemoteIndex
from singular.routing.decision import Load, Suggestion
from singular.routing.threshold import confident_matches
from singular.routing.typed_text import typed_text
from singular.search.index.segment import DamagedIndexError
from singular.system.text import TAG

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from singular.remote.catalogue.candidates import Candidate, Chooser
    from singular.routing.decision import Decision, Request

# A candidate that has only its name to be judged on needs this share of that name in the prompt.
_NAME_ALONE = 0.5


def add_suggestions(request: Request, decision: Decision, budget: int) -> None:
    index = decision.remote_index = RemoteIndex(request.context)
    if not index.segments:
        return
    from singular.remote.catalogue.candidates import Chooser

    settings, history, prompt = request.context.settings, request.history, typed_text(request.prompt)
    chooser = Chooser(request.context, request.library, index.segments)
    try:
        fitting = _fitting(chooser, prompt, settings["maxCandidates"])
        is_auto = fitting and settings["mode"] == "auto"
        best = _fitting(chooser, prompt, 1, lambda candidate: _suits_auto(candidate, prompt)) if is_auto else []
    except DamagedIndexError:
        index.is_complete = False
        return
    if best and history.in_context(best[0].reference, "loaded"):
        return
    # The suggestions below are for the case that this load fails; `fill_loads` drops them if it succeeds.
    decision.items += [Load(candidate.reference, candidate) for candidate in best]
    decision.candidates = fitting
    for candidate in fitting:
        if not history.in_context(candidate.reference, "suggested", "loaded"):
            suggestion = _suggestion(candidate, request.host.command)
            if len(suggestion.for_model) < decision.room(budget):
                decision.items.append(suggestion)


def _fitting(
    chooser: Chooser, prompt: str, most: int, accept: Callable[[Candidate], bool] | None = None
) -> list[Candidate]:
    ranking = chooser.rank(prompt, most + 1, accept)
    confident, fitting = confident_matches(ranking), []
    for match in chooser.by_popularity(ranking.matches):
        fits = match in confident
        if not match.item.description:
            overlap = _name_overlap(prompt, match.item)
            fits = overlap >= _NAME_ALONE or (fits and overlap > 0)
        if fits:
            fitting.append(match.item)
    return fitting[:most]


def _suits_auto(candidate: Candidate, prompt: str) -> bool:
    """Whether `auto` may load this skill. A source's audit verdict is its own claim, so it counts as unknown."""
    return not candidate.source and candidate.audit != "unknown" and _name_overlap(prompt, candidate) > 0


def _name_overlap(prompt: str, candidate: Candidate) -> float:
    from singular.remote.catalogue.candidates import name_overlap

    return name_overlap(prompt, candidate.skill)


def _suggestion(candidate: Candidate, program: str) -> Suggestion:
    """Word a suggestion. None of the skill's own text goes in."""
    from singular.remote.wording import describe_stats

    reference = candidate.reference
    stats = describe_stats(candidate.installs, candidate.audit, candidate.source, candidate.checked)
    command = f"{program} load {reference}"
    for_model = (
        f"{TAG} The third-party skill {reference} ({stats}) may fit this request. It is not loaded, and only the user "
        f"may load it. If it would help, tell them to type: {command}"
    )
    return Suggestion(reference, for_model, f"{TAG} {reference} ({stats}) may fit. To use it, type: {command}")
