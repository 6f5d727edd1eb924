"""TOML 1.0, and the inline tables over several lines that 1.1 allows.

The reader gives the position of each key. `tomllib` does not, and Python 3.9 lacks it.
"""

from __future__ import annotations

import re
from typing import Any, NamedTuple, NoReturn

from singular.setup.splice import KeyPath, SpliceError
from singular.setup.splice.text import Brackets, line_end, line_start, newline_of, quoted, without_last_break

MAX_DEPTH = 100

_CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f]|\r(?!\n)")
_BLANKS = re.compile(r"[ \t]*")
_GAP = re.compile(r"(?:[ \t\r\n]+|#[^\n]*)*")
_LINE_END = re.compile(r"[ \t]*(?:#[^\n]*)?(?:\r?\n|\Z)")
_LONG_STRING = r'"""(?:[^"\\]+(?=["\\])|\\.|"{1,2}(?!"))*"{3,5}' + r"|'''.*?'{3,5}"
_SHORT_STRING = r'"[^"\\\n]*(?:\\[^\n][^"\\\n]*)*"' + r"|'[^'\n]*'"
_STRING = re.compile(f"{_LONG_STRING}|{_SHORT_STRING}", re.S)
_KEY = re.compile(rf"[A-Za-z0-9_-]+|{_SHORT_STRING}")
_ESCAPE = re.compile(r"\\(?:u([0-9a-fA-F]{4})|U([0-9a-fA-F]{8})|([ \t]*\n[ \t\n]*)|(.))", re.S)
_ESCAPES = dict(zip('btnfr"\\', '\b\t\n\f\r"\\'))
_DIGITS = "[0-9](?:_?[0-9])*"
_TIME = r"(?:[01][0-9]|2[0-3]):[0-5][0-9]:[0-5][0-9](?:\.[0-9]+)?"
_BARE = re.compile(
    rf"true|false|[0-9]{{4}}-[0-9]{{2}}-[0-9]{{2}}(?:[Tt ]{_TIME}(?:[Zz]|[+-][0-9]{{2}}:[0-9]{{2}})?)?|{_TIME}"
    r"|0x[0-9a-fA-F](?:_?[0-9a-fA-F])*|0o[0-7](?:_?[0-7])*|0b[01](?:_?[01])*"
    rf"|[+-]?(?:inf|nan|(?:0|[1-9](?:_?[0-9])*)(?:\.{_DIGITS})?(?:[eE][+-]?{_DIGITS})?)"
)


class Bare(NamedTuple):
    """A date, a time or a number other than plain digits, as it was written."""

    text: str


class Statement(NamedTuple):
    """A header or a `key = value`, by its full path.

    `value` is the value's offset, or -1 for a header. `within` is the offset of the inline table around it, or -1.
    """

    path: tuple[str, ...]
    start: int
    end: int
    value: int = -1
    within: int = -1


class _Table(dict[str, Any]):
    """A table. `origin`, how it was defined, decides whether it can be opened again."""

    def __init__(self, origin: str) -> None:
        self.origin = origin


class _TableArray(list[_Table]):
    pass


class _Reader:
    """Reads `text` into its `root` table and its `statements`."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.at = 0
        self.statements: list[Statement] = []
        self.root = self.document()

    def fail(self, reason: str) -> NoReturn:
        line = self.text.count("\n", 0, self.at) + 1
        raise SpliceError(f"it is not valid TOML: {reason} at line {line}")

    def take(self, pattern: re.Pattern[str], wanted: str = "") -> str:
        found = pattern.match(self.text, self.at) or self.fail(f"expected {wanted}")
        self.at = found.end()
        return found[0]

    def skip(self, mark: str) -> bool:
        found = self.text.startswith(mark, self.at)
        self.at += len(mark) * found
        return found

    def document(self) -> dict[str, Any]:
        if control := _CONTROL.search(self.text):
            self.at = control.start()
            self.fail("a control character")
        root = table = _Table("header")
        path: tuple[str, ...] = ()
        self.take(_GAP)
        while self.at < len(self.text):
            if self.text[self.at] == "[":
                table, path = self.header(root)
            else:
                self.pair(table, path, -1)
            self.take(_LINE_END, "the end of the line")
            self.take(_GAP)
        return root

    def keys(self) -> tuple[str, ...]:
        keys: list[str] = []
        while not keys or self.skip("."):
            self.take(_BLANKS)
            key = self.take(_KEY, "a key")
            keys.append(self.unquoted(key) if key[0] in "\"'" else key)
            self.take(_BLANKS)
            if len(keys) > MAX_DEPTH:
                self.fail(f"nesting past the limit of {MAX_DEPTH}")
        return tuple(keys)

    def header(self, table: _Table) -> tuple[_Table, tuple[str, ...]]:
        start = self.at
        closer = "]]" if self.skip("[[") else "]" * self.skip("[")
        path = self.keys()
        if not self.skip(closer):
            self.fail(f"expected {closer}")
        self.statements.append(Statement(path, start, self.at))
        for key in path[:-1]:
            inner = table.setdefault(key, _Table("implied"))
            table = inner[-1] if isinstance(inner, _TableArray) else inner
            if not isinstance(table, _Table) or table.origin == "inline":
                self.fail(f'"{key}" is defined twice')
        found = table.setdefault(path[-1], _TableArray() if closer == "]]" else _Table("implied"))
        if closer == "]]" and isinstance(found, _TableArray):
            found.append(_Table("header"))
            return found[-1], path
        if closer == "]]" or not isinstance(found, _Table) or found.origin != "implied":
            self.fail(f'"{path[-1]}" is defined twice')
        found.origin = "header"
        return found, path

    def pair(self, table: _Table, path: tuple[str, ...], within: int) -> None:
        start, keys = self.at, self.keys()
        for key in keys[:-1]:
            table = table.setdefault(key, _Table("dotted"))
            if not isinstance(table, _Table) or table.origin not in ("dotted", "implied"):
                self.fail(f'"{key}" is defined twice')
            table.origin = "dotted"
        if keys[-1] in table:
            self.fail(f'"{keys[-1]}" is defined twice')
        if not self.skip("="):
            self.fail("expected =")
        self.take(_BLANKS)
        value = self.at
        table[keys[-1]] = self.value(path + keys)
        self.statements.append(Statement(path + keys, start, self.at, value, within))

    def value(self, path: tuple[str, ...]) -> Any:
        if len(path) > MAX_DEPTH:
            self.fail(f"nesting past the limit of {MAX_DEPTH}")
        first = self.text[self.at : self.at + 1]
        if first in ('"', "'"):
            return self.unquoted(self.take(_STRING, "a closing quote"))
        if first in ("[", "{"):
            return self.collection(path, "]" if first == "[" else "}")
        bare = self.take(_BARE, "a value")
        if bare.isdecimal() and len(bare) < 19:
            return int(bare)
        return {"true": True, "false": False}.get(bare, Bare(bare))

    def collection(self, path: tuple[str, ...], closer: str) -> Any:
        opening, items, table = self.at, [], _Table("inline")
        self.at += 1
        self.take(_GAP)
        while not self.skip(closer):
            if closer == "]":
                items.append(self.value((*path, "")))
            else:
                self.pair(table, path, opening)
            self.take(_GAP)
            if not self.skip(",") and not self.text.startswith(closer, self.at):
                self.fail(f"expected a comma or {closer}")
            self.take(_GAP)
        return items if closer == "]" else table

    def unquoted(self, literal: str) -> str:
        is_long = literal.startswith(literal[0] * 3)
        text = literal[3:-3].replace("\r\n", "\n").removeprefix("\n") if is_long else literal[1:-1]
        return _ESCAPE.sub(self.unescaped, text) if literal[0] == '"' else text

    def unescaped(self, escape: re.Match[str]) -> str:
        if escape[3]:
            return ""
        code = int(escape[1] or escape[2] or "-1", 16)
        if 0 <= code < 0xD800 or 0xDFFF < code <= 0x10FFFF:
            return chr(code)
        return _ESCAPES.get(escape[4]) or self.fail("an unknown escape")


def _key(key: object) -> str:
    return str(key) if re.fullmatch(r"[A-Za-z0-9_-]+", str(key)) else quoted(str(key))


def _pair(key: object, value: Any) -> str:
    return f"{_key(key)} = {_inline(value)}"


def _inline(value: Any) -> str:
    if isinstance(value, dict):
        return "{ " + ", ".join(_pair(*pair) for pair in value.items()) + " }"
    if isinstance(value, list):
        return "[" + ", ".join(map(_inline, value)) + "]"
    if isinstance(value, Bare):
        return value.text
    return quoted(value) if isinstance(value, str) else str(value).lower()


class TomlText:
    """A new table goes at the end of the file, or inside the braces if its parent is an inline table."""

    def parse(self, text: str) -> dict[str, Any]:
        return _Reader(text).root

    def insert(self, text: str, path: KeyPath, value: Any) -> str:
        for statement in _Reader(text).statements:
            if statement.path == path[:-1] and statement.value >= 0:
                return Brackets(text, statement.value, _STRING.pattern).with_item(text, _pair(path[-1], value))
        while len(value) == 1 and isinstance(inner := next(iter(value.values())), dict):
            path, value = (*path, *value), inner
        newline = newline_of(text)
        table = newline.join([f"[{'.'.join(map(_key, path))}]", *(_pair(*pair) for pair in value.items())])
        if not text:
            return table + newline
        return text + newline + table + newline if text.endswith("\n") else text + newline * 2 + table

    def delete(self, text: str, path: KeyPath) -> str:
        statements = _Reader(text).statements
        ours = [statement for statement in statements if statement.path[: len(path)] == path]
        whole_lines = [statement for statement in ours if statement.within < 0]
        for start, end, is_table in reversed(_runs(whole_lines, statements)):
            text = _without_lines(text, start, end, is_table)
        if ours and not whole_lines:
            outermost = min(ours, key=lambda statement: statement.start)
            return Brackets(text, outermost.within, _STRING.pattern).without_item(text, outermost.start)
        return text


def _runs(ours: list[Statement], statements: list[Statement]) -> list[tuple[int, int, bool]]:
    """The spans to remove: each header of ours with the pairs under it, and each dotted key elsewhere."""
    runs: list[tuple[int, int, bool]] = []
    wanted, in_our_table = set(ours), False
    for statement in statements:
        if statement.value < 0:
            in_our_table = statement in wanted
        if statement in wanted and in_our_table and statement.value >= 0:
            runs[-1] = (runs[-1][0], statement.end, True)
        elif statement in wanted:
            runs.append((statement.start, statement.end, in_our_table))
    return runs


def _without_lines(text: str, start: int, end: int, is_table: bool) -> str:
    before, after = text[: line_start(text, start)], text[line_end(text, end) :]
    if is_table and without_last_break(before).endswith("\n"):
        before = without_last_break(before)
    return before + after if after or text.endswith("\n") else without_last_break(before)


TOML = TomlText()
