"""Time adding, listing, updating and removing whole repositories, beside the `skills` CLI if that is given (Linux).

python tools/bench_collections.py DATA_FOLDER [--skills-cli node_modules/skills/bin/cli.mjs] [--runs N]

Four repositories are rebuilt from the data's SKILL.md files. Both tools reach them over smart HTTP on loopback, in a
network namespace with nothing else. Before the update, every skill gets one more line. The last row is 100 made-up
skills of ten files in one repository.
"""

import argparse
import statistics
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path
from subprocess import DEVNULL, run

ROOT = Path(__file__).resolve().parent.parent
sys.path[:0] = [str(ROOT / "src"), str(ROOT / "tests")]
from bench_sync import publish  # noqa: E402
from corpus import read_skills  # noqa: E402
from support.claude import CLIENTS  # noqa: E402
from support.namespace import restart_in_loopback_namespace  # noqa: E402
from support.sandbox import Sandbox, build_plugin  # noqa: E402
from support.world import REPO, World  # noqa: E402

REPOSITORIES = ["anthropics/skills", "vercel-labs/agent-skills", "obra/superpowers", "samber/cc-skills-golang"]
OURS = {
    "add": [["add", *REPOSITORIES, "--all", "--allow-scripts", "--allow-settings", "--yes"]],
    "list": [["list"]],
    "update": [["add", "--update", "--yes"]],
    "remove": [["remove", *REPOSITORIES]],
}
THEIRS = {
    "add": [["add", repository, "--skill", "*", "-g", "-a", "claude-code", "-y"] for repository in REPOSITORIES],
    "list": [["list", "-g"]],
    "update": [["update", "-g", "-y"]],
    "remove": [["remove", "--all", "-g"]],
}


def publish_data(world, data, ending=""):
    for repository in REPOSITORIES:
        rows = [row for row in read_skills(data) if row["source"] == repository]
        world.repository(repository).commit({row["path"]: row["text"] + ending for row in rows})
        for row in rows:
            world.registry.list(f"{repository}@{row['id']}")


def timed(box, commands):
    started = time.monotonic()
    for command in commands:
        run(command, env=box.environment(), cwd=box.project, stdin=DEVNULL, capture_output=True)
    seconds, texts = time.monotonic() - started, [path.read_text() for path in box.skills.glob("*/SKILL.md")]
    return seconds, f"{len(commands)} commands, {len(texts)} skills, {sum('ONE MORE' in text for text in texts)} new"


def four_repositories(world, data, program, steps):
    publish_data(world, data)
    for step, commands in steps.items():
        if step == "update":
            publish_data(world, data, "\nONE MORE line.\n")
        yield step, timed(world.box, [[*program, *words] for words in commands])


def hundred_skills(world, program):
    for entry in publish(world, 100, 1)["skills"].values():
        world.registry.list(entry["ref"])
    yield "add", timed(world.box, [[*program, "add", REPO, "--all"]])


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--skills-cli", type=Path)
    parser.add_argument("--runs", type=int, default=5)
    args = parser.parse_args()
    restart_in_loopback_namespace()
    theirs = [CLIENTS / "programs/bin/node", args.skills_cli and args.skills_cli.resolve()]
    cases = {
        "singular": lambda world: four_repositories(world, args.data, world.box.command(), OURS),
        "skills": lambda world: four_repositories(world, args.data, theirs, THEIRS) if args.skills_cli else (),
        "100 skills": lambda world: hundred_skills(world, world.box.command()),
    }
    results = defaultdict(list)
    with tempfile.TemporaryDirectory() as built:
        plugin = build_plugin(built)
        for name in list(cases) * args.runs:
            with tempfile.TemporaryDirectory() as folder, World(Sandbox(folder, plugin)) as world:
                world.callback(world.box.close)
                world.serve_github()
                world.box.env["DISABLE_TELEMETRY"] = "1"
                world.box.run("config", "add", "allowlist", "obra", "samber")
                for step, result in cases[name](world):
                    results[name, step].append(result)
    for (name, step), runs in results.items():
        print(f"{name:<11}{step:<7}{statistics.median(seconds for seconds, _ in runs):6.2f} s  {runs[-1][1]}")


if __name__ == "__main__":
    main()
