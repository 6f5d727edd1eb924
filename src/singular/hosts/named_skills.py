"""The skills of a host that finds SKILL.md files in folders, and loads each by its frontmatter name."""

from __future__ import annotations

import os

from singular.config.environment import Environment
from singular.hosts.host import HostSkills
from singular.skills.skill import Root, Skill
from singular.system.paths import ancestors, is_within

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable


class NamedSkills(HostSkills):
    """A subclass fills `folders`, best first, and says which files its host passes over."""

    # Whether the host has a tool that loads a skill.
    has_tool = True
    # Whether that tool refuses a skill with `paths` until a matching file has been touched.
    obeys_paths = False

    def __init__(self, environment: Environment) -> None:
        self.environment = environment
        self.folders: dict[str, Root] = {}

    def add(self, origin: str, *folders: str, prefix: str = "", off: str = "") -> None:
        for folder in folders:
            root = self.folders.setdefault(folder, Root(folder, "named", origin, prefix, off))
            root.by_file = not self.has_tool

    def project_folders(self, *, upwards: bool) -> list[str]:
        """The working folder, and with `upwards` those above it in its repository. The home is no project."""
        environment = self.environment
        above = ancestors(environment.cwd) if upwards else [environment.cwd]
        inside = [folder for folder in above if is_within(folder, environment.project_dir)] or [environment.cwd]
        return [folder for folder in inside if folder != environment.real_home]

    def roots(self, subprojects: list[str]) -> list[list[Root]]:
        return [[root] for root in self.folders.values() if os.access(root.path, os.F_OK)]

    def review(self, skill: Skill) -> None:
        skill.paths_only &= self.obeys_paths
        if not skill.skipped and (cause := self.why_unlisted(skill)):
            skill.skipped = f"the host passes it over: {cause}"

    def why_unlisted(self, skill: Skill) -> str:
        raise NotImplementedError

    def why_off(self, skill: Skill) -> str:
        return "" if skill.root.origin == "library" else self.why_disabled(skill)

    def why_disabled(self, skill: Skill) -> str:
        """Why the host's settings turn off one of its own skills, or ""."""
        return ""


def why_incomplete(skill: Skill) -> str:
    return "" if skill.alias and skill.description else "it needs a name and a description"


def why_too_deep(skill: Skill) -> str:
    return "" if skill.relative_path.count("/") == 1 else "it looks only one level down"


def why_hidden(skill: Skill) -> str:
    return "it is in a hidden folder" if "/." in f"/{skill.relative_path}" else ""


def why_misspelled(skill: Skill) -> str:
    return "" if os.path.basename(skill.path) == "SKILL.md" else "the file's name must be SKILL.md"


def why_invalid(skill: Skill) -> str:
    return "its frontmatter is not valid YAML" if skill.has_invalid_yaml else ""


def why_inside_a_skill(skill: Skill, below: Iterable[str] = ()) -> str:
    """With `below`, only where one of these folders of the outer skill holds it."""
    parts = skill.relative_path.split("/")[:-1]
    for depth in range(1, len(parts)):
        outer = os.path.join(skill.root.path, *parts[:depth], "SKILL.md")
        if (not below or parts[depth] in below) and os.path.exists(outer):
            return "it is inside another skill"
    return ""


def strings(value: object) -> list[str]:
    """The usable items of a setting that is a list of names or paths, or a single one."""
    items = value if isinstance(value, list) else [value]
    return [item.strip() for item in items if isinstance(item, str) and item.strip() and item.isprintable()]
