"""Splits text into terms, the same way for prompts and skills.

A term is a whole word, so `key` never matches "keyboard". Case, accents and endings are dropped, a short form is
replaced by the long one, and an identifier gives its parts too. Unspaced scripts give pairs of characters.
"""

from __future__ import annotations

from sys import intern
from zlib import crc32

from singular.search.text.lexicon import ALIASES, SPELLED_WITH_SYMBOLS, STOP_WORDS
from singular.search.text.stemmer import stem

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable
    from typing import Any

MAX_WORD = 40  # Anything longer is a hash or encoded data.
_PUNCTUATION = bytes([*range(48), *b":;<=>?@[\\]^_`{|}~\x7f"])
_SEPARATORS = bytes.maketrans(_PUNCTUATION, b" " * len(_PUNCTUATION))
_SHAPES = b"0" * 65 + b"A" * 26 + b"0" * 6 + b"a" * 26 + b"0" * 133


class Memo(dict):  # type: ignore[type-arg]
    """A bounded cache of `compute`. A hit is a plain dict look-up, which is quicker than any call."""

    def __init__(self, compute: Callable[[Any], object], limit: int) -> None:
        self._compute, self._limit = compute, limit

    def __missing__(self, key: object) -> object:
        if len(self) > self._limit:
            self.clear()
        return self.setdefault(key, self._compute(key))


def _word_terms(word: bytes) -> tuple[str, ...]:
    spaced = _ascii_terms(word.decode()) if word.isascii() else _unicode_terms(word.decode())
    return tuple(map(intern, spaced.split()))


_vocabulary: dict[bytes, tuple[str, ...]] = Memo(_word_terms, 200_000)


def words(text: str) -> list[bytes]:
    data = text.encode("utf-8", "replace")
    for spelling, word in SPELLED_WITH_SYMBOLS:
        data = data.replace(spelling, word)
    return data.translate(_SEPARATORS).split()


def stems(text: str) -> list[str]:
    """The terms of `text`, in order, without stop words."""
    return [term for terms in map(_vocabulary.__getitem__, words(text)) for term in terms]


def term_hash(term: str) -> int:
    return crc32(term.encode())


def term_hashes(terms: Iterable[str]) -> list[int]:
    return list(map(crc32, map(str.encode, terms)))


def pair_hashes(hashes: list[int]) -> list[int]:
    """A hash for each pair of adjacent terms."""
    return [first >> 1 ^ second for first, second in zip(hashes, hashes[1:])]


def _term(word: str) -> str:
    if word in STOP_WORDS or len(word) > MAX_WORD:
        return ""
    long_form = ALIASES.get(word)
    return " ".join(map(stem, long_form.split("_"))) if long_form else stem(word)


def _ascii_terms(word: str) -> str:
    lower = word.lower()
    if word == lower:
        return _term(word)
    whole = " ".join(_vocabulary[lower.encode()])
    if word[1:].islower() or word.isupper() or not whole or lower in ALIASES:
        return whole
    parts = _identifier_parts(word)
    if len(parts) == 1:
        return whole
    return " ".join([whole, *[term for part in parts if len(part) > 2 for term in _vocabulary[part.lower().encode()]]])


def _identifier_parts(word: str) -> list[str]:
    """`parseHTTPHeader` as parse, HTTP and Header."""
    shape = word.encode().translate(_SHAPES)
    cuts = [i for i in range(1, len(word)) if shape[i - 1 : i + 1] == b"aA" or shape[i - 1 : i + 2] == b"AAa"]
    return [word[start:end] for start, end in zip([0, *cuts], [*cuts, len(word)])]


def _is_unspaced(character: str) -> bool:
    """Thai, kana, Han and Hangul, whose words run together or take particles."""
    return "\u0e00" <= character <= "\u0eff" or "\u3040" <= character <= "\ud7af" or character >= "\U00020000"


def _unicode_terms(word: str) -> str:
    from unicodedata import category, normalize

    letters = []
    previous = False
    for character in normalize("NFKC", word):
        unspaced = _is_unspaced(character)
        if unspaced != previous:
            letters.append(" ")
        previous = unspaced
        if category(character)[0] not in "LMN":
            letters.append(" ")
        elif unspaced or character.isascii():
            letters.append(character)
        else:
            letters += [part for part in normalize("NFD", character.casefold()) if not "\u0300" <= part <= "\u036f"]
    terms: list[str] = []
    for run in "".join(letters).split():
        if run.isascii():
            terms.append(_ascii_terms(run))
        elif _is_unspaced(run[0]):
            terms += [run[i : i + 2] for i in range(max(1, len(run) - 1))]
        else:
            terms.append(_term(run.casefold()))
    return " ".join(terms)
