"""What the index keeps of one skill: a weight for each term, whatever library the skill is in."""

from __future__ import annotations

from singular.routing.terms import stems


class SkillText:
    __slots__ = ("body", "description", "name", "tags", "when_to_use")

    def __init__(self, name: str, description: str = "", when_to_use: str = "", tags: str = "", body: str = "") -> None:
        self.name = name
        self.description = description
        self.when_to_use = when_to_use
        self.tags = tags
        self.body = body


def describe(text: SkillText) -> tuple[dict[str, int], bytes]:
    """BM25F weights from 1 to 255 for terms and for pairs of the description, and the profile."""
    counts: dict[str, float] = {}
    summary = f"{text.description} {text.when_to_use} {text.tags}"
    for field, weight, b, average in ((text.name, 8, 0.5, 2.5), (summary, 1, 0.5, 40), (text.body, 0.15, 0.75, 900)):
        terms = stems(field[:100_000])
        step = weight / (1 - b + b * len(terms) / average)
        if field is not text.body:
            terms += [f"{first} {second}" for first, second in zip(terms, terms[1:])]
        for term in terms:
            counts[term] = counts.get(term, 0.0) + step
    return {term: int(254 * count / (count + 1.2)) + 1 for term, count in counts.items()}, b""
