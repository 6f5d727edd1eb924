"""Makes third-party text safe to give to a model, changing as little as possible.

Sanitizing its own output changes nothing. What is left can still persuade: only reading it guards against that.
"""

from __future__ import annotations

import json
import re
from collections import Counter
from typing import Any, NamedTuple

from singular.skills.frontmatter import split_frontmatter
from singular.system.text import counted, one_line
from singular.trust.hidden import with_plain_line_ends, without_hidden
from singular.trust.live_forms import without_file_mentions, without_shell_forms
from singular.trust.strict_frontmatter import NotUnderstoodError, capability, strict_fields

WRAPPER_TAG = "third-party-skill"
ALLOWED_KEYS = ("name", "description", "when_to_use", "license", "compatibility")
MAX_VALUE_CHARS = 4000
# Real text needs one round. Text built so that each repair uncovers the next is not worth keeping.
_MAX_ROUNDS = 8

_TAG = re.compile(r"[<＜﹤](?=\s{0,20}/?\s{0,20}(?:third[\W_]?party[\W_]?skill|system[\W_]?reminder))", re.I)
_OUR_PREFIX = re.compile(
    r"[\[［【]\W{0,20}?([sѕｓ][iіｉ][nｎ][gｇ][uｕ][lｌ][aаａ][rｒ])(?:\W{0,20}?[\]］】]|(?=:))", re.I
)
_HOST_FRONTMATTER = re.compile(r"---[^\S\n]*\n.*?---", re.S)
_PLAIN_VALUE = re.compile(r"[A-Za-z][^\n:#\"'`]*")
_NOT_STRINGS = ("true", "false", "yes", "no", "on", "off", "null", "y", "n")


class Sanitized(NamedTuple):
    """Sanitized text. `changes` quotes none of it, so it is safe to show outside the wrapper."""

    text: str
    changes: list[str]


def sanitize_skill(text: str) -> Sanitized:
    """Sanitize a SKILL.md, rebuilding its frontmatter from the allowed keys."""
    return _sanitize(text, is_skill=True)


def sanitize_document(text: str) -> Sanitized:
    """Sanitize any other file. No host expands it, so its mentions, code blocks and harmless frontmatter stay."""
    return _sanitize(text, is_skill=False)


def sanitize_line(text: str, limit: int) -> str:
    """Sanitize a description or file name into one short line."""
    return _settled_line(text, limit, Counter())


def _sanitize(text: str, *, is_skill: bool) -> Sanitized:
    counts: Counter[str] = Counter()
    text = _unhidden(with_plain_line_ends(text.removeprefix("\ufeff")), counts)
    frontmatter = split_frontmatter(text)
    try:
        keys, doubtful = [*frontmatter.fields, *strict_fields(text)], False
    except NotUnderstoodError:
        keys, doubtful = [*frontmatter.fields], bool(_HOST_FRONTMATTER.match(text))
    capabilities = list(dict.fromkeys(filter(None, map(capability, keys))))
    changes = [f"removed the frontmatter key {key}" for key in capabilities]
    # A host may find frontmatter where we find none, so whatever opens with dashes gets ours in front.
    opens_with_dashes = text.lstrip().startswith("---")
    if opens_with_dashes and (is_skill or capabilities or doubtful):
        head = _rebuilt(frontmatter.fields, counts)
        if others := [key for key in frontmatter.fields if key not in ALLOWED_KEYS and not capability(key)]:
            changes.append(f"left out {counted(len(others), 'other frontmatter key')}")
        elif doubtful and not capabilities:
            changes.append("rebuilt invalid frontmatter")
        body = _settled(frontmatter.body, counts, is_skill=is_skill).lstrip("\n")
        text = f"{head}\n{body}" if body else head
    else:
        text = _settled(text, counts, is_skill=is_skill)
        if is_skill and text.lstrip().startswith("---"):
            text = _rebuilt({}, counts) + "\n" + text.lstrip("\n")
    verbs = {"hidden character": "removed"}
    changes += [f"{verbs.get(kind, 'neutralised')} {counted(number, kind)}" for kind, number in (+counts).items()]
    return Sanitized(text, changes)


def _rebuilt(fields: dict[str, Any], counts: Counter[str]) -> str:
    lines = ["---"]
    for key in ALLOWED_KEYS:
        given = fields.get(key)
        if isinstance(given, (str, int, float)) and (value := _settled_line(str(given), MAX_VALUE_CHARS, counts)):
            plain = _PLAIN_VALUE.fullmatch(value) and value.lower() not in _NOT_STRINGS
            lines.append(f"{key}: {value if plain else json.dumps(value, ensure_ascii=False)}")
    return "\n".join([*lines, "---", ""])


def _settled_line(text: str, limit: int, counts: Counter[str]) -> str:
    text = _unhidden(with_plain_line_ends(text[: 4 * limit]), counts)
    for _ in range(_MAX_ROUNDS):
        # Claude Code ends frontmatter at three dashes, even inside a value; YAML forbids the last two characters.
        line = re.sub(r"-{3,}", "--", re.sub("[\ufffe\uffff]", "", one_line(text, limit)))
        line = _settled(line + " ", counts, is_skill=True).strip()
        if line == text:
            return line
        text = line
    return ""


def _settled(text: str, counts: Counter[str], *, is_skill: bool) -> str:
    for _ in range(_MAX_ROUNDS):
        before = text
        text, commands = without_shell_forms(_unhidden(text, counts), spare_code_blocks=not is_skill)
        text, mentions = without_file_mentions(text) if is_skill else (text, 0)
        text, tags = _TAG.subn("&lt;", text)
        text, prefixes = _OUR_PREFIX.subn(r"(\1)", text)
        counts.update({"shell command": commands, "file mention": mentions, "wrapper tag": tags})
        counts["imitated Singular line"] += prefixes
        if text == before:
            return text
    counts["text that would not settle"] += 1
    return ""


def _unhidden(text: str, counts: Counter[str]) -> str:
    cleaned = without_hidden(text)
    counts["hidden character"] += len(text) - len(cleaned)
    return cleaned
