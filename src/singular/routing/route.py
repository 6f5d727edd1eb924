"""`route`: the one function that decides what a prompt is given. The hooks, `route`, `eval` and `doctor` all call it.

It writes nothing, starts nothing and uses no network; its caller prints or records the result.
"""

from __future__ import annotations

import os

from singular.config.settings import Settings
from singular.routing import hints
from singular.routing.decision import Decision, Hint, Load, Request, StackLine
from singular.routing.judge.choice import SOME_RELEVANCE, fitting_of, to_name, why_none_fits
from singular.routing.judge.reading import Reading
from singular.routing.judge.verdicts import JUDGED, Verdict, judge
from singular.routing.typed_text import typed_text
from singular.skills.skill import Skill
from singular.state.history import History


def route(request: Request) -> Decision:
    settings = request.context.settings
    # Half of what the host passes on is kept for loads.
    budget = min(settings["contextBudgetChars"], request.host.output_limit // 2)
    if request.edited:
        decision = Decision("no rule names a skill for this file")
        _add_hints(request, decision, [], budget)
        return decision
    if skipped := why_skipped(request.prompt, settings):
        return Decision(skipped)
    # A subagent sees none of the conversation.
    history = History(request.context.environment) if request.for_subagent else request.history
    reading = Reading(typed_text(request.prompt), history.earlier_work(), request.library.project.products)
    decision = Decision("", reading)
    fitting = _judge(request, decision, reading)
    _add_hints(request, decision, to_name(fitting, history), budget)
    if request.for_subagent:
        return decision
    _add_stack_line(request, decision)
    if not request.installed_only:
        pinned = dict.fromkeys(settings["pinnedSkills"])
        decision.items += [Load(entry) for entry in pinned if not request.history.in_context(entry, "pinned")]
        if not fitting and not decision.hints and _wants_suggestions(request):
            from singular.routing.suggestions import add_suggestions

            add_suggestions(request, decision, reading, budget)
    return decision


def _judge(request: Request, decision: Decision, reading: Reading) -> list[Verdict[Skill]]:
    """The installed skills that fit, best first. `decision` gets the evidence, and the reason for a silence."""
    library, sensitivity = request.library, request.context.settings["sensitivity"]

    def accept(skill: Skill) -> bool:
        if library.policy.is_muted(skill) and skill.name not in decision.muted:
            decision.muted.append(skill.name)
        is_open = skill.root.confirmed and skill.name not in decision.muted
        return is_open and not library.host_skills.why_not_loadable(skill)

    limit, stack = max(request.ranked, JUDGED), library.project.stack_words
    ranking = library.search(
        reading.prompt, limit=limit, accept=accept, stack=stack, kinds=reading.kinds, with_cued=True
    )
    verdicts = judge(reading, ranking, sensitivity)
    if ranking.cued:
        from singular.routing.declared import weigh_declarations

        weigh_declarations(request.context, reading, ranking.cued, verdicts)
    fitting = fitting_of(verdicts, library.project.language)
    decision.silence = (
        "the skill that fits was named earlier in this session" if fitting else why_none_fits(verdicts, ranking)
    )
    decision.terms, decision.verdicts = list(ranking.query.weights), verdicts
    leader = [match for match in ranking.matches[:1] if match.relevance >= SOME_RELEVANCE]
    ordered = leader + [one.match for one in fitting] + ranking.matches + [one.match for one in verdicts]
    decision.matches = list({match.item.name: match for match in ordered}.values())
    return fitting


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
    """Name the skills that rules ask for, then those of the `new` verdicts, while the budget lasts."""
    settings, for_subagent = request.context.settings, request.for_subagent
    verdicts, wanted = {verdict.item.name: verdict for verdict in new}, []
    # Nobody typed a subagent's task.
    if request.context.rules.rules and not for_subagent:
        from singular.routing.rule_matching import ruled_skills

        ruled, decision.passed_over = ruled_skills(request, typed_text(request.prompt))
        wanted = [Hint(skill, rule, verdicts.pop(skill.name, None), for_subagent=False) for skill, rule in ruled]
    wanted += [Hint(verdict.item, None, verdict, for_subagent=for_subagent) for verdict in verdicts.values()]
    for hint in wanted[: settings["maxLocalSkills"]]:
        hint.for_model = hints.for_model(hint, request, decision.room(budget))
        if not hint.for_model:
            break
        hint.for_user = hints.for_user(hint, request) if settings["showHints"] else ""
        decision.items.append(hint)
    if decision.items:
        decision.silence = ""
    elif wanted:
        has_room = settings["maxLocalSkills"]
        decision.silence = "contextBudgetChars leaves no room for a hint" if has_room else "maxLocalSkills is 0"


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
