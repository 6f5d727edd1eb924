"""Files as a release stored them. The samples are never edited: every later release must open them."""

import json
import shutil
from pathlib import Path

from support.library import KILN, TIDE_PROMPT, TIDES, routed
from support.sandbox import write

SAMPLES = Path(__file__).with_name("samples")


def test_config(box):
    shutil.copy(SAMPLES / "config.json", box.state)
    for name, group in (("kept", "new"), ("dropped", "old")):
        box.add_skill(name, "Is here.", root=box.home / "library" / group)
    assert [skill["name"] for skill in box.json("skills", "list", "--folder", "core")["skills"]] == ["kept"]
    assert box.json("mode")["mode"] == "local"
    box.run("mode", "off")
    assert box.config() == {**json.loads((SAMPLES / "config.json").read_text()), "mode": "off"}


def test_usage(box):
    for name in ("usage.json", "usage.log"):
        shutil.copy(SAMPLES / name, box.state)
    stats = box.json("stats")
    assert stats["skills"] == [{"name": "kiln", "named": 5, "usedAfterHint": 3, "usedWithoutHint": 1}]
    assert stats["since"] == "2026-12-25"


def test_rules(box):
    shutil.copy(SAMPLES / "rules.json", box.state)
    shutil.copy(SAMPLES / "singular.rules.json", box.project)
    box.add_skill(*KILN)
    box.add_skill(*TIDES)
    shown = [routed(box, prompt)["shown"] for prompt in ("ship it", "see db/a.sql", TIDE_PROMPT)]
    assert shown == [["kiln-firing"], ["kiln-firing"], []]


def test_the_record_of_slim(box):
    write(box.state / "slim.json", (SAMPLES / "slim.json").read_text().replace("/ROOT", str(box.root)))
    settings = write(box.claude / "settings.json", '{"skillListingBudgetFraction": 0.0001}')
    box.run("slim", "--undo")
    assert settings.read_text() == '{"skillListingBudgetFraction": 0.020}'
