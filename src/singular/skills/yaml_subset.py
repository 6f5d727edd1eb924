"""Reads the YAML that frontmatter uses: mappings, lists, flow collections and every kind of scalar.

It builds plain values only, runs in linear time, and raises YamlError for what it does not know (complex keys,
several documents). Anchors, tags and repeated keys are read, and noted in `unusual`, since parsers differ on them.
"""

from __future__ import annotations

import re
from bisect import bisect_right
from itertools import accumulate
from typing import Any

MAX_DEPTH = 40
# Aliases can make a small file stand for a huge value.
MAX_ALIASES = 8
TEXT_AFTER_CLOSING = "text after a closing quote or bracket"

_DOUBLE = re.compile(r'"([^"\\]*(?:\\.[^"\\]*)*)"', re.S)
_SINGLE = re.compile(r"'([^']*(?:''[^']*)*)'(?!')")
_KEY_END = re.compile(r":(?:[ \t]|$)")
_AFTER_QUOTED_KEY = re.compile(r"[ \t]*:(?=[ \t]|$)")
_COMMENT = re.compile(r"(?:^|[ \t])#")
_PROPERTY = re.compile(r"(?:&([\w-]+)|(![^\s,\[\]{}]*))(?:[ \t]+|$)", re.M)
_ALIAS = re.compile(r"\*([\w-]+)")
_BLOCK_HEADER = re.compile(r"([|>])(?:([+-])([1-9])?|([1-9])([+-])?)?(?:[ \t]*|[ \t]+#.*)")
_NOT_PLAIN = re.compile(r"""[-?:](?:\s|$)|[,\[\]{}#&*!|>'"%@`]""")
_FLOW_GAP = re.compile(r"(?:[ \t\n]+(?:#[^\n]*)?)*")
_FLOW_PLAIN_END = re.compile(r"[,\[\]{}]|:(?=[ \t\n,\[\]{}]|\Z)|[ \t\n]#|\Z")
_ESCAPE_OR_BLANKS = re.compile(r"\\(x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8}|\n[ \t\n]*|.)|[ \t\n]+")
_BLANKS = re.compile(r"[ \t\n]+")
_ESCAPES = dict(zip('0abt\tnvfre "/\\N_LP', '\0\a\b\t\t\n\v\f\r\x1b "/\\\x85\xa0\u2028\u2029'))
_INTEGER = re.compile(r"[-+]?(?:0|[1-9][0-9]{0,17})")
_FLOAT = re.compile(r"[-+]?[0-9]{1,18}\.[0-9]{0,18}")
_WORDS: dict[str, bool | None] = {
    spelling: value
    for value, words in ((True, "true yes on"), (False, "false no off"), (None, "null ~"))
    for word in words.split()
    for spelling in (word, word.title(), word.upper())
}


class YamlError(ValueError):
    """Invalid or unsupported YAML. `line` counts from 0."""

    def __init__(self, reason: str, line: int) -> None:
        super().__init__(reason)
        self.line = line


def read_yaml(text: str, *, core_schema: bool = False) -> tuple[Any, list[str]]:
    """The value of `text`, whose line ends are LF, and the unusual features that it uses.

    Unquoted values are typed leniently, or with `core_schema` exactly as in YAML 1.2, where `yes` is a word.
    """
    reader = _Reader(text, core_schema)
    value = reader.block(-1, 0)
    if reader.next_content() is not None:
        raise reader.error("unexpected indentation or text")
    return value, sorted(reader.unusual)


def _fold(blanks: str) -> str:
    breaks = blanks.count("\n")
    return blanks if not breaks else "\n" * (breaks - 1) or " "


def _folded(text: str) -> str:
    return _BLANKS.sub(lambda match: _fold(match[0]), text) if "\n" in text else text


def _typed(plain: str) -> Any:
    if plain in _WORDS:
        return _WORDS[plain]
    return int(plain) if _INTEGER.fullmatch(plain) else float(plain) if _FLOAT.fullmatch(plain) else plain


def _typed_by_core_schema(plain: str) -> Any:
    if plain in _WORDS and plain.lower() in ("true", "false", "null", "~"):
        return _WORDS[plain]
    if re.fullmatch(r"[-+]?[0-9]+|0o[0-7]+|0x[0-9a-fA-F]+", plain):
        # No double holds such a number, and reading a far longer one takes quadratic time.
        return float("inf") if len(plain) > 300 else int(plain, 0 if plain[1:2] in ("o", "x") else 10)
    if re.fullmatch(r"[-+]?\.(?:inf|Inf|INF)|\.(?:nan|NaN|NAN)", plain):
        return float(plain.replace(".", ""))
    return float(plain) if re.fullmatch(r"[-+]?(?:\.[0-9]+|[0-9]+(?:\.[0-9]*)?)(?:[eE][-+]?[0-9]+)?", plain) else plain


def _without_comment(text: str) -> str:
    comment = _COMMENT.search(text)
    return text[: comment.start()] if comment else text


class _Reader:
    """Reads block structure by line, and quoted and flow values, which may span lines, by offset in `text`."""

    def __init__(self, text: str, core_schema: bool) -> None:
        self.text, self.core_schema = text, core_schema
        self.typed = _typed_by_core_schema if core_schema else _typed
        self.lines = text.split("\n")
        self.starts = [0, *accumulate(len(line) + 1 for line in self.lines)]
        self.row = 0
        self.unusual: set[str] = set()
        self.anchors: dict[str, Any] = {}
        self.aliases = 0

    def error(self, reason: str) -> YamlError:
        return YamlError(reason, min(self.row, len(self.lines) - 1))

    def next_content(self) -> int | None:
        """Move to the next line that is neither blank nor a comment, and give its indentation."""
        while self.row < len(self.lines):
            line = self.lines[self.row]
            content = line.lstrip(" \t")
            if content and content[0] != "#":
                if "\t" in line[: len(line) - len(content)]:
                    raise self.error("a tab used for indentation")
                return len(line) - len(content)
            self.row += 1
        return None

    def is_item(self, indent: int) -> bool:
        return self.lines[self.row][indent : indent + 2] in ("-", "- ", "-\t")

    def block(self, parent: int, depth: int, *, under_key: bool = False) -> Any:
        if depth > MAX_DEPTH:
            raise self.error(f"nested more than {MAX_DEPTH} deep")
        indent = self.next_content()
        if indent is None:
            return None
        if self.is_item(indent) and (indent > parent or (under_key and indent == parent)):
            return self.sequence(indent, depth)
        if indent <= parent:
            return None
        return self.mapping(indent, depth) if self.key(indent) else self.value(indent, parent, depth)

    def sequence(self, indent: int, depth: int) -> list[Any]:
        items = []
        while self.next_content() == indent and self.is_item(indent):
            # With the dash blanked out, the item is an ordinary block, and offsets stay as they are.
            self.lines[self.row] = " " * (indent + 1) + self.lines[self.row][indent + 1 :]
            items.append(self.block(indent, depth + 1))
        return items

    def mapping(self, indent: int, depth: int) -> dict[str, Any]:
        pairs: dict[str, Any] = {}
        while self.next_content() == indent:
            found = self.key(indent)
            if not found:
                raise self.error("expected `key: value`")
            self.put(pairs, found[0], self.value(found[1], indent, depth, under_key=True))
        return pairs

    def put(self, pairs: dict[str, Any], key: str, value: Any) -> None:
        if key in pairs:
            self.unusual.add("a repeated key")
        if key == "<<":
            self.unusual.add("a merge key")
            for merged in value if isinstance(value, list) else [value]:
                if not isinstance(merged, dict):
                    raise self.error("a merge key needs a mapping")
                pairs.update({name: item for name, item in merged.items() if name not in pairs})
        else:
            pairs[key] = value

    def key(self, column: int) -> tuple[str, int] | None:
        """The key that starts this line, and the column after its colon."""
        line = self.lines[self.row]
        if line[column] in "\"'":
            quoted = (_DOUBLE if line[column] == '"' else _SINGLE).match(line, column)
            colon = quoted and _AFTER_QUOTED_KEY.match(line, quoted.end())
            return (self.quoted(self.starts[self.row] + column)[0], colon.end()) if colon else None
        colon = _KEY_END.search(line, column)
        if not colon or _NOT_PLAIN.match(line, column) or _COMMENT.search(line, column, colon.start()):
            return None
        return line[column : colon.start()].rstrip(" \t"), colon.start() + 1

    def value(self, column: int, parent: int, depth: int, *, under_key: bool = False) -> Any:
        """The value that starts at `column` of this line, or on the lines below it."""
        line = self.lines[self.row]
        column = len(line) - len(line[column:].lstrip(" \t"))
        anchor, tag, column = self.properties(line, column)
        rest = line[column:]
        if not rest or rest[0] == "#":
            self.row += 1
            value = self.block(parent, depth + 1, under_key=under_key)
        elif rest[0] in "|>":
            value = self.block_scalar(rest, parent)
        elif rest[0] in "\"'[{*":
            value, end = self.flow(self.starts[self.row] + column, depth)
            self.row = bisect_right(self.starts, end) - 1
            if _without_comment(self.text[end : self.starts[self.row + 1] - 1]).strip(" \t"):
                raise self.error(TEXT_AFTER_CLOSING)
            self.row += 1
        else:
            plain = self.plain(rest, parent)
            value = plain if tag == "!!str" else self.typed(plain)
        if anchor:
            self.anchors[anchor] = value
        return value

    def properties(self, text: str, position: int) -> tuple[str, str, int]:
        anchor = tag = ""
        while found := _PROPERTY.match(text, position):
            if found[2] and not found[2].startswith("!!"):
                raise self.error("an unquoted value that starts with `!`")
            self.unusual.add("an anchor" if found[1] else "a tag")
            anchor, tag, position = found[1] or anchor, found[2] or tag, found.end()
        return anchor, tag, position

    def plain(self, first: str, parent: int) -> str:
        if _NOT_PLAIN.match(first):
            raise self.error(f"an unquoted value that starts with `{first[0]}`")
        pieces, line = [], first
        while True:
            piece = _without_comment(line)
            if _KEY_END.search(piece):
                raise self.error("an unquoted `: ` in a value")
            pieces.append(piece)
            self.row += 1
            if piece != line or self.row == len(self.lines):
                break
            line = self.lines[self.row]
            if line.strip(" \t") and len(line) - len(line.lstrip(" ")) <= parent:
                break
        return _folded("\n".join(pieces).strip(" \t\n"))

    def block_scalar(self, header: str, parent: int) -> str:
        found = _BLOCK_HEADER.fullmatch(header)
        if not found:
            raise self.error(f"text after `{header[0]}` on the same line")
        chomping, width = found[2] or found[5], found[3] or found[4]
        indent = max(parent, 0) + int(width) if width else None
        lines = []
        self.row += 1
        while self.row < len(self.lines):
            line = self.lines[self.row]
            if content := line.lstrip(" "):
                own = len(line) - len(content)
                indent = indent or max(own, parent + 1, 1)
                if own < indent:
                    break
            lines.append(line[indent:] if indent else "")
            self.row += 1
        text = "\n".join(lines) + ("\n" if lines and self.row < len(self.lines) else "")
        body = text.rstrip("\n")
        tail = {"-": "", "+": text[len(body) :]}.get(chomping, text[len(body) : len(body) + 1] if body else "")
        return (_fold_block(body) if found[1] == ">" else body) + tail

    def quoted(self, position: int) -> tuple[str, int]:
        double = self.text[position] == '"'
        found = (_DOUBLE if double else _SINGLE).match(self.text, position)
        if not found:
            raise self.error("a quote that is never closed")
        text = _ESCAPE_OR_BLANKS.sub(self.unescape, found[1]) if double else _folded(found[1]).replace("''", "'")
        return text, found.end()

    def unescape(self, match: re.Match[str]) -> str:
        escape = match[1]
        if escape is None:
            return _fold(match[0])
        if escape[0] == "\n":
            return "\n" * (escape.count("\n") - 1)
        if len(escape) > 1 and int(escape[1:], 16) <= 0x10FFFF:
            return chr(int(escape[1:], 16))
        if escape not in _ESCAPES:
            raise self.error(f"an unknown escape `\\{escape}`")
        return _ESCAPES[escape]

    def gap(self, position: int) -> int:
        found = _FLOW_GAP.match(self.text, position)
        end = found.end() if found else position
        if end == len(self.text):
            raise self.error("a bracket that is never closed")
        return end

    def flow(self, position: int, depth: int) -> tuple[Any, int]:
        if depth > MAX_DEPTH:
            raise self.error(f"nested more than {MAX_DEPTH} deep")
        first = self.text[position]
        if first in "\"'":
            return self.quoted(position)
        if first in "[{":
            return self.collection(position, depth)
        if (alias := _ALIAS.match(self.text, position)) and alias[1] in self.anchors:
            self.aliases += 1
            if self.aliases > MAX_ALIASES:
                raise self.error(f"more than {MAX_ALIASES} aliases")
            return self.anchors[alias[1]], alias.end()
        end = _FLOW_PLAIN_END.search(self.text, position)
        if not end or end.start() == position or _NOT_PLAIN.match(self.text, position):
            raise self.error(f"an unquoted value that starts with `{first}`")
        return self.typed(_folded(self.text[position : end.start()].rstrip(" \t\n"))), end.start()

    def collection(self, position: int, depth: int) -> tuple[Any, int]:
        closer = "]" if self.text[position] == "[" else "}"
        items: list[Any] = []
        pairs: dict[str, Any] = {}
        position = self.gap(position + 1)
        while self.text[position] != closer:
            key, position = self.flow(position, depth + 1)
            position, value = self.gap(position), None
            is_pair = self.text[position] == ":"
            if (is_pair or closer == "}") and isinstance(key, (list, dict)):
                raise self.error("a key that is a collection")
            if (is_pair or closer == "}") and self.core_schema and not isinstance(key, str):
                self.unusual.add("a key that is not text")
            if is_pair:
                position = self.gap(position + 1)
                if self.text[position] not in (",", closer):
                    value, position = self.flow(position, depth + 1)
                    position = self.gap(position)
            if closer == "}":
                self.put(pairs, str(key), value)
            else:
                items.append({str(key): value} if is_pair else key)
            if self.text[position] == ",":
                position = self.gap(position + 1)
            elif self.text[position] != closer:
                raise self.error(f"expected `,` or `{closer}`")
        return (items if closer == "]" else pairs), position + 1


def _fold_block(text: str) -> str:
    """Join the lines of a `>` scalar. Breaks next to a line that is indented further stay."""
    pieces, previous, breaks = [], "", -1
    for line in text.split("\n"):
        breaks += 1
        if line:
            folds = previous and previous[0] not in " \t" and line[0] not in " \t"
            pieces += [_fold("\n" * breaks) if folds else "\n" * breaks, line]
            previous, breaks = line, 0
    return "".join(pieces)
