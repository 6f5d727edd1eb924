"""Writes a segment (see segment.py). The prompt hook uses it too, so it imports little."""

from __future__ import annotations

import io
import marshal
from _struct import pack
from sys import byteorder
from zlib import crc32

from singular.search.index.profile import SkillText, describe
from singular.search.index.segment import (
    CUES_KEY,
    FORMAT,
    HEADER_SIZE,
    KEY_PREFIX,
    MAGIC,
    MARSHAL_VERSION,
    Segment,
    bucket_of,
)
from singular.search.text.phrases import phrase_hash

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import BinaryIO

__all__ = ["SegmentWriter", "SkillText"]

# Records, profiles, terms, the size of each one's postings, all the postings, and the cues.
Part = tuple[list[bytes], list[bytes], list[str], list[int], bytes, dict[int, list[int]]]

# A term in more docs than this says little, so only its strongest postings are kept.
MAX_POSTINGS = 1024
TERMS_PER_BUCKET = 6
# A cue that more docs than this share singles out none of them, and is dropped.
MAX_DOCS_PER_CUE = 4


def _numbers(*values: int) -> bytes:
    return pack(f"<{len(values)}I", *values)


class SegmentWriter:
    def __init__(self) -> None:
        self._records: list[bytes] = []
        self._profiles: list[bytes] = []
        self._postings: dict[str, bytearray] = {}
        self._cues: dict[int, list[int]] = {}

    def add(self, record: bytes, key: str, text: SkillText | None, cues: Iterable[str] = ()) -> int:
        """Store `record` and return its doc number. With no `text` it is never ranked."""
        doc = len(self._records)
        strengths, profile = describe(text) if text else ({}, b"")
        strengths[KEY_PREFIX + key] = 0
        packed = {strength: pack("I", strength << 24 | doc) for strength in set(strengths.values())}
        postings = self._postings
        for term, strength in strengths.items():
            if term in postings:
                postings[term] += packed[strength]
            else:
                postings[term] = bytearray(packed[strength])
        for cue in set(map(phrase_hash, cues)) if text else ():
            self._cues.setdefault(cue, []).append(doc)
        self._records.append(record)
        self._profiles.append(profile)
        return doc

    @property
    def count(self) -> int:
        return len(self._records)

    def part(self) -> Part:
        """What has been added, as plain values for another process's `extend`."""
        lists = self._postings.values()
        return self._records, self._profiles, list(self._postings), list(map(len, lists)), b"".join(lists), self._cues

    def extend(self, part: Part) -> None:
        """Add another writer's docs after these."""
        records, profiles, terms, sizes, joined, cues = part
        first, postings, start = len(self._records), self._postings, 0
        # One addition renumbers every posting, since no doc number carries into the strength above it.
        shift = int.from_bytes(pack("I", first) * (len(joined) // 4), byteorder)
        joined = (int.from_bytes(joined, byteorder) + shift).to_bytes(len(joined), byteorder)
        for term, size in zip(terms, sizes):
            if term in postings:
                postings[term] += joined[start : start + size]
            else:
                postings[term] = bytearray(joined[start : start + size])
            start += size
        for cue, docs in cues.items():
            self._cues.setdefault(cue, []).extend([first + doc for doc in docs])
        self._records += records
        self._profiles += profiles

    def write(self, stream: BinaryIO, meta: bytes = b"") -> None:
        buckets = self._buckets()
        pieces = [meta, *self._records, *self._profiles, *buckets]
        offsets = [HEADER_SIZE + 4 * len(pieces) + 4]
        for piece in pieces:
            offsets.append(offsets[-1] + 4 + len(piece))
        header = MAGIC + _numbers(FORMAT, len(self._records), len(buckets), offsets[-1])
        stream.write(header + _numbers(crc32(header), *offsets))
        for first in range(0, len(pieces), 256):
            batch = enumerate(pieces[first : first + 256], first + 1)
            stream.write(b"".join([crc32(piece, seed).to_bytes(4, "little") + piece for seed, piece in batch]))

    def segment(self) -> Segment:
        stream = io.BytesIO()
        self.write(stream)
        return Segment(stream)

    def _buckets(self) -> list[bytes]:
        count = len(self._postings) // TERMS_PER_BUCKET + 1
        buckets: list[dict[str, bytes]] = [{} for _ in range(count)]
        for term, postings in self._postings.items():
            kept = bytes(postings) if len(postings) == 4 or term[0] == KEY_PREFIX else _heaviest(postings)
            buckets[bucket_of(term, count)][term] = kept
        cues = sorted([(cue, doc) for cue, docs in self._cues.items() if len(docs) <= MAX_DOCS_PER_CUE for doc in docs])
        if cues:
            hashes, docs = zip(*cues)
            buckets[bucket_of(CUES_KEY, count)][CUES_KEY] = pack(f"{2 * len(cues)}I", *hashes, *docs)
        return [marshal.dumps(bucket, MARSHAL_VERSION) for bucket in buckets]


def _heaviest(postings: bytearray) -> bytes:
    ordered = sorted(memoryview(postings).cast("I"), reverse=True)[:MAX_POSTINGS]
    return pack(f"{len(ordered)}I", *ordered)
