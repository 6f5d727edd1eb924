"""Time the prompt hook and the index on the built archive (Linux).

    python tools/bench_hook.py DATA_FOLDER [--sizes 150 3784 37840] [--mode suggest]

The hook runs as hooks.json says, each run paired with `python -I -S -c pass`, and every prompt in a new session.
"""

import argparse
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

from corpus import library_ids, read_prompts, read_skills

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "tests"))
from support.sandbox import PYTHON, Sandbox, build_plugin, write

# A child's peak memory starts at its parent's, so memory is measured from a parent that is small.
_PEAK = (
    "import os, sys; pid = os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ);"
    "print(os.wait4(pid, 0)[2].ru_maxrss, file=sys.stderr)"
)


def seconds(command, env, cwd, stdin=b""):
    started = time.perf_counter()
    subprocess.run(command, input=stdin, env=env, cwd=cwd, stdout=subprocess.PIPE, check=True)
    return time.perf_counter() - started


def peak_megabytes(command, env, cwd, stdin=b""):
    measured = [PYTHON, "-I", "-S", "-c", _PEAK, *command]
    done = subprocess.run(measured, input=stdin, env=env, cwd=cwd, capture_output=True, check=True)
    return int(done.stderr.split()[-1]) / 1024


def megabytes_of_all(box, command, env):
    """Run a command, and sum the peaks of all its processes."""
    process, peaks = subprocess.Popen(command, env=env, cwd=box.project, stdout=subprocess.DEVNULL), {}
    while process.poll() is None:
        for pid in box.processes():
            with suppress(OSError, TypeError):
                peaks[pid] = int(re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())[1])
        with suppress(subprocess.TimeoutExpired):
            process.wait(0.1)
    assert process.returncode == 0
    return sum(peaks.values()) / 1024


def fill(box, data, size):
    skills = read_skills(data)
    if size == 150:
        skills = [skill for skill in skills if skill["id"] in library_ids(data)]
    for number in range(size):
        skill, copy = skills[number % len(skills)], number // len(skills)
        write(box.skills / (skill["id"] + (f"-{copy}" if copy else "")) / "SKILL.md", skill["text"])
    write(box.project / "package.json", {"dependencies": {"react": "1", "typescript": "1"}})
    time.sleep(0.1)


def measure_index(box):
    command, env = box.command("route", "--quiet", "hello"), box.environment()
    box.run("--version")
    started = time.perf_counter()
    megabytes = megabytes_of_all(box, command, env)
    full = time.perf_counter() - started
    edited = next(box.skills.glob("*/SKILL.md"))
    edited.write_bytes(edited.read_bytes() + b"\nOne more line.\n")
    time.sleep(0.1)
    on_disk = sum(path.stat().st_size for path in (box.state / "cache" / "index").iterdir()) / 2**20
    one = seconds(command, env, box.project)
    return f"full index {full:.1f} s, {megabytes:.0f} MB, {on_disk:.0f} MB on disk; one changed skill {one:.2f} s"


def measure_hook(box, prompts, runs, event_name="UserPromptSubmit", **fields):
    env = box.environment({"CLAUDE_PLUGIN_ROOT": box.plugin, "CLAUDE_PROJECT_DIR": box.project})
    hook, bare = (
        ["/bin/sh", "-c", box.hook_command(event_name, fields.get("tool_name"))],
        [PYTHON, "-I", "-S", "-c", "pass"],
    )
    base = {"cwd": str(box.project), "hook_event_name": event_name, **fields}
    events = [
        json.dumps({**base, "session_id": os.urandom(8).hex(), "prompt": prompts[run * 7 % len(prompts)]}).encode()
        for run in range(runs + 10)
    ]
    for event in events[:10]:
        seconds(hook, env, box.project, event)
    box.settle()
    pairs = [(seconds(hook, env, box.project, event), seconds(bare, env, box.project)) for event in events[10:]]
    hook_ms, bare_ms = (1000 * statistics.median(times) for times in zip(*pairs))
    slow_ms = 1000 * statistics.quantiles([pair[0] for pair in pairs], n=20)[-1]
    megabytes = max(peak_megabytes(hook, env, box.project, event) for event in events[:10])
    return f"{hook_ms / bare_ms:.2f}x ({hook_ms:.1f} ms / {bare_ms:.1f} ms), p95 {slow_ms:.1f} ms, {megabytes:.0f} MB"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--sizes", type=int, nargs="+", default=[150, 3784])
    parser.add_argument("--mode", default="suggest")
    parser.add_argument("--runs", type=int, default=200)
    args = parser.parse_args()
    for size in args.sizes:
        with tempfile.TemporaryDirectory() as folder:
            box = Sandbox(folder, build_plugin(Path(folder) / "plugin"))
            box.config(mode=args.mode)
            fill(box, args.data, size)
            print(f"{size:,} skills: {measure_index(box)}", flush=True)
            for suite in ("typical-dev", "authors"):
                prompts = [row["prompt"] for row in read_prompts(args.data, suite)]
                print(f"  hook, {suite} prompts: {measure_hook(box, prompts, args.runs)}", flush=True)
            pasted = " ".join(skill["text"] for skill in read_skills(args.data)[:200])[:1_000_000]
            print(f"  hook, 1 MB pasted: {measure_hook(box, [pasted], 20)}", flush=True)
            box.close()


if __name__ == "__main__":
    main()
