"""Builds a skill's profile from its text. It does not depend on other skills, so segments combine freely."""

from __future__ import annotations

from _operator import itemgetter
from _struct import pack
from math import log

from singular.search.index.segment import IN_SUMMARY, KIND_PREFIX, STRENGTH_STEP, Profile
from singular.search.kinds.purpose import Purpose
from singular.search.text.terms import pair_hashes, stems, term_hashes
from singular.search.text.word_table import WORDS, topic

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import TypeVar

    Key = TypeVar("Key")

# What one occurrence counts for, as in BM25F. One in the description counts 1.
IN_NAME, IN_WHEN, IN_PROSE, IN_CODE, PAIR_IN_BODY = 8.0, 0.6, 0.24, 0.055, 0.47
USUAL_NAME_TERMS, USUAL_SUMMARY_TERMS, USUAL_BODY_TERMS = 2.3, 37, 860
# The count at which a term has half of its greatest strength.
HALF = 0.5
TOPIC_TERMS = 60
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


def _tally(counts: dict[Key, float], keys: Iterable[Key], step: float) -> None:
    count_of = counts.get
    for key in keys:
        counts[key] = count_of(key, 0.0) + step


def saturated(count: float) -> float:
    return count / (count + HALF)


class Counts:
    """A skill's term counts by field, scaled for its length. `head` is the name and the summary."""

    def __init__(self, text: SkillText) -> None:
        self.name = stems(text.name[:200])
        summary, not_for = map(stems, split_summary(text))
        when, prose, code = map(stems, split_body(text.body))
        self.body_size = (len(when) + len(prose) + len(code)) / USUAL_BODY_TERMS
        damping = 1 / (0.3 + 0.7 * self.body_size)
        self.head: dict[str, float] = {}
        _tally(self.head, self.name, IN_NAME / (0.5 + 0.5 * len(self.name) / USUAL_NAME_TERMS))
        _tally(self.head, summary, 1 / (0.45 + 0.55 * len(summary) / USUAL_SUMMARY_TERMS))
        self.not_for = [term for term in dict.fromkeys(not_for) if term not in self.head]
        self.body: dict[str, float] = {}
        for terms, step in ((when, IN_WHEN), (prose, IN_PROSE), (code, IN_CODE)):
            _tally(self.body, terms, step * damping)
        self.pairs: dict[int, float] = {}
        for terms, step in ((self.name, 1.0), (summary, 1.0), (when + prose, PAIR_IN_BODY * damping)):
            _tally(self.pairs, pair_hashes(term_hashes(terms)), step)

    def presence(self) -> dict[str, float]:
        """Each term's prominence, from 0 to 1."""
        total = {term: count / (count + HALF) for term, count in self.body.items()}
        total.update({term: saturated(count + self.body.get(term, 0.0)) for term, count in self.head.items()})
        return total


def _strengths(counts: Counts, presence: dict[str, float]) -> dict[str, int]:
    """Each term's strength in steps, below IN_SUMMARY. It is highest if both head and body stress the term."""
    strengths = {term: int(1.41 / STRENGTH_STEP * share) + 1 for term, share in presence.items()}
    for term, count in counts.head.items():
        strength = presence[term] + 0.36 * saturated(count) + 0.41 * saturated(counts.body.get(term, 0.0))
        strengths[term] = int(strength / STRENGTH_STEP) + 1
    return strengths


def _topic(counts: Counts, presence: dict[str, float]) -> bytes:
    frequent = sorted(presence, key=presence.__getitem__, reverse=True)[: 3 * TOPIC_TERMS]
    weighted = [(word := WORDS[term], presence[term] * word.weight) for term in frequent]
    weighted = sorted(weighted, key=itemgetter(1))[-TOPIC_TERMS:]
    weighted += [(WORDS[term], saturated(count) * WORDS[term].weight) for term, count in counts.head.items()]
    return bytes([value & 255 if -128 < value < 128 else 0 for value in topic(weighted)])


def purpose_text(text: SkillText) -> tuple[str, str, str]:
    """The name, summary and prose from which a skill's purpose is inferred."""
    prose = "\n".join(text.body[:MAX_BODY_CHARS].split("```")[::2])
    return text.name[:200], split_summary(text)[0].strip(), prose


def _kind_postings(purpose: Purpose) -> dict[str, int]:
    """In a kind's own list the general skills come first. A bound one is also listed under each of its products."""
    postings = {}
    for kind, chance in purpose.kinds.items():
        postings[KIND_PREFIX + kind] = int(chance * (50 if purpose.products else 250))
        postings.update({f"{KIND_PREFIX}{kind} {product}": int(chance * 250) for product in purpose.products})
    return postings


def describe(text: SkillText) -> tuple[dict[str, int], bytes]:
    """The strength of each term, for the postings, and the packed `Profile`."""
    counts, purpose = Counts(text), Purpose(*purpose_text(text))
    presence = counts.presence()
    strengths = _strengths(counts, presence)
    marks = [strength | IN_SUMMARY if term in counts.head else strength for term, strength in strengths.items()]
    marks += [int(count / (count + HALF) / STRENGTH_STEP) + 1 for count in counts.pairs.values()]
    return strengths | _kind_postings(purpose), Profile.packed(
        name=text.name[:200],
        terms=pack(f"<{len(strengths)}I", *term_hashes(strengths)),
        pairs=pack(f"<{len(counts.pairs)}I", *counts.pairs),
        strengths=bytes(marks),
        topic=_topic(counts, presence),
        name_weights={term: WORDS[term].weight for term in counts.name},
        not_for=" ".join(counts.not_for),
        summary_mass=sum([WORDS[term].weight for term in counts.head]),
        log_body_size=log(counts.body_size + 0.1),
        kinds=purpose.kinds,
        products=purpose.products,
    )
