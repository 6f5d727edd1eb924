"""The results of cacheable skills: in memory, least recently used out first."""

from __future__ import annotations

import threading
import time
from collections.abc import Hashable

MAX_CACHED_CHARS = 8_000_000


class ResultCache:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._entries: dict[Hashable, tuple[float, str]] = {}

    def get(self, key: Hashable, ttl_ms: float) -> str | None:
        with self._lock:
            entry = self._entries.pop(key, None)
            if entry is None or time.monotonic() - entry[0] >= ttl_ms / 1000:
                return None
            self._entries[key] = entry
            return entry[1]

    def put(self, key: Hashable, output: str, max_entries: int) -> None:
        with self._lock:
            self._entries[key] = (time.monotonic(), output)
            size = sum(len(kept) for _, kept in self._entries.values())
            while len(self._entries) > max_entries or size > MAX_CACHED_CHARS:
                size -= len(self._entries.pop(next(iter(self._entries)))[1])
