"""Files that an earlier release wrote. Every later one must still open them, so never write them anew."""

import shutil
from pathlib import Path

from support.sandbox import write
from support.world import KILN

SAMPLES = Path(__file__).parent / "samples"


def place(box, sample, path):
    return write(path, (SAMPLES / sample).read_text().replace("/ROOT", str(box.root)))


def test_pins_and_a_stored_tree(box):
    place(box, "pins.json", box.state / "pins.json")
    pin = box.json("status")["pins"][0]
    write(box.state / "trees" / pin["contentHash"], (SAMPLES / "tree.bin").read_bytes())
    assert pin["ref"] == KILN and "Fire slowly." in box.run("load", KILN).stdout


def test_sources_a_pack_a_lock_and_install_records(box):
    place(box, "sources.json", box.state / "config.json")
    sha256 = box.config()["sources"][0]["sha256"]
    box.run("sources", "add", shutil.copy(SAMPLES / "pack.zip", box.root), "--sha256", sha256)
    assert [source["skills"] for source in box.json("sources")["sources"]] == [[KILN]]
    place(box, "singular.lock", box.project / "singular.lock")
    box.run("sync", "--yes")
    shutil.copytree(box.project / ".claude/skills", box.skills)
    place(box, "installed.json", box.state / "installed.json")
    assert "2 skills verified" in box.run("verify").stdout


def test_version_2_with_hosts_consent_a_tag_and_a_name_in_chinese(box):
    for name in ("config.json", "pins.json", "installed.json"):
        place(box, f"version-2/{name}", box.state / name)
    place(box, "version-2/singular.lock", box.home / "singular.lock")
    assert box.json("status")["sources"][0]["trust"] and box.json("status")["pins"][0]["tag"] == "v1"
    box.run("sources", "add", shutil.copy(SAMPLES / "version-2/pack.zip", box.root), "--trust")
    box.run("sync", "--scope", "user", "--yes")  # The script is allowed by the record alone.
    assert "Fire slowly." in (box.home / ".agents/skills/窑炉/SKILL.md").read_text()
    box.run("verify", "--strict", "--scope", "user")
