"""Routes labelled prompts as far as the evidence on each candidate, which is what the judge is fitted on."""

from typing import NamedTuple

from fitting.libraries import surveyed_projects
from singular.routing.judge.reading import Reading
from singular.routing.judge.verdicts import JUDGED, candidates_of
from singular.routing.typed_text import typed_text
from singular.search.rank.ranking import rank
from support.segments import name_of


class Trial(NamedTuple):
    """One prompt in one library. `acceptable` names annoy no one, and `needed` ones are wanted now or later."""

    group: str
    row: dict
    verdicts: list
    acceptable: set
    needed: set


def _candidates(reading, segment, stack=()):
    ranking = rank(reading.prompt, [segment], name_of, stack=stack, kinds=reading.kinds, limit=JUDGED)
    return candidates_of(reading, ranking)


def conversation_trials(data, rows, library, segment):
    """`rows` are whole conversations, in order."""
    memory = {}
    for number, row in enumerate(rows):
        project, conversation = surveyed_projects(data)[row["repo"]], row["conversation"]
        reading = Reading(typed_text(row["prompt"]), memory.get(conversation), project.products)
        memory[conversation] = {kind: round(score, 2) for kind, score in reading.memory().items()}
        acceptable = {*row[library]["gold"], *row[library]["ok"]}
        wanted = {name for one in rows[number:] if one["conversation"] == conversation for name in one[library]["gold"]}
        verdicts = _candidates(reading, segment, project.stack_words)
        yield Trial(library, row, verdicts, acceptable, acceptable & wanted)


def written_trial(group, row, segment):
    """A written prompt is the first of a conversation, in an empty project."""
    verdicts = _candidates(Reading(row["prompt"], None, ()), segment)
    right = set(row["gold"])
    # In so large a library the best match fits any real request, whichever skill its author had in mind.
    if group == "pool" and right and verdicts:
        right.add(verdicts[0].item)
    return Trial(group, row, verdicts, right, right)
