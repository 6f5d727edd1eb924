"""Logistic regressions that share hashed features, read from a shipped file. tools/fit_router.py makes the files.

    outputs, buckets (16 bits each) | the weights' step and each output's bias (floats) | keys | rows

A bucket has `BUCKET_SLOTS` slots. A slot has a 16-bit key, and a row with a byte for each output, where 128 is 0.
Only the rows that a text needs are read.
"""

from __future__ import annotations

from math import exp
from zlib import crc32

from singular.system.program import read_resource

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Collection

    # Groups of features, each with the value that all its features have.
    Features = list[tuple[float, Collection[bytes]]]

BUCKET_SLOTS = 8


class LinearModel:
    """The model in `resource`, which is opened at first use."""

    def __init__(self, resource: str) -> None:
        self.resource = resource
        self.read_with(read_resource)

    def read_with(self, read: Callable[[str, int, int], bytes]) -> None:
        """Take the model from another source, as cross-validation does for each fold."""
        self._read, self._keys = read, b""

    def keep_in_memory(self) -> None:
        """Read it whole, which pays after a few texts."""
        data = self._read(self.resource, 0, -1)
        self.read_with(lambda _, start, size: data[start : start + size])

    def _open(self) -> None:
        self._outputs, self._buckets = memoryview(self._read(self.resource, 0, 4)).cast("H")
        self._step, *self._biases = memoryview(self._read(self.resource, 4, 4 + 4 * self._outputs)).cast("f")
        keys_start, keys_size = 8 + 4 * self._outputs, 2 * BUCKET_SLOTS * self._buckets
        # The keys come last, since another thread takes them to mean that it is open.
        self._rows_start, self._keys = keys_start + keys_size, self._read(self.resource, keys_start, keys_size)

    def log_odds(self, features: Features) -> list[float]:
        if not self._keys:
            self._open()
        totals, outputs = list(self._biases), self._outputs
        for value, group in features:
            if rows := self._rows(group):
                scale, zero = value * self._step, 128 * (len(rows) // outputs)
                totals = [total + scale * (sum(rows[at::outputs]) - zero) for at, total in enumerate(totals)]
        return totals

    def _rows(self, group: Collection[bytes]) -> bytes:
        find, buckets, outputs = self._keys.find, self._buckets, self._outputs
        rows = []
        for hashed in map(crc32, group):
            start = hashed % buckets * 2 * BUCKET_SLOTS
            if (offset := find(key_of(hashed), start, start + 2 * BUCKET_SLOTS)) % 2 == 0:
                rows.append(self._read(self.resource, self._rows_start + offset // 2 * outputs, outputs))
        return b"".join(rows)


def key_of(hashed: int) -> bytes:
    return (hashed >> 16).to_bytes(2, "little")


def probability(log_odds: float) -> float:
    return 1 / (1 + exp(-max(log_odds, -30)))
