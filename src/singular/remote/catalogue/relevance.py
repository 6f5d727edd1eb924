"""Whether a prompt asks for a skill by name. The body has no say here, so stuffing it with keywords wins nothing."""

from __future__ import annotations

from singular.search.text.terms import stems

# Too common in requests to a coding agent for one of them to mean a skill.
_COMMON = """add agent api app best build change check code config create data design dev doc error file fix function
guide guideline help helper list make manage new page practice project review run script server service setup skill
task test tool update use user util web work workflow write"""
# What people ask for, and what skills that do it are called.
_INTENTS = {
    "landing page": "frontend design",
    "slide deck": "pptx",
    "powerpoint": "pptx",
    "spreadsheet": "xlsx",
    "excel": "xlsx",
    "word document": "docx",
}


def name_overlap(prompt: str, name: str) -> float:
    """The share of the name's distinctive words that the prompt holds. One common word alone counts for nothing."""
    said = stems(prompt[:4000])
    spaced = f" {' '.join(said)} "
    for phrase, meaning in _INTENTS.items():
        if f" {' '.join(stems(phrase))} " in spaced:
            said += stems(meaning)
    words = set(stems(name))
    distinctive = words.difference(stems(_COMMON))
    if shared := distinctive.intersection(said):
        return len(shared) / len(distinctive)
    return 1.0 if len(words) > 1 and not distinctive and words.issubset(said) else 0.0
