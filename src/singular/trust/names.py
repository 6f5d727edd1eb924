"""The spellings of a skill's name: its id in references, the registry's slug, and its folder."""

from __future__ import annotations

import re
import unicodedata
from functools import lru_cache

from singular.system.text import visible

MAX_SEGMENT_CHARS = 100
# At four bytes each, these still fit in a file name.
_MAX_WIDE_CHARS = 60
ASCII_NAME = r"[A-Za-z0-9][A-Za-z0-9._:-]{0,99}"


@lru_cache(maxsize=4096)
def slug(name: str) -> str:
    """The registry's usual id for a skill of this name."""
    kept = re.sub(r"[^a-z0-9-]", "", re.sub(r"[\s_]+", "-", name.lower()))
    return re.sub(r"-+", "-", kept).strip("-")[:MAX_SEGMENT_CHARS].rstrip("-")


def wide_slug(name: str) -> str:
    """As `slug`, but it keeps the letters of every script."""
    if name.isascii():
        return slug(name)
    spaced = re.sub(r"[\s_]+", "-", unicodedata.normalize("NFKC", visible(name[:400])).lower())
    kept = "".join(character for character in spaced if character == "-" or _is_part_of_word(character))
    return re.sub(r"-+", "-", unicodedata.normalize("NFKC", kept)).strip("-")[:_MAX_WIDE_CHARS].rstrip("-")


def _is_part_of_word(character: str) -> bool:
    # Variation selectors count as marks, and cannot be seen.
    is_mark = unicodedata.category(character) in ("Mn", "Mc") and "VARIATION" not in unicodedata.name(character, "")
    return character.isalnum() or is_mark


def is_skill_id(text: str) -> bool:
    return bool(re.fullmatch(ASCII_NAME, text)) if text.isascii() else text[0].isalnum() and wide_slug(text) == text


def skill_ids(name: str, folder: str) -> list[str]:
    """The spellings that a skill can have in references, the usual one first. ASCII leads, as in the registry."""
    plain = (spelling for spelling in (name.lower(), slug(name), folder.lower(), slug(folder)) if spelling.isascii())
    wide = (spelling for spelling in map(wide_slug, (name, folder)) if not spelling.isascii())
    return [*list(filter(is_skill_id, plain))[:1], *list(filter(is_skill_id, wide))[:1]]


def is_same_name(typed: str, name: str) -> bool:
    """Whether `typed` is `name` but for case and punctuation, or is the registry's id for it."""
    return bool(wide_slug(typed)) and wide_slug(typed) in (wide_slug(name), slug(name))


def cli_folder(name: str) -> str:
    """The folder that the `skills` CLI gives a skill of this name."""
    return re.sub(r"[^a-z0-9._]+", "-", name.lower())[:MAX_SEGMENT_CHARS].strip(".-")


def folder_name(skill_id: str) -> str:
    """The folder that a skill is installed in. It is the `skills` CLI's, where that can spell the name."""
    return cli_folder(skill_id) if skill_id.isascii() else wide_slug(skill_id)
