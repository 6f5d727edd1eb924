"""Splits a skill's text into fields of different weight."""

from __future__ import annotations

# Enough for all but a few skills in a thousand, and a bound on the cost of any one.
MAX_BODY_CHARS = 60_000
MAX_SUMMARY_CHARS = 4_000
_NOT_FOR = (
    "not for ", "not when ", "not intended ", "not meant ", "not suitable ", "not to be used ", "do not use ",
    "don't use ", "don’t use ", "do not trigger", "don't trigger", "never use ", "never for ", "not be used ",
    "skip when ", "skip for ", "does not handle ", "does not cover ", "doesn't handle ", "doesn't cover ",
)  # fmt: skip
_WHEN = ("when to", "trigger", "use when", "use case", "use this")


class SkillText:
    __slots__ = ("body", "description", "name", "tags", "when_to_use")

    def __init__(self, name: str, description: str = "", when_to_use: str = "", tags: str = "", body: str = "") -> None:
        self.name = name
        self.description = description
        self.when_to_use = when_to_use
        self.tags = tags
        self.body = body


def split_summary(text: SkillText) -> tuple[str, str]:
    """What the skill says that it is for, and what it says that it is not for."""
    purpose, not_for = [text.tags[:MAX_SUMMARY_CHARS]], []
    summary = f"{text.description[:MAX_SUMMARY_CHARS]}. {text.when_to_use[:MAX_SUMMARY_CHARS]}"
    for sentence in " ".join(summary.split()).replace("; ", ". ").replace(") ", "). ").split(". "):
        start = _not_for_start(sentence)
        purpose.append(sentence[:start])
        not_for.append(sentence[start:])
    return " ".join(purpose), " ".join(not_for)


def _not_for_start(sentence: str) -> int:
    lower = sentence.lower()
    if lower.startswith("for ") and (", see " in lower or " instead" in lower):
        return 0
    return min([lower.find(phrase) for phrase in _NOT_FOR if phrase in lower], default=len(sentence))


def split_body(body: str) -> tuple[str, str, str]:
    """The sections on when to use the skill, the other prose, and the fenced code."""
    parts = body[:MAX_BODY_CHARS].split("```")
    when: list[str] = []
    prose: list[str] = []
    for section in "\n".join(["", *parts[::2]]).split("\n#"):
        heading = section.partition("\n")[0].lower()
        says_when = any(phrase in heading for phrase in _WHEN) and "not" not in heading
        (when if says_when else prose).append(section)
    return "\n".join(when), "\n".join(prose), "\n".join(parts[1::2])
