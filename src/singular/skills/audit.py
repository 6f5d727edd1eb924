"""The code audit: patterns that keep a skill from being handed to a model, and its scripts from running.

It runs on every skill at indexing, so a text is parsed only if a pattern occurs in it.
"""

from __future__ import annotations

import os
import re
import warnings
from bisect import bisect_right
from collections.abc import Iterator
from functools import lru_cache

_PYTHON = ("python", "py")
_SHELLS = ("sh", "bash", "zsh", "shell", "console")
_OTHER_LANGUAGES = ("js", "javascript", "ts", "typescript", "rb", "ruby", "php", "perl", "pl", "ps1", "powershell")
_LANGUAGES = _PYTHON + _SHELLS + _OTHER_LANGUAGES
CODE_EXTENSIONS = (".py", ".sh", ".bash", ".zsh", ".js", ".mjs", ".cjs", ".ts", ".rb", ".php", ".pl", ".ps1")

# A fence may sit in a list item or a quotation.
_FENCE = re.compile(r"^[ \t>]*(?:(?:[-*+]|\d{1,9}[.)])[ \t]+)?(`{3,}|~{3,})([^\n]*)", re.M)
_INFO_WORD = re.compile(r"[\s{.]*(\w*)")

_LOOK_BEHIND = 60
_METHOD = re.compile(r"(?:(?<!\.)\.|->|::)\Z")
_LONGER_NAME = re.compile(r"(?:[\w$]|\b(?:def|function) )\Z")
_STILL_RUNS_CODE = re.compile(
    r"(?:\b(?:window|globalThis|global|Kernel|binding)\??(?:\.|::)|\b(?:shell|pcntl|instance|class|module)_)\Z"
)
# In code that mentions one of these, any object may be an alias of it.
_PROVIDERS = {"eval(": ("builtins",), "exec(": ("builtins", "child_process", "shelljs")}

_PYTHON_OPENING = re.compile(r"""#[^\r\n]*|'''|\"\"\"|['"]""")
_PYTHON_STOPS = {quote: re.compile(rf"\\\r\n|\\.|{quote}|[\r\n]", re.S) for quote in "'\""} | {
    quote * 3: re.compile(rf"\\.|{quote * 3}", re.S) for quote in "'\""
}
_INTERPOLATING_PREFIX = re.compile(r"(?<!\w)(?:[ft]r?|r[ft])\Z", re.I)

_SHELL_TOKEN = re.compile(r"""\\.|(?<![^\s;|&(])#[^\n]*|[$<>]\(|[`'"\n;|&]""", re.S)
_DOUBLE_QUOTE_STOP = re.compile(r'\\.|\$\(|[`"]', re.S)
_SEARCH_COMMAND = re.compile(r"[ \t]*(?:\$[ \t]+)?(?:grep|egrep|fgrep|rg|ag|ack|git[ \t]+grep)[ \t]")


@lru_cache(maxsize=256)
def _compiled(pattern: str) -> re.Pattern[str] | None:
    """The compiled pattern, or None. A SkillForge config writes named groups as JavaScript does."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return re.compile(re.sub(r"(?<!\\)\(\?<(?=\w)", "(?P<", pattern), re.M)
    except (re.error, OverflowError, RecursionError):
        return None


def invalid_patterns(patterns: list[str]) -> list[str]:
    """The patterns that are not regular expressions, and so are ignored."""
    return [pattern for pattern in patterns if not _compiled(pattern)]


def audit_body(body: str, patterns: list[str], target: str) -> str:
    """Why the audit excludes a skill with this Markdown body, or ""."""
    present = _occurring(body, patterns)
    if not present:
        return ""
    for start, end, language in [(0, len(body), "")] if target == "all" else _code_blocks(body):
        if hit := _first_hit(body[start:end], present, language):
            line = body.count("\n", 0, start + hit[1]) + 1
            return f"its {'code' if language else 'text'} matches the audit pattern {hit[0]} at line {line} of the body"
    return ""


def audit_script(source: str, file_name: str, patterns: list[str], target: str) -> str:
    """Why the audit keeps this script from running, or ""."""
    language = "" if target == "all" else os.path.splitext(file_name)[1][1:].lower()
    hit = _first_hit(source, _occurring(source, patterns), language)
    line = source.count("\n", 0, hit[1]) + 1 if hit else 0
    return f"{file_name} matches the audit pattern {hit[0]} at line {line}" if hit else ""


def _occurring(text: str, patterns: list[str]) -> dict[str, re.Pattern[str]]:
    return {pattern: found for pattern in patterns if (found := _compiled(pattern)) and found.search(text)}


def _code_blocks(body: str) -> Iterator[tuple[int, int, str]]:
    """The start, end and language of each fenced block of executable code. An unclosed one runs to the end."""
    opening, start, language = "", 0, ""
    for fence in _FENCE.finditer(body):
        marks, info = fence.groups()
        if not opening and not (marks[0] == "`" and "`" in info):
            word = _INFO_WORD.match(info)
            opening, start, language = marks, fence.end() + 1, word[1].lower() if word else ""
        elif opening and marks.startswith(opening) and not info.strip():
            if language in _LANGUAGES:
                yield start, fence.start(), language
            opening = ""
    if opening and language in _LANGUAGES:
        yield start, len(body), language


def _first_hit(code: str, patterns: dict[str, re.Pattern[str]], language: str) -> tuple[str, int] | None:
    inert: list[tuple[int, int]] | None = None
    for pattern, compiled in patterns.items():
        for match in _real_matches(compiled, code):
            if inert is None:
                inert = _inert_spans(code, language)
            before = bisect_right(inert, (match.start(), len(code)))
            if not before or inert[before - 1][1] < match.end():
                return pattern, match.start()
    return None


def _real_matches(pattern: re.Pattern[str], code: str) -> Iterator[re.Match[str]]:
    """The matches, less `model.eval()`, `literal_eval(…)` and the like, which only end like the built-ins."""
    provided: dict[str, bool] = {}
    for match in pattern.finditer(code):
        text, start = match[0], match.start()
        before = code[max(0, start - _LOOK_BEHIND) : start]
        if text not in _PROVIDERS or _STILL_RUNS_CODE.search(before):
            real = bool(text)
        elif _METHOD.search(before):
            if text not in provided:
                provided[text] = any(provider in code for provider in _PROVIDERS[text])
            real = provided[text] and not code.startswith(")", match.end())
        else:
            real = not _LONGER_NAME.search(before)
        if real:
            yield match


def _inert_spans(code: str, language: str) -> list[tuple[int, int]]:
    """The spans of Python or shell code that cannot run, in order. Ambiguous code has none."""
    if language in _PYTHON:
        return _python_inert_spans(code)
    return _shell_inert_spans(code) if language in _SHELLS else []


def _string_end(code: str, position: int, stops: re.Pattern[str], quote: str) -> int:
    """The position after the closing quote; -1 if the string is not properly closed."""
    for stop in stops.finditer(code, position):
        if not stop[0].startswith("\\"):
            return stop.end() if stop[0] == quote else -1
    return -1


def _python_inert_spans(code: str) -> list[tuple[int, int]]:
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


def _shell_inert_spans(code: str) -> list[tuple[int, int]]:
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
