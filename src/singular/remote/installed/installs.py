"""installed.json: what `add` and `sync` put where, so that nothing else is ever touched."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import Any, NamedTuple

from singular.config.context import Context
from singular.remote.installed.skill_folders import has_generated_name, is_generated, read_entry, walk
from singular.remote.records import Fetched, SkillVersion, is_hash, record_from
from singular.system.errors import SingularError
from singular.system.json_files import read_versioned, write_object
from singular.trust.tree import EXECUTABLE, REGULAR, SKILL_FILE, file_hash, file_hashes, unsafe_path

USER, PROJECT = "user", "project"
# What `compare_files` calls a generated file. The word is a key in the JSON of `verify`.
GENERATED = "litter"
INSTALLS_FILE = "installed.json"
INSTALLS_VERSION = 1


class Install(NamedTuple):
    """One version of a skill in one folder. `folder` is the skill's own, absolute. `files` has a hash for each path."""

    folder: str
    scope: str
    record: SkillVersion
    files: dict[str, str]
    executable: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        return os.path.basename(self.folder)

    def contents(self) -> dict[str, Any]:
        return {"files": self.files, **({"executable": list(self.executable)} if self.executable else {})}

    def as_json(self) -> dict[str, Any]:
        return {**self.record.as_json(), "scope": self.scope, **self.contents()}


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
    if not isinstance(executable, list) or not all(isinstance(path, str) for path in executable):
        raise ValueError('its "executable" must be a list of paths')
    return Install(folder, scope, record, files, tuple(executable))


class InstallRecords:
    """installed.json, read once. `by_folder` stays as it was read. Whoever writes holds the install lock."""

    def __init__(self, context: Context) -> None:
        self.context, self._path = context, context.environment.state_path(INSTALLS_FILE)
        self._content = read_versioned(self._path, INSTALLS_VERSION)
        self._entries = self._saved = entries = self._content.get("skills", {})
        try:
            self.by_folder = {key: install_from(key, one.get("scope", USER), one) for key, one in entries.items()}
        except (ValueError, AttributeError) as error:
            raise SingularError(f"{self._path} has a bad entry: {error}", "fix the file or move it away") from None

    def update(self, installs: Mapping[str, Install | None]) -> None:
        """Change the records of these folders in memory. None forgets a folder."""
        entries = {**self._entries, **{folder: one and one.as_json() for folder, one in installs.items()}}
        self._entries = {folder: entry for folder, entry in entries.items() if entry}

    def save(self) -> None:
        if self._entries != self._saved:
            write_object(self._path, {**self._content, "skills": self._entries}, sort_keys=True)
            self._saved = self._entries

    def revert(self) -> None:
        """Put the file back as it was read."""
        self._entries = self._content.get("skills", {})
        self.save()


def read_installs(context: Context) -> list[Install]:
    return list(InstallRecords(context).by_folder.values())


def differences(install: Install) -> list[tuple[str, str]]:
    """How the folder differs from what was installed: each path, and "changed", "missing" or "added"."""
    return [(path, what) for path, what in compare_files(install) if what != GENERATED]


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
