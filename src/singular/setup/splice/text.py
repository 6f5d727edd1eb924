"""What the syntaxes share at the level of characters: line ends, quoting, and lists in brackets."""

from __future__ import annotations

import json
import re
from typing import NamedTuple, Union

KeyPath = tuple[Union[str, int], ...]

DOUBLE_QUOTED = r'"[^"\\]*(?:\\.[^"\\]*)*"'
# JSON may hold these as they are, but TOML or YAML may not.
_UNSAFE = re.compile("[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")


class SpliceError(ValueError):
    """The text is broken or ambiguous, and must be left as it is."""


class Item(NamedTuple):
    """The span of one item in brackets. `comma` is the offset of the comma that follows, or -1."""

    start: int
    end: int
    comma: int


def newline_of(text: str) -> str:
    return "\r\n" if text[: text.find("\n") + 1].endswith("\r\n") else "\n"


def line_start(text: str, offset: int) -> int:
    return text.rfind("\n", 0, offset) + 1


def line_end(text: str, offset: int) -> int:
    """The offset past this line's break."""
    return text.find("\n", offset) + 1 or len(text)


def without_last_break(text: str) -> str:
    return text[:-2] if text.endswith("\r\n") else text.removesuffix("\n")


def quoted(text: str) -> str:
    """A string in the form that both TOML and YAML read."""
    return _UNSAFE.sub(lambda match: f"\\u{ord(match[0]):04x}", json.dumps(text, ensure_ascii=False))


def token_pattern(strings: str, comment: str) -> re.Pattern[str]:
    return re.compile(rf"(?P<gap>\s+|{comment})|{strings}|[^\s,:=\[\]{{}}]+|.", re.S)


def items_in(text: str, opening: int, tokens: re.Pattern[str]) -> tuple[list[Item], int]:
    """The items of the bracket at `opening`, and the offset of its closing one."""
    items: list[Item] = []
    depth, start, end = 0, -1, -1
    for token in tokens.finditer(text, opening + 1):
        if token["gap"]:
            continue
        if not depth and token[0] in (",", "]", "}"):
            if start >= 0:
                items.append(Item(start, end, token.start() if token[0] == "," else -1))
            if token[0] != ",":
                return items, token.start()
            start = -1
        else:
            depth += (token[0] in ("[", "{")) - (token[0] in ("]", "}"))
            start, end = token.start() if start < 0 else start, token.end()
    raise SpliceError("a bracket is never closed")


def with_item(text: str, opening: int, items: list[Item], item: str) -> str:
    """Add a last item on the line of the one before it."""
    at = items[-1].end if items else opening + 1
    return text[:at] + (", " if items else "") + item + text[at:]


def without_item(text: str, items: list[Item], index: int) -> str:
    """Remove an item with the blanks before it, and one comma. Comments stay."""
    start, end, comma = items[index]
    start = len(text[:start].rstrip(" \t\r\n"))
    if index:
        comma = items[index - 1].comma
        return text[:comma] + text[comma + 1 : start] + text[end:]
    return text[:start] + (text[end:comma] + text[comma + 1 :] if comma >= 0 else text[end:])
