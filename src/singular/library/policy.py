"""Why a skill is not in use. Policy is applied at each call, so a change to it needs no reindex."""

from __future__ import annotations

import os

from singular.system.cache import short_key
from singular.system.paths import is_within

TYPE_CHECKING = False
if TYPE_CHECKING:
    from singular.config.settings import Settings
    from singular.hosts.host import HostSkills
    from singular.skills.skill import Root, Skill


class Policy:
    """The audit guards text that Singular hands over. A host offers its own skills anyway, so those are audited only
    when they are being served."""

    def __init__(self, settings: Settings, host_skills: HostSkills, roots: list[Root], *, serving: bool) -> None:
        self._switched_off = [root.path for root in roots if root.off]
        self._settings = settings
        self._host_skills = host_skills
        self._serving = serving
        self._blacklist = [entry.strip() for entry in settings["blacklist"]]
        self._patterns = settings["security.auditPatterns"] if settings["security.autoAudit"] else []
        self._target = settings["security.auditTarget"]
        self.audit_key = short_key(repr((self._patterns, self._target))) if self._patterns else ""
        self._audited: dict[tuple[str, int], str] = {}

    def exclusion(self, skill: Skill) -> str:
        if skill.skipped or skill.root.off:
            return skill.skipped or skill.root.off
        if folder := _discarding_folder(skill):
            return f"it is put away in the folder {folder}"
        if skill.turned_off:
            return "its author set disable-model-invocation"
        is_hosts = skill.root.origin != "library"
        if (is_hosts or not skill.root.confirmed) and (reason := self._host_skills.why_off(skill)):
            return reason
        if self._blacklist and (entry := _first_match(self._blacklist, skill)):
            return f'blacklisted by "{entry}"'
        if not skill.root.confirmed and (reason := self._reached_another_way(skill)):
            return reason
        if self._patterns and (self._serving or not is_hosts):
            return "" if skill.name in self._settings["security.auditExceptions"] else self._finding(skill)
        return ""

    def is_muted(self, skill: Skill) -> bool:
        return bool(self._settings["mutedSkills"] and _first_match(self._settings["mutedSkills"], skill))

    def audit(self, body: str) -> tuple[str, str]:
        """The verdict for the index to keep, with the settings that it is good for."""
        if not self._patterns:
            return "", ""
        from singular.skills.audit import audit_body

        return self.audit_key, audit_body(body, self._patterns, self._target)

    def _reached_another_way(self, skill: Skill) -> str:
        """A model could otherwise undo a path glob or a disabled folder, by adding a folder above or below it."""
        from singular.skills.globs import path_matches

        real = os.path.realpath(skill.path)
        if any(is_within(real, os.path.realpath(folder)) for folder in self._switched_off):
            return "its folder is disabled"
        globs = (entry for entry in self._blacklist if "/" in entry)
        entry = next((entry for entry in globs if path_matches(f"**/{entry}", real.replace(os.sep, "/"))), "")
        return entry and f'blacklisted by "{entry}"'

    def _finding(self, skill: Skill) -> str:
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


def _discarding_folder(skill: Skill) -> str:
    """Claude Code moves removed skills to `.trash`, and people move theirs to hidden folders beside it."""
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
