"""singular.lock, in a project's root. It comes with the repository, so nothing in it is trusted."""

from __future__ import annotations

import os
from typing import Any

from singular.config.environment import Environment
from singular.config.project_links import require_safe_links
from singular.remote.installed.installs import PROJECT, Install, install_from
from singular.system.errors import SingularError
from singular.system.json_files import read_versioned, write_object
from singular.system.paths import ancestors
from singular.trust.references import install_folder
from singular.trust.sanitizer import sanitize_line

LOCK_NAME = "singular.lock"
LOCK_VERSION = 1
MAX_LOCKED_SKILLS = 2000


def parse_lock(content: dict[str, Any], skills_dir: str, path: str) -> list[Install]:
    entries = content.get("skills", {})
    next_step = "mend it, or take it from version control again; Singular has left it as it is"
    if not isinstance(entries, dict) or len(entries) > MAX_LOCKED_SKILLS:
        raise SingularError(f'{path}: "skills" must be an object with {MAX_LOCKED_SKILLS:,} entries at most', next_step)
    installs = []
    for name, entry in sorted(entries.items()):
        try:
            install = install_from(os.path.join(skills_dir, name), PROJECT, entry)
            if name != install_folder(install.record.parsed.skill):
                raise ValueError("its key is not the folder that its skill belongs in")
        except ValueError as error:
            raise SingularError(f'{path}: the entry "{sanitize_line(name, 80)}" is bad: {error}', next_step) from None
        # A lock cannot vouch for a skill: it names no source of the user's and has no figures.
        installs.append(install._replace(record=install.record._replace(source="", installs=None, audit="unknown")))
    return installs


class ProjectLock:
    """The lock of the project at `root`, and the skills folder that it describes."""

    def __init__(self, environment: Environment, root: str) -> None:
        self._environment = environment
        self.root = root
        self.path = os.path.join(root, LOCK_NAME)
        self.skills_dir = os.path.join(root, ".claude", "skills")

    @property
    def exists(self) -> bool:
        return os.path.lexists(self.path)

    def read(self) -> list[Install]:
        if not self.exists:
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

    def put(self, name: str, install: Install | None) -> None:
        """None takes the entry out. With sorted keys, one value a line and no times, changes merge well."""
        self.require_contained()
        content = read_versioned(self.path, LOCK_VERSION)
        entries = content.setdefault("skills", {})
        old = entries.pop(name, {})
        if install:
            unknown = {key: value for key, value in old.items() if key not in ("branch", "executable")}
            entries[name] = {**unknown, **install.record.identity(), **install.contents()}
        if entries.get(name, {}) != old:
            write_object(self.path, content, mode=0o666, sort_keys=True)


def project_lock(environment: Environment) -> ProjectLock:
    """Outside a repository, the nearest folder with a lock is the project."""
    root = environment.project_dir
    while environment.repository != environment.project_dir and not os.path.lexists(os.path.join(root, LOCK_NAME)):
        root, below = os.path.dirname(root), root
        if root in (below, os.path.realpath(environment.home)) or not _is_own(root):
            return ProjectLock(environment, environment.project_dir)
    return ProjectLock(environment, root)


def lock_beside(environment: Environment, folder: str) -> ProjectLock:
    """The lock of the project in whose skills folder a skill's `folder` lies."""
    return ProjectLock(environment, ancestors(folder)[3])


def _is_own(folder: str) -> bool:
    """Anyone can leave a lock in a shared folder such as /tmp."""
    return not os.stat(folder).st_mode & 0o002


def require_project(environment: Environment) -> ProjectLock:
    lock = project_lock(environment)
    if lock.root in (os.path.realpath(environment.home), os.path.dirname(lock.root)):
        raise SingularError(f"{lock.root} is not a project", "run this in the project's folder, or give it with --cwd")
    lock.require_contained()
    return lock
