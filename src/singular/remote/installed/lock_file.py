"""singular.lock, in a project's root. It comes with the repository, so nothing in it is trusted."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import Any

from singular.config.environment import Environment
from singular.config.project_links import require_safe_links
from singular.hosts.claude import CLAUDE
from singular.remote.installed.installs import PROJECT, Install, install_from
from singular.system.errors import SingularError
from singular.system.json_files import read_versioned, write_object
from singular.system.paths import ancestors
from singular.trust.references import folder_name
from singular.trust.sanitizer import sanitize_line

LOCK_NAME = "singular.lock"
LOCK_VERSION = 1
MAX_LOCKED_SKILLS = 2000


def parse_lock(content: dict[str, Any], skills_dir: str, path: str) -> list[Install]:
    entries = content.get("skills", {})
    next_step = "fix it, or take it from version control again; Singular has left it as it is"
    if not isinstance(entries, dict) or len(entries) > MAX_LOCKED_SKILLS:
        raise SingularError(f'{path}: "skills" must be an object with {MAX_LOCKED_SKILLS:,} entries at most', next_step)
    installs = []
    for name, entry in sorted(entries.items()):
        try:
            install = install_from(os.path.join(skills_dir, name), PROJECT, entry)
            if name != folder_name(install.record.parsed.skill):
                raise ValueError("its key is not the folder that its skill belongs in")
        except ValueError as error:
            raise SingularError(f'{path}: the entry "{sanitize_line(name, 80)}" is bad: {error}', next_step) from None
        # A lock cannot vouch for a skill: it names no source of the user's and has no registry stats.
        installs.append(install._replace(record=install.record._replace(source="", installs=None, audit="unknown")))
    return installs


class ProjectLock:
    """The lock of the project at `root`, and the skills folder that it describes."""

    def __init__(self, environment: Environment, root: str) -> None:
        self._environment, self.root = environment, root
        self.path = os.path.join(root, LOCK_NAME)
        self.skills_dir = CLAUDE.skills_folder(environment, root)

    def require_existing(self) -> None:
        if not os.path.lexists(self.path):
            raise SingularError(f"there is no {self.path}", "`singular add REF --scope project` writes one")

    def read(self) -> list[Install]:
        if not os.path.lexists(self.path):
            return []
        self.require_contained()
        content = read_versioned(self.path, LOCK_VERSION)
        # Read as a lock with no skills, it would pass `verify` and have `sync` remove them all.
        if "skills" not in content:
            raise SingularError(f'{self.path} is empty, or has no "skills"', "restore it, or delete it to start afresh")
        return parse_lock(content, self.skills_dir, self.path)

    def require_contained(self) -> None:
        require_safe_links(self._environment, self.path, self.root)
        require_safe_links(self._environment, self.skills_dir, self.root, is_folder=True)

    def update(self, installs: Mapping[str, Install | None]) -> None:
        """Write these folders' entries; None removes one. Sorted keys and no times make changes merge well."""
        self.require_contained()
        content = read_versioned(self.path, LOCK_VERSION)
        entries = dict(content.get("skills", {}))
        for folder, install in installs.items():
            old = entries.pop(os.path.basename(folder), {})
            if install:
                unknown = {key: value for key, value in old.items() if key not in ("branch", "executable")}
                entries[install.name] = {**unknown, **install.record.identity(), **install.contents()}
        if entries != content.get("skills", {}):
            write_object(self.path, {**content, "skills": entries}, mode=0o666, sort_keys=True)


def project_lock(environment: Environment) -> ProjectLock:
    """The current project's lock. Outside a repository, the nearest folder with a lock is the project."""
    root = environment.project_dir
    while environment.repository != environment.project_dir and not os.path.lexists(os.path.join(root, LOCK_NAME)):
        root, below = os.path.dirname(root), root
        # Anyone can leave a lock in a folder that all may write to, such as /tmp.
        if root in (below, os.path.realpath(environment.home)) or os.stat(root).st_mode & 0o002:
            return ProjectLock(environment, environment.project_dir)
    return ProjectLock(environment, root)


def lock_beside(environment: Environment, folder: str) -> ProjectLock:
    """The lock of the project in whose skills folder a skill's `folder` lies."""
    return ProjectLock(environment, ancestors(folder)[3])


def require_project(environment: Environment) -> ProjectLock:
    lock = project_lock(environment)
    if lock.root in (os.path.realpath(environment.home), os.path.dirname(lock.root)):
        raise SingularError(f"{lock.root} is not a project", "run this in the project's folder, or give it with --cwd")
    lock.require_contained()
    return lock
