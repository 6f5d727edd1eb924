"""Parses frontmatter for `add`, by a grammar under which every reader finds the same top-level keys.

An unindented line is a plain `key:`, a comment, a list item or a closing bracket. Each key's lines are valid YAML by
themselves, or one line that only lacks quotes. So no reader can gain a key by cutting the block short, by quoting
values to repair it, or by resolving escapes, anchors and tags.
"""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterator
from typing import Any

from singular.skills.frontmatter import MAX_FRONTMATTER_CHARS
from singular.skills.yaml_subset import TEXT_AFTER_CLOSING, YamlError, read_yaml

_OPENS_WITH_DASHES = re.compile(r"[\s\ufeff]*---")
_DASHES = re.compile(r"^---[ \t]*\r?$", re.M)
_ODD_LINE_END = re.compile("[\r\x0b\x0c\x85\u2028\u2029\ufeff]")
# No `__proto__`, which JavaScript may take for a merge.
_KEY = re.compile(r"""(["']?)([_$]?[^\W_][\w ./-]{0,100})\1[ \t]{0,100}:(?=[ \t]|$)""")
_BLANK_OR_COMMENT = re.compile(r"[ \t]*(?:#|$)")
_CONTINUATION = re.compile(r" |-(?: |$)|[\]}][ \t]*$")
_ARGUMENT_NAMES = re.compile(r"""[\w \n,"'\[\]-]*""")

# The keys that only narrow or shape a skill's use, and what each one's value, or each item of it, looks like.
# tests/clients/test_claude_settings_widen_nothing.py tries them in Claude Code. `agent` is none: an agent's own
# permission mode would apply.
SETTING_VALUES = {
    "paths": r".{0,2000}",
    "model": r"(?!arn:|.*(?:\.\.|//))[\w .:/@()\[\]-]{0,100}",
    "context": r"fork|inline|inherit|",
    "disallowed-tools": r".{0,2000}",
    "background": r"true|false|",
}
# The keys that grant a skill tools, hooks or other powers.
ALLOWED_TOOLS = "allowed-tools"
CAPABILITY_KEYS = (
    ALLOWED_TOOLS,
    *SETTING_VALUES,
    *("hooks", "agent", "shell", "effort", "mcp-servers", "lsp-servers", "permission-mode"),
)


class NotUnderstoodError(ValueError):
    """Frontmatter outside the grammar. `line` counts from 1."""

    def __init__(self, cause: str, line: int) -> None:
        super().__init__(cause)
        self.line = line


def _letters(key: str) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", key).casefold()))


_BY_LETTERS = {_letters(key): key for key in CAPABILITY_KEYS}


def capability(key: str) -> str:
    """The capability key that `key` spells, in whatever case or punctuation; "" for any other key."""
    return _BY_LETTERS.get(_letters(key), "")


def is_setting(key: str, value: object) -> bool:
    if not (pattern := SETTING_VALUES.get(capability(key))):
        return False
    items = value if isinstance(value, list) else ["" if value is None else value]
    return all(
        isinstance(item, (str, bool)) and re.fullmatch(pattern, str(item).strip(), re.I | re.S) for item in items
    )


def strict_fields(text: str) -> dict[str, tuple[int, Any]]:
    """The line and value of each top-level key; nothing if there is no frontmatter."""
    if not (dashes := _OPENS_WITH_DASHES.match(text)):
        return {}
    if dashes.end() > 3:
        raise NotUnderstoodError("blank space comes before the opening `---`", dashes[0].count("\n") + 1)
    if not (opening := _DASHES.match(text)):
        lone_return = text.startswith("---\r")
        raise NotUnderstoodError("lines end in a lone carriage return" if lone_return else "text after `---`", 1)
    if not (closing := _DASHES.search(text, opening.end())):
        raise NotUnderstoodError("there is no closing `---` on a line of its own", 1)
    block = text[opening.end() + 1 : closing.start()].replace("\r\n", "\n")
    if len(block) > MAX_FRONTMATTER_CHARS:
        raise NotUnderstoodError(f"it is longer than the limit of {MAX_FRONTMATTER_CHARS:,} characters", 1)
    fields = _fields(block)
    if "---" in block:
        before = block.partition("---")[0]
        try:
            _fields(before)
        except NotUnderstoodError:
            cause = "`---` cuts a key or value short, since Claude Code ends the frontmatter there"
            raise NotUnderstoodError(cause, before.count("\n") + 2) from None
    return fields


def _fields(block: str) -> dict[str, tuple[int, Any]]:
    if odd := _ODD_LINE_END.search(block):
        raise NotUnderstoodError(f"an unusual line end (U+{ord(odd[0]):04X})", block.count("\n", 0, odd.start()) + 2)
    fields: dict[str, tuple[int, Any]] = {}
    entries = list(_entries(block))
    for number, key, lines in entries:
        if key in fields:
            raise NotUnderstoodError("a repeated key", number)
        fields[key] = number, _value(lines, number, is_last=number == entries[-1][0])
        if key == "arguments" and not _are_names(lines, fields[key][1]):
            raise NotUnderstoodError("`arguments` holds more than names of letters, digits, `_` and `-`", number)
    return fields


def _entries(block: str) -> Iterator[tuple[int, str, list[str]]]:
    """Each key's line number, name and lines, of which the first starts after the colon."""
    entry: tuple[int, str, list[str]] | None = None
    for number, line in enumerate(block.split("\n"), 2):
        if key := _KEY.match(line):
            if entry:
                yield entry
            entry = number, key[2].rstrip(" "), [line[key.end() :]]
        elif entry and (_BLANK_OR_COMMENT.match(line) or _CONTINUATION.match(line)):
            entry[2].append(line)
        elif not _BLANK_OR_COMMENT.match(line):
            raise NotUnderstoodError(_why_no_key(line), number)
    if entry:
        yield entry


def _why_no_key(line: str) -> str:
    if line[0] in " \t":
        return "the first key is indented" if line[0] == " " else "a tab used for indentation"
    unseen = next((f" (it holds U+{ord(each):04X})" for each in line if not each.isprintable()), "")
    return f"the line is not indented, and does not start with a plain `key: `{unseen}"


def _content(lines: list[str]) -> list[str]:
    return [lines[0], *(line for line in lines[1:] if not _BLANK_OR_COMMENT.match(line))]


def _are_names(lines: list[str], value: object) -> bool:
    """Whether `arguments` holds only plain names. The host splits a string at blanks, but not a list's items."""
    items = value if isinstance(value, list) else []
    one_word_each = not any(re.search(r"\s", str(item)) for item in items)
    return one_word_each and bool(_ARGUMENT_NAMES.fullmatch("\n".join(_content(lines))))


def _value(lines: list[str], number: int, *, is_last: bool) -> Any:
    try:
        value, unusual = read_yaml("key:" + "\n".join(lines) + "\n")
    except YamlError as error:
        first = lines[0].strip(" \t")
        if len(_content(lines)) == 1 and first[:1] not in "&!" and (is_last or _leaves_nothing_open(first, error)):
            return first
        # The reader's messages may quote a character of the text.
        cause = str(error) if str(error).isprintable() else "invalid YAML"
        raise NotUnderstoodError(cause, number + min(error.line, len(lines) - 1)) from None
    if unusual:
        raise NotUnderstoodError(f"{' and '.join(unusual)} in this key's value", number)
    return value["key"]


def _leaves_nothing_open(value: str, error: YamlError) -> bool:
    """Whether no quote or bracket is left open, to swallow the lines below."""
    if value[0] not in "\"'[{" or str(error) == TEXT_AFTER_CLOSING:
        return True
    return not set(value) & set("\"'#") and all(value.count(pair[0]) == value.count(pair[1]) for pair in ("[]", "{}"))
