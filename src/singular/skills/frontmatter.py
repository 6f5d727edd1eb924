"""Splits a skill file into frontmatter and body. Invalid YAML is read key by key, with a warning."""

from __future__ import annotations

import re
from typing import Any

from singular.skills.yaml_subset import YamlError, read_yaml

# The largest real frontmatter is under 10,000 characters.
MAX_FRONTMATTER_CHARS = 100_000

_OPENING = re.compile(r"(\s*)---[ \t]*\r?\n")
_CLOSING = re.compile(r"^---[ \t]*(?:\r?\n|\Z)", re.M)
_KEY_LINE = re.compile(r"""^[ \t]{0,8}["']?([A-Za-z][\w-]*)["']?[ \t]*:""")
_BLANK_LINE = re.compile(r"\n[ \t]*\r?\n|\Z")


class Frontmatter:
    """A parsed file. `valid`: the block is in place and is valid YAML. `unusual`: features on which parsers differ.

    `host_reads` is false when the host would lose every key. `body` keeps the file's line ends.
    """

    def __init__(self, body: str) -> None:
        self.fields: dict[str, Any] = {}
        self.body = body
        self.block: str | None = None
        self.valid = True
        self.host_reads = True
        self.unusual: list[str] = []
        self.warnings: list[str] = []

    def _lose(self, reason: str) -> None:
        self.valid = self.host_reads = False
        self.warnings.append(f"{reason}; Claude Code loses all of this frontmatter")


def decode(data: bytes) -> str:
    return data.decode("utf-8-sig", "replace")


def split_frontmatter(text: str) -> Frontmatter:
    """Parse `text`, without ever raising. `block` is None if it has no frontmatter."""
    text = text.removeprefix("\ufeff")
    result = Frontmatter(text)
    if text.startswith("---\r") and not text.startswith("---\r\n"):
        text = re.sub(r"\r\n?", "\n", text)
        result._lose("lines end in a lone carriage return")
    opening = _OPENING.match(text)
    if not opening:
        return result
    start = opening.end()
    closing = _CLOSING.search(text, start)
    if not closing and not _KEY_LINE.match(text[start : start + 200]):
        return result
    if opening[1]:
        result._lose("blank space comes before the opening `---`")
    if not closing:
        result._lose("the frontmatter has no closing `---`")
        closing = _BLANK_LINE.search(text, start)
    assert closing
    result.block, result.body = text[start : closing.start()], text[closing.end() :].lstrip("\r\n")
    if len(result.block) > MAX_FRONTMATTER_CHARS:
        result.valid = False
        result.warnings.append(f"the frontmatter is longer than the limit of {MAX_FRONTMATTER_CHARS:,} characters")
    else:
        _read_block(result, result.block.replace("\r\n", "\n"), text.count("\n", 0, start) + 1)
    return result


def _read_block(result: Frontmatter, block: str, first_line: int) -> None:
    try:
        value, result.unusual = read_yaml(block)
        if value is not None and not isinstance(value, dict):
            raise YamlError("expected `key: value`", 0)
        result.fields = value or {}
    except YamlError as error:
        reason = f"invalid YAML at line {first_line + error.line}: {error}"
        result.fields, only_one_line_values = _read_leniently(block)
        if only_one_line_values:
            result.valid = False
            result.warnings.append(f"{reason}; it was read as plain text")
        else:
            result._lose(reason)


def _read_leniently(block: str) -> tuple[dict[str, Any], bool]:
    """Read each top-level key by itself, and say whether the host's repair, quoting one-line values, would work."""
    entries: list[tuple[str, list[str]]] = []
    repaired, repairable, margin = [], False, None
    for line in block.split("\n"):
        key = _KEY_LINE.match(line)
        indent = len(line) - len(line.lstrip(" \t"))
        if key and (margin is None or indent <= margin):
            margin = indent
            entries.append((key[1], [line[key.end() :]]))
        elif entries:
            entries[-1][1].append(line)
    fields = {}
    for name, lines in entries:
        text = "key: " + "\n".join(lines).replace("\n\t", "\n  ") + "\n"
        try:
            fields[name] = read_yaml(text)[0]["key"]
            repaired.append(lines[0][:1] in ("", " ", "\t") and not any(line[:1] == "\t" for line in lines[1:]))
        except YamlError:
            plain = " ".join(filter(None, map(str.strip, lines)))
            fields[name] = plain[1:-1] if len(plain) > 1 and plain[0] == plain[-1] and plain[0] in "\"'" else plain
            repairable = True
            repaired.append(not "".join(lines[1:]).strip() and plain[:1] not in "\"'")
    return fields, repairable and all(repaired)
