"""Files as a release stored them. The samples are never edited: every later release must open them."""

import json
import shutil
from pathlib import Path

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
