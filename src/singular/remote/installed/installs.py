"""installed.json: what `add` and `sync` put where, so that nothing else is ever touched."""

from __future__ import annotations

import os
from collections.abc import Collection, Mapping
from types import MappingProxyType
from typing import Any, NamedTuple

from singular.config.context import Context
from singular.config.host_table import DEFAULT_HOST, HOST_TABLE
from singular.remote.installed.skill_folders import has_generated_name, is_generated, read_entry, walk
from singular.remote.records import Fetched, SkillVersion, format_version, is_hash, record_from
from singular.remote.wording import INSTALLS_FILE
from singular.system.errors import SingularError
from singular.system.json_files import read_versioned, write_object
from singular.trust.tree import EXECUTABLE, REGULAR, SKILL_FILE, file_hash, file_hashes, unsafe_path

USER, PROJECT = "user", "project"
# What `compare_files` calls a generated file. The word is a key in the JSON of `verify`.
GENERATED = "litter"
INSTALLS_VERSION = 2


class Install(NamedTuple):
    """One version of a skill in one folder. `folder` is the skill's own, absolute. `files` has a hash for each path.

    `links` lead to the folder from those of further hosts. `consent` has, by tier, the digests of what the user has
    allowed, and `lock` is the user's own lock if that lists the skill. Those three never come from a lock.
    """

    folder: str
    scope: str
    record: SkillVersion
    files: dict[str, str]
    executable: tuple[str, ...] = ()
    stored_hosts: tuple[str, ...] = ()  # All its hosts, unless that is the default one alone.
    links: tuple[str, ...] = ()
    consent: Mapping[str, Mapping[str, str]] = MappingProxyType({})
    lock: str = ""

    @property
    def name(self) -> str:
        return os.path.basename(self.folder)

    @property
    def hosts(self) -> tuple[str, ...]:
        """The first one's folder holds the copy."""
        return self.stored_hosts or (DEFAULT_HOST,)

    @property
    def has_own_folder(self) -> bool:
        return os.path.isdir(self.folder) and not os.path.islink(self.folder)

    def contents(self) -> dict[str, Any]:
        optional = {"executable": list(self.executable), "hosts": list(self.stored_hosts)}
        return {"files": self.files, **{key: value for key, value in optional.items() if value}}

    def as_json(self) -> dict[str, Any]:
        own = {"links": list(self.links), "consent": dict(self.consent), "lock": self.lock}
        return {**self.record.as_json(), "scope": self.scope, **self.contents(), **{k: v for k, v in own.items() if v}}


def planned_install(folder: str, scope: str, skill: Fetched) -> Install:
    executable = tuple(sorted(file.path for file in skill.files if file.mode == EXECUTABLE))
    return Install(folder, scope, skill.record, file_hashes(skill.files), executable)


def install_from(folder: str, scope: str, entry: Any) -> Install:
    """Parse a stored entry. A ValueError says what is wrong."""
    record = record_from(entry)
    files, executable = entry.get("files"), entry.get("executable", [])
    if not isinstance(files, dict) or SKILL_FILE not in files or not all(map(is_hash, files.values())):
        raise ValueError('its "files" must give a SHA-256 for each path, SKILL.md among them')
    if any(map(unsafe_path, files)):
        raise ValueError('its "files" hold an unsafe path')
    if not _are_strings(executable):
        raise ValueError('its "executable" must be a list of paths')
    if not _are_strings(hosts := entry.get("hosts", [])) or not set(hosts) <= set(HOST_TABLE):
        raise ValueError(f'its "hosts" must be a list of these: {", ".join(HOST_TABLE)}')
    return Install(folder, scope, record, files, tuple(executable), tuple(hosts))


def own_install_from(folder: str, entry: Any) -> Install:
    """Parse an entry that this machine wrote, with the keys that a lock may not give."""
    install = install_from(folder, entry.get("scope", USER), entry)
    links, consent, lock = entry.get("links", []), entry.get("consent", {}), entry.get("lock", "")
    if not _are_strings(links) or not isinstance(lock, str) or not all(type(one) is dict for one in consent.values()):
        raise ValueError('its "links", "consent" or "lock" is not valid')
    return install._replace(links=tuple(links), consent=consent, lock=lock)


def _are_strings(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(item, str) for item in value)


def version_for(entries: Collection[dict[str, Any]]) -> int:
    """The lowest version of a lock or of installed.json that holds these entries, for the sake of older releases."""
    return 2 if any("hosts" in entry for entry in entries) else format_version(entry["ref"] for entry in entries)


class InstallRecords:
    """installed.json, read once. `by_folder` stays as it was read. Whoever writes holds the install lock."""

    def __init__(self, context: Context) -> None:
        self.context, self._path = context, context.environment.state_path(INSTALLS_FILE)
        self._content = read_versioned(self._path, INSTALLS_VERSION)
        self._entries = self._saved = entries = self._content.get("skills", {})
        try:
            self.by_folder = {key: own_install_from(key, one) for key, one in entries.items()}
        except (ValueError, AttributeError) as error:
            raise SingularError(f"{self._path} has a bad entry: {error}", "fix the file or move it away") from None

    def update(self, installs: Mapping[str, Install | None]) -> None:
        """Change the records of these folders in memory. None forgets a folder."""
        # By a link, one folder can have been recorded under another path.
        names = {os.path.basename(folder): folder for folder in installs}
        same = [key for key in self._entries if _is_same_folder(key, names.get(os.path.basename(key), ""))]
        entries = {
            **self._entries,
            **dict.fromkeys(same),
            **{folder: one and one.as_json() for folder, one in installs.items()},
        }
        self._entries = {folder: entry for folder, entry in entries.items() if entry}

    def save(self) -> None:
        if self._entries != self._saved:
            content = {**self._content, "version": version_for(self._entries.values()), "skills": self._entries}
            write_object(self._path, content, sort_keys=True)
            self._saved = self._entries

    def revert(self) -> None:
        """Put the file back as it was read."""
        self._entries = self._content.get("skills", {})
        self.save()


def _is_same_folder(path: str, other: str) -> bool:
    return bool(other) and os.path.realpath(os.path.dirname(path)) == os.path.realpath(os.path.dirname(other))


def read_installs(context: Context) -> list[Install]:
    return list(InstallRecords(context).by_folder.values())


def differences(install: Install) -> list[tuple[str, str]]:
    """How the folder differs from what was installed: each path, and "changed", "missing" or "added"."""
    return [(path, what) for path, what in compare_files(install) if what != GENERATED]


def lost_exec_bits(install: Install) -> list[str]:
    paths = ((path, os.path.join(install.folder, path)) for path in install.executable if path in install.files)
    lost = [path for path, real in paths if os.path.isfile(real) and not os.stat(real).st_mode & 0o100]
    return lost if os.name != "nt" else []


def compare_files(install: Install) -> list[tuple[str, str]]:
    """The `differences`, and the generated files too."""
    if os.path.islink(install.folder) or os.path.isfile(install.folder):
        return [(".", "changed")]
    present = dict(walk(install.folder)) if os.path.isdir(install.folder) else {}
    # A generated file that an author committed is often ignored by the git of the project that holds the skill.
    found = [(path, "missing") for path in install.files if path not in present and not has_generated_name(path)]
    # Where even SKILL.md has the exec bit, the file system gives it to everything.
    has_modes = SKILL_FILE in present and not present[SKILL_FILE].stat(follow_symlinks=False).st_mode & 0o100
    for path, entry in present.items():
        what = "changed" if path in install.files else "added"
        try:
            file = read_entry(path, entry) if path in install.files or has_generated_name(path) else None
        except OSError:
            file = None
        if file and file.mode == EXECUTABLE and (not has_modes or path in install.executable):
            file = file._replace(mode=REGULAR)
        if not file or file.mode != REGULAR or file_hash(file.data) != install.files.get(path):
            found.append((path, GENERATED if file and is_generated(file, install.files) else what))
    return sorted(found)
