"""The server's library: it follows changes to the files and the config, and answers while its index is being built.

A refresh runs in a thread. One that is small, or ends soon, is waited for. Until a longer one ends, skills are listed
and looked up in an unranked library, which is exact and ten times quicker to make, and searched in a provisional one.
"""

from __future__ import annotations

import os
import threading
import time
from typing import Any, Callable

from singular.config.context import Context
from singular.config.host_table import DEFAULT_HOST
from singular.hosts import host_named, host_of_client
from singular.library.library import Library
from singular.library.root_index import ALL_PATHS, TOP_FOLDERS, RootIndex
from singular.serving.served_skills import ServedSkills

# Checking every file of a library this small takes a few milliseconds, so each call does it.
SMALL_LIBRARY = 500
# A refresh of up to this many files is always waited for, and one that starts from nothing with this many never.
SMALL_REFRESH, LONG_BUILD = 200, 1000
# From the start of a refresh: how long a larger one is waited for, and when a provisional answer is due.
WAIT_SECONDS, ANSWER_SECONDS = 1.4, 2.1
_MIN_READING_SECONDS = 0.8

# Updates an index's files in another process, and returns whether it did. The callback gets the number of files first.
Indexing = Callable[[RootIndex, bool, Callable[[int], None]], bool]


class _OvertakenError(Exception):
    """The index was finished before the unranked library."""


class _Refresh:
    """A library that a thread is bringing up to date. Nothing else may touch it until that `is_done`."""

    def __init__(self, library: Library, level: int, indexing: Indexing) -> None:
        self.library, self.started, self.is_done = library, time.monotonic(), False
        self._level, self._indexing = level, indexing
        self._error: Exception | None = None
        self._files, self._wait_until = 0, float("inf")
        self._changed = threading.Condition()
        threading.Thread(target=self._run, daemon=True).start()

    def _run(self) -> None:
        self.library.indexer = self._index_elsewhere
        try:
            self.library.refresh(self._level, progress=self._note_progress)
        except Exception as error:
            self._error = error
        with self._changed:
            self.is_done = True
            self._changed.notify_all()

    def _index_elsewhere(self, index: RootIndex, rebuild: bool) -> bool:
        return self._indexing(index, rebuild, lambda files: self._note_size(files, is_new=not index.head))

    def _note_progress(self, label: str, done: int, total: int) -> None:
        self._files += total if not done else 0
        self._note_size(self._files, is_new=True)

    def _note_size(self, files: int, *, is_new: bool) -> None:
        with self._changed:
            if files > SMALL_REFRESH:
                self._wait_until = min(
                    self._wait_until, self.started + WAIT_SECONDS * (files <= LONG_BUILD or not is_new)
                )
            self._changed.notify_all()

    def wait(self, *, to_the_end: bool) -> bool:
        """Whether it has ended."""
        with self._changed:
            while not self.is_done and (to_the_end or time.monotonic() < self._wait_until):
                is_bounded = not to_the_end and self._wait_until < float("inf")
                self._changed.wait(self._wait_until - time.monotonic() if is_bounded else None)
            return self.is_done

    def result(self) -> Library:
        if self._error:
            raise self._error
        return self.library


class LiveLibrary:
    """`folders` are served besides the configured ones. `client` is the name of the MCP client. Not thread-safe."""

    def __init__(self, context: Context, folders: list[str], indexing: Indexing) -> None:
        self._context, self._folders, self._indexing = context, folders, indexing
        self.client = ""
        # The skills that the last call was answered from. During a `_refresh` they are unranked.
        self.served: ServedSkills | None = None
        self._refresh: _Refresh | None = None
        self._checked_at = 0.0

    def exact(self, *, check_now: bool = False) -> ServedSkills:
        """The skills as they are now, to list or look up. A search of them may find nothing."""
        return self.indexed(ALL_PATHS, check_now=check_now) or self._unranked(check_now) or self.complete()

    def complete(self, level: int = ALL_PATHS, *, reloading: bool = False) -> ServedSkills:
        """`indexed`, however long that takes. `reloading` also searches the project for packages with skills."""
        served = self.indexed(level, check_now=reloading, reloading=reloading, wait=True)
        assert served
        return served

    def indexed(
        self, level: int, *, check_now: bool = False, reloading: bool = False, wait: bool = False
    ) -> ServedSkills | None:
        """The skills with their index; None while it is being built. `level` is for the first check only."""
        if self._refresh:
            if not self._take_refresh(wait):
                return None
            check_now = True  # Files may have changed during the build.
        if latest := self._outdating(check_now, reloading):
            self._refresh = _Refresh(latest, ALL_PATHS if self.served else level, self._indexing)
            self._serve(None)  # If the refresh fails, the next call starts again.
            self._take_refresh(wait)
        return self.served

    def provisional(self, search: str) -> ServedSkills:
        """What is indexed already, and those of the other skills whose names and descriptions best fit `search`."""
        age = time.monotonic() - self._refresh.started if self._refresh else ANSWER_SECONDS
        # Only the call that started the refresh has used up any of its time.
        seconds = max(ANSWER_SECONDS - age, _MIN_READING_SECONDS) if age < ANSWER_SECONDS else ANSWER_SECONDS
        library = self._new_library()
        library.open_with_deadline(search, seconds=seconds)
        return ServedSkills(library)

    def _take_refresh(self, wait: bool) -> bool:
        assert self._refresh
        if not self._refresh.wait(to_the_end=wait):
            return False
        refresh, self._refresh = self._refresh, None
        self._serve(None)
        self._serve(refresh.result())
        return True

    def _unranked(self, check_now: bool) -> ServedSkills | None:
        """None if the index is finished first."""

        def stop_if_indexed(label: str, done: int, total: int) -> None:
            if self._refresh and self._refresh.is_done:
                raise _OvertakenError

        if self._outdating(check_now, reloading=False):
            library = self._new_library(ranked=False)
            try:
                library.refresh(progress=stop_if_indexed)
            except _OvertakenError:
                return None
            self._serve(library)
        return self.served

    def _serve(self, library: Library | None) -> None:
        if self.served:
            self.served.library.close()
        self.served, self._checked_at = ServedSkills(library) if library else None, time.monotonic()

    def _outdating(self, check_now: bool, reloading: bool) -> Library | None:
        """A library to replace the one that is served, if there is none or it is out of date."""
        library = self.served and self.served.library
        if not library or library.policy.settings is not self._context.settings:
            return self._new_library()
        if check_now or self._is_check_due(library):
            latest = self._new_library()
            if reloading:
                latest.find_subprojects()
            if _sources(latest) != _sources(library) or not library.is_current():
                return latest
            self._checked_at, library.is_behind = time.monotonic(), False
        return None

    def _is_check_due(self, library: Library) -> bool:
        settings, age_ms = self._context.settings, (time.monotonic() - self._checked_at) * 1000
        if age_ms >= settings["cache.metadataTtlMs"]:
            return True
        if not settings["watcher.enabled"]:
            return False
        is_cheap_or_old = library.size() <= SMALL_LIBRARY or age_ms >= settings["watcher.debounceMs"]
        return is_cheap_or_old or library.is_behind or not library.is_current(TOP_FOLDERS)

    def _new_library(self, **options: Any) -> Library:
        environment = self._context.environment
        host = host_of_client(self.client, environment.variables)
        # A host that does not look where `add` installs gets that folder as a library folder.
        installed = host_named(DEFAULT_HOST).skills_folder(environment)
        groups = () if host.name == DEFAULT_HOST else host.own_skills(environment).roots([])
        is_own = host.name == DEFAULT_HOST or any(root.path == installed for group in groups for root in group)
        extra = [installed] if not is_own and os.path.isdir(installed) else []
        return Library(self._context, host, extra_folders=self._folders + extra, serving=True, **options)


def _sources(library: Library) -> object:
    """A value that changes with the library's roots, and with the host's settings for them."""
    return [(root.path, root.prefix, root.off) for root in library.roots], library.host_skills.snapshot
