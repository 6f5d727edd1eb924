"""Reads an index segment: one immutable file of numbered, checksummed pieces.

    header | offsets of the pieces | meta | a record per doc | a profile per doc | hash buckets

A piece's checksum is seeded with its number, so a garbled offset is caught like a garbled piece.
Only seek and read are used: mapped pages would count towards the prompt hook's memory.
"""

from __future__ import annotations

import marshal
from zlib import crc32

from singular.system.files import open_regular

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, BinaryIO

# Raise it whenever the layout, the terms, the profile, words.bin, purpose.bin or products.bin change.
FORMAT = 7
MAGIC = b"SNGL"
# The magic, then FORMAT, docs, buckets, file size and a checksum of all that, four bytes each.
HEADER_SIZE = 24
# Keys share the buckets with terms; no term starts with this.
KEY_PREFIX = "\0"
# So do the lists of the skills that serve a kind of work: this, the kind, and for a bound skill " " and a product.
KIND_PREFIX = "\1"
# The key of the cues: the hashes of phrases that bring a doc up whatever its score, then the doc of each.
CUES_KEY = "\2"
# The newest version that shares no references, so that equal input gives equal bytes.
MARSHAL_VERSION = 2
# A term's byte in `Profile.strengths`: its strength in steps, and a flag if it is in the name or summary.
STRENGTH_STEP = 1 / 70
IN_SUMMARY = 128


class DamagedIndexError(Exception):
    """The file is truncated, garbled or of another format. It can only be rebuilt."""


class Profile:
    """What scoring needs of one skill, stored as a tuple in this order."""

    name: str
    terms: bytes  # A 32-bit hash of each term.
    pairs: bytes  # The same for each pair of adjacent terms.
    strengths: bytes  # A byte for each term, then for each pair.
    topic: bytes  # A vector of signed bytes.
    name_weights: dict[str, float]
    not_for: str  # The terms that only its "not for" clauses have.
    summary_mass: float  # The total weight of the name's and summary's terms.
    log_body_size: float
    kinds: dict[str, float]  # As in `Purpose`.
    products: dict[str, tuple[str, bool]]

    def __init__(self, stored: bytes) -> None:
        self.__dict__.update(zip(Profile.__annotations__, marshal.loads(stored)))

    @staticmethod
    def packed(**fields: Any) -> bytes:
        return marshal.dumps(tuple(fields[name] for name in Profile.__annotations__), MARSHAL_VERSION)


def bucket_of(term: str, buckets: int) -> int:
    return crc32(term.encode("utf-8", "surrogatepass")) % buckets


class Segment:
    """An open segment. Docs are numbered from 0; ranking skips those that the caller puts in `dead`."""

    def __init__(self, stream: BinaryIO) -> None:
        self._stream = stream
        self._size = HEADER_SIZE
        header = self._read(0, HEADER_SIZE)
        numbers = [int.from_bytes(header[start : start + 4], "little") for start in range(4, HEADER_SIZE, 4)]
        version, self.count, self._buckets, self._size, checksum = numbers
        if header[:4] != MAGIC or crc32(header[:-4]) != checksum:
            raise DamagedIndexError("the index has no valid header")
        if version != FORMAT:
            raise DamagedIndexError(f"the index has format {version}, not {FORMAT}")
        if stream.seek(0, 2) != self._size:
            raise DamagedIndexError("the index has the wrong size")
        self.dead: set[int] = set()
        self.meta = self._piece(0)

    def record(self, doc: int) -> bytes:
        if not 0 <= doc < self.count:
            raise IndexError(doc)
        return self._piece(1 + doc)

    def records(self, most: int | None = None) -> list[bytes]:
        return self._pieces(1, min(self.count, most or self.count))

    def records_unchecked(self) -> tuple[bytes, list[int]]:
        """The raw bytes of all records, and where each ends, for a substring search."""
        from _struct import unpack

        first, *ends = unpack(f"<{self.count + 1}I", self._read(HEADER_SIZE + 4, 4 * self.count + 4))
        return self._read(first, ends[-1] - first) if ends else b"", [end - first for end in ends]

    def keyed(self, key: str) -> list[int]:
        """The docs added under `key`, in order, dead ones included."""
        return memoryview(self.postings(KEY_PREFIX + key)).cast("I").tolist()

    def cues(self) -> tuple[memoryview, memoryview]:
        numbers = memoryview(self.postings(CUES_KEY)).cast("I")
        return numbers[: len(numbers) // 2], numbers[len(numbers) // 2 :]

    def profile(self, doc: int) -> bytes:
        return self._piece(1 + self.count + doc)

    def postings(self, term: str) -> bytes:
        """The docs that hold `term`, strongest first, as 32-bit `strength << 24 | doc`."""
        bucket: dict[str, bytes] = marshal.loads(self._piece(1 + 2 * self.count + bucket_of(term, self._buckets)))
        return bucket.get(term, b"")

    def verify(self) -> None:
        total = 1 + 2 * self.count + self._buckets
        for first in range(0, total, 256):
            self._pieces(first, min(256, total - first))

    def close(self) -> None:
        self._stream.close()

    def _piece(self, number: int) -> bytes:
        end, start = divmod(int.from_bytes(self._read(HEADER_SIZE + 4 * number, 8), "little"), 2**32)
        piece = self._read(start, end - start)
        payload = piece[4:]
        if crc32(payload, number + 1).to_bytes(4, "little") != piece[:4]:
            raise DamagedIndexError("a piece of the index fails its checksum")
        return payload

    def _pieces(self, first: int, count: int) -> list[bytes]:
        from _struct import unpack

        bounds = unpack(f"<{count + 1}I", self._read(HEADER_SIZE + 4 * first, 4 * count + 4))
        base = bounds[0]
        data = self._read(base, bounds[-1] - base)
        payloads = [data[start - base + 4 : end - base] for start, end in zip(bounds, bounds[1:])]
        stored = b"".join([data[start - base : start - base + 4] for start in bounds[:-1]])
        computed = tuple(map(crc32, payloads, range(first + 1, first + 1 + count)))
        if len(stored) != 4 * count or unpack(f"<{count}I", stored) != computed:
            raise DamagedIndexError("a piece of the index fails its checksum")
        return payloads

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


def open_segment(path: str) -> Segment:
    stream = open_regular(path)
    try:
        return Segment(stream)
    except DamagedIndexError:
        stream.close()
        raise
