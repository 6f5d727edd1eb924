"""The reader of an index segment: one immutable file of numbered, checksummed pieces.

    header | offsets of the pieces | meta | a record per doc | a profile per doc | hash buckets

A piece's checksum is seeded with its number, so a garbled offset is caught like a garbled piece.
Only seek and read are used: mapped pages would count towards the prompt hook's memory.
"""

from __future__ import annotations

import marshal
from zlib import crc32

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import BinaryIO

FORMAT = 1
MAGIC = b"SNGL"
# The magic, then FORMAT, docs, buckets, file size and a checksum of all that, four bytes each.
HEADER_SIZE = 24
# Keys share the buckets with terms; no term starts with this.
KEY_PREFIX = "\0"


class DamagedIndexError(Exception):
    """The file is truncated, garbled or of another format. It can only be rebuilt."""


def bucket_of(term: str, buckets: int) -> int:
    return crc32(term.encode("utf-8", "surrogatepass")) % buckets


def _number(data: bytes, index: int) -> int:
    return int.from_bytes(data[4 * index : 4 * index + 4], "little")


def _checked(piece: bytes, number: int) -> bytes:
    payload = piece[4:]
    if len(piece) < 4 or crc32(payload, number + 1) != _number(piece, 0):
        raise DamagedIndexError(f"piece {number} of the index fails its checksum")
    return payload


class Segment:
    """Docs are numbered from 0. Ranking skips those that the caller puts in `dead`."""

    __slots__ = ("_buckets", "_size", "_stream", "count", "dead", "meta")

    def __init__(self, stream: BinaryIO) -> None:
        self._stream = stream
        self._size = HEADER_SIZE
        header = self._read(0, HEADER_SIZE)
        if header[:4] != MAGIC or crc32(header[:-4]) != _number(header, 5):
            raise DamagedIndexError("the index has no valid header")
        if _number(header, 1) != FORMAT:
            raise DamagedIndexError(f"the index has format {_number(header, 1)}, not {FORMAT}")
        self.count = _number(header, 2)
        self._buckets = _number(header, 3)
        self._size = _number(header, 4)
        if stream.seek(0, 2) != self._size:
            raise DamagedIndexError("the index has the wrong size")
        self.dead: set[int] = set()
        self.meta = self._piece(0)

    def record(self, doc: int) -> bytes:
        if not 0 <= doc < self.count:
            raise IndexError(doc)
        return self._piece(1 + doc)

    def records(self) -> list[bytes]:
        return self._pieces(1, self.count)

    def keyed(self, key: str) -> list[int]:
        """The docs added under `key`, in order, dead ones included."""
        return memoryview(self.postings(KEY_PREFIX + key)[1]).cast("I").tolist()

    def profile(self, doc: int) -> bytes:
        return self._piece(1 + self.count + doc)

    def postings(self, term: str) -> tuple[int, bytes]:
        """How many docs hold `term`, and the heaviest of them first, as 32-bit `weight << 24 | doc`."""
        bucket: dict[str, tuple[int, bytes]] = marshal.loads(
            self._piece(1 + 2 * self.count + bucket_of(term, self._buckets))
        )
        return bucket.get(term, (0, b""))

    def verify(self) -> None:
        total = 1 + 2 * self.count + self._buckets
        for first in range(0, total, 256):
            self._pieces(first, min(256, total - first))

    def close(self) -> None:
        self._stream.close()

    def _piece(self, number: int) -> bytes:
        bounds = self._read(HEADER_SIZE + 4 * number, 8)
        start = _number(bounds, 0)
        return _checked(self._read(start, _number(bounds, 1) - start), number)

    def _pieces(self, first: int, count: int) -> list[bytes]:
        table = self._read(HEADER_SIZE + 4 * first, 4 * count + 4)
        bounds = [_number(table, index) for index in range(count + 1)]
        start = bounds[0]
        data = self._read(start, bounds[-1] - start)
        return [_checked(data[bounds[i] - start : bounds[i + 1] - start], first + i) for i in range(count)]

    def _read(self, offset: int, length: int) -> bytes:
        if length < 0 or offset + length > self._size:
            raise DamagedIndexError("an offset points outside the index")
        try:
            self._stream.seek(offset)
            data = self._stream.read(length)
        except OSError as error:
            raise DamagedIndexError(f"the index cannot be read: {error}") from error
        if len(data) != length:
            raise DamagedIndexError("the index is truncated")
        return data
