"""Changing skill folders, their install records and their lock entries as one batch that survives a kill.

The journal lists the whole batch before any folder changes. Each skill is written in a staging folder and swapped into
place, and the records and the lock are written once, at the end. After a kill, the next run records the folders that
had been swapped, and drops the rest.
"""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import NamedTuple

from singular.config.context import Context
from singular.config.project_links import ProjectLinkError, require_safe_links
from singular.remote.installed.installs import PROJECT, Install, InstallRecords, differences, own_install_from
from singular.remote.installed.lock_file import SkillLock, lock_beside
from singular.remote.installed.places import make_links, remove_links
from singular.system.errors import SingularError
from singular.system.files import remove_abandoned, remove_file
from singular.system.json_files import read_versioned, write_object
from singular.system.trees import remove_tree, swap
from singular.trust.inspection import unwritable
from singular.trust.tree import EXECUTABLE, File

JOURNAL_FILE = "install-journal.json"
# Version 1 held a single change at its top level, whose staged paths had no number.
JOURNAL_VERSION = 2
STAGE_NAME = ".singular-stage"


class _Change(NamedTuple):
    """One folder's change; `install` is None for a removal. `new` and `spare` are its paths in the staging folder."""

    folder: str
    install: Install | None
    new: str
    spare: str

    def exchange(self) -> None:
        if os.path.lexists(self.new) or os.path.lexists(self.folder):
            swap(self.new, self.folder, self.spare)

    def restore_spare(self) -> None:
        """Put back a folder that a swap in three moves had only moved out of the way."""
        is_redirected = os.path.islink(os.path.dirname(self.spare))
        if os.path.lexists(self.spare) and not os.path.lexists(self.folder) and not is_redirected:
            os.rename(self.spare, self.folder)

    def has_happened(self, staged_inode: int) -> bool:
        if not self.install:
            return not os.path.lexists(self.folder)
        if not os.path.lexists(self.folder) or _inode(self.new) == staged_inode:
            return False
        # The inode survives an edit, and the content survives a move or a new mount.
        return _inode(self.folder) == staged_inode or not differences(self.install)


class Batch:
    """Changes to the folders of one skills folder, made inside `install_lock`. None in `installs` removes a folder.

    `old_links` has the links that each folder had before.
    """

    def __init__(
        self,
        records: InstallRecords,
        installs: Mapping[str, Install | None],
        lock: SkillLock | None,
        old_links: Mapping[str, Sequence[str]] | None = None,
    ) -> None:
        self._records, self._installs, self._lock = records, installs, lock
        self._old_links = {folder: list((old_links or {}).get(folder, ())) for folder in installs}
        self._environment = records.context.environment
        self._journal = self._environment.state_path(JOURNAL_FILE)
        self._done: dict[str, Install | None] = {}
        known = [*installs.values(), *map(records.by_folder.get, installs)]
        self._is_in_project = bool(lock and lock.root) or any(one and one.scope == PROJECT for one in known)
        paths = [*installs, *(link for folder in installs for link in self._links(folder))]
        self._parents = set(map(os.path.dirname, paths))

    @contextmanager
    def running(self) -> Iterator[Batch]:
        """A block in which to `put` folders. They are recorded at its end, even after an error, or else rolled back."""
        self._require_contained()
        self._use_stage(_stage_for(os.path.dirname(next(iter(self._installs)))))
        _remove_stage(self._stage)
        if os.path.lexists(self._stage):
            raise SingularError(f"{self._stage} is in the way, and could not be removed", "remove it yourself")
        try:
            self._write_journal()
            yield self
        except (OSError, SingularError):
            self._finish()
            raise
        self._finish()

    def put(self, folder: str, files: Sequence[File]) -> None:
        """Make one folder's change. After a SingularError, the batch can go on with the others."""
        change = self._changes[folder]
        self._require_contained()
        if change.install:
            _write_files(change.install._replace(folder=change.new), files)
            make_links(change.install)
        change.exchange()
        self._done[folder] = change.install

    def recover(self, stage: str, inodes: Sequence[int], *, numbered: bool) -> None:
        """Record what a killed run had swapped, unless a checkout has since put links on the journal's paths."""
        self._use_stage(stage, numbered=numbered)
        with suppress(ProjectLinkError):
            self._require_contained()
            if os.path.realpath(os.path.dirname(stage)) == os.path.dirname(stage):
                for change, inode in zip(self._changes.values(), inodes):
                    if change.install:  # A removal makes no spare, so any that is there came with the project.
                        change.restore_spare()
                    if change.has_happened(inode):
                        self._done[change.folder] = change.install
                self._record()
                self._clean_up()
        remove_file(self._journal)

    def _use_stage(self, stage: str, *, numbered: bool = True) -> None:
        self._stage, self._changes = stage, dict[str, _Change]()
        for number, (folder, install) in enumerate(self._installs.items()):
            new, spare = (os.path.join(stage, f"{name}-{number}" if numbered else name) for name in ("new", "spare"))
            self._changes[folder] = _Change(folder, install, new, spare)

    def _write_journal(self) -> None:
        os.mkdir(self._stage)
        changes = []
        for folder, install, new, _ in self._changes.values():
            if install:
                os.mkdir(new)
            changes.append({"folder": folder, "install": install and install.as_json(), "inode": _inode(new)})
        journal = {"version": JOURNAL_VERSION, "stage": self._stage, "root": self._lock and self._lock.root}
        journal.update(lock=self._lock and self._lock.path)
        write_object(self._journal, {**journal, "changes": changes, "oldLinks": self._old_links})

    def _finish(self) -> None:
        for change in self._changes.values():
            if os.path.lexists(change.spare) and os.path.lexists(change.folder):
                change.exchange()  # A swap in three moves has taken place even if its last move failed.
            change.restore_spare()
        try:
            self._record()
        except (OSError, SingularError):
            # If this fails too, the journal stays, and the next run records what is in place.
            self._records.revert()
            for folder in self._done:
                self._changes[folder].exchange()
            self._done = {}
            self._clean_up()
            raise
        self._clean_up()

    def _record(self) -> None:
        self._records.update(self._done)
        self._records.save()
        if self._lock and self._done:
            self._lock.update(self._done)

    def _links(self, folder: str) -> list[str]:
        return [*self._old_links[folder], *(install.links if (install := self._installs[folder]) else ())]

    def _clean_up(self) -> None:
        for folder, install in self._installs.items():
            kept = (install.links if install else ()) if folder in self._done else self._old_links[folder]
            remove_links([link for link in self._links(folder) if link not in kept], folder)
        _remove_stage(self._stage)
        remove_file(self._journal)
        remove_abandoned(self._environment.state_dir)

    def _require_contained(self) -> None:
        if self._is_in_project:
            lock = lock_beside(self._environment, next(iter(self._installs)))
            require_safe_links(self._environment, lock.path, lock.root)
            for parent in self._parents:
                require_safe_links(self._environment, parent, lock.root, is_folder=True)


@contextmanager
def install_lock(context: Context) -> Iterator[None]:
    """Exclude other installers, and finish an interrupted batch. Whatever decides a change is checked inside."""
    with context.lock("install", wait_seconds=120):
        _recover(context)
        try:
            yield
        except KeyboardInterrupt:
            _recover(context)
            raise


def recover_if_interrupted(context: Context) -> None:
    if os.path.exists(context.environment.state_path(JOURNAL_FILE)):
        with install_lock(context):
            pass


def _recover(context: Context) -> None:
    journal = read_versioned(context.environment.state_path(JOURNAL_FILE), JOURNAL_VERSION)
    if "stage" in journal:
        changes, root = journal.get("changes", [journal]), journal["root"]
        stored = {change["folder"]: change["install"] for change in changes}
        installs = {folder: one and own_install_from(folder, one) for folder, one in stored.items()}
        path = journal.get("lock") or ""
        is_there = os.path.isdir(root or os.path.dirname(path))
        lock = SkillLock(context.environment, root or "", path) if is_there else None
        batch = Batch(InstallRecords(context), installs, lock, journal.get("oldLinks"))
        batch.recover(journal["stage"], [change["inode"] for change in changes], numbered="changes" in journal)


def _inode(path: str) -> int:
    return os.lstat(path).st_ino if os.path.lexists(path) else 0


def _stage_for(skills_dir: str) -> str:
    """The staging folder: beside the skills folder, where no host looks, or in it if that is another file system."""
    real = os.path.realpath(skills_dir)
    os.makedirs(real, exist_ok=True)
    parent = os.path.dirname(real)
    beside = os.access(parent, os.W_OK) and os.stat(parent).st_dev == os.stat(real).st_dev
    return os.path.join(parent if beside else real, STAGE_NAME)


def _remove_stage(stage: str) -> None:
    remove_file(stage)  # A repository may have put a link here.
    remove_tree(stage)


def _write_files(staged: Install, files: Sequence[File]) -> None:
    if findings := unwritable(files):
        raise SingularError(f"refused {staged.record.reference}: {findings[0]}")
    for folder in {os.path.dirname(file.path) for file in files} - {""}:
        os.makedirs(os.path.join(staged.folder, *folder.split("/")), exist_ok=True)
    flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL | getattr(os, "O_BINARY", 0)
    for file in files:
        path = os.path.join(staged.folder, *file.path.split("/"))
        with open(os.open(path, flags, 0o777 if file.mode == EXECUTABLE else 0o666), "wb") as stream:
            stream.write(file.data)
    if changed := differences(staged):
        raise SingularError(f"the copy of {staged.record.reference} differs from what was inspected: {changed[0][0]}")
