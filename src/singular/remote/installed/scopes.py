"""The places that skills are installed in, the user's folder and the project's, and what Singular has put in each."""

from __future__ import annotations

import os
from collections.abc import Iterator
from functools import cache, cached_property

from singular.config.context import Context
from singular.hosts.claude import CLAUDE
from singular.remote.installed.installs import PROJECT, USER, Install, InstallRecords, differences, planned_install
from singular.remote.installed.lock_file import ProjectLock, project_lock
from singular.remote.installed.skill_folders import has_generated_name, walk
from singular.remote.records import Fetched
from singular.system.errors import SingularError
from singular.trust.references import folder_name


class Scope:
    """A skills folder as its records describe it, read once: the project's with a `lock`, and otherwise the user's.

    `versions` has, by folder name, what the folder may hold unedited: first what the lock says, then what this machine
    last put there, which a `git pull` may have outdated.
    """

    def __init__(self, context: Context, lock: ProjectLock | None = None) -> None:
        self.context, self.lock, self.records = context, lock, InstallRecords(context)
        self.name = PROJECT if lock else USER
        self.folder = lock.skills_dir if lock else CLAUDE.skills_folder(context.environment)
        self.locked = {install.name: install for install in lock.read()} if lock else {}
        self._recorded = list(filter(self._holds, self.records.by_folder.values()))
        self.versions: dict[str, list[Install]] = {}
        for install in [*self.locked.values(), *self._recorded]:
            self.versions.setdefault(install.name, []).append(install)
        self.local_edits = cache(self._local_edits)

    def _holds(self, install: Install) -> bool:
        parent = os.path.dirname(install.folder)
        if self.lock:
            return parent == self.folder
        return install.scope == USER and os.path.realpath(parent) == os.path.realpath(self.folder)

    @property
    def installs(self) -> list[Install]:
        """What should be there. A project's are those in its lock, each with the source that this machine used."""
        if not self.lock:
            return self._recorded
        sources = {(one.name, one.record.content_hash): one.record.source for one in self._recorded}
        return [
            one._replace(record=one.record._replace(source=sources.get((one.name, one.record.content_hash), "")))
            for one in self.locked.values()
        ]

    @property
    def dropped(self) -> list[Install]:
        """What this machine put in a project, and the lock no longer lists."""
        return [install for install in self._recorded if self.lock and install.name not in self.locked]

    def install_of(self, skill: Fetched) -> Install:
        return planned_install(os.path.join(self.folder, folder_name(skill.record.parsed.skill)), self.name, skill)

    def _local_edits(self, name: str) -> list[tuple[str, str]]:
        """How a folder differs from the closest of its versions. One with only generated files left has no edits."""
        versions, found = self.versions[name], []
        for version in reversed(versions):
            if not (edits := differences(version)):
                return []
            found.append(edits)
        edits, paths = min(reversed(found), key=len), (path for path, _ in walk(versions[0].folder))
        return [] if all(what == "missing" for _, what in edits) and all(map(has_generated_name, paths)) else edits

    def require_own_folder(self, install: Install) -> None:
        """Refuse a folder that holds anything but this skill, in any letter case. Not even `--force` replaces that."""
        spellings = self._spellings.get(install.name.casefold(), [install.name])
        path = install.folder if install.name in spellings else os.path.join(self.folder, spellings[0])
        versions, wanted, is_taken = self.versions.get(install.name), install.record.reference, os.path.lexists(path)
        if versions and versions[0].record.reference != wanted and (is_taken or self.lock):
            raise SingularError(
                f"refused {wanted}: {install.folder} holds another skill of that name, {versions[0].record.reference}",
                f"run `singular remove {install.name}` first, or use `singular load` for this one",
            )
        if is_taken and (not versions or path != install.folder):
            raise SingularError(
                f"refused {wanted}: {path} already exists, and Singular did not install it",
                "move that away first, or use `singular load` for this one",
            )

    @cached_property
    def _spellings(self) -> dict[str, list[str]]:
        spellings: dict[str, list[str]] = {}
        for name in os.listdir(self.folder) if os.path.isdir(self.folder) else []:
            spellings.setdefault(name.casefold(), []).append(name)
        return spellings


def scopes_named(context: Context, name: str | None) -> Iterator[Scope]:
    """The scope that `--scope` names. With no name, the user's and then the project's."""
    if name != PROJECT:
        yield Scope(context)
    if name != USER:
        yield Scope(context, project_lock(context.environment))


def installs_in(context: Context, name: str | None) -> list[Install]:
    return [install for scope in scopes_named(context, name) for install in scope.installs]
