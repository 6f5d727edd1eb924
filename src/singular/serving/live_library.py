"""The server's library: it follows changes to the files and the config, and answers while its index is being built.

Until a long refresh ends, skills are listed and looked up in an unranked library, which is exact and far quicker to
make, and searched in a provisional one.
"""

from __future__ import annotations

import os
import threading
import time
from typing import Any

from singular.config.context import Context
from singular.config.host_table import DEFAULT_HOST
from singular.hosts import host_named, host_of_client
from singular.library.library import Library
from singular.library.root_index import ALL_PATHS, TOP_FOLDERS
from singular.serving.refresh import Indexing, Refresh
from singular.serving.served_skills import ServedSkills

# Checking every file of a library this small takes a few milliseconds, so each call does it.
SMALL_LIBRARY = 500
# When a provisional answer is due, from the start of its call; and the least time that it gets for reading.
ANSWER_SECONDS, _MIN_READING_SECONDS = 2.1, 0.8


class _OvertakenError(Exception):
    """The index was finished before the unranked library."""


class LiveLibrary:
    """`folders` are served besides the configured ones. One call uses it at a time, and starts with `begin_call`."""

    def __init__(self, context: Context, folders: list[str], indexing: Indexing) -> None:
        self._context, self._folders, self._indexing = context, folders, indexing
        self.begin_call("", threading.Event())
        # What the last call that was not provisional was answered from. During a refresh it is unranked.
        self.served: ServedSkills | None = None
        self._refresh: Refresh | None = None
        self._refreshed_sources: object = None
        self._checked_at = 0.0

    def begin_call(self, client: str, cancelled: threading.Event) -> None:
        self._client, self._cancelled, self._call_started = client, cancelled, time.monotonic()

    def exact(self, *, check_now: bool = False) -> ServedSkills:
        """The skills as they are now, to list or look up. A search of them may find nothing."""
        while not (served := self.if_indexed(ALL_PATHS, check_now=check_now) or self._unranked(check_now)):
            pass
        return served

    def once_indexed(self, level: int = ALL_PATHS, *, reloading: bool = False) -> ServedSkills:
        """Wait for the index, however long. `reloading` also searches the project for packages with skills."""
        served = self.if_indexed(level, check_now=reloading, reloading=reloading, wait=True)
        assert served
        return served

    def if_indexed(
        self, level: int, *, check_now: bool = False, reloading: bool = False, wait: bool = False
    ) -> ServedSkills | None:
        """The skills with their index; None while it is being built. `level` is for the first check only."""
        if self._refresh and not self._refresh.is_done and _sources(self._new_library()) != self._refreshed_sources:
            self._refresh = None  # It runs on by itself, and a folder that is still wanted has the use of its work.
            self._serve(None)
        if self._refresh:
            if not self._take_refresh(self._refresh, wait):
                return None
            check_now = True  # Files may have changed during the build.
        if self._is_outdated(check_now, reloading):
            latest, level = self._new_library(), ALL_PATHS if self.served else level
            self._serve(None)  # If the refresh fails, the next call starts again.
            self._refreshed_sources, self._refresh = _sources(latest), Refresh(latest, level, self._indexing)
            self._take_refresh(self._refresh, wait)
        return self.served

    def provisional(self, search: str) -> ServedSkills:
        """What is indexed already, and those of the other skills whose names and descriptions best fit `search`."""
        library, left = self._new_library(), self._call_started + ANSWER_SECONDS - time.monotonic()
        library.open_with_deadline(search, seconds=max(left, _MIN_READING_SECONDS))
        return ServedSkills(library)

    def _take_refresh(self, refresh: Refresh, wait: bool) -> bool:
        if not refresh.wait(self._cancelled, to_the_end=wait):
            return False
        self._refresh = None
        self._serve(None)
        self._serve(refresh.result())
        return True

    def _unranked(self, check_now: bool) -> ServedSkills | None:
        """None if the index is finished first."""

        def stop_if_indexed(label: str, done: int, total: int) -> None:
            if self._refresh and self._refresh.is_done:
                raise _OvertakenError

        if self._is_outdated(check_now, reloading=False):
            library = self._new_library(ranked=False)
            if self.served:
                library.take_segments(self.served.library)
            self._serve(None)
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

    def _is_outdated(self, check_now: bool, reloading: bool) -> bool:
        library = self.served and self.served.library
        if not library or library.policy.settings is not self._context.settings:
            return True
        if check_now or self._is_check_due(library):
            latest = self._new_library()
            if reloading:
                latest.find_subprojects()
            if _sources(latest) != _sources(library) or not library.is_current():
                return True
            self._checked_at, library.is_behind = time.monotonic(), False
        return False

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
        host = host_of_client(self._client, environment.variables)
        # A host that does not look where `add` installs gets that folder as a library folder.
        installed = host_named(DEFAULT_HOST).skills_folder(environment)
        groups = () if host.name == DEFAULT_HOST else host.own_skills(environment).roots([])
        is_own = host.name == DEFAULT_HOST or any(root.path == installed for group in groups for root in group)
        extra = [installed] if not is_own and os.path.isdir(installed) else []
        return Library(self._context, host, extra_folders=self._folders + extra, serving=True, **options)


def _sources(library: Library) -> object:
    """A value that changes with the library's roots, and with the host's settings for them."""
    return [(root.path, root.prefix, root.off) for root in library.roots], library.host_skills.snapshot
