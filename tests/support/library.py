"""A few skills, and prompts that plainly fit them."""

import shutil

from support.sandbox import REPOSITORY

EXAMPLES = REPOSITORY / "docs" / "examples" / "skills"
OUTAGE = "db was down 47 min last night, need the blameless writeup"
ORDINARY = "bump the timeout to 30s"

TIDES = ("tide-table", "Computes tide tables for a harbour, with the times of high and low water.")
TIDE_PROMPT = "work out tomorrow's tide table for the harbour, high and low water"
KILN = ("kiln-firing", "Plans kiln firing schedules for pottery glaze and bisque, with ramp rates and cones.")
KILN_PROMPT = "plan a kiln firing schedule for my pottery glaze"


def install_examples(box):
    shutil.copytree(EXAMPLES, box.skills, dirs_exist_ok=True)


def routed(box, prompt, *flags, **options):
    return box.json("route", prompt, *flags, **options)


def listed(box, *flags, **options):
    """The usable skills by name."""
    return {skill["name"]: skill for skill in box.json("skills", "list", *flags, **options)["skills"]}
