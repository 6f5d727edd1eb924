"""The part of `route` that finds the rules which a prompt or an edit sets off, and the skills that they may name."""

from __future__ import annotations

import time

from singular.config.rules import PROJECT, USER
from singular.routing.mentions import Mentions, project_file
from singular.search.text.phrases import spaced
from singular.skills.file_patterns import alternatives

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from singular.config.rules import Rule
    from singular.library.library import Library
    from singular.routing.decision import Request
    from singular.skills.skill import Skill

# Rules are matched against this much of each end of a prompt.
END_CHARS = 20_000
# The processor time that a project's rules may take, and how many skills' files they may cause to be read.
MAX_PROJECT_MILLISECONDS = 40
MAX_PROJECT_CHECKS = 8
_MAX_FRONTMATTER_CHARS = 10_000


class _Matcher:
    def __init__(self, request: Request, text: str) -> None:
        environment = request.context.environment
        text = text if len(text) <= 2 * END_CHARS else f"{text[:END_CHARS]} \0 {text[-END_CHARS:]}"
        self._spaced, self._mentions = spaced(text), Mentions(environment, text)
        self._edited = [project_file(environment, request.edited, environment.cwd)] if request.edited else []
        self.deadline = float("inf")

    def is_set_off(self, rule: Rule) -> bool:
        if rule.trigger == "phrase":
            return spaced(rule.text) in self._spaced
        try:
            patterns = alternatives(rule.text)
        except ValueError:
            return False
        for pattern in patterns:
            for file in self._edited or self._mentions.candidates(pattern):
                if time.process_time() > self.deadline:
                    return False
                if file.matches(pattern):
                    return True
            if time.process_time() > self.deadline:
                break
        return False


def _set_off(request: Request, text: str) -> Iterator[Rule]:
    matcher, rules = _Matcher(request, text), request.context.rules.rules
    yield from (rule for rule in rules if rule.scope == USER and matcher.is_set_off(rule))
    matcher.deadline = time.process_time() + MAX_PROJECT_MILLISECONDS / 1000
    theirs = (rule for rule in rules if rule.scope == PROJECT and time.process_time() < matcher.deadline)
    yield from filter(matcher.is_set_off, theirs)


def ruled_skills(request: Request, text: str) -> tuple[list[tuple[Skill, Rule]], dict[str, str]]:
    """The skills that rules name now, each with its rule; and for the others that were set off, why not."""
    library, named, passed_over, checks = request.library, {}, {}, 0
    for rule in list(_set_off(request, text)):
        if rule.skill in named or rule.skill in passed_over:
            continue
        skill = next(iter(library.named(rule.skill)), None)
        if not skill:
            # The name is the rule's own text, so a project's is not repeated.
            passed_over.update({rule.skill: "no skill has that name"} if rule.scope == USER else {})
        elif _is_known(request, skill, rule):
            passed_over[skill.name] = "a rule named it earlier in this conversation, or it is in use"
        elif rule.scope == PROJECT and (checks := checks + 1) > MAX_PROJECT_CHECKS:
            break
        elif cause := why_not_named(library, skill, rule.scope):
            passed_over[skill.name] = cause
        else:
            named[skill.name] = (skill, rule)
    return list(named.values()), passed_over


def _is_known(request: Request, skill: Skill, rule: Rule) -> bool:
    # A project's hint lets the model read no library skill, so the user's rule is still worth giving.
    if rule.scope == USER and skill.root.origin == "library":
        return request.history.in_context(skill.name, "rule", "used")
    return request.history.in_context(skill.name, "rule", "project-rule", "used")


def why_not_named(library: Library, skill: Skill, scope: str) -> str:
    """Why a rule of this scope may not name `skill`, or ""."""
    if skill.excluded or not skill.root.confirmed:
        return skill.excluded or "a model added its folder, and you have not confirmed it"
    # The user's own rule outranks a project's mute.
    if library.policy.is_muted(skill, by_project=scope == PROJECT):
        return "it is muted"
    if scope == PROJECT and not library.context.environment.in_project(skill.path) and _may_grant_powers(skill):
        return "a project's rule cannot name a skill from outside the project that may have allowed-tools or hooks"
    return library.host_skills.why_not_loadable(skill)


def _may_grant_powers(skill: Skill) -> bool:
    """Whether it has either key, or frontmatter that the host might read differently."""
    from singular.skills.reading import read_skill_text
    from singular.trust.strict_frontmatter import ALLOWED_TOOLS, NotUnderstoodError, capability, strict_fields

    # A plugin's manifest can grant tools to its commands.
    if skill.plugin and (skill.root.layout == "commands" or not skill.path.endswith("SKILL.md")):
        return True
    try:
        # Cut at a line's end. Longer frontmatter is then not closed, and so not understood.
        text = read_skill_text(skill.path)
        fields = strict_fields(text[: text.find("\n", _MAX_FRONTMATTER_CHARS) + 1 or None])
    except (OSError, NotUnderstoodError):
        return True
    return any(capability(key) in (ALLOWED_TOOLS, "hooks") for key in fields)
