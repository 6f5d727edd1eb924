"""A seeded sample of the faults that tools/faults.py injects in full."""

import os
import random
import shlex
import shutil
import subprocess
import time

import pytest

from support.faults import SCENARIOS, Scenario, can_mount
from support.library import TIDE_LINE, TIDE_PROMPT, TIDES, routed
from support.releases import NEWER, archive_as, run_archive
from support.sandbox import PYTHON, REPOSITORY, context_of, write
from support.stress import soak, write_in_parallel
from support.world import KILN, KILN_PROMPT

pytestmark = [pytest.mark.archive, pytest.mark.slow]
needs_mounts = pytest.mark.skipif(not can_mount(), reason="needs a mount namespace (`unshare -rm`, on Linux)")
_SHIFTED_CLOCK = (
    "import runpy, sys, time; shift, now = float(sys.argv.pop(1)), time.time; del sys.argv[0];"
    "time.time = lambda: now() + shift; time.time_ns = lambda: int(time.time() * 1e9);"
    "runpy.run_path(sys.argv[0], run_name='__main__')"
)


@pytest.mark.parametrize("name", SCENARIOS)
def test_a_kill_or_ctrl_c_leaves_the_old_state_or_the_new(world, name):
    scenario, chance = Scenario(world, name), random.Random(name)
    for step in chance.sample(range(1, scenario.steps + 1), 3):
        scenario.kill_at_step(step)
    scenario.interrupt_at_step(chance.randint(1, scenario.steps))
    scenario.kill_after(chance.uniform(0.3, 1) * scenario.seconds)


@needs_mounts
@pytest.mark.parametrize("name", ["add-update", "pack-import", "index", "config"])
def test_a_full_disk_loses_nothing(world, name):
    scenario = Scenario(world, name)
    for free_bytes in (0, 16384):
        scenario.fill_disk(free_bytes)


@needs_mounts
def test_a_read_only_home_still_routes_and_refuses_changes_in_one_line(bare):
    bare.add_skill(*TIDES)

    def read_only(*command, **options):
        script = 'mount --bind "$HOME" "$HOME" && mount -o remount,ro,bind "$HOME" && exec "$@"'
        variables = bare.environment({"CLAUDE_PLUGIN_ROOT": bare.plugin})
        command = ["unshare", "-rm", "sh", "-c", script, "sh", *command]
        return subprocess.run(command, env=variables, cwd=bare.project, capture_output=True, text=True, **options)

    hook = read_only(
        "sh", "-c", bare.hook_command("UserPromptSubmit"), input=f'{{"session_id": "s", "prompt": "{TIDE_PROMPT}"}}'
    )
    assert f'"systemMessage":"{TIDE_LINE}"' in hook.stdout
    assert "tide-table" in read_only(*bare.command("route", TIDE_PROMPT)).stdout
    refused = read_only(*bare.command("mode", "off"))
    assert refused.returncode == 1 and "Read-only file system" in refused.stderr and "Traceback" not in refused.stderr


def test_parallel_writers_lose_no_update(world):
    assert write_in_parallel(world, 24)


def test_a_hook_waits_on_no_lock(box):
    import fcntl

    waits, watcher = box.root / "waits", REPOSITORY / "tests" / "support" / "forbid_waits.py"
    start = shlex.join([PYTHON, "-I", "-S", str(watcher), str(waits)])
    python = write(box.root / "watched python", f'#!/bin/sh\nexec {start} "$@"\n')
    python.chmod(0o755)
    write(box.state / "python", f"{python}\n")

    def run_hooks(session):
        box.hook("SessionStart", session, source="startup")
        assert "tide-table" in box.prompt(TIDE_PROMPT, session=session)
        assert "tide-table" in str(
            box.hook("PreToolUse", session, tool_name="Agent", tool_input={"prompt": TIDE_PROMPT})
        )
        box.hook("PostToolUse", session, tool_name="Skill", tool_input={"skill": "tide-table"})
        assert not waits.exists(), waits.read_text()
        assert (box.state / "python").read_text() == f"{python}\n"

    box.add_skill(*TIDES)
    box.run("mode", "suggest")
    run_hooks("with every lock free")
    box.settle()
    held = [path.open() for path in (*box.state.glob("locks/*"), *box.state.glob("cache/index/*.lock"))]
    assert len(held) >= 4
    for file in held:
        fcntl.flock(file, fcntl.LOCK_EX)
    box.add_skill("later", "Arrives while every lock is held.")
    shutil.rmtree(box.state / "cache" / "jobs")
    run_hooks("with every lock held")


@pytest.mark.parametrize("damage", ["emptied", "truncated", "garbled", "one bit"])
def test_every_cache_file_heals(world, damage):
    box, chance = world.box, random.Random(damage)
    world.publish()
    box.add_skill(*TIDES)
    world.warm()
    loaded = box.run("load", KILN).stdout
    paths = [path for name in ("cache", "runtime") for path in (box.state / name).rglob("*") if path.is_file()]
    for path in paths:
        data = bytearray(path.read_bytes() or b"x")
        data[len(data) // 2] ^= 1
        harmed = {"emptied": b"", "truncated": data[: len(data) // 2], "garbled": chance.randbytes(len(data))}
        path.write_bytes(harmed.get(damage, data))
    assert len(paths) > 6 and "tide-table" in box.prompt(TIDE_PROMPT, session="warming")
    assert box.run("load", KILN).stdout == loaded and "kiln-firing" in box.run("find", "kiln").stdout
    box.run("status")
    world.warm()
    assert KILN in box.prompt(KILN_PROMPT, session="later")


def test_two_versions_share_one_home(box):
    box.add_skill(*TIDES)
    newer = archive_as(box, NEWER)
    for _ in range(2):
        assert "tide-table" in run_archive(box, newer, "route", TIDE_PROMPT).stdout
        assert routed(box, TIDE_PROMPT)["shown"] == ["tide-table"]
    assert run_archive(box, newer, "mode", "local").returncode == 0 and box.json("mode")["mode"] == "local"


def test_two_pythons_share_one_home(box):
    def version(python):
        return subprocess.check_output([python, "-c", "import sys; print(sys.hexversion)"])

    other = "/usr/bin/python3"
    if not os.path.exists(other) or version(other) == version(PYTHON) or int(version(other)) < 0x03090000:
        pytest.skip("no second Python")
    box.add_skill(*TIDES)
    for python in (other, PYTHON, other):
        command = [python, box.archive, "route", TIDE_PROMPT]
        assert b"tide-table" in subprocess.check_output(command, env=box.environment(), cwd=box.project)


@pytest.mark.parametrize("years", [-10, 10])
def test_a_clock_that_jumped_and_came_back_stops_nothing(world, years):
    box, shift = world.box, years * 365 * 86400
    world.publish()
    box.add_skill(*TIDES)
    for words in (["find", "kiln"], ["load", KILN], ["route", "hello"], ["job", "tidy", box.project]):
        assert run_archive(box, box.archive, *words, flags=["-c", _SHIFTED_CLOCK, str(shift)]).returncode == 0
    world.warm()
    for path in box.home.rglob("*"):
        os.utime(path, (time.time() + shift,) * 2)
    world.publish("anthropics/skills@glaze-mixing", "Mixes glaze recipes by weight.")
    assert "glaze-mixing" in box.run("find", "glaze").stdout
    assert "tide-table" in box.prompt(TIDE_PROMPT) and "Fire slowly" in context_of(box.slash(f"load {KILN}"))


def test_many_prompts_and_calls_leave_no_process(world):
    sizes = soak(world, 60)
    assert sizes["processes left"] == 0 and sizes["session records"] == 12
