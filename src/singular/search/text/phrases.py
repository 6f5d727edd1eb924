"""Finding a phrase in a text as whole words, in any letter case. Unlike terms, nothing is stemmed or dropped."""

from __future__ import annotations

from zlib import crc32

from singular.search.text.terms import Memo, is_unspaced

# A longer phrase has the hash of its start.
HASHED_TOKENS = 6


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


def phrase_hashes(text: str) -> list[list[int]]:
    """The hash of every run of tokens in `text`: those of one token, then those of two, and so on."""
    parts = " \n".join([*tokens(text), ""]).encode("utf-8", "replace").split(b"\n")[:-1]
    runs = [list(map(crc32, parts))]
    for length in range(1, HASHED_TOKENS):
        runs.append(list(map(crc32, parts[length:], runs[-1])))
    return runs
