"""Libraries and prompts for the routing tools, in memory. Importing this puts src/ and tests/ on the path."""

import json
import sys
from functools import cache
from pathlib import Path

from corpus import read_skills

PACKAGE = Path(__file__).resolve().parent.parent / "src" / "singular"
PROMPTS = Path(__file__).resolve().parent / "routing_prompts"
sys.path[:0] = [str(PACKAGE.parent), str(PACKAGE.parents[1] / "tests")]

from singular.search.index.segment_writer import SkillText  # noqa: E402
from singular.skills.frontmatter import split_frontmatter  # noqa: E402
from singular.skills.reading import as_text  # noqa: E402


def own_rows(name):
    return [json.loads(line) for line in (PROMPTS / f"{name}.jsonl").read_text(encoding="utf-8").splitlines()]


def other_ids():
    return frozenset((PROMPTS / "other.txt").read_text(encoding="utf-8").split())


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


def keep_only(segment, names):
    """Make `segment` a library of just these skills."""
    segment.dead = {doc for doc, record in enumerate(segment.records()) if record.decode() not in names}


def small_library(random, names, size, gold=()):
    """`size` of `names`, drawn by lot but for one that the prompt wants."""
    wanted = list(gold[:1])
    return {*wanted, *random.sample(sorted(set(names) - set(gold)), size - len(wanted))}
