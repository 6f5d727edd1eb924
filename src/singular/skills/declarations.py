"""What an author declares of when a skill applies: `paths`, `triggers`, and phrases quoted in the description."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

from singular.skills.file_patterns import alternatives

MAX_DECLARED = 40
MAX_PHRASE_CHARS = 80
_MAX_SUMMARY_CHARS = 4000

# An apostrophe inside a word neither opens nor closes a quotation.
_QUOTATION = re.compile(
    r"""["“„«「]([^"“”«»「」\n]{1,200})["”“»」]|(?<!\w)['‘]((?:[^'‘’\n]|(?<=\w)['’](?=\w)){1,200})['’](?!\w)"""
)
_SENTENCE_END = re.compile(r"(?<!\be\.g)(?<!\bi\.e)[.!?;](?:\s|$)|。")
_SPEECH = re.compile(
    r"\b(?:says?|saying|asks?|asked|mentions?|types?|writes?|triggers?|triggered|phras(?:e|ing)s?|prompts?|requests?)\b"
    r"|\bwhen:",
    re.I,
)
_REFUSAL = re.compile(
    r"\b(?:not|never|don['’]t)(?: \w+)? (?:use[ds]?|trigger\w*|invoke\w*|activate\w*|for|when)\b|\bskip\b", re.I
)
_ELSEWHERE = re.compile(r"\binstead\b|, (?:see|use) (?!this\b|it\b)", re.I)
# A comma inside braces belongs to the pattern.
_LIST_COMMA = re.compile(r"[,\n](?![^{}]{0,200}\})")


def listed(value: object) -> list[str]:
    """A frontmatter list of strings, which may be written as one string with commas."""
    items = _LIST_COMMA.split(value) if isinstance(value, str) else value if isinstance(value, list) else []
    return [item.strip() for item in items if isinstance(item, str) and item.strip()]


def declared(fields: dict[str, Any], summary: str) -> tuple[list[str], list[str]]:
    """The phrases and the file patterns. `summary` is the description and `when_to_use`."""
    metadata = fields.get("metadata")
    triggers = fields.get("triggers") or (metadata.get("triggers") if isinstance(metadata, dict) else None)
    paths = listed(fields.get("paths"))
    if isinstance(triggers, dict):
        paths += listed(triggers.get("files"))
        triggers = listed(triggers.get("keywords"))
    phrases = (text.strip(" \"'.,;:!?…") for text in [*_quoted_phrases(summary), *listed(triggers)])
    usable = [phrase for phrase in phrases if 1 < len(phrase) <= MAX_PHRASE_CHARS]
    return list(dict.fromkeys(usable))[:MAX_DECLARED], list(dict.fromkeys(_patterns(paths)))[:MAX_DECLARED]


def _patterns(paths: list[str]) -> Iterator[str]:
    for path in paths[:MAX_DECLARED]:
        try:
            yield from alternatives(path)
        except ValueError:
            continue


def _quoted_phrases(summary: str) -> Iterator[str]:
    """The quotations that a sentence gives as the user's words, unless it says not to use the skill for them."""
    summary = summary[:_MAX_SUMMARY_CHARS]
    quotations = list(_QUOTATION.finditer(summary))
    if not quotations:
        return
    outside = _QUOTATION.sub(lambda found: '"' * len(found[0]), summary)
    for found in quotations:
        before = _SENTENCE_END.split(outside[: found.start()])[-1]
        after = _SENTENCE_END.split(outside[found.end() :], maxsplit=1)[0]
        if _SPEECH.search(before) and not _REFUSAL.search(before) and not _ELSEWHERE.search(after):
            yield found[1] or found[2]
