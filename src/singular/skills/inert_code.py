"""Finds the spans of Python and shell code that cannot run, in order. Ambiguous code has none."""

from __future__ import annotations

import re

_PYTHON_OPENING = re.compile(r"""#[^\r\n]*|'''|\"\"\"|['"]""")
_PYTHON_STOPS = {quote: re.compile(rf"\\\r\n|\\.|{quote}|[\r\n]", re.S) for quote in "'\""} | {
    quote * 3: re.compile(rf"\\.|{quote * 3}", re.S) for quote in "'\""
}
_INTERPOLATING_PREFIX = re.compile(r"(?<!\w)(?:[ft]r?|r[ft])\Z", re.I)

_SHELL_TOKEN = re.compile(r"""\\.|(?<![^\s;|&(])#[^\n]*|[$<>]\(|[`'"\n;|&]""", re.S)
_DOUBLE_QUOTE_STOP = re.compile(r'\\.|\$\(|[`"]', re.S)
_SEARCH_COMMAND = re.compile(r"[ \t]*(?:\$[ \t]+)?(?:grep|egrep|fgrep|rg|ag|ack|git[ \t]+grep)[ \t]")


def _string_end(code: str, position: int, stops: re.Pattern[str], quote: str) -> int:
    """The position after the closing quote; -1 if the string is not properly closed."""
    for stop in stops.finditer(code, position):
        if not stop[0].startswith("\\"):
            return stop.end() if stop[0] == quote else -1
    return -1


def python_inert_spans(code: str) -> list[tuple[int, int]]:
    """Comments, and string literals other than f-strings."""
    spans, position = [], 0
    while opening := _PYTHON_OPENING.search(code, position):
        start, position = opening.span()
        if opening[0] in _PYTHON_STOPS:
            position = _string_end(code, position, _PYTHON_STOPS[opening[0]], opening[0])
            if position < 0:
                return []
            if _INTERPOLATING_PREFIX.search(code[max(0, start - 3) : start]):
                # From Python 3.12 a field may hold the string's own quote, so what looks like its end need not be.
                if code.count("{", start, position) > code.count("}", start, position):
                    return []
                continue
        spans.append((start, position))
    return spans


def shell_inert_spans(code: str) -> list[tuple[int, int]]:
    """The quoted arguments of search commands that substitute nothing."""
    code += "\n"
    spans: list[tuple[int, int]] = []
    quoted: list[tuple[int, int]] = []
    position = command_start = 0
    substitutes = False
    while token := _SHELL_TOKEN.search(code, position):
        text, position = token[0], token.end()
        if text in ("'", '"'):
            single = text == "'"
            position = code.find("'", position) + 1 if single else _string_end(code, position, _DOUBLE_QUOTE_STOP, '"')
            if position <= 0:
                return []
            quoted.append((token.start(), position))
        elif text in ("$(", "<(", ">(", "`"):
            substitutes = True
        elif text in ("\n", ";", "|", "&"):
            if not substitutes and _SEARCH_COMMAND.match(code, command_start):
                spans += quoted
            quoted, command_start, substitutes = [], position, False
    return spans
