"""Why a skill is not in use. Policy is applied at each call, so a change to it needs no reindex."""

from __future__ import annotations

import os

from singular.system.cache import short_key
from singular.system.paths import is_within

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from singular.config.context import Context
    from singular.hosts.host import HostSkills
    from singular.skills.skill import Root, Skill


class Policy:
    """The host's rules, the blacklist, the audit and name clashes, under one set of settings.

    The audit guards text that Singular hands over. A host offers its own skills anyway, so those are audited only when
    `serving`.
    """

    def __init__(self, context: Context, host_skills: HostSkills, roots: list[Root], *, serving: bool) -> None:
        self.settings = settings = context.settings
        self._context = context
        self._roots = roots
        self._host_roots: dict[Root, str] = {}
        self._host_skills = host_skills
        self.serving = serving
        self._blacklist = [entry.strip() for entry in settings["blacklist"]]
        self._patterns = settings["security.auditPatterns"] if settings["security.autoAudit"] else []
        self._target = settings["security.auditTarget"]
        self.audit_key = short_key(repr((self._patterns, self._target))) if self._patterns else ""
        self._audited: dict[tuple[str, int], str] = {}

    def apply(self, same_name: list[Skill], look_up: Callable[[str], list[Skill]]) -> list[Skill]:
        """Set `excluded` on the skills of one name, and put the one in use first. `look_up` finds those of another."""
        own = [skill for skill in same_name if skill.root.origin != "library"]
        for skill in own:
            self._host_skills.review(skill)
        if len(own) > 1:
            self._host_skills.review_clash([skill for skill in own if not skill.skipped])
        for skill in same_name:
            skill.excluded = self._exclusion(skill)
            if skill.other_name and (others := look_up(skill.other_name)):
                from singular.skills.clashes import yield_to_host

                yield_to_host([skill], others)
        if len(same_name) > 1:
            from singular.skills.clashes import settle_clash

            same_name = settle_clash(same_name, self.settings["versionPolicy"])
        for skill in same_name:
            can_be_read = skill.shadowed_by or not skill.excluded
            if can_be_read and not skill.root.confirmed and (reason := self._excluded_by_host_name(skill, look_up)):
                skill.excluded, skill.shadowed_by = reason, None
        return same_name

    def why_not_on_request(self, skill: Skill) -> str:
        """Why the user may not load `skill` by its name, or "". Its author's switch stops only the model."""
        if not skill.root.confirmed:
            return "a model added its folder, and you have not confirmed it with `singular folders add`"
        return self._exclusion(skill, on_request=True) if skill.turned_off else skill.excluded

    def _exclusion(self, skill: Skill, *, on_request: bool = False) -> str:
        if skill.skipped or skill.root.off:
            return skill.skipped or skill.root.off
        if folder := _trash_folder(skill):
            return f"it is put away in the folder {folder}"
        if skill.turned_off and not on_request:
            return "its author set disable-model-invocation"
        from_host = skill.root.origin != "library"
        if (from_host or not skill.root.confirmed) and (reason := self._host_skills.why_off(skill)):
            return reason
        if self._blacklist and (entry := _first_match(self._blacklist, skill)):
            return f'blacklisted by "{entry}"'
        if not skill.root.confirmed and (reason := self._excluded_by_path(skill)):
            return reason
        if self._patterns and (self.serving or not from_host):
            return "" if skill.name in self.settings["security.auditExceptions"] else self._audit_finding(skill)
        return ""

    def is_muted(self, skill: Skill, *, by_project: bool = True) -> bool:
        return (by_project and skill.name in self._context.rules.project_mutes) or bool(self.muting_entry(skill))

    def muting_entry(self, skill: Skill) -> str:
        """The entry of `mutedSkills` that covers `skill`, or ""."""
        return _first_match(self.settings["mutedSkills"], skill) if self.settings["mutedSkills"] else ""

    def audit(self, body: str) -> tuple[str, str]:
        """Audit a skill's text. Returns a key for the audit settings, and the finding; the index stores both."""
        return audit_with(*self.audit_settings, body)

    @property
    def audit_settings(self) -> tuple[str, list[str], str]:
        return self.audit_key, self._patterns, self._target

    def _excluded_by_path(self, skill: Skill) -> str:
        """Keep a model from getting past a path glob or a disabled folder by adding a folder above or below it."""
        from singular.skills.globs import path_matches

        real = os.path.realpath(skill.path)
        if any(root.off and is_within(real, os.path.realpath(root.path)) for root in self._roots):
            return "its folder is disabled"
        globs = (entry for entry in self._blacklist if "/" in entry)
        entry = next((entry for entry in globs if path_matches(f"**/{entry}", real.replace(os.sep, "/"))), "")
        return entry and f'blacklisted by "{entry}"'

    def _excluded_by_host_name(self, skill: Skill, look_up: Callable[[str], list[Skill]]) -> str:
        """Keep a model from getting past a rule on a name such as `plugin:skill` by adding the host's own folder."""
        real = os.path.realpath(skill.path)
        self._host_roots = self._host_roots or {
            root: os.path.realpath(root.path) for root in self._roots if root.origin != "library" and not root.off
        }
        for root, folder in self._host_roots.items():
            if not is_within(real, folder):
                continue
            *folders, file = os.path.relpath(real, folder).split(os.sep)
            parts = folders if file.lower() == "skill.md" else [*folders, file[:-3]]
            for name in (":".join(parts), os.path.basename(os.path.dirname(real)), skill.name):
                for own in look_up(f"{root.prefix}:{name}" if root.prefix else name):
                    is_same = own.root in self._host_roots and os.path.realpath(own.path) == real
                    if is_same and (reason := self._exclusion(own)):
                        return f"the same file as the skill {own.name}: {reason}"
        return ""

    def _audit_finding(self, skill: Skill) -> str:
        if skill.audit[0] == self.audit_key:
            return skill.audit[1]
        from singular.skills.frontmatter import split_frontmatter
        from singular.skills.reading import read_skill_text

        key = (skill.path, skill.stamp)
        if key not in self._audited or not skill.stamp:
            try:
                self._audited[key] = self.audit(split_frontmatter(read_skill_text(skill.path)).body)[1]
            except OSError as error:
                return error.strerror or "the file cannot be read"
        return self._audited[key]


def audit_with(key: str, patterns: list[str], target: str, body: str) -> tuple[str, str]:
    if not patterns:
        return "", ""
    from singular.skills.audit import audit_body

    return key, audit_body(body, patterns, target)


def _trash_folder(skill: Skill) -> str:
    """The folder that a removed skill was moved to, or "": Claude Code's `.trash`, or a user's own hidden one."""
    above = skill.relative_path.split("/")[:-2]
    if not above or skill.root.layout == "commands":
        return ""
    if skill.root.layout == "skills" and skill.unknown_to_host and above[0].startswith("."):
        return above[0]
    return next((folder for folder in above if folder.lower() == ".trash"), "")


def _first_match(entries: list[str], skill: Skill) -> str:
    from singular.skills.globs import name_matches, path_matches

    for entry in entries:
        if path_matches(entry, skill.relative_path) if "/" in entry else name_matches(entry, skill.name):
            return entry
    return ""
