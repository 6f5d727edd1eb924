"""Bringing a library up to date in a thread, and how long a call waits for that."""

from __future__ import annotations

import threading
import time
from typing import Callable

from singular.library.library import Library
from singular.library.root_index import RootIndex
from singular.system.errors import SingularError

# A refresh of up to this many files is always waited for, and one that starts from nothing with this many never.
SMALL_REFRESH, LONG_BUILD = 200, 1000
# Any other is waited for this long.
WAIT_SECONDS = 1.4
_POLL_SECONDS = 0.05

# Updates an index's files in another process, and returns whether it did. The callback gets the number of files first.
Indexing = Callable[[RootIndex, bool, Callable[[int], None]], bool]


class Refresh:
    """A library that a thread is bringing up to date. Nothing else may touch it until that `is_done`."""

    def __init__(self, library: Library, level: int, indexing: Indexing) -> None:
        self._library, self._level, self._indexing = library, level, indexing
        self.started, self._ended = time.monotonic(), threading.Event()
        self._error: Exception | None = None
        self._files, self._wait_until = 0, float("inf")
        threading.Thread(target=self._run, daemon=True).start()

    @property
    def is_done(self) -> bool:
        return self._ended.is_set()

    def _run(self) -> None:
        self._library.indexer = self._index_elsewhere
        try:
            self._library.refresh(self._level, progress=self._note_progress)
        except Exception as error:
            self._error = error
        self._ended.set()

    def _index_elsewhere(self, index: RootIndex, rebuild: bool) -> bool:
        return self._indexing(index, rebuild, lambda files: self._note_size(files, is_new=not index.head))

    def _note_progress(self, label: str, done: int, total: int) -> None:
        self._files += total if not done else 0
        self._note_size(self._files, is_new=True)

    def _note_size(self, files: int, *, is_new: bool) -> None:
        if files > SMALL_REFRESH:
            seconds = 0 if is_new and files > LONG_BUILD else WAIT_SECONDS
            self._wait_until = min(self._wait_until, self.started + seconds)

    def wait(self, cancelled: threading.Event, *, to_the_end: bool) -> bool:
        """Whether it has ended."""
        while not self.is_done and (to_the_end or time.monotonic() < self._wait_until):
            if cancelled.is_set():
                raise SingularError("cancelled")
            self._ended.wait(_POLL_SECONDS)
        return self.is_done

    def result(self) -> Library:
        if self._error:
            raise self._error
        return self._library
