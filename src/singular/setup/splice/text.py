"""What the syntaxes share at the level of characters: line ends, quoting, and lists in brackets."""

from __future__ import annotations

import json
import re
from typing import NamedTuple

from singular.setup.splice import SpliceError
from singular.system.json_files import DOUBLE_QUOTED

# JSON may hold these as they are, but TOML or YAML may not.
_UNSAFE = re.compile("[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")


class ItemSpan(NamedTuple):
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


class Brackets:
    """The comma-separated items from the bracket at `opening` to its `closing` one. `strings` matches a string."""

    def __init__(self, text: str, opening: int, strings: str = DOUBLE_QUOTED + "|'[^']*'") -> None:
        self.opening = opening
        self.items: list[ItemSpan] = []
        tokens = re.compile(rf"(?P<gap>\s+|#[^\n]*)|{strings}|[^\s,:=\[\]{{}}]+|.", re.S)
        depth, start, end = 0, -1, -1
        for token in tokens.finditer(text, opening + 1):
            if token["gap"]:
                continue
            if not depth and token[0] in (",", "]", "}"):
                if start >= 0:
                    self.items.append(ItemSpan(start, end, token.start() if token[0] == "," else -1))
                if token[0] != ",":
                    self.closing = token.start()
                    return
                start = -1
            else:
                depth += (token[0] in ("[", "{")) - (token[0] in ("]", "}"))
                start, end = token.start() if start < 0 else start, token.end()
        raise SpliceError("a bracket is never closed")

    def with_item(self, text: str, item: str) -> str:
        """Add a last item on the line of the one before it."""
        at = self.items[-1].end if self.items else self.opening + 1
        return text[:at] + (", " if self.items else "") + item + text[at:]

    def without_item(self, text: str, offset: int) -> str:
        """Remove the item at `offset`, with the blanks before it and one comma. Comments stay."""
        index = sum(item.end <= offset for item in self.items)
        start, end, comma = self.items[index]
        start = len(text[:start].rstrip(" \t\r\n"))
        if index:
            comma = self.items[index - 1].comma
            return text[:comma] + text[comma + 1 : start] + text[end:]
        return text[:start] + (text[end:comma] + text[comma + 1 :] if comma >= 0 else text[end:])
