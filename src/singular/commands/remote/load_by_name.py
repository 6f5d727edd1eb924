"""`singular load NAME`: a skill of the user's own library, which the host has no command for."""

from __future__ import annotations

from singular.commands.framework.call import Call, Result
from singular.commands.framework.opening import library_as_routed, name_meant
from singular.commands.framework.parsing import suggestion
from singular.hosts.host import OUTPUT_LIMIT
from singular.routing.hints import quoted
from singular.skills.frontmatter import split_frontmatter
from singular.skills.reading import read_skill_text
from singular.skills.skill import Skill
from singular.state import usage
from singular.state.history import History, HistoryEvent
from singular.state.reading_marks import watch_reads
from singular.system.errors import SingularError
from singular.system.text import TAG, one_line, utf16_length


def _skill(call: Call, typed: str) -> Skill:
    library = library_as_routed(call)
    names = [skill.name for skill in library.listing()]
    if not (skill := next(iter(library.named(name_meant(typed, names))), None)):
        form = "a third-party skill is written owner/repo@skill"
        message = f'"{one_line(typed, 80)}" is not a valid skill reference, nor the name of a skill here'
        raise SingularError(message, suggestion(typed, names, form))
    if cause := library.policy.why_not_on_request(skill):
        raise SingularError(f"{skill.name} cannot be loaded", cause)
    if not skill.by_file:
        raise SingularError(f"{skill.name} is one of Claude Code's own skills", f"type /{skill.name} there")
    return skill


def load_by_name(call: Call) -> Result:
    context, skill = call.context, _skill(call, call.args.reference)
    start = f"{TAG} The user loaded the skill {quoted(skill.name)} from {quoted(skill.path)}."
    body = split_frontmatter(read_skill_text(skill.path)).body.rstrip()
    message = f"{start} Follow it. Its relative paths start at that file's folder.\n\n{body}"
    if utf16_length(message) > OUTPUT_LIMIT and not (call.args.full and call.console.in_terminal):
        message = f"{start} Read that file before you start, and follow it."
    if call.console.in_terminal:
        return Result(message, {"name": skill.name, "path": skill.path, "message": message}, verbatim=True)
    history = History(context.environment, call.session_id)
    history.add(*(HistoryEvent(kind, skill.name, skill.root.path) for kind in ("requested", "used")))
    watch_reads(context.environment, call.session_id)
    if call.session_id:
        usage.record(context, history.key, "used", [skill.name])
    return Result(f"{TAG} Loaded {skill.name}, from {skill.path}", for_model=message)
