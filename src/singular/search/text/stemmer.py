"""The Porter stemmer (M. F. Porter, 1980), arranged so that most words cost a few look-ups."""

from __future__ import annotations

_SHAPES = bytes.maketrans(b"aeioubcdfghjklmnpqrstvwxz", b"v" * 5 + b"c" * 20)
_DERIVED = {
    "ational": "ate", "tional": "tion", "enci": "ence", "anci": "ance", "izer": "ize", "bli": "ble", "alli": "al",
    "entli": "ent", "eli": "e", "ousli": "ous", "ization": "ize", "ation": "ate", "ator": "ate", "alism": "al",
    "iveness": "ive", "fulness": "ful", "ousness": "ous", "aliti": "al", "iviti": "ive", "biliti": "ble", "logi": "log",
}  # fmt: skip
_ADJECTIVAL = {"icate": "ic", "ative": "", "alize": "al", "iciti": "ic", "ical": "ic", "ful": "", "ness": ""}
_RESIDUAL = dict.fromkeys(
    ("al", "ance", "ence", "er", "ic", "able", "ible", "ant", "ement", "ment", "ent", "ou", "ism", "ate", "iti",
     "ous", "ive", "ize"), "",
) | {"sion": "s", "tion": "t"}  # fmt: skip
_STEPS = [
    (tuple(sorted(table, key=len, reverse=True)), table, least)
    for table, least in ((_DERIVED, 1), (_ADJECTIVAL, 1), (_RESIDUAL, 2))
]


def _shape(word: str) -> bytes:
    """The word as consonants and vowels: b"cvc" for "hop"."""
    return word.encode().translate(_SHAPES).replace(b"cy", b"cv").replace(b"y", b"c")


def _is_short(word: str) -> bool:
    shape = _shape(word)
    return shape.count(b"vc") == 1 and shape.endswith(b"cvc") and word[-1] not in "wxy"


def _uninflected(word: str) -> str:
    if word[-1] == "s":
        word = word[:-2] if word.endswith(("sses", "ies")) else word if word[-2] == "s" else word[:-1]
    if word.endswith("eed"):
        return word[:-1] if b"vc" in _shape(word[:-3]) else word
    if not word.endswith(("ed", "ing")):
        return word
    root = word[:-2] if word[-1] == "d" else word[:-3]
    if b"v" not in _shape(root):
        return word
    if root.endswith(("at", "bl", "iz")) or _is_short(root):
        return root + "e"
    return root[:-1] if root[-2:] == root[-1] * 2 and root[-1] not in "aeioulsz" else root


def stem(word: str) -> str:
    """The stem of a lower-case word. Anything but ASCII letters is left alone."""
    if len(word) < 3 or not (word.isascii() and word.isalpha()):
        return word
    word = _uninflected(word)
    if word[-1] == "y" and b"v" in _shape(word[:-1]):
        word = word[:-1] + "i"
    for suffixes, table, least in _STEPS:
        if word.endswith(suffixes):
            for suffix in suffixes:
                if word.endswith(suffix):
                    root = word[: -len(suffix)] + table[suffix]
                    if _shape(root if least == 2 else word[: -len(suffix)]).count(b"vc") >= least:
                        word = root
                    break
    if word[-1] == "e":
        measure = _shape(word[:-1]).count(b"vc")
        if measure > 1 or (measure == 1 and not _is_short(word[:-1])):
            word = word[:-1]
    return word[:-1] if word.endswith("ll") and _shape(word).count(b"vc") > 1 else word
