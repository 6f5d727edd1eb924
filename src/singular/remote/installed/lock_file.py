"""singular.lock: a project's, in its root, or the user's own. It comes from elsewhere, so nothing in it is trusted."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import Any

from singular.config.context import Context
from singular.config.environment import Environment
from singular.config.host_table import DEFAULT_HOST
from singular.config.project_links import require_safe_links
from singular.remote.installed.installs import PROJECT, USER, Install, install_from, version_for
from singular.remote.installed.places import Places
from singular.remote.wording import LOCK_NAME
from singular.system.errors import SingularError
from singular.system.json_files import read_versioned, write_object
from singular.system.paths import ancestors
from singular.trust.names import folder_name
from singular.trust.sanitizer import sanitize_line

LOCK_VERSION = 2
MAX_LOCKED_SKILLS = 2000
_OPTIONAL_KEYS = ("branch", "tag", "executable", "hosts")


def parse_lock(content: dict[str, Any], places: Places, path: str) -> list[Install]:
    entries = content.get("skills", {})
    next_step = "fix it, or take it from version control again; Singular has left it as it is"
    if not isinstance(entries, dict) or len(entries) > MAX_LOCKED_SKILLS:
        raise SingularError(f'{path}: "skills" must be an object with {MAX_LOCKED_SKILLS:,} entries at most', next_step)
    installs = []
    for name, entry in sorted(entries.items()):
        try:
            install = install_from("", PROJECT if places.root else USER, entry)
            if name != folder_name(install.record.parsed.skill):
                raise ValueError("its key is not the folder that its skill belongs in")
            install = places.placed(install, name, install.hosts)
        except (ValueError, SingularError) as error:
            cause = error.message if isinstance(error, SingularError) else error
            raise SingularError(f'{path}: the entry "{sanitize_line(name, 80)}" is bad: {cause}', next_step) from None
        # A lock cannot vouch for a skill: it names no source of the user's and has no registry stats.
        record = install.record._replace(source="", packed_for="", installs=None, audit="unknown")
        installs.append(install._replace(record=record))
    return installs


class SkillLock:
    """The lock of the project at `root`; or with no root, the user's at `path`."""

    def __init__(self, environment: Environment, root: str, path: str = "") -> None:
        self._environment, self.root = environment, root
        self.path = path or os.path.join(root, LOCK_NAME)
        self.places = Places(environment, root)

    @property
    def exists(self) -> bool:
        """The user may have made an empty file, to be filled."""
        return os.path.lexists(self.path) if self.root else os.path.exists(self.path) and os.path.getsize(self.path) > 0

    def require_existing(self) -> None:
        if not self.exists:
            writer = "`singular add REF --scope project` writes one" if self.root else "check the path"
            raise SingularError(
                f"{self.path} is empty" if os.path.exists(self.path) else f"there is no {self.path}", writer
            )

    def read(self) -> list[Install]:
        if not self.exists:
            return []
        self.require_contained()
        content = read_versioned(self.path, LOCK_VERSION)
        # Read as a lock with no skills, it would pass `verify` and have `sync` remove them all.
        if "skills" not in content:
            raise SingularError(f'{self.path} is empty, or has no "skills"', "restore it, or delete it to start afresh")
        installs = parse_lock(content, self.places, self.path)
        self.places.require_contained({host for install in installs for host in install.stored_hosts})
        return installs

    def require_contained(self) -> None:
        require_safe_links(self._environment, self.path, self.root or self._environment.project_dir)
        self.places.require_contained([DEFAULT_HOST])

    def update(self, installs: Mapping[str, Install | None]) -> None:
        """Write these folders' entries; None removes one. Sorted keys and no times make changes merge well."""
        self.require_contained()
        content = read_versioned(self.path, LOCK_VERSION)
        entries = dict(content.get("skills", {}))
        for folder, install in installs.items():
            old = entries.pop(os.path.basename(folder), {})
            if install:
                unknown = {key: value for key, value in old.items() if key not in _OPTIONAL_KEYS}
                entries[install.name] = {**unknown, **install.record.identity(), **install.contents()}
        if entries != content.get("skills", {}):
            content.update(version=version_for(entries.values()), skills=entries)
            write_object(self.path, content, mode=0o666, sort_keys=True)


def project_lock(environment: Environment) -> SkillLock:
    """The current project's lock. Outside a repository, the nearest folder with a lock is the project."""
    root = environment.project_dir
    while environment.repository != environment.project_dir and not os.path.lexists(os.path.join(root, LOCK_NAME)):
        root, below = os.path.dirname(root), root
        # Anyone can leave a lock in a folder that all may write to, such as /tmp.
        if root in (below, os.path.realpath(environment.home)) or os.stat(root).st_mode & 0o002:
            return SkillLock(environment, environment.project_dir)
    return SkillLock(environment, root)


def user_lock(context: Context, given: str = "") -> SkillLock | None:
    """The user's lock, if the command line or `userLock` names one. The setting's path never starts at the project."""
    environment, setting = context.environment, context.settings["userLock"]
    if setting and not given and setting.lstrip().startswith(("$", "%")):
        raise SingularError("userLock starts with a variable, which nothing expands", "write it with ~ in config.json")
    path = given or (setting and environment.expand(setting, environment.state_dir))
    if path and os.path.isdir(path):
        path = os.path.join(path, LOCK_NAME)
    return SkillLock(environment, "", path) if path else None


def lock_beside(environment: Environment, folder: str) -> SkillLock:
    """The lock of the project in whose skills folder a skill's `folder` lies."""
    return SkillLock(environment, ancestors(folder)[3])


def is_project(environment: Environment, root: str) -> bool:
    return root not in (os.path.realpath(environment.home), os.path.dirname(root))


def require_project(environment: Environment) -> SkillLock:
    lock = project_lock(environment)
    if not is_project(environment, lock.root):
        raise SingularError(f"{lock.root} is not a project", "run this in the project's folder, or give it with --cwd")
    lock.require_contained()
    return lock
