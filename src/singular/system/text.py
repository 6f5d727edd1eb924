"""Making other people's text safe to show in a terminal or on one line of a model's context."""

from __future__ import annotations

import time

# Starts every line that Singular adds to a conversation.
TAG = "[singular]"
# Emoji and several scripts need these two between visible characters.
_JOINERS = "\u200c\u200d"
# Invisible, although `str.isprintable` accepts them: fillers, and selectors that can carry hidden bytes.
_BLANKS = "\u034f\u115f\u1160\u17b4\u17b5\u2800\u3164\uffa0"


def _is_hidden(character: str) -> bool:
    if character in _BLANKS or "\U000e0000" <= character <= "\U000e0fff" or "\ufe00" <= character <= "\ufe0d":
        return True
    if character.isprintable() or character in "\n\t":
        return False
    import unicodedata

    # Unassigned code points stay: this Python may simply be older than the emoji.
    return unicodedata.category(character) not in ("Cn", "Zs")


def visible(text: str) -> str:
    """`text` without control, bidirectional and hidden characters. Line breaks and tabs stay."""
    hidden = {character for character in set(text) if _is_hidden(character)}
    if not hidden:
        return text
    return "".join(
        character
        for position, character in enumerate(text)
        if character not in hidden or (character in _JOINERS and _joins(text, position, hidden))
    )


def _joins(text: str, position: int, hidden: set[str]) -> bool:
    neighbours = text[position - 1 : position + 2 : 2] if position else ""
    return len(neighbours) == 2 and not any(other.isascii() or other in hidden for other in neighbours)


def one_line(text: str, limit: int = 0) -> str:
    """`text` as one visible line, cut with an ellipsis at `limit` characters if that is given."""
    line = " ".join(visible(" ".join(text.split())).split())
    return line[: limit - 1].rstrip() + "…" if 0 < limit < len(line) else line


def utf16_length(text: str) -> int:
    """The length by which hosts limit hook output: an emoji counts twice."""
    return len(text) if text.isascii() else len(text) + sum(character > "\uffff" for character in text)


def time_ago(moment: float) -> str:
    seconds = max(int(time.time() - moment), 0)
    size, unit = next(pair for pair in ((86400, "day"), (3600, "hour"), (60, "minute"), (0, "")) if seconds >= pair[0])
    return f"{counted(seconds // size, unit)} ago" if size else "just now"


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"
