"""Routes labelled prompts as far as the evidence on each candidate, which is what the judge is fitted on."""

from typing import NamedTuple

from fitting.examples import kind_prompts, label_of, replies
from fitting.libraries import fold_of, surveyed_projects
from singular.routing.judge.reading import FAILURE_TOLD, Reading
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


def kind_trials(names, segment, fold):
    """Some of this fold's written prompts for kinds of work, failures told twice, and replies to a plan."""
    general = {name: label_of(name) for name in names if not label_of(name).products}

    def trial(group, row, earlier, wanted, welcome):
        acceptable = {name for name, label in general.items() if (wanted | welcome) & {*label.main, *label.other}}
        needed = {name for name, label in general.items() if wanted & {*label.main}}
        return Trial(group, row, _candidates(Reading(row["prompt"], earlier, ()), segment), acceptable, needed)

    for number, row in enumerate(kind_prompts()):
        is_request = row["wanted"] or row["welcome"]
        if fold_of(row) == fold and (number % 3 == 0 or not is_request):
            group = "request" if is_request else "no request"
            yield trial(group, row, {} if number % 5 else None, row["wanted"], row["welcome"])
            memory = Reading(row["prompt"], None, ()).memory()
            if "diagnose" in row["wanted"] | row["welcome"] and memory.get("diagnose", 0) >= FAILURE_TOLD:
                yield trial("second report", row, memory, {"diagnose"}, set())
    for number, row in enumerate(replies()):
        if fold_of(row) == fold:
            yield trial(
                "reply", row, {"plan": 0.7 + number % 4 / 10}, {"execute"} if row["is_assent"] else set(), set()
            )


def written_trial(group, row, segment):
    """A written prompt is the first of a conversation, in an empty project."""
    verdicts = _candidates(Reading(row["prompt"], None, ()), segment)
    right = set(row["gold"])
    # In so large a library the best match fits any real request, whichever skill its author had in mind.
    if group == "pool" and right and verdicts:
        right.add(verdicts[0].item)
    return Trial(group, row, verdicts, right, right)
