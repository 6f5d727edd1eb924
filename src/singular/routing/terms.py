"""Text to terms, the same way for prompts and skills."""

from __future__ import annotations

from singular.routing.stemmer import stem

_STOP_TEXT = """a about after all also am an and any are as at be been but by can could did do does for from had has have
how i if in into is it its just me my no not of on or our out please s should so some t than that the their them then
there these they this those to up us was we were what when where which who why will with would you your"""
_STOP = frozenset(_STOP_TEXT.split())
_SEPARATORS = bytes(code if code > 127 or chr(code).isalnum() else 32 for code in range(256))
_known: dict[str, str] = {}


def stems(text: str) -> list[str]:
    """The stems of the words of `text`, in order, without stop words."""
    words = text.lower().encode("utf-8", "replace").translate(_SEPARATORS).decode().split()
    if len(_known) > 200_000:
        _known.clear()
    for word in set(words).difference(_known):
        _known[word] = "" if word in _STOP else stem(word)
    return list(filter(None, map(_known.__getitem__, words)))
