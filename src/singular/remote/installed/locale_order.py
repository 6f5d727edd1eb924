"""The order of JavaScript's `localeCompare`, by which the `skills` CLI sorts paths for its first hash.

For ASCII it is exact: punctuation, then digits, then letters, and case only breaks a tie. Beyond that it is a guess.
"""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable, Mapping

_ASCII = " _-,;:!?.'\"()[]{}@*/\\&#%`^+<=>|~$0123456789abcdefghijklmnopqrstuvwxyz"
_RANKS = {character: rank for rank, character in enumerate(_ASCII)}
# These order even ASCII in their own way: Czech has "ch" after "h", and Danish "aa" last.
_OTHER_ORDERS = (
    "az blo br bs ceb cs cy da dsb ee et fil fo fy ha haw hr hsb hu ig lt lv mt nb nn no om sk sq sr th to tr uz yo"
)


def locale_key(text: str) -> tuple[list[int], list[bool], list[bool]]:
    decomposed = unicodedata.normalize("NFD", text)
    accents = [bool(unicodedata.combining(character)) for character in decomposed]
    letters = [character for character, accent in zip(decomposed, accents) if not accent]
    ranks = [_RANKS.get(letter, len(_RANKS) + ord(letter)) for letter in "".join(letters).lower()]
    return ranks, accents, [letter.isupper() for letter in letters]


def is_order_certain(texts: Iterable[str], variables: Mapping[str, str]) -> bool:
    """Whether plain ASCII settles every comparison, for a user with these variables."""
    starts = sorted((start.lower(), start == text) for text in texts for start in re.split("[^ -~]", text)[:1])
    locale = next(filter(None, map(variables.get, ("LC_ALL", "LC_MESSAGES", "LANG"))), "")
    if len(starts) > 1 and re.split("[^a-z]", locale)[0] in _OTHER_ORDERS.split():
        return False
    pairs = zip(starts, starts[1:])
    return not any(later.startswith(start) and not is_whole for (start, is_whole), (later, _) in pairs)
