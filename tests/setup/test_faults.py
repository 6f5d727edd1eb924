"""A kill, a full disk or Ctrl-C at each step that changes a name on disk or starts a program."""

import itertools
import os

import pytest

from singular import __version__
from support.faults import Snapshot, run_with_fault
from support.releases import NEWER, OLDER, archive_as, files_below, leftovers, run_archive, version_in
from support.sandbox import write

pytestmark = [pytest.mark.archive, pytest.mark.slow]
# SINGULAR_TEST_EVERY_STEP=1 also injects at every file that is opened or removed, which takes some minutes.
COUNTED = "all" if os.environ.get("SINGULAR_TEST_EVERY_STEP") else "renames"


def each_fault(box, fault, *words, exchange=True):
    """Inject `fault` at each step of the command in turn, always from the same start, and yield after each."""
    start = Snapshot(box)
    for step in itertools.count(1):
        done = run_with_fault(box, fault, step, *words, counted=COUNTED, exchange=exchange)
        if done.steps < step:
            assert step > 3 and done.returncode == 0, done.stderr
            return
        yield
        start.restore()


@pytest.mark.parametrize("fault", ["kill", "interrupt"])
def test_install(box, claude, fault):
    for _ in each_fault(box, fault, "install"):
        assert version_in(box.state / "plugin") == __version__ or claude.registered() == (None, None)
        box.run("install")
        assert claude.registered() == (str(box.state / "plugin"), __version__) and not leftovers(box)


@pytest.mark.parametrize("fault, exchange", [("kill", True), ("kill", False), ("full disk", True)])
def test_update(box, claude, fault, exchange):
    assert run_archive(box, archive_as(box, OLDER), "install").returncode == 0
    box.run("update")
    newer = archive_as(box, NEWER)
    for _ in each_fault(box, fault, "update", "--from", newer, exchange=exchange):
        between_renames = [] if exchange else [None]
        assert version_in(box.state / "plugin") in (__version__, NEWER, *between_renames)
        box.run("update", "--from", newer)
        found = version_in(box.state / "plugin"), version_in(box.state / "plugin.prev"), claude.registered()[1]
        assert found == (NEWER, __version__, NEWER) and not leftovers(box)


@pytest.mark.parametrize(("fault", "command"), [("kill", "install"), ("full disk", "install"), ("kill", "uninstall")])
def test_host_files(box, fault, command):
    write(box.home / ".codex" / "config.toml", "model = 'x' # mine")
    before = files_below(box.home, skip=[".claude"])
    if command == "uninstall":
        box.run("install", "--codex", "--cursor")
    for _ in each_fault(box, fault, command, "--codex", "--cursor"):
        box.run("uninstall", "--codex", "--cursor")
        assert files_below(box.home, skip=[".claude"]) == before and not leftovers(box)
