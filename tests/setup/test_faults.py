"""A kill, a full disk or Ctrl-C at each step that changes a name on disk or starts a program."""

import itertools
import os
import shutil

import pytest

from singular import __version__
from support.releases import NEWER, OLDER, archive_as, files_below, litter, run_archive, version_in
from support.sandbox import write

# SINGULAR_TEST_EVERY_STEP=1 also strikes at every file that is opened or removed, which takes some minutes.
STRIKER = """
import errno, os, runpy, sys
fault, count, every, *sys.argv = sys.argv[1:]
left = [int(count)]
def strike(event, arguments):
    path = str(arguments[1 if event == "os.rename" else 0]) if arguments else ""
    if event == "ctypes.dlsym" and "renam" in str(arguments[1]) and fault.endswith("no exchange"):
        raise AttributeError
    writes = event in ("os.mkdir", "os.remove", "os.rmdir") or (event == "open" and arguments[2] & os.O_CREAT)
    renames = event == "os.rename" and (every or "plugin.work/" not in path or path.endswith(".pyz"))
    if (renames or event == "subprocess.Popen" or (every and writes)) and "runtime" not in path:
        left[0] -= 1
        if left[0] == 0:
            os.write(2, b"STRUCK")
            if fault.startswith("kill"):
                os._exit(137)
            raise KeyboardInterrupt if fault == "interrupt" else OSError(errno.ENOSPC, "No space left on device")
sys.addaudithook(strike)
runpy.run_path(sys.argv[0], run_name="__main__")
"""


def each_strike(box, fault, *words):
    """Yields after the command has been struck at each step in turn, each time from the same start."""
    saved = shutil.copytree(box.home, box.root / "saved", symlinks=True, ignore=shutil.ignore_patterns("runtime"))
    for count in itertools.count(1):
        flags = ["-c", STRIKER, fault, str(count), os.environ.get("SINGULAR_TEST_EVERY_STEP", "")]
        done = run_archive(box, box.archive, *words, flags=flags)
        assert "Traceback" not in done.stderr and "internal error" not in done.stderr, done.stderr
        if "STRUCK" not in done.stderr:
            assert count > 3 and done.returncode == 0, done.stderr
            print(f"{count - 1} faults")
            return
        yield
        runtime = (box.state / "runtime").rename(box.root / "runtime")
        shutil.rmtree(box.home)
        shutil.copytree(saved, box.home, symlinks=True)
        runtime.rename(box.state / "runtime")


@pytest.mark.parametrize("fault", ["kill", "interrupt"])
def test_install(box, claude, fault):
    for _ in each_strike(box, fault, "install"):
        assert version_in(box.state / "plugin") == __version__ or claude.registered() == (None, None)
        box.run("install")
        assert claude.registered() == (str(box.state / "plugin"), __version__) and not litter(box)


@pytest.mark.parametrize("fault", ["kill", "kill, no exchange", "full disk"])
def test_update(box, claude, fault):
    assert run_archive(box, archive_as(box, OLDER), "install").returncode == 0
    box.run("update")
    newer = archive_as(box, NEWER)
    for _ in each_strike(box, fault, "update", "--from", newer):
        between_renames = [None] * fault.endswith("no exchange")
        assert version_in(box.state / "plugin") in (__version__, NEWER, *between_renames)
        box.run("update", "--from", newer)
        found = version_in(box.state / "plugin"), version_in(box.state / "plugin.prev"), claude.registered()[1]
        assert found == (NEWER, __version__, NEWER) and not litter(box)


@pytest.mark.parametrize(("fault", "command"), [("kill", "install"), ("full disk", "install"), ("kill", "uninstall")])
def test_host_files(box, fault, command):
    write(box.home / ".codex" / "config.toml", "model = 'x' # mine")
    before = files_below(box.home, skip=[".claude"])
    if command == "uninstall":
        box.run("install", "--codex", "--cursor")
    for _ in each_strike(box, fault, command, "--codex", "--cursor"):
        box.run("uninstall", "--codex", "--cursor")
        assert files_below(box.home, skip=[".claude"]) == before and not litter(box)
