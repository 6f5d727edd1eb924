"""What one prompt is told. The prompt hook, the subagent hook, `route` and `eval` all decide here."""

from __future__ import annotations

import os

from singular.routing.typed_text import typed_text
from singular.system import quick_json
from singular.system.text import TAG, one_line, utf16_length

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Container

    from singular.config.settings import Settings
    from singular.library.library import Library
    from singular.search.rank.ranking import Ranking
    from singular.skills.skill import Skill

MAX_DESCRIPTION_CHARS = 200
# A host shows the model only a preview of hook output over 10,000 UTF-16 units.
MAX_CONTEXT_UNITS = 10_000
_MIN_DESCRIPTION_CHARS = 40
# With these replaced, a description cannot leave its quotes, open a tag or pose as our own line.
_DEFUSED = str.maketrans('"[]<>［］', "'()‹›()")


class Decision:
    """`hint` names `shown`. `is_confident` holds also when the fitting skill was named earlier in the session."""

    __slots__ = ("hint", "is_confident", "ranking", "shown", "silence")

    def __init__(self, silence: str = "", ranking: Ranking[Skill] | None = None) -> None:
        self.ranking = ranking
        self.shown: list[Skill] = []
        self.hint = ""
        self.silence = silence
        self.is_confident = False


def slash_command(prompt: str) -> str:
    """The name of the slash command that the prompt is, or "". A path such as /tmp or /etc/hosts is none."""
    words = typed_text(prompt)[:300].split(None, 1)
    is_command = words and words[0][0] == "/" and "/" not in words[0][1:] and not os.path.isdir(words[0])
    return words[0][1:] if is_command else ""


def why_skipped(prompt: str, settings: Settings) -> str:
    if settings["mode"] == "off":
        return "the mode is off"
    if slash_command(prompt):
        return "the prompt is a slash command"
    return "" if typed_text(prompt) else "the prompt is empty, or the host's own and not typed"


def decide(
    prompt: str,
    library: Library,
    settings: Settings,
    named_before: Container[str] = (),
    *,
    ranked: int = 0,
    for_subagent: bool = False,
) -> Decision:
    """`named_before` holds a session's marks. `ranked` asks for that many matches, to explain the decision."""
    if skipped := why_skipped(prompt, settings):
        return Decision(skipped)
    most = settings["maxLocalSkills"]
    ranking = library.search(
        typed_text(prompt),
        limit=max(most, ranked, 1),
        accept=lambda skill: skill.root.confirmed and not library.policy.is_muted(skill),
        stack=library.project.stack_words,
    )
    decision = Decision(ranking.silence, ranking)
    fitting = [match.item for match in ranking.matches if match.shown]
    decision.is_confident = bool(fitting)
    new = [skill for skill in fitting[:most] if mark_of(skill) not in named_before]
    room = min(settings["contextBudgetChars"], MAX_CONTEXT_UNITS // 2)
    lines = []
    for skill in new:
        line = _hint_line(skill, room, for_subagent)
        if not line:
            break
        lines.append(line)
        decision.shown.append(skill)
        room -= utf16_length(line) + 1
    decision.hint = "\n".join(lines)
    if fitting and not lines:
        no_room = "contextBudgetChars leaves no room for a hint" if new else "it was named earlier in this session"
        decision.silence = no_room if most else "maxLocalSkills is 0"
    return decision


def mark_of(skill: Skill) -> str:
    return f"skill:{skill.name}"


def _quoted(text: str) -> str:
    """A name or path exactly, as a JSON string in which only what could mislead is escaped."""
    escaped = (
        quick_json.dumps(character)[1:-1] if character in '"\\' or not character.isprintable() else character
        for character in text
    )
    quoted = '"' + "".join(escaped).replace("<", "\\u003c") + '"'
    return quoted.replace("[", "\\u005b") if TAG[:-1] in quoted.lower() else quoted


def _hint_line(skill: Skill, room: int, for_subagent: bool) -> str:
    """The hint for one skill, with as much of its description as fits; "" if not even the instruction does."""
    name = _quoted(skill.name)
    if skill.by_file:
        action = f"read {_quoted(skill.path)} before you start, and follow it"
    else:
        action = f"call the Skill tool with skill {name} before you start"
        action += f" (if you have no such tool, read {_quoted(skill.path)})" if for_subagent else ""
    line = f"{TAG} The skill {name} may fit this request. If it does, {action}."
    for limit in (MAX_DESCRIPTION_CHARS, MAX_DESCRIPTION_CHARS // 2, _MIN_DESCRIPTION_CHARS):
        description = one_line(skill.description[: 10 * limit], limit).translate(_DEFUSED)
        described = f'{line} Its description: "{description}"'
        if description and utf16_length(described) <= room:
            return described
    return line if utf16_length(line) <= room else ""
