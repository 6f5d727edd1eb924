"""Measure `sync` on the built archive, with skills of ten files, against local stand-ins (Linux).

python tools/bench_sync.py [COUNT...] [--plugin FOLDER] [--runs N]

cold      a new machine with only the lock: every skill comes from git, and the registry is asked about each
no-op     everything is in place
warm      the skills folder was deleted, and the store still has every skill
changed   the lock has moved every skill to a new commit
pack      a new machine that has imported a pack, and has no git
"""

import argparse
import resource
import shutil
import statistics
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
sys.path[:0] = [str(ROOT / "src"), str(ROOT / "tests")]
from singular.trust.tree import REGULAR, File, content_hash, file_hashes  # noqa: E402
from support.sandbox import Sandbox, build_plugin, skill_text, write  # noqa: E402
from support.world import REPO, World  # noqa: E402


def publish(world, count, edition):
    """Commit `count` skills, and return a lock that holds them all."""
    text = f"Edition {edition} of the steps, which are to be followed in their order.\n" * 30
    skills = {}
    # No name holds another, so each skill costs its own search of the registry.
    for name in (f"chore-{number:05}" for number in range(count)):
        texts = {f"references/part-{part}.md": f"# {name}, part {part}\n{text}" for part in range(9)}
        texts["SKILL.md"] = skill_text(name, f"Does {name}.", text)
        skills[name] = [File(path, REGULAR, content.encode()) for path, content in texts.items()]
    commit = world.repository().commit(
        {f"skills/{name}/{file.path}": file.data for name, files in skills.items() for file in files}
    )
    entries = {
        name: {
            "ref": f"{REPO}@{name}",
            "name": name,
            "source": f"https://github.com/{REPO}",
            "commit": commit,
            "path": f"skills/{name}",
            "contentHash": content_hash(files),
            "files": file_hashes(files),
        }
        for name, files in skills.items()
    }
    return {"version": 1, "skills": entries}


def timed_sync(box, lock, outcome):
    """Wall seconds, and the CPU seconds of Singular and its git."""
    write(box.project / "singular.lock", lock)
    cpu, wall = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]), time.monotonic()
    skills = box.json("sync", "--yes")["skills"]
    spent = time.monotonic() - wall, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - cpu
    assert [skill["outcome"] for skill in skills] == [outcome] * len(lock["skills"])
    return spent


def measure(world, count):
    box, lock = world.box, publish(world, count, 1)
    for entry in lock["skills"].values():
        world.registry.list(entry["ref"])
    box.run("help")  # So that compiling is not measured.
    times = {"cold": timed_sync(box, lock, "installed"), "no-op": timed_sync(box, lock, "current")}
    shutil.rmtree(box.project / ".claude")
    times["warm"] = timed_sync(box, lock, "installed")
    lock = publish(world, count, 2)
    times["changed"] = timed_sync(box, lock, "replaced")
    box.run("pack", "-o", box.root / "skills.zip")
    offline = world.other_machine(git=False)
    offline.config(offline=True)
    offline.run("sources", "add", box.root / "skills.zip")
    offline.settle()
    return {**times, "pack": timed_sync(offline, lock, "installed")}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("counts", nargs="*", type=int, default=[150, 300, 600])
    parser.add_argument("--plugin", type=Path, help="a built plugin folder to measure, in place of the source")
    parser.add_argument("--runs", type=int, default=3)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as built:
        plugin = args.plugin or build_plugin(built)
        print(f"median of {args.runs}: wall seconds (CPU seconds)")
        for count in args.counts:
            runs = []
            for _ in range(args.runs):
                with tempfile.TemporaryDirectory() as folder, World(Sandbox(folder, plugin)) as world:
                    world.callback(world.box.close)
                    runs.append(measure(world, count))
            medians = {case: map(statistics.median, zip(*(run[case] for run in runs))) for case in runs[0]}
            cells = (f"{case} {wall:.2f} ({cpu:.2f})" for case, (wall, cpu) in medians.items())
            print(f"{count:>5} skills: {', '.join(cells)}", flush=True)


if __name__ == "__main__":
    main()
