"""Made-up skills and conversations, model-written and model-labelled. Nothing may be fitted or tuned on them."""

import json
from pathlib import Path

from support.sandbox import write

FOLDER = Path(__file__).resolve().parents[1] / "routing" / "held_out"
CONVERSATIONS = FOLDER / "conversations.jsonl"
# The conversations take place in this project.
PYTHON_PROJECT = {"requirements.txt": "django\nstripe\n", "manage.py": ""}


def rows_of(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").split("\n") if line]


def furnish(box, project=PYTHON_PROJECT):
    for skill in rows_of(FOLDER / "skills.jsonl"):
        box.add_skill(skill["name"], skill["description"], skill["body"])
    for path, text in project.items():
        write(box.project / path, text)
    box.config(mode="local")
    box.run("route", "index")
    return box
