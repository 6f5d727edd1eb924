"""The places that skills are installed in, the user's folders and the project's, and what Singular has put in each."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from functools import cache

from singular.config.context import Context
from singular.remote.installed.installs import (
    PROJECT,
    USER,
    Install,
    InstallRecords,
    differences,
    planned_install,
)
from singular.remote.installed.lock_file import SkillLock, is_project, project_lock, user_lock
from singular.remote.installed.places import Places, is_link_to, is_stranded, missing_links
from singular.remote.installed.skill_folders import has_generated_name, walk
from singular.remote.records import Fetched
from singular.remote.wording import INSTALLS_FILE
from singular.skills.skill import stamp_of
from singular.system.errors import SingularError
from singular.system.paths import ancestors
from singular.system.text import counted
from singular.trust.names import folder_name


class Scope:
    """The skills of a project or of the user, as the records and the `lock` describe them, read once.

    `versions` has, by folder name, what the folder may hold unedited: first what the lock says, then what this machine
    last put there, which a `git pull` may have outdated.
    """

    def __init__(self, context: Context, lock: SkillLock | None = None) -> None:
        self.context, self.lock = context, lock
        self._stamps = self._stamps_now()
        self.records = InstallRecords(context)
        self.places = Places(context.environment, lock.root if lock else "")
        self.name = PROJECT if self.places.root else USER
        self.locked = {install.name: install for install in lock.read()} if lock else {}
        self.versions = {name: [install] for name, install in self.locked.items()}
        # This machine's records by name. Those that the lock has since given to other hosts are `displaced`.
        self._own: dict[str, Install] = {}
        self.displaced: dict[str, Install] = {}
        for install in filter(self._holds, self.records.by_folder.values()):
            versions = self.versions.setdefault(install.name, [])
            if versions and self._parent(versions[0]) != self._parent(install):
                self.displaced[install.name] = install
            else:
                versions.append(install)
                self._own[install.name] = install
        self.recorded = list(self._own.values())
        self._edits: dict[str, list[tuple[str, str]]] = {}
        self._spellings = cache(_spellings)

    def _stamps_now(self) -> list[int]:
        paths = [self.context.environment.state_path(INSTALLS_FILE), *([self.lock.path] if self.lock else [])]
        return list(map(stamp_of, paths))

    @property
    def is_stale(self) -> bool:
        return self._stamps != self._stamps_now()

    def _parent(self, install: Install) -> str:
        return self.places.real(os.path.dirname(install.folder))

    def _holds(self, install: Install) -> bool:
        if self.name == USER:
            return install.scope == USER and self._parent(install) == self.places.real(self._folder_for(install))
        return install.scope == PROJECT and ancestors(install.folder)[3:4] == [self.places.root]

    def _folder_for(self, install: Install) -> str:
        return self.places.folder_of(install.hosts[0])

    @property
    def installs(self) -> list[Install]:
        """What should be there. Those in the lock have the source that this machine used."""
        sources = {(one.name, one.record.content_hash): one.record.source for one in self.recorded}
        locked = [
            one._replace(record=one.record._replace(source=sources.get((one.name, one.record.content_hash), "")))
            for one in self.locked.values()
        ]
        return locked + [one for one in self.recorded if one.name not in self.locked and not self._came_by_lock(one)]

    @property
    def dropped(self) -> list[Install]:
        """What this machine installed under the lock, which no longer lists it."""
        return [one for one in self.recorded if one.name not in self.locked and self._came_by_lock(one)]

    def _came_by_lock(self, install: Install) -> bool:
        is_marked = bool(install.lock) and install.lock == self.user_lock_path
        return self.name == PROJECT or (is_marked and bool(self.lock and self.lock.exists))

    @property
    def user_lock_path(self) -> str:
        """What marks the user's records that are in this lock. Another lock never drops them."""
        return self.places.real(self.lock.path) if self.lock and self.name == USER else ""

    def own_record(self, install: Install) -> Install | None:
        """This machine's record of that skill, in any version. Unlike an entry of the lock, it can be believed."""
        own = self._own.get(install.name)
        return own if own and own.record.reference == install.record.reference else None

    def held(self, name: str) -> Install:
        """The skill of this name: the lock's, unless one that is installed here stands in its way."""
        first, own = self.versions[name][0], self._own.get(name)
        if (displaced := self.displaced.get(name)) and displaced.has_own_folder:
            return displaced
        is_other = own and own.record.reference != first.record.reference and not self._came_by_lock(own)
        return own if own and is_other and own.has_own_folder else first

    def start_lock(self) -> None:
        """Write the user's lock, which is not there yet, from what is installed. The caller holds the install lock.

        No record is marked, so if the real lock arrives in its place, `sync` removes none of these.
        """
        if self.lock:
            self.lock.update({install.folder: install for install in self.recorded})

    def lock_mark(self, name: str) -> str:
        """The `lock` for a skill's record. One that another lock of the user's keeps stays that lock's."""
        earlier = self._own[name].lock if name in self._own else ""
        return earlier if earlier and os.path.exists(earlier) else self.user_lock_path

    def install_of(self, skill: Fetched, hosts: Sequence[str] = ()) -> Install:
        """Where a download goes: to the hosts that have it already, so that its copy never moves, and to `hosts`."""
        name = folder_name(skill.record.parsed.skill)
        known = self.versions[name][0].hosts if name in self.versions else ()
        install = planned_install("", self.name, skill)._replace(lock=self.lock_mark(name))
        return self.places.placed(install, name, [*known, *hosts])

    def sync_reminder(self) -> str:
        """That the lock is ahead of what is installed, and what to run; or "". It quotes nothing from the lock."""
        if not (count := sum(map(self._is_behind, self.locked.values()))):
            return ""
        whose, option = ("This project's", "") if self.name == PROJECT else ("Your", " --scope user")
        return f"{whose} lock has {counted(count, 'skill')} not installed here as locked: run `singular sync{option}`"

    def _is_behind(self, locked: Install) -> bool:
        if not os.path.lexists(locked.folder) or missing_links(locked):
            return True
        own = self._own.get(locked.name)
        return bool(own and own.record.content_hash != locked.record.content_hash and differences(locked))

    def local_edits(self, install: Install) -> list[tuple[str, str]]:
        if install.folder not in self._edits:
            is_displaced = install == self.displaced.get(install.name)
            self._edits[install.folder] = self._edits_of([install] if is_displaced else self.versions[install.name])
        return self._edits[install.folder]

    @staticmethod
    def _edits_of(versions: list[Install]) -> list[tuple[str, str]]:
        """How a folder differs from the closest of its versions. One with only generated files left has no edits."""
        found = []
        for version in reversed(versions):
            if not (edits := differences(version)):
                return []
            found.append(edits)
        edits, paths = min(reversed(found), key=len), (path for path, _ in walk(versions[0].folder))
        return [] if all(what == "missing" for _, what in edits) and all(map(has_generated_name, paths)) else edits

    def require_own_folder(self, install: Install) -> None:
        """Refuse a folder that holds anything but this skill, in any letter case. Not even `--force` replaces that."""
        path = self._as_spelled(install.folder)
        versions, wanted, is_taken = self.versions.get(install.name), install.record.reference, os.path.lexists(path)
        is_other = versions and versions[0].record.reference != wanted and install != self.held(install.name)
        if versions and is_other and (is_taken or self.lock):
            raise _other_skill(install, versions[0])
        if is_taken and (not versions or path != install.folder):
            raise _in_the_way(wanted, path)

    def require_room(self, install: Install) -> None:
        """Refuse to install over a skill that this lock did not bring, or where a link cannot go."""
        self.places.require_contained(install.stored_hosts)
        held = self.held(install.name) if install.name in self.versions else None
        if held and held == self.displaced.get(install.name):
            cause = f"{install.name} is in {held.folder} here, and the lock now puts it in {install.folder}"
            raise SingularError(cause, "move the first away, and run the command again")
        if held and held.record.reference != install.record.reference and held.has_own_folder:
            raise _other_skill(install, held)
        for path in map(self._as_spelled, install.links):
            if os.path.lexists(path) and not (is_link_to(path, install.folder) or (held and is_stranded(path))):
                raise _in_the_way(install.record.reference, path)

    def _as_spelled(self, path: str) -> str:
        """`path`, or what is there in another letter case."""
        folder, name = os.path.split(path)
        spellings = self._spellings(folder).get(name.casefold(), [name])
        return path if name in spellings else os.path.join(folder, spellings[0])


def _spellings(folder: str) -> dict[str, list[str]]:
    spellings: dict[str, list[str]] = {}
    for name in os.listdir(folder) if os.path.isdir(folder) else []:
        spellings.setdefault(name.casefold(), []).append(name)
    return spellings


def _other_skill(wanted: Install, present: Install) -> SingularError:
    cause = f"{wanted.folder} holds another skill of that name, {present.record.reference}"
    return SingularError(
        f"refused {wanted.record.reference}: {cause}",
        f"run `singular remove {wanted.name}` first, or use `singular load` for this one",
    )


def _in_the_way(reference: str, path: str) -> SingularError:
    cause = f"refused {reference}: {path} already exists, and Singular did not install it"
    return SingularError(cause, "move that away first, or use `singular load` for this one")


def scopes_named(context: Context, name: str | None, lock_path: str = "") -> Iterator[Scope]:
    """The scope that `--scope` names; or the user's, and then the project's if this is one. `lock_path` is `--lock`."""
    if name != PROJECT:
        yield Scope(context, user_lock(context, lock_path))
    if name != USER:
        lock = project_lock(context.environment)
        if is_project(context.environment, lock.root) or os.path.lexists(lock.path):
            yield Scope(context, lock)
