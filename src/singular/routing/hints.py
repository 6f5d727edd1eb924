"""The words of a hint: for the model, and the line that the user sees."""

from __future__ import annotations

from singular.system import quick_json
from singular.system.text import TAG, one_line, utf16_length

TYPE_CHECKING = False
if TYPE_CHECKING:
    from singular.routing.decision import Hint, Request

HINT_START = f"{TAG} The skill "
MAX_DESCRIPTION_CHARS = 200
_MIN_DESCRIPTION_CHARS = 40
# A description is another's text. With these replaced, it cannot leave its quotes, open a tag or pose as our line.
_HARMLESS = str.maketrans('"[]<>［］', "'()‹›()")


def for_model(hint: Hint, request: Request, room: int) -> str:
    """The hint, with as much of the description as fits; "" if not even the instruction does.

    It has none of a rule's own text, which may be a project's.
    """
    skill = hint.skill
    name = quoted(hint.name if skill.by_file else request.host.called_name(hint.name))
    action = request.host.instruction(skill, for_subagent=request.for_subagent)
    action = action.format(name=name, path=quoted(skill.path), when="go on" if request.edited else "start")
    why = f"applies here, by a rule of the {hint.rule.scope}'s:" if hint.rule else "may fit this request. If it does,"
    line = f"{HINT_START}{name} {why} {action}."
    for limit in (MAX_DESCRIPTION_CHARS, MAX_DESCRIPTION_CHARS // 2, _MIN_DESCRIPTION_CHARS):
        description = one_line(skill.description[: 10 * limit], limit).translate(_HARMLESS)
        described = f'{line} Its description: "{description}"'
        if description and utf16_length(described) <= room:
            return described
    return line if utf16_length(line) <= room else ""


def for_user(hint: Hint, request: Request) -> str:
    line, command = f"{TAG} Hint{' to a subagent' * request.for_subagent}: {hint.name}", request.host.chat_command
    if hint.rule:
        return f"{line} ({'your' if hint.rule.scope == 'user' else 'project'} {hint.rule.trigger} rule)"
    return f"{line} ({command} why, {command} mute)" if command else line


def quoted(text: str) -> str:
    """A name or path exactly, as a JSON string in which only what could mislead is escaped."""
    escaped = (
        quick_json.dumps(character)[1:-1] if character in '"\\' or not character.isprintable() else character
        for character in text
    )
    result = '"' + "".join(escaped).replace("<", "\\u003c") + '"'
    return result.replace("[", "\\u005b") if TAG[:-1] in result.lower() else result
