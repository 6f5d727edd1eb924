"""The wording of a hint. A skill's name, path and description are other people's text, and stay text."""

from __future__ import annotations

from singular.system import quick_json
from singular.system.text import TAG, one_line, utf16_length

TYPE_CHECKING = False
if TYPE_CHECKING:
    from singular.hosts.host import Host
    from singular.skills.skill import Skill

HINT_START = f"{TAG} The skill "
MAX_DESCRIPTION_CHARS = 200
_MIN_DESCRIPTION_CHARS = 40
# With these replaced, a description cannot leave its quotes, open a tag or pose as our own line.
_HARMLESS = str.maketrans('"[]<>［］', "'()‹›()")


def hint_text(skill: Skill, host: Host, room: int, *, for_subagent: bool) -> str:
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
