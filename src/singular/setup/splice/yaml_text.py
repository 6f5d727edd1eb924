"""YAML, in block or flow style. It is parsed with the frontmatter reader, which also locates the keys."""

from __future__ import annotations

import json
import re
from typing import Any

from singular.setup.splice import KeyPath, SpliceError
from singular.setup.splice.text import Brackets, line_end, line_start, newline_of, quoted, without_last_break
from singular.skills.yaml_subset import YamlError, read_yaml

_GAP = r"(?:\s+(?!\s)|#[^\n]*(?![^\n]))*"
_PREAMBLE = re.compile(rf"(?:{_GAP}(?:%[^\n]*\n{_GAP})*---(?=\s|\Z))?")
_DOCUMENT_END = re.compile(r"^\.\.\.(?=\s|\Z)", re.M)
_CONTENT = re.compile(_GAP)
_PROPERTIES = re.compile(r"[ \t]*(?:&([\w-]+))?")
_ALIAS = re.compile(r"((?:^|[:,\[-])[ \t]*)\*([\w-]+)(?=[ \t]*(?:$|[,\]}#]))", re.M)
_DASH = re.compile(r"-(?=\s|\Z)")
_MERGE = "<<(merged)"
_MARKER = "singular-key-at-"
# An explicit null has to make way for an entry. It is kept in a comment, so that it can be put back.
_NULL = re.compile(r"[ \t]+(?=(?:null|Null|NULL|~)(?:\s|\Z))")
_KEPT_NULL = "# without Singular: "


def _flow(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_flow(key)}: {_flow(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_flow, value)) + "]"
    if isinstance(value, str):
        return quoted(value).replace("*", "\\u002a").replace("<<", "<\\u003c")
    return json.dumps(value)


def _block(key: object, value: Any, indent: str, unit: str = "  ") -> list[str]:
    if isinstance(key, int):
        return [f"{indent}- {_flow(value)}"]
    label = indent + (str(key) if re.fullmatch(r"[A-Za-z_]\w+", str(key), re.A) else _flow(key)) + ":"
    has_tables = isinstance(value, list) and any(isinstance(item, dict) for item in value)
    if not (has_tables or (isinstance(value, dict) and value)):
        return [f"{label} {_flow(value)}"]
    pairs = enumerate(value) if has_tables else value.items()
    return [label, *(line for name, item in pairs for line in _block(name, item, indent + unit, unit))]


def _skip(pattern: re.Pattern[str], text: str, offset: int) -> int:
    found = pattern.match(text, offset)
    return found.end() if found else offset


def _readable(text: str) -> str:
    """One document with LF line ends. Aliases become plain words: what they stand for is never edited."""
    if re.search("\r(?!\n)|[\x85\u2028\u2029\ufeff]", text):
        raise SpliceError("it has a line end or byte order mark on which YAML readers differ")
    start = _skip(_PREAMBLE, text, 0)
    text = (re.sub(r"[^\n]", " ", text[:start]) + text[start:]).replace("\r\n", "\n")
    if (end := _DOCUMENT_END.search(text)) and _skip(_CONTENT, text, end.end()) == len(text):
        text = text[: end.start()]
    if re.search(r"^(?:---|\.\.\.)(?=\s|\Z)", text, re.M):
        raise SpliceError("it holds several YAML documents")
    anchors = set(re.findall(r"&([\w-]+)", text))
    text = _ALIAS.sub(lambda alias: f"{alias[1]}alias-{alias[2]}" if alias[2] in anchors else alias[0], text)
    return re.sub(r"<<(?=:\s)", _MERGE, text)


class YamlText:
    def parse(self, text: str) -> dict[str, Any]:
        try:
            document, unusual = read_yaml(_readable(text))
        except YamlError as error:
            raise SpliceError(f"it is not valid YAML: {error} at line {error.line + 1}") from error
        if "a repeated key" in unusual:
            raise SpliceError("it has the same key twice in one mapping")
        if document is not None and not isinstance(document, dict):
            raise SpliceError("it does not hold a YAML mapping")
        return document or {}

    def insert(self, text: str, path: KeyPath, value: Any) -> str:
        parent = path[:-1]
        if not parent and _MERGE in self.parse(text):
            raise SpliceError(f'a merge key may supply "{path[0]}"')
        key, after, content = self._place(text, parent)
        if isinstance(path[-1], int) and self._at(text, parent) is not None:
            if text.startswith("[", content):
                return Brackets(text, content).with_item(text, _flow(value))
            item = " " * (content - line_start(text, content)) + f"- {_flow(value)}"
            return _with_lines(text, _end_of_block(text, key), [item])
        if text.startswith("{", content) and (not parent or self._at(text, parent) is not None):
            braces = Brackets(text, content)
            if braces.items and text[braces.items[-1].end - 1] == ":":
                raise SpliceError("a key in braces has no value, and YAML readers differ on a comma after it")
            return braces.with_item(text, f"{_flow(path[-1])}: {_flow(value)}")
        column = content - line_start(text, content)
        if not parent:
            return _with_root_lines(text, content, _block(path[-1], value, " " * column if self.parse(text) else ""))
        own = key - line_start(text, key)
        if self._at(text, parent) is None:
            column = own + 2
            if null := _NULL.match(text, after):
                text = text[: null.end()] + _KEPT_NULL + text[null.end() :]
        lines = _block(path[-1], value, " " * column, " " * max(column - own, 1))
        return _with_lines(text, line_end(text, after), lines)

    def delete(self, text: str, path: KeyPath) -> str:
        _, after, content = self._place(text, path[:-1])
        if isinstance(index := path[-1], int) and text[content] == "[":
            items = Brackets(text, content)
            return items.without_item(text, items.items[index].start)
        key = _dash(text, content, index) if isinstance(index, int) else self._place(text, path)[0]
        if content < key and text[content] == "{":
            return Brackets(text, content).without_item(text, key)
        start, end = line_start(text, key), _end_of_block(text, key)
        text = text[:start] + text[end:] if text[end - 1] == "\n" else without_last_break(text[:start])
        if path[:-1] and self._at(text, path[:-1]) is None:
            stop = line_end(text, after)
            text = text[:after] + text[after:stop].replace(_KEPT_NULL, "", 1) + text[stop:]
        return text

    def _at(self, text: str, path: KeyPath) -> Any:
        value: Any = self.parse(text)
        for key in path:
            value = value.get(key) if isinstance(value, dict) else None
        return value

    def _place(self, text: str, path: KeyPath) -> tuple[int, int, int]:
        """The offsets of the key at `path`, of what follows its colon, and of its value."""
        if not path:
            return 0, 0, _skip(_CONTENT, text, _skip(_PREAMBLE, text, 0))
        name = re.escape(str(path[-1]))
        lookalike = re.compile(rf"""(?<![\w-])(["']?){name}\1(?=[ \t]*:)""")
        # Rename each lookalike after its offset; parsing then shows which one is the real key.
        container = self._at(lookalike.sub(lambda key: f"{key[1]}{_MARKER}{key.start()}{key[1]}", text), path[:-1])
        for key in lookalike.finditer(text):
            if isinstance(container, dict) and f"{_MARKER}{key.start()}" in container:
                colon = text.index(":", key.end()) + 1
                anchor = _PROPERTIES.match(text, colon)
                if anchor and anchor[1] and f"*{anchor[1]}" in text:
                    raise SpliceError(f'"{path[-1]}" is shared with another part of the file, by an alias')
                after = anchor.end() if anchor and anchor[1] else colon
                return key.start(), after, _skip(_CONTENT, text, after)
        raise SpliceError(f'the place of "{path[-1]}" is not clear')


def _with_lines(text: str, offset: int, lines: list[str]) -> str:
    newline = newline_of(text)
    if offset and text[offset - 1] != "\n":
        return text + newline + newline.join(lines)
    return text[:offset] + newline.join(lines) + newline + text[offset:]


def _with_root_lines(text: str, first_key: int, lines: list[str]) -> str:
    end = _DOCUMENT_END.search(text)
    # A line break added after a closing `|` string would become part of it.
    if not end and not text.endswith("\n") and first_key < len(text):
        return _with_lines(text, line_start(text, first_key), lines)
    return _with_lines(text, end.start() if end else len(text), lines)


def _dash(text: str, first: int, index: int) -> int:
    """The offset of an item in the block list that starts at `first`."""
    for _ in range(index):
        first = _skip(_CONTENT, text, _end_of_block(text, first))
    return first


def _end_of_block(text: str, key: int) -> int:
    """The end of the last line that belongs to the key or dash. Comments and blank lines after that are not its own."""
    column, end = key - line_start(text, key), line_end(text, key)
    while (content := _skip(_CONTENT, text, end)) < len(text):
        # A key's list may start in the key's own column.
        is_item = bool(_DASH.match(text, content)) and not _DASH.match(text, key)
        if content - line_start(text, content) + is_item <= column:
            break
        end = line_end(text, content)
    return end


YAML = YamlText()
