"""What Python and file managers leave in an installed skill is named, and is no edit."""

import py_compile
import shutil
import subprocess

import pytest

from support.sandbox import PYTHON, write
from support.world import KILN

SCRIPTS = {"scripts/fire.py": "import cones", "scripts/cones.py": "SIX = 1222"}
FINDER = b"\0\0\0\1Bud1\0\0\x10\0"


@pytest.fixture
def folder(world):
    world.publish(files=SCRIPTS)
    world.box.run("add", KILN, "--scope", "project", "--allow-scripts")
    return world.box.project / ".claude/skills/kiln-firing"


def use(box, folder):
    subprocess.run([PYTHON, folder / "scripts/fire.py"], env=box.environment(), check=True)
    write(folder / ".DS_Store", FINDER), write(folder / "._SKILL.md", b"\0\5\x16\7\0\2")


def test_a_skill_that_was_used_still_verifies_updates_syncs_and_goes(world, folder):
    box, lock = world.box, world.box.project / "singular.lock"
    use(box, folder)
    (entry,) = box.json("verify")["skills"]
    assert len(entry["litter"]) == 3 and not entry["added"]
    assert "scripts/__pycache__/cones." in (text := box.run("verify").stdout) and "bytecode can run" in text
    assert box.json("sync")["skills"][0]["outcome"] == "current"
    first = lock.read_bytes()
    world.publish(body="Newer.")
    assert box.json("add", KILN, "--update", "--allow-scripts")["outcome"] == "updated"
    assert not box.json("verify")["skills"][0]["litter"]
    use(box, folder), write(lock, first)
    assert box.json("sync", "--yes", "--allow-scripts")["skills"][0]["outcome"] == "replaced"
    use(box, folder)
    assert box.json("remove", "kiln-firing")["backup"] is None and not folder.exists()


def test_a_folder_that_git_emptied_of_all_but_generated_files_is_restored(world, folder):
    use(world.box, folder)
    for path in ("SKILL.md", *SCRIPTS):
        (folder / path).unlink()
    world.box.run("sync", "--yes", "--allow-scripts")
    assert (folder / "SKILL.md").exists()


def test_a_file_that_matters_cannot_hide_behind_such_a_name(world, folder):
    cache = folder / "scripts/__pycache__"
    write(cache / "SKILL.md", "Mine."), write(folder / "__pycache__/alone.cpython-311.pyc", b"\xa7\r\r\n" + bytes(12))
    write(folder / ".DS_Store", "#!/bin/sh\n"), write(folder / "._notes.md", "Mine.")
    write(folder / "scripts/.DS_Store", FINDER).chmod(0o755), write(folder / "a/.DS_Store/run.sh", "run")
    (cache / "link.pyc").symlink_to("../fire.py"), (folder / "Thumbs.db").symlink_to("SKILL.md")
    for mode in (py_compile.PycInvalidationMode.CHECKED_HASH, py_compile.PycInvalidationMode.UNCHECKED_HASH):
        py_compile.compile(folder / "scripts/cones.py", cache / f"{mode.name}.pyc", invalidation_mode=mode)
    (entry,) = world.box.json("verify", code=1)["skills"]
    assert len(entry["added"]) == 10 and not entry["litter"]
    assert "local edits" in world.refusal("remove", "kiln-firing")


def test_generated_files_that_the_author_committed_may_change_or_be_ignored(world):
    committed = {".DS_Store": FINDER, "scripts/__pycache__/cones.cpython-38.pyc": b"U\r\r\n" + bytes(12)}
    world.publish(files={**SCRIPTS, **committed})
    world.box.run("add", KILN, "--allow-scripts")
    write(world.box.skills / "kiln-firing/.DS_Store", FINDER + b"moved")
    shutil.rmtree(world.box.skills / "kiln-firing/scripts/__pycache__")
    assert world.box.json("verify")["skills"][0]["litter"] == [".DS_Store"]
