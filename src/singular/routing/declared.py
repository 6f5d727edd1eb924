"""The part of `route` that weighs what installed skills' authors declared: phrases to be typed, and paths.

It is evidence, not a rule: the bar, a skill's "Not for" clauses and, for a phrase, the project's veto still apply.
"""

from __future__ import annotations

import os

from singular.routing.judge.verdicts import SUBJECT, Verdict
from singular.routing.judge.veto import ABSENT
from singular.search.text.phrases import counts_among_others, spaced, weight_of, word_count
from singular.search.text.query import ends_of, typed_lines

TYPE_CHECKING = False
if TYPE_CHECKING:
    from singular.config.context import Context
    from singular.routing.judge.reading import Reading
    from singular.search.rank.ranking import Match
    from singular.skills.skill import Skill

# Each is the chance that the declaration alone makes the skill welcome.
# A phrase is worth the first as a trifling part of the prompt, and the second as all of it.
PHRASE_IN_PASSING, PHRASE_ALONE = 0.3, 0.95
PATH, EXTENSION_ALONE = 0.7, 0.4
# What is left of that when another skill's author claims the prompt too.
CONTESTED = 0.8
_MAX_FILES_TRIED = 40
_CLAUSE_ENDS = (" , ", " . ", " ; ", " : ", " ! ", " ? ", " 。 ", " 、 ", " and ", " then ", " so ", " but ")
_NEGATIONS = (" not ", " never ", " ' t ", " dont ", " no ", " without ")


def weigh_declarations(
    context: Context, reading: Reading, cued: list[Match[Skill]], verdicts: list[Verdict[Skill]]
) -> None:
    """Raise the confidence in each of the `cued` skills whose declaration holds, with a new verdict if it has none."""
    prose, claims = spaced(reading.prose.text), []
    for match in cued:
        if (fit := match.fit) and not fit.is_ruled_out:
            judged = (one for one in verdicts if one.fit.candidate == fit.candidate)
            verdict = next(judged, None) or Verdict(match, fit, reading)
            phrases = [] if verdict.standing == ABSENT else match.item.phrases
            by_phrase = max([_phrase_evidence(phrase, prose, match.item) for phrase in phrases], default=0.0)
            by_path = _path_evidence(context, reading, match.item) if match.item.file_patterns else 0.0
            if by_phrase or by_path:
                verdict.declared = "phrase" if by_phrase >= by_path else "path"
                claims.append((verdict, 1 - (1 - by_phrase) * (1 - by_path)))
    bar = SUBJECT.bars[context.settings["sensitivity"]]
    for verdict, evidence in claims:
        evidence *= CONTESTED if len(claims) > 1 else 1
        # A skill that was acceptable and not needed stays so: the margin holds the mean of both chances.
        earlier = verdict.margin + verdict.bar if verdict.confidence >= verdict.bar else verdict.confidence
        margin = 1 - (1 - earlier) * (1 - evidence) - bar
        if margin > verdict.margin:
            verdict.confidence = 1 - (1 - verdict.confidence) * (1 - evidence)
            verdict.ground, verdict.bar, verdict.margin = verdict.ground or SUBJECT, bar, margin
        else:
            verdict.declared = ""
        if verdict not in verdicts:
            verdicts.append(verdict)


def _phrase_evidence(phrase: str, prose: str, skill: Skill) -> float:
    wanted = spaced(phrase)
    before, found, after = prose.partition(wanted)
    if not found:
        return 0.0
    if not _has_words(before + after):
        return PHRASE_ALONE
    if not counts_among_others(phrase, f"{skill.name} {skill.description}"):
        return 0.0
    lead, rest = f"{before} ", f" {after}"
    for end in _CLAUSE_ENDS:
        lead, rest = f" {lead.rpartition(end)[2]}", f"{rest.partition(end)[0]} "
    if any(negation in lead for negation in _NEGATIONS):
        return 0.0
    # A request comes first or last. A clause in between may be only an item of a list.
    is_at_end = not (_has_words(before[: len(before) - len(lead.strip())]) and _has_words(after[len(rest.strip()) :]))
    share = _share(wanted, f"{before} {after}")
    if word_count(phrase) >= 2 and is_at_end:
        share = (share + _share(wanted, lead + rest)) / 2
    return PHRASE_IN_PASSING + (PHRASE_ALONE - PHRASE_IN_PASSING) * share


def _has_words(text: str) -> bool:
    return any(map(str.isalnum, text))


def _share(phrase: str, others: str) -> float:
    own = weight_of(phrase)
    return own / (own + weight_of(others)) if own else float(not _has_words(others))


def _path_evidence(context: Context, reading: Reading, skill: Skill) -> float:
    from singular.routing.mentions import Mentions
    from singular.skills.file_patterns import ProjectFile, literal_runs

    mentions, best = Mentions(context.environment, "\n".join(typed_lines(ends_of(reading.prompt)))), 0.0
    # The paths of a package's own skill may start at that package.
    package = os.path.dirname(os.path.dirname(skill.root.path)) if skill.root.origin == "project" else ""
    for pattern in skill.file_patterns:
        runs = literal_runs(pattern)
        is_extension = len(runs) == 1 and f"*{runs[0]}" in pattern and runs[0].startswith(".")
        evidence = EXTENSION_ALONE if is_extension else PATH
        if runs and evidence > best:
            files = [file for _, file in zip(range(_MAX_FILES_TRIED), mentions.candidates(pattern))]
            files += [ProjectFile(file.path, package) for file in files if package]
            best = evidence if any(file.matches(pattern) for file in files) else best
    return best
