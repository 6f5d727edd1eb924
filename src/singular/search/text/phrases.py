"""Finding a phrase in a text as whole words, in any letter case. Unlike terms, nothing is stemmed or dropped."""

from __future__ import annotations

from zlib import crc32

from singular.search.text.query import typed_lines
from singular.search.text.terms import Memo, is_unspaced, stems
from singular.search.text.word_table import WORDS

# A longer phrase has the hash of its start.
HASHED_TOKENS = 6
# Among other words, one word counts only with this weight, and only if the ranker has not counted it already.
RARE_WORD = 5.0
# Goes before a cue that counts only as the whole prompt, so that no longer prompt brings its skill up.
_ALONE = "\0 "


def _spaced_character(code: int) -> str:
    character = chr(code).replace("’", "'")
    if character.isascii():
        return character if character.isalnum() or character == "_" else f" {character} "
    from unicodedata import category

    return character if category(character)[0] in "LMN" and not is_unspaced(character) else f" {character} "


_SPACED = Memo(_spaced_character, 50_000)


def tokens(text: str) -> list[str]:
    """The words and marks. Each character of an unspaced script is a token, since nothing shows where a word ends."""
    if not text.isascii():
        from unicodedata import normalize

        text = normalize("NFKC", text)
    return text.casefold().translate(_SPACED).split()


def spaced(text: str) -> str:
    """A form in which `spaced(phrase) in spaced(text)` finds whole words."""
    return f" {' '.join(tokens(text))} "


def phrase_hash(phrase: str) -> int:
    return crc32("".join([f"{token} " for token in tokens(phrase)[:HASHED_TOKENS]]).encode("utf-8", "replace"))


def word_count(text: str) -> float:
    return sum([0.5 if is_unspaced(word[0]) else 1 for word in tokens(text) if word[0].isalnum()])


def weight_of(text: str) -> float:
    return sum([WORDS[term].weight for term in set(stems(text))])


def counts_among_others(phrase: str, summary: str) -> bool:
    """Whether a phrase means anything in a longer prompt. `summary` is its skill's name and description."""
    if word_count(phrase) >= 2:
        return True
    return phrase.isascii() and weight_of(phrase) >= RARE_WORD and spaced(phrase) not in spaced(summary)


def cue_of_phrase(phrase: str, summary: str) -> str:
    return phrase if counts_among_others(phrase, summary) else _ALONE + phrase


def cue_hashes(text: str) -> dict[int, int]:
    """The hash of every cue that `text` could hold, with its length in tokens."""
    parts = " \n".join([*tokens(text), ""]).encode("utf-8", "replace").split(b"\n")[:-1]
    lines = [line for line in typed_lines(text) if any(map(str.isalnum, line))]
    starts = [0]
    if len(lines) == 1 and word_count(lines[0]) < 2:
        starts.append(crc32(_ALONE.encode()))
    lengths = {}
    for start in starts:
        run = [start] * len(parts)
        for length in range(HASHED_TOKENS):
            run = list(map(crc32, parts[length:], run))
            lengths.update(dict.fromkeys(run, length + 1))
    return lengths
