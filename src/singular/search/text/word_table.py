"""Each term's weight and topic vector, and the correction of typos. tools/make_word_table.py makes both files.

words.bin is a directory of 16-bit entry numbers, by the top bits of a term's hash, and then the entries:
the hash, a weight, and a vector of 256 two-bit numbers. Terms of one topic have similar vectors.
spelling.bin has a line of topic words for each initial, commonest first.
"""

from __future__ import annotations

from _operator import mul

from singular.search.text.terms import Memo, term_hash
from singular.system.program import read_resource

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

RESOURCE = "search/text/words.bin"
SPELLING_RESOURCE = "search/text/spelling.bin"
# Shorter words are too often one letter away from another word.
MIN_TYPO_LETTERS = 6
DIRECTORY_BITS = 12
DIMENSIONS = 256
ENTRY_SIZE = 5 + DIMENSIONS // 4
WEIGHT_STEP = 1 / 24
UNKNOWN_WEIGHT = 6.0
NUMBER_WEIGHT = 0.5

_ENTRIES_START = 2 * (2**DIRECTORY_BITS + 1)
_HIGH = bytes.maketrans(b"0123456789abcdef", b"\0\0\0\0\1\1\1\1\2\2\2\2\3\3\3\3")
_LOW = bytes.maketrans(b"0123456789abcdef", b"\0\1\2\3" * 4)
_SCATTER = 3**323


class Word:
    """A term's entry. `weight` is how specific it is: about 1 for "use", 8 for a product's name."""

    __slots__ = ("_lanes", "_vector", "hash", "known", "weight")

    def __init__(self, term: str) -> None:
        self.hash = term_hash(term)
        entry = _entry(self.hash)
        self.known = bool(entry)
        self.weight = entry[4] * WEIGHT_STEP if entry else NUMBER_WEIGHT if term[0].isdigit() else UNKNOWN_WEIGHT
        self._vector = entry[5:]
        self._lanes = 0

    def lanes(self) -> int:
        """The vector as one number with 32 bits to a dimension, so that adding vectors is a single addition."""
        if not self._lanes:
            # An unknown term gets a direction of its own, so it resembles itself and nothing else.
            vector = self._vector or (self.hash * _SCATTER % 2**512).to_bytes(DIMENSIONS // 4, "little")
            digits = vector.hex().encode()
            spread = bytearray(4 * DIMENSIONS)
            spread[::4] = digits.translate(_HIGH) + digits.translate(_LOW)
            self._lanes = int.from_bytes(spread, "little")
        return self._lanes


WORDS: dict[str, Word] = Memo(Word, 50_000)


def _entry(hashed: int) -> bytes:
    bounds = read_resource(RESOURCE, 2 * (hashed >> 32 - DIRECTORY_BITS), 4)
    first, last = int.from_bytes(bounds[:2], "little"), int.from_bytes(bounds[2:], "little")
    entries = read_resource(RESOURCE, _ENTRIES_START + first * ENTRY_SIZE, (last - first) * ENTRY_SIZE)
    key = hashed.to_bytes(4, "little")
    for start in range(0, len(entries), ENTRY_SIZE):
        if entries.startswith(key, start):
            return entries[start : start + ENTRY_SIZE]
    return b""


def topic(weighted: Iterable[tuple[Word, float]]) -> list[int]:
    """The weighted sum of the words' vectors, scaled to a length of 256."""
    total = lanes = 0
    for word, weight in weighted:
        times = int(weight * (16 if word.known else 8))
        total += times
        lanes += times * word.lanes()
    centre = 3 * total // 2
    sums = [lane - centre for lane in memoryview(lanes.to_bytes(4 * DIMENSIONS, "little")).cast("I")]
    length = int(sum(map(mul, sums, sums)) ** 0.5) + 1
    return [(512 * value + length) // (2 * length) for value in sums]


def corrected(term: str) -> str:
    """The topic word that `term` is a one-letter typo for, or `term`."""
    if len(term) < MIN_TYPO_LETTERS or not (term.isascii() and term.isalpha()):
        return term
    line = read_resource(SPELLING_RESOURCE).split(b"\n")[ord(term[0]) - ord("a")].decode()
    for known in line.split():
        if (known[1] == term[1] or known[-1] == term[-1]) and -2 < len(known) - len(term) < 2 and _is_typo(term, known):
            return known
    return term


def _is_typo(typed: str, known: str) -> bool:
    """Whether one letter is dropped, added or changed, or two are swapped."""
    same = 0
    for first, second in zip(typed, known):
        if first != second:
            break
        same += 1
    typed, known = typed[same:], known[same:]
    swapped = typed[1::-1] + typed[2:]
    return typed[1:] in (known, known[1:]) or typed == known[1:] or swapped == known
