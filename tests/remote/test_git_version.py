import shutil

from support.sandbox import write
from support.world import KILN


def test_a_command_that_reads_several_repositories_asks_git_its_version_once(world):
    other = "anthropics/glazes@kiln-glazing"
    world.publish()
    world.publish(other, "Glazes pots for kiln firing.")
    calls = world.box.root / "git-calls"
    script = f'#!/bin/sh\necho "$*" >> "{calls}"\nexec "{shutil.which("git")}" "$@"\n'
    write(world.box.root / "bin" / "git", script).chmod(0o755)
    results = world.box.json("find", "kiln", "firing")["results"]
    assert {result["ref"] for result in results if result["commit"]} == {KILN, other}
    assert calls.read_text().count(" --version\n") == 1
