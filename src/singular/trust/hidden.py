"""Finds and removes invisible characters, except those that emoji and some scripts need."""

from __future__ import annotations

import re

from singular.system.text import visible

_FLAGS = "|".join("".join(chr(0xE0000 + ord(letter)) for letter in code) for code in ("gbeng", "gbsct", "gbwls"))
_JOINING_SCRIPTS = "\u0620-\u065f\u066e-\u06d3\u0900-\u0dff"
_UNSPACED_SCRIPTS = "\u0e01-\u0edf\u1000-\u109f\u1780-\u17b3\u17b6-\u17dd"
# Each needs a visible character beside it, so none can spell a message. This pattern and the next are compiled on
# demand, since that is slow.
_NEEDED = (
    f"(?m)(\U0001f3f4(?:{_FLAGS})\U000e007f"
    "|[\u3400-\u9fff\U00020000-\U0002fa1d][\ufe00-\ufe02\U000e0100-\U000e011f]"
    f"|[{_JOINING_SCRIPTS}][\u200c\u200d]"
    f"|[{_UNSPACED_SCRIPTS}]\u200b"
    # How Markdown authors show a fence inside a fence.
    "|^\u200b```(?!!))"
)
_SELECTORS = "(?<![\u00a9-\ufe0d\ufe10-\U0001faff#*0-9])[\ufe0e\ufe0f]+|(?<=[\ufe0e\ufe0f])[\ufe0e\ufe0f]+"
_LINE_ENDS = re.compile("\r\n?|[\x0b\x0c\x85\u2028\u2029]")
# Ordinary typography: the soft hyphen, the marks of right-to-left text, the word joiner, a blank Braille cell.
_TYPOGRAPHY = "\xad\u061c\u200e\u200f\u2060\ufeff"
_HARMLESS = re.compile(f"(?<![{_TYPOGRAPHY}])[{_TYPOGRAPHY}](?![{_TYPOGRAPHY}])|\u2800+")
_DISGUISING = re.compile("[\u202a-\u202e\u2066-\u2069\U000e0000-\U000e007f]")
_NOT_PLAIN_ASCII = re.compile(r"[^\t\n\r -~]")
_TERMINAL_CODES = re.compile(r"\x1b\[[0-?]{0,40}[ -/]{0,4}[@-~]")


def with_plain_line_ends(text: str) -> str:
    return _LINE_ENDS.sub("\n", text)


def without_hidden(text: str) -> str:
    """`text`, whose line ends are LF, without control, bidirectional and invisible characters."""
    text = _TERMINAL_CODES.sub("", text)
    if visible(text) != text:
        pieces = re.split(_NEEDED, text)
        pieces[::2] = map(visible, pieces[::2])
        text = "".join(pieces)
    return re.sub(_SELECTORS, "", text) if "\ufe0f" in text or "\ufe0e" in text else text


def hidden_character(text: str, *, in_code: bool = False) -> tuple[int, str] | None:
    """The line and code point of the first character that hides or disguises text. Code may hold control codes."""
    if not _NOT_PLAIN_ASCII.search(text):
        return None
    text = with_plain_line_ends(text)
    # The pattern is slow, and most text has none of its characters.
    if any(character in text for character in _TYPOGRAPHY + "\u2800"):
        text = _HARMLESS.sub("", text)
    cleaned = _DISGUISING.sub("", text) if in_code else without_hidden(text)
    if cleaned == text:
        return None
    position = next((at for at, (old, new) in enumerate(zip(text, cleaned)) if old != new), len(cleaned))
    return text.count("\n", 0, position) + 1, f"U+{ord(text[position]):04X}"
