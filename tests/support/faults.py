"""Injects a fault into a command, and checks what it leaves: the old state or the new, and then a clean recovery."""

import json
import os
import shutil
import signal
import subprocess
import time
from pathlib import Path

from support.fake_claude import FakeClaude
from support.releases import NEWER, archive_as, version_in
from support.sandbox import PYTHON
from support.world import KILN, REPO, contents

_INJECTOR = Path(__file__).with_name("inject_fault.py")
_FILES = {"notes/a.md": "A.", "b.md": "B."}
# These differ from run to run or can be rebuilt, so they are neither the user's data nor leftovers.
_VOLATILE = ("runtime", "locks", "singular.log", "registry")
_ON_A_FULL_DISK = """set -e
mount -t tmpfs -o size=40m tmpfs "$1/small"; cp -a "$1/home" "$1/project" "$1/small"
for name in home project; do mount --bind "$1/small/$name" "$1/$name"; done
root=$1; head -c "$2" /dev/zero >"$root/small/spare"; shift 2
cat /dev/zero >"$root/small/filler" 2>/dev/null || rm "$root/small/spare"
cd "$root/project"; status=0; "$@" || status=$?; cd /
for name in home project; do umount -l "$root/$name"; rm -rf "$root/$name"; cp -a "$root/small/$name" "$root"; done
exit $status"""


def _add(world):
    world.publish(files=_FILES)
    return "add", KILN, "--yes"


def _update_skill(world):
    world.box.run(*_add(world), "--scope", "project")
    world.publish(body="Fire faster.", files={"b.md": None, "c.md": "C."})
    return "add", KILN, "--update", "--yes", "--scope", "project"


def _load(world):
    world.publish(files=_FILES)
    return "load", KILN


def _sync(world):
    other = world.other_machine()
    for reference in (KILN, f"{REPO}@glaze-mixing"):
        world.publish(reference, files=_FILES)
        other.run("add", reference, "--yes", "--scope", "project")
    shutil.copy(other.project / "singular.lock", world.box.project)
    return "sync", "--yes"


def _import_pack(world):
    world.publish(files=_FILES)
    world.box.config(mode="local")
    world.other_machine().run("pack", "-o", world.box.root / "skills.zip", KILN)
    return "sources", "add", world.box.root / "skills.zip"


def _index(world):
    for number in range(110):
        world.box.add_skill(f"chore-{number}", f"Does chore {number}.")
    world.box.run("skills", "reindex")
    return "skills", "reindex"


def _install(world):
    FakeClaude(world.box)
    return ("install",)


def _update(world):
    world.box.run(*_install(world))
    return "update", "--from", archive_as(world.box, NEWER)


def _configure(world):
    world.box.config(mine=[1])
    return "mode", "local"


SCENARIOS = {
    "add": _add,
    "add-update": _update_skill,
    "load": _load,
    "sync": _sync,
    "pack-import": _import_pack,
    "index": _index,
    "install": _install,
    "update": _update,
    "config": _configure,
}


def run_with_fault(box, fault, step, *words, counted="all", exchange=True):
    """Run a command with a "kill", an "interrupt" or a "full disk" at `step`. Step 0 injects nothing.

    With `counted="renames"`, only renames and program starts are steps. Without `exchange`, the system seems unable to
    swap two folders in one call. The result's `steps` says how many steps the command reached.
    """
    done = _run(box, [PYTHON, _INJECTOR, fault, step, counted, exchange, box.archive, *words])
    done.steps = int(done.stderr.rpartition("\nsteps: ")[2].split()[0])
    return done


def _run(box, command):
    options = {"env": box.environment(), "cwd": box.project, "stdin": subprocess.DEVNULL}
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, timeout=120, **options)
    assert "Traceback" not in done.stderr and "internal error" not in done.stderr, done.stderr
    return done


class Snapshot:
    """A copy of the sandbox's home and project, which can be restored again and again. Bytecode is left as it is."""

    def __init__(self, box):
        self._box, self._saved = box, box.root / "saved"
        for folder in (box.home, box.project):
            shutil.copytree(folder, self._saved / folder.name, symlinks=True, ignore=shutil.ignore_patterns("runtime"))

    def restore(self):
        box = self._box
        runtime = (box.state / "runtime").rename(box.root / "runtime")
        for folder in (box.home, box.project):
            shutil.rmtree(folder)
            shutil.copytree(self._saved / folder.name, folder, symlinks=True)
        box.state.mkdir(parents=True, exist_ok=True)
        runtime.rename(box.state / "runtime")


def can_mount():
    command = ["env", "unshare", "-rm", "mount", "-t", "tmpfs", "tmpfs", "/tmp"]
    return subprocess.run(command, capture_output=True).returncode == 0


def facts(box):
    """The user's data, in the pieces that must each change all at once."""
    found = {"plugin": version_in(box.state / "plugin")}
    for root in (box.skills, box.project / ".claude" / "skills"):
        found.update({str(folder): contents(folder) for folder in root.glob("*")})
    for path in (
        *(box.state / name for name in ("config.json", "pins.json", "installed.json")),
        box.project / "singular.lock",
    ):
        for key, value in (json.loads(path.read_text()) if path.exists() else {}).items():
            entries = value.items() if isinstance(value, dict) else [("", value)]
            found.update({(path.name, key, name): _undated(entry) for name, entry in entries})
    return found


def _undated(entry):
    """The entry without its date, since midnight may pass between two runs."""
    return (
        {**entry, "checkedOn": bool(entry["checkedOn"])} if isinstance(entry, dict) and "checkedOn" in entry else entry
    )


def layout(box):
    """Every path, with the index's random names counted and not compared."""
    paths = [path for folder in (box.home, box.project, box.root / "tmp") for path in folder.rglob("*")]
    kept = [path for path in paths if not set(path.relative_to(box.root).parts) & set(_VOLATILE)]
    return sorted(str(path.with_suffix("") if path.parent.name == "index" else path) for path in kept)


class Scenario:
    """One of SCENARIOS, set up so that faults can be injected into it again and again from the same start."""

    def __init__(self, world, name):
        self.box = box = world.box
        self.words = [str(word) for word in SCENARIOS[name](world)]
        self._start = Snapshot(box)
        self._old = facts(box)
        box.run(*self.words)
        self._new, self._layout = facts(box), layout(box)
        self._start.restore()
        started = time.monotonic()
        self.steps = run_with_fault(box, "kill", 0, *self.words).steps
        self.seconds = time.monotonic() - started

    def kill_at_step(self, step):
        self._start.restore()
        assert run_with_fault(self.box, "kill", step, *self.words).returncode == -signal.SIGKILL
        self._check(f"killed at step {step}")

    def interrupt_at_step(self, step):
        self._start.restore()
        done = run_with_fault(self.box, "interrupt", step, *self.words)
        assert done.returncode == 130, done.stderr
        self._check(f"interrupted at step {step}")

    def kill_after(self, seconds):
        """Kill the command, but not its children, after `seconds`. Returns whether it was still running."""
        self._start.restore()
        null = subprocess.DEVNULL
        command = self.box.command(*self.words)
        child = subprocess.Popen(
            command, env=self.box.environment(), cwd=self.box.project, stdin=null, stdout=null, stderr=null
        )
        time.sleep(seconds)
        child.kill()
        was_running = child.wait() == -signal.SIGKILL
        self._check(f"killed after {seconds:.3f} s")
        return was_running

    def fill_disk(self, free_bytes):
        self._start.restore()
        (self.box.root / "small").mkdir(exist_ok=True)
        shell = ["unshare", "-rm", "sh", "-c", _ON_A_FULL_DISK, "sh", self.box.root, free_bytes]
        done = _run(self.box, [*shell, *self.box.command(*self.words)])
        assert done.returncode == 0 or (done.returncode == 1 and done.stderr.startswith("singular:")), done.stderr
        self._check(f"with {free_bytes} bytes free: {done.stderr}")

    def _check(self, fault):
        self.box.settle()
        now = facts(self.box)
        for key in {*now, *self._old, *self._new}:
            assert now.get(key) in (self._old.get(key), self._new.get(key)), f"{fault}: {key} is neither old nor new"
        done = self.box.run(*self.words, code=None)
        assert done.returncode == 0, f"{fault}: the next run fails: {done.stderr}"
        now = facts(self.box)
        wrong = {key: now.get(key) for key in {*now, *self._new} if now.get(key) != self._new.get(key)}
        assert not wrong, f"{fault}: the next run did not finish the work: {wrong}"
        left = layout(self.box)
        for path in (self.box.root / "tmp").iterdir():
            shutil.rmtree(path) if path.is_dir() else os.unlink(path)
        assert left == self._layout, f"{fault}: leftovers {sorted(set(left) ^ set(self._layout))[:5]}"
