"""The part of `route` that picks third-party skills to suggest, or for `auto` to load. It reads only the cache."""

from __future__ import annotations

import os

from singular.remote.remote_index import RemoteIndex
from singular.routing.decision import Load, Suggestion
from singular.routing.judge.choice import fitting_of
from singular.routing.judge.verdicts import JUDGED, judge
from singular.routing.judge.veto import ABSENT, standing_of
from singular.search.index.segment import DamagedIndexError
from singular.system.json_files import as_object, read_object_or_empty
from singular.system.paths import is_within
from singular.system.text import TAG

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from singular.remote.catalogue.candidates import Candidate, Chooser
    from singular.routing.decision import Decision, Request
    from singular.routing.judge.reading import Reading
    from singular.search.rank.scoring import Fit

# A candidate that has only its name to be judged on needs this share of that name in the prompt.
_NAME_ALONE = 0.5
# Among more skills than this, chance matches are common, and a wrong suggestion costs more than a wrong hint.
LARGE_CATALOGUE = 200
_STRICTER = {"eager": "normal", "normal": "quiet", "quiet": "quiet"}


def add_suggestions(request: Request, decision: Decision, reading: Reading, budget: int) -> None:
    index = decision.remote_index = RemoteIndex(request.context)
    if not index.segments:
        return
    from singular.remote.catalogue.candidates import Chooser

    settings, history, prompt = request.context.settings, request.history, reading.prompt
    chooser = Chooser(request.context, request.library, index.segments)
    is_large = sum([segment.count for segment in index.segments]) > LARGE_CATALOGUE
    sensitivity = _STRICTER[settings["sensitivity"]] if is_large else settings["sensitivity"]
    try:
        fitting = _fitting(chooser, reading, sensitivity, settings["maxCandidates"])
        is_auto = fitting and settings["mode"] == "auto"
        best = _fitting(chooser, reading, sensitivity, 1, lambda one: _suits_auto(one, prompt)) if is_auto else []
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
            program = request.host.chat_command or _terminal_command(request)
            suggestion = _for_this_host(request, candidate.reference, program) or _suggestion(candidate, program)
            if len(suggestion.for_model) < decision.room(budget):
                decision.items.append(suggestion)


def _fitting(
    chooser: Chooser, reading: Reading, sensitivity: str, most: int, accept: Callable[[Candidate], bool] | None = None
) -> list[Candidate]:
    """By subject alone: a stranger's skill is not offered for everyday work such as a commit."""
    ranking, fitting = chooser.rank(reading.prompt, max(most + 1, JUDGED), accept), []
    confident = [verdict.match for verdict in fitting_of(judge(reading, ranking, sensitivity))]
    for match in chooser.by_popularity(ranking.matches):
        fits = match in confident
        if not (match.item.description or _is_vetoed(match.fit, reading)):
            overlap = _name_overlap(reading.prompt, match.item)
            fits = overlap >= _NAME_ALONE or (fits and overlap > 0)
        if fits:
            fitting.append(match.item)
    return fitting[:most]


def _is_vetoed(fit: Fit | None, reading: Reading) -> bool:
    return fit is not None and standing_of(fit, reading.products, reading.prose) == ABSENT


def _suits_auto(candidate: Candidate, prompt: str) -> bool:
    """Whether `auto` may load this skill. A source's audit verdict is its own claim, so it counts as unknown."""
    return not candidate.source and candidate.audit != "unknown" and _name_overlap(prompt, candidate) > 0


def _name_overlap(prompt: str, candidate: Candidate) -> float:
    from singular.remote.catalogue.candidates import name_overlap

    return name_overlap(prompt, candidate.skill)


def _terminal_command(request: Request) -> str:
    from singular.config.own_command import working_command

    return working_command(request.context.environment)


def _for_this_host(request: Request, reference: str, program: str) -> Suggestion | None:
    """What to say in place of a suggestion if the skill is installed already, for other hosts."""
    from singular.remote.wording import INSTALLS_FILE

    environment, host = request.context.environment, request.host
    records = as_object(read_object_or_empty(environment.state_path(INSTALLS_FILE)).get("skills"))
    for folder, record in records.items():
        if as_object(record).get("ref") != reference or not os.path.isdir(folder):
            continue
        is_own = record.get("scope") == "user"
        if is_own or (host.reads_project_file and is_within(folder, environment.project_dir)):
            fact = f"{TAG} The skill {reference} may fit. It is installed, but not where {host.title} looks."
            command = f"{program} add {reference} --host {host.name}{'' if is_own else ' --scope project'}"
            return Suggestion(
                reference, f"{fact} If it would help, tell the user to type: {command}", f"{fact} Type: {command}"
            )
    return None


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
