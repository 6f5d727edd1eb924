"""JSON, edited in the file's own indentation and line ends."""

from __future__ import annotations

import json
import re
from typing import Any, NoReturn

from singular.setup.splice.text import (
    DOUBLE_QUOTED,
    Item,
    KeyPath,
    SpliceError,
    items_in,
    line_start,
    newline_of,
    token_pattern,
    with_item,
    without_item,
)
from singular.system.json_files import json_error_cause

_BLANKS = " \t\r\n"
_TOKENS = token_pattern(DOUBLE_QUOTED, "(?!)")
# A string or comment that is never closed matches to the end, so that no text is scanned twice.
_STRING_OR_COMMENT = re.compile(DOUBLE_QUOTED + r"?|//[^\r\n]*|/\*(?:.*?\*/|(.*))", re.S)
_KEY = re.compile(rf"({DOUBLE_QUOTED})\s*:\s*")
_INDENT = re.compile(r"[ \t]*")


def _refuse_constant(word: str) -> NoReturn:
    raise ValueError(f"{word} is not a JSON value")


def _blanked(token: re.Match[str]) -> str:
    return token[0] if token[0][0] == '"' or token[1] is not None else re.sub(r"[^\n]", " ", token[0])


class JsonText:
    """The JSON syntax. `comments` is for hosts that accept them in their file."""

    def __init__(self, *, comments: bool = False) -> None:
        self._comments = comments

    def parse(self, text: str) -> dict[str, Any] | None:
        plain = self._plain(text)
        if not plain.strip(_BLANKS):
            return None
        try:
            document = json.loads(plain, parse_constant=_refuse_constant)
        except ValueError as error:
            raise SpliceError(f"it is not valid JSON: {json_error_cause(error)}") from error
        except RecursionError:
            raise SpliceError("it is nested too deeply") from None
        if not isinstance(document, dict):
            raise SpliceError("it does not hold a JSON object in braces")
        return document

    def insert(self, text: str, path: KeyPath, value: Any) -> str:
        newline, plain = newline_of(text), self._plain(text)
        if not path:
            return json.dumps(value, indent=2, ensure_ascii=False).replace("\n", newline) + newline + text
        opening, items, closing = _container(plain, path[:-1])
        label = "" if isinstance(path[-1], int) else json.dumps(path[-1], ensure_ascii=False) + ": "
        if items and "\n" not in text[opening:closing]:
            return with_item(text, opening, items, label + json.dumps(value, ensure_ascii=False))
        outer = _indent_at(plain, opening)
        unit = _indent_unit(plain)
        inner = _indent_at(plain, items[-1].start) if items else outer + unit
        lines = "\n" + label + json.dumps(value, indent=unit, ensure_ascii=False)
        member = lines.replace("\n", newline + inner)
        if not items:
            return text[: opening + 1] + member + newline + outer + text[opening + 1 :]
        # A comment after the last item stays with that item.
        last, tail = items[-1].end, len(text[:closing].rstrip(_BLANKS))
        return text[:last] + "," + text[last:tail] + member + text[tail:]

    def delete(self, text: str, path: KeyPath) -> str:
        plain = self._plain(text)
        opening, items, closing = _container(plain, path[:-1])
        if not path:
            return text[:opening] + text[closing + 1 :].removeprefix(newline_of(text))
        index = _index(plain, items, path[-1])
        if len(items) == 1:
            end = items[0].end
            text = text[:end] + text[end:].removeprefix(newline_of(text) + _indent_at(plain, opening))
        return without_item(text, items, index)

    def _plain(self, text: str) -> str:
        """`text` with its comments blanked out, so that offsets hold."""
        return _STRING_OR_COMMENT.sub(_blanked, text) if self._comments else text


def _container(text: str, path: KeyPath) -> tuple[int, list[Item], int]:
    opening = text.index("{")
    items, closing = items_in(text, opening, _TOKENS)
    for key in path:
        start = items[_index(text, items, key)].start
        label = _KEY.match(text, start)
        opening = label.end() if label else start
        if text[opening] not in "[{":
            raise SpliceError(f'"{key}" is null')
        items, closing = items_in(text, opening, _TOKENS)
    return opening, items, closing


def _index(text: str, items: list[Item], key: str | int) -> int:
    if isinstance(key, int):
        return key
    labels = (_KEY.match(text, item.start) for item in items)
    found = [index for index, label in enumerate(labels) if label and json.loads(label[1]) == key]
    if len(found) != 1:
        raise SpliceError(f'"{key}" is there {len(found)} times')
    return found[0]


def _indent_at(text: str, offset: int) -> str:
    indent = _INDENT.match(text, line_start(text, offset))
    return indent[0] if indent else ""


def _indent_unit(text: str) -> str:
    first = re.search(r'\n([ \t]+)"', text)
    return first[1] if first else "  "


JSON = JsonText()
JSON_WITH_COMMENTS = JsonText(comments=True)
