"""Reading skill files into a segment."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from typing import Any

from singular.search.index.segment_writer import SegmentWriter, SkillText
from singular.search.text.phrases import cue_of_phrase
from singular.skills.file_patterns import literal_runs
from singular.skills.reading import ParsedSkill, read_skill
from singular.skills.scanning import SkillFile
from singular.skills.skill import stamp_of

# For each file, its stamp and whether it became a doc.
Outcomes = list[tuple[int, bool]]
Audit = Callable[[str], tuple[str, str]]


def text_to_index(parsed: ParsedSkill, body_chars: int | None = None) -> SkillText:
    skill, body = parsed.skill, parsed.body[:body_chars]
    return SkillText(parsed.title, skill.description, parsed.when_to_use, " ".join(skill.tags), body)


def add_skill(writer: SegmentWriter, parsed: ParsedSkill, body_chars: int | None = None) -> None:
    skill, text = parsed.skill, text_to_index(parsed, body_chars)
    summary = f"{skill.name} {skill.description}"
    cues = [*(cue_of_phrase(phrase, summary) for phrase in skill.phrases), *map(_cue_of, skill.file_patterns)]
    writer.add(skill.packed(), skill.name, None if skill.skipped or skill.turned_off else text, cues)


def _cue_of(pattern: str) -> str:
    """The longest text that a mention of a matching file has, less the words that a wildcard may lengthen."""
    whole_words = re.sub(r"\w*[*?][\w*?]*", "*", pattern)
    return max(literal_runs(whole_words) or literal_runs(pattern), key=len, default="")


def add_files(
    writer: SegmentWriter, files: Iterable[SkillFile], registry: list[dict[str, Any]], audit: Audit, *, ranked: bool
) -> Outcomes:
    """Add the files that are skills. Unless `ranked`, they can be listed and looked up, but no search finds them."""
    outcomes = []
    for found in files:
        stamp, parsed = stamp_of(found.path, settled=True), read_skill(found, registry)
        outcomes.append((stamp, parsed is not None))
        if parsed:
            parsed.skill.audit = audit(parsed.body)
            if ranked:
                add_skill(writer, parsed)
            else:
                writer.add(parsed.skill.packed(), parsed.skill.name, None)
    return outcomes
