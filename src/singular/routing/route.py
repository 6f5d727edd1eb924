"""`route`: the one function that decides what a prompt is given. The hooks, `route`, `eval` and `doctor` all call it.

It writes nothing, starts nothing and uses no network; its caller prints or records the result.
"""

from __future__ import annotations

import os

from singular.config.settings import Settings
from singular.hosts.host import Host
from singular.routing.decision import Decision, Hint, Load, Request, StackLine
from singular.routing.judge.choice import SOME_RELEVANCE, fitting_of, to_name, why_none_fits
from singular.routing.judge.reading import Reading
from singular.routing.judge.verdicts import JUDGED, Verdict, judge
from singular.routing.typed_text import typed_text
from singular.skills.skill import Skill
from singular.state.history import History
from singular.system import quick_json
from singular.system.text import TAG, one_line, utf16_length

HINT_START = f"{TAG} The skill "
MAX_DESCRIPTION_CHARS = 200
_MIN_DESCRIPTION_CHARS = 40
# A description is another's text. With these replaced, it cannot leave its quotes, open a tag or pose as our line.
_HARMLESS = str.maketrans('"[]<>［］', "'()‹›()")


def route(request: Request) -> Decision:
    settings, library = request.context.settings, request.library
    if skipped := why_skipped(request.prompt, settings):
        return Decision(skipped)
    # A subagent sees none of the conversation.
    history = History(request.context.environment) if request.for_subagent else request.history
    reading = Reading(typed_text(request.prompt), history.earlier_work(), library.project.products)
    ranking = library.search(
        reading.prompt,
        limit=max(request.ranked, JUDGED),
        accept=lambda skill: skill.root.confirmed and not library.policy.is_muted(skill),
        stack=library.project.stack_words,
        kinds=reading.kinds,
    )
    verdicts = judge(reading, ranking, settings["sensitivity"])
    fitting = fitting_of(verdicts, library.project.language)
    decision = Decision("" if fitting else why_none_fits(verdicts, ranking), reading)
    decision.terms, decision.verdicts = list(ranking.query.weights), verdicts
    leader = [match for match in ranking.matches[:1] if match.relevance >= SOME_RELEVANCE]
    ordered = leader + [one.match for one in fitting] + ranking.matches + [one.match for one in verdicts]
    decision.matches = list({match.item.name: match for match in ordered}.values())
    # Half of what the host passes on is kept for loads.
    budget = min(settings["contextBudgetChars"], request.host.output_limit // 2)
    if fitting:
        _add_hints(request, decision, to_name(fitting, history), budget)
    if request.for_subagent:
        return decision
    _add_stack_line(request, decision)
    if not request.installed_only:
        pinned = dict.fromkeys(settings["pinnedSkills"])
        decision.items += [Load(entry) for entry in pinned if not request.history.in_context(entry, "pinned")]
        if not fitting and _wants_suggestions(request):
            from singular.routing.suggestions import add_suggestions

            add_suggestions(request, decision, reading, budget)
    return decision


def why_skipped(prompt: str, settings: Settings) -> str:
    """Why a prompt is not routed at all, or "". The hook asks this before it opens the library."""
    if settings["mode"] == "off":
        return "the mode is off"
    if slash_command(prompt):
        return "the prompt is a slash command"
    return "" if typed_text(prompt) else "the prompt is empty, or was sent by the host and not typed"


def slash_command(prompt: str) -> str:
    """The name of the slash command that the prompt is, or "". A path such as /tmp or /etc/hosts is none."""
    words = typed_text(prompt)[:300].split(None, 1)
    is_command = words and words[0][0] == "/" and "/" not in words[0][1:] and not os.path.isdir(words[0])
    return words[0][1:] if is_command else ""


def _add_hints(request: Request, decision: Decision, new: list[Verdict[Skill]], budget: int) -> None:
    """Name these skills, while the budget lasts."""
    most, for_subagent = request.context.settings["maxLocalSkills"], request.for_subagent
    for verdict in new[:most]:
        if not (text := _hint_text(verdict.item, request.host, decision.room(budget), for_subagent=for_subagent)):
            break
        decision.items.append(Hint(verdict.item, text, verdict.confidence, for_subagent=for_subagent))
    if not decision.items:
        cause = "contextBudgetChars leaves no room for a hint" if new else "it was named earlier in this session"
        decision.silence = cause if most else "maxLocalSkills is 0"


def _hint_text(skill: Skill, host: Host, room: int, *, for_subagent: bool) -> str:
    """The hint for one skill, with as much of its description as fits; "" if not even the instruction does."""
    name = _quoted(skill.name)
    action = host.instruction(skill, for_subagent=for_subagent).format(name=name, path=_quoted(skill.path))
    line = f"{HINT_START}{name} may fit this request. If it does, {action}."
    for limit in (MAX_DESCRIPTION_CHARS, MAX_DESCRIPTION_CHARS // 2, _MIN_DESCRIPTION_CHARS):
        description = one_line(skill.description[: 10 * limit], limit).translate(_HARMLESS)
        described = f'{line} Its description: "{description}"'
        if description and utf16_length(described) <= room:
            return described
    return line if utf16_length(line) <= room else ""


def _quoted(text: str) -> str:
    """A name or path exactly, as a JSON string in which only what could mislead is escaped."""
    escaped = (
        quick_json.dumps(character)[1:-1] if character in '"\\' or not character.isprintable() else character
        for character in text
    )
    quoted = '"' + "".join(escaped).replace("<", "\\u003c") + '"'
    return quoted.replace("[", "\\u005b") if TAG[:-1] in quoted.lower() else quoted


def _add_stack_line(request: Request, decision: Decision) -> None:
    """Give the stack line with the first hint, to a conversation that did not get it at its start."""
    line = request.library.project.stack_line if decision.items else ""
    fits = len(line) + len(decision.text) < request.context.settings["contextBudgetChars"]
    if line and fits and not request.history.in_context("", "stack"):
        decision.items.insert(0, StackLine(line))


def _wants_suggestions(request: Request) -> bool:
    settings = request.context.settings
    has_catalogue = settings["mode"] != "local" and (settings["sources"] or not settings["offline"])
    is_long = len(typed_text(request.prompt)) >= settings["minPromptChars"]
    return bool(has_catalogue and settings["maxCandidates"] and is_long)
