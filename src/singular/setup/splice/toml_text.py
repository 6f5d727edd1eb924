"""TOML: a new table goes at the end of the file, or inside the braces if its parent is an inline table."""

from __future__ import annotations

import re
from typing import Any

from singular.setup.splice.text import (
    KeyPath,
    items_in,
    line_end,
    line_start,
    newline_of,
    quoted,
    token_pattern,
    with_item,
    without_item,
    without_last_break,
)
from singular.setup.splice.toml_reader import STRING, Bare, Statement, read_toml

_TOKENS = token_pattern(STRING, r"#[^\n]*")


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
    def parse(self, text: str) -> dict[str, Any]:
        return read_toml(text)[0]

    def insert(self, text: str, path: KeyPath, value: Any) -> str:
        for statement in read_toml(text)[1]:
            if statement.path == path[:-1] and statement.value >= 0:
                items, _ = items_in(text, statement.value, _TOKENS)
                return with_item(text, statement.value, items, _pair(path[-1], value))
        while len(value) == 1 and isinstance(inner := next(iter(value.values())), dict):
            path, value = (*path, *value), inner
        newline = newline_of(text)
        table = newline.join([f"[{'.'.join(map(_key, path))}]", *(_pair(*pair) for pair in value.items())])
        if not text:
            return table + newline
        return text + newline + table + newline if text.endswith("\n") else text + newline * 2 + table

    def delete(self, text: str, path: KeyPath) -> str:
        statements = read_toml(text)[1]
        ours = [statement for statement in statements if statement.path[: len(path)] == path]
        whole_lines = [statement for statement in ours if statement.within < 0]
        for start, end, is_table in reversed(_runs(whole_lines, statements)):
            text = _without_lines(text, start, end, is_table)
        if ours and not whole_lines:
            outermost = min(ours, key=lambda statement: statement.start)
            items, _ = items_in(text, outermost.within, _TOKENS)
            return without_item(text, items, [item.start for item in items].index(outermost.start))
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
