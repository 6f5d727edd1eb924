"""JSON, edited in the file's own indentation and line ends."""

from __future__ import annotations

import json
import re
from typing import Any, NoReturn

from singular.setup.splice import KeyPath, SpliceError, value_at
from singular.setup.splice.text import Brackets, line_start, newline_of
from singular.system.json_files import DOUBLE_QUOTED, json_error_cause, without_comments, without_trailing_commas

_BLANKS = " \t\r\n"
_KEY = re.compile(rf"({DOUBLE_QUOTED})\s*:\s*")


def _refuse_constant(word: str) -> NoReturn:
    raise ValueError(f"{word} is not a JSON value")


class JsonText:
    """The JSON syntax. `comments` and trailing `commas` are for hosts that accept them in their file."""

    def __init__(self, *, comments: bool = False, commas: bool = False) -> None:
        self._comments, self._commas = comments, commas

    def parse(self, text: str) -> dict[str, Any] | None:
        plain = self._plain(text)
        if not plain.strip(_BLANKS):
            return None
        try:
            document = json.loads(
                without_trailing_commas(plain) if self._commas else plain, parse_constant=_refuse_constant
            )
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
        container = _container(plain, path[:-1])
        opening, items, closing = container.opening, container.items, container.closing
        label = "" if isinstance(path[-1], int) else json.dumps(path[-1], ensure_ascii=False) + ": "
        has_comma = bool(items) and items[-1].comma >= 0
        if items and "\n" not in text[opening:closing]:
            if has_comma:
                at = items[-1].comma + 1
                return f"{text[:at]} {label}{json.dumps(value, ensure_ascii=False)},{text[at:]}"
            return container.with_item(text, label + json.dumps(value, ensure_ascii=False))
        outer = _indent_at(plain, opening)
        unit = _indent_unit(plain)
        inner = _indent_at(plain, items[-1].start) if items else outer + unit
        lines = "\n" + label + json.dumps(value, indent=unit, ensure_ascii=False)
        member = lines.replace("\n", newline + inner)
        if not items:
            return text[: opening + 1] + member + newline + outer + text[opening + 1 :]
        # A comment after the last item stays with that item.
        last, tail = items[-1].end, len(text[:closing].rstrip(_BLANKS))
        if has_comma:
            return text[:tail] + member + "," + text[tail:]
        return text[:last] + "," + text[last:tail] + member + text[tail:]

    def replace(self, text: str, path: KeyPath, value: Any) -> str:
        plain = self._plain(text)
        item, start, end = _value_span(plain, path)
        lines = json.dumps(value, indent=_indent_unit(plain) if "\n" in text[start:end] else None, ensure_ascii=False)
        return text[:start] + lines.replace("\n", newline_of(text) + _indent_at(plain, item)) + text[end:]

    def delete(self, text: str, path: KeyPath) -> str:
        plain = self._plain(text)
        container = _container(plain, path[:-1])
        if not path:
            return text[: container.opening] + text[container.closing + 1 :].removeprefix(newline_of(text))
        offset = _locate(plain, container, path[-1])[0]
        _, end, comma = next(item for item in container.items if item.start == offset)
        if comma >= 0:
            before, after = text[:offset].rstrip(_BLANKS), text[end:comma] + text[comma + 1 :]
            # What follows on the line must not join a comment that ends the line before.
            is_exposed = plain[len(before) - 1] == " " and after.partition("\n")[0].strip(_BLANKS)
            return text[:offset] + after.lstrip(" ") if is_exposed else before + after
        if len(container.items) == 1:
            end = container.items[0].end
            text = text[:end] + text[end:].removeprefix(newline_of(text) + _indent_at(plain, container.opening))
        return container.without_item(text, offset)

    def _plain(self, text: str) -> str:
        """`text` with its comments blanked out, so that offsets hold."""
        return without_comments(text) if self._comments else text


def _container(text: str, path: KeyPath) -> Brackets:
    container = Brackets(text, text.index("{"))
    for key in path:
        opening = _locate(text, container, key)[1]
        if text[opening] not in "[{":
            raise SpliceError(f'"{key}" is null')
        container = Brackets(text, opening)
    return container


def _locate(text: str, container: Brackets, key: str | int) -> tuple[int, int]:
    """The offsets of the item with this key or index, and of its value."""
    if isinstance(key, int):
        return container.items[key].start, container.items[key].start
    labels = (_KEY.match(text, item.start) for item in container.items)
    found = [label.span() for label in labels if label and json.loads(label[1]) == key]
    if len(found) != 1:
        raise SpliceError(f'"{key}" is there {len(found)} times')
    return found[0]


def _value_span(text: str, path: KeyPath) -> tuple[int, int, int]:
    """Where the item at `path` starts, and where its value starts and ends."""
    container = _container(text, path[:-1])
    item, start = _locate(text, container, path[-1])
    return item, start, next(span.end for span in container.items if span.start == item)


def _indent_unit(text: str) -> str:
    return first[1] if (first := re.search(r'\n([ \t]+)"', text)) else "  "


def _indent_at(text: str, offset: int) -> str:
    line = text[line_start(text, offset) : offset]
    return line.removesuffix(line.lstrip(" \t"))


def with_literal(text: str, key: str, literal: str) -> tuple[str, str]:
    """Valid JSON with `literal` as the text of a top-level key's value, and the text that was there."""
    _, start, end = _value_span(text, (key,))
    edited = text[:start] + literal + text[end:]
    if value_at(JSON, edited, ()).keys() != value_at(JSON, text, ()).keys():
        raise SpliceError(f'"{key}" cannot be changed without changing something else')
    return edited, text[start:end]


JSON = JsonText()
JSON_WITH_COMMENTS = JsonText(comments=True)
JSON_WITH_COMMAS = JsonText(comments=True, commas=True)
