"""Which of Claude Code's `permissions.deny` rules stops the Skill tool from launching a skill."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from singular.skills.skill import Skill


def denying_rule(rules: list[str], skill: Skill) -> str:
    names = _names(skill)
    return next((rule for rule in rules if _denies(rule, names)), "")


def _names(skill: Skill) -> list[str]:
    """The frontmatter's name counts too, with and without a plugin's prefix. A command outside a plugin has none."""
    if not skill.alias or (skill.root.layout == "commands" and not skill.plugin):
        return [skill.name]
    return [skill.name, skill.alias, *([f"{skill.plugin}:{skill.alias}"] if skill.plugin else [])]


def _denies(rule: str, names: list[str]) -> bool:
    tool, bracket, rest = rule.partition("(")
    if not bracket:
        return _fits(tool, "Skill")
    if tool != "Skill" or not rest.endswith(")"):
        return False
    wanted = rest[:-1].removeprefix("/")
    # The tool's parameter can be named, and only then is a `*` a wildcard wherever it stands.
    if wanted.startswith("skill:"):
        pattern = wanted.removeprefix("skill:").strip().removeprefix("/")
        if any(_fits(pattern, name) for name in names):
            return True
    if wanted.endswith((" *", ":*")):
        return any(name.startswith(wanted[:-2]) for name in names)
    return wanted == "*" or wanted in names


def _fits(pattern: str, name: str) -> bool:
    if "*" not in pattern:
        return pattern == name
    from singular.skills.globs import name_matches

    return name_matches(pattern, name)
