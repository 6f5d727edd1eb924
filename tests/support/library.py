"""A few skills, and prompts that plainly fit them."""

import shutil

from support.sandbox import REPOSITORY

EXAMPLES = REPOSITORY / "docs" / "examples" / "skills"
OUTAGE = "db was down 47 min last night, need the blameless writeup"
ORDINARY = "bump the timeout to 30s"

TIDES = ("tide-table", "Computes tide tables for a harbour, with the times of high and low water.")
TIDE_PROMPT = "work out tomorrow's tide table for the harbour, high and low water"
TIDE_LINE = "[singular] Hint: tide-table (/singular why, /singular mute)"
KILN = ("kiln-firing", "Plans kiln firing schedules for pottery glaze and bisque, with ramp rates and cones.")
KILN_PROMPT = "plan a kiln firing schedule for my pottery glaze"


def install_examples(box):
    shutil.copytree(EXAMPLES, box.skills, dirs_exist_ok=True)


def routed(box, prompt, *flags, **options):
    return box.json("route", prompt, *flags, **options)


def listed(box, *flags, **options):
    """The usable skills by name."""
    return {skill["name"]: skill for skill in box.json("skills", "list", *flags, **options)["skills"]}


def slash_answer(box, line, **options):
    """What a typed `/singular LINE` shows the user. It makes no model call."""
    reply = box.slash(line, **options)
    assert set(reply) == {"continue", "systemMessage"} and reply["continue"] is False
    return reply["systemMessage"]


def edit(box, path, tool="Edit", **options):
    """The hook's reply when the model is about to edit this file of the project."""
    key = "notebook_path" if tool == "NotebookEdit" else "file_path"
    return box.hook("PreToolUse", tool_name=tool, tool_input={key: str(box.project / path)}, **options)


def may_read(box, path, **options):
    """Whether the hook allows the model to read this file. It never denies."""
    reply = box.hook("PreToolUse", tool_name="Read", tool_input={"file_path": str(path)}, **options)
    assert not reply or reply["hookSpecificOutput"]["permissionDecision"] == "allow"
    return bool(reply)


def add_many(box, count):
    """Skills on made-up subjects, whose descriptions are as long as real ones."""
    for number in range(count):
        description = f"Keeps the ledger of warehouse {number} in order. " + "It checks each pallet's papers. " * 8
        box.add_skill(f"warehouse-{number}", description.strip())
