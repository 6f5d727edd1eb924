"""The labelled skills and prompts: those of a data folder, and those in tools/training."""

import json
from functools import cache
from typing import NamedTuple

from corpus import read_skills
from fitting import REPOSITORY
from singular.search.index.profile import SkillText
from singular.skills.frontmatter import split_frontmatter
from singular.skills.reading import as_text

TRAINING = REPOSITORY / "tools" / "training"


class SkillLabel(NamedTuple):
    """The kinds of work that a skill is made for, those that it also suits, and the products that it needs."""

    main: tuple = ()
    other: tuple = ()
    products: tuple = ()


def _lines(name):
    return [line for line in (TRAINING / name).read_text(encoding="utf-8").split("\n") if line]


def _label(main, other, products):
    return SkillLabel(tuple(main.split()), tuple(other.split()), tuple(filter(None, products.split(","))))


@cache
def skill_labels():
    """By skill id. A skill that is not listed has an empty label."""
    return {name: _label(*fields) for name, *fields in (line.split(";") for line in _lines("skill-labels.txt"))}


def label_of(name):
    return skill_labels().get(name, SkillLabel())


def made_up_skills():
    for name, *fields, text in (line.split(";", 4) for line in _lines("made-up-skills.txt")):
        description, _, body = text.partition("¶")
        yield SkillText(name, description.strip(), body=body), _label(*fields)


@cache
def skill_texts(data):
    texts = {}
    for skill in read_skills(data):
        parsed = split_frontmatter(skill["text"])
        description, when_to_use = (as_text(parsed.fields.get(key)) for key in ("description", "when_to_use"))
        tags = parsed.fields.get("tags")
        tags = " ".join(map(as_text, tags)) if isinstance(tags, list) else as_text(tags)
        texts[skill["id"]] = SkillText(skill["id"], description, when_to_use, tags, parsed.body)
    return texts


def kind_prompts():
    """Each written prompt, with its language and the kinds of work for which a skill is wanted or merely welcome."""
    for path in sorted((TRAINING / "kinds").iterdir()):
        for line in _lines(path):
            if line.startswith("## "):
                wanted, welcome = (set(part.split()) - {"-"} for part in line[3:].split("|"))
            else:
                yield {"prompt": line, "lang": path.stem, "wanted": wanted, "welcome": welcome}


def replies():
    """Each written short reply, with its language and whether it agrees that the work be done."""
    for lang, label, prompt in (line.split(";", 2) for line in _lines("replies.txt")):
        yield {"prompt": prompt, "lang": lang, "is_assent": label == "assent"}


def subject_rows(name):
    return list(map(json.loads, _lines(f"subjects/{name}.jsonl")))


def other_ids():
    return frozenset(_lines("subjects/other.txt"))
