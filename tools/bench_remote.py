"""Measure suggestions, loads and the sanitizer on the built archive, against mock servers (Linux).

python tools/bench_remote.py DATA_FOLDER [hook] [load] [pinned] [sanitizer]
"""

import argparse
import json
import os
import random
import resource
import statistics
import sys
import tempfile
from pathlib import Path

from bench_hook import fill, measure_hook, seconds
from corpus import library_ids, read_prompts, read_skills

ROOT = Path(__file__).resolve().parent.parent
sys.path[:0] = [str(ROOT / "src"), str(ROOT / "tests")]
from singular.skills.frontmatter import split_frontmatter  # noqa: E402
from singular.trust.inspection import inspect_folder  # noqa: E402
from singular.trust.sanitizer import sanitize_skill  # noqa: E402
from singular.trust.tree import REGULAR, File  # noqa: E402
from support.sandbox import Sandbox, build_plugin  # noqa: E402
from support.world import KILN, REPO, World  # noqa: E402

OWNERS = ("anthropics", "vercel-labs", "microsoft", "multica-ai")


def hook(world, data):
    box, prompts = world.box, [row["prompt"] for row in read_prompts(data, "typical-dev")]
    fill(box, data, 150)
    box.run("route", "hello")
    world.registry.hangs = True
    print(f"hook, registry never answers: {measure_hook(box, prompts, 200)}", flush=True)
    world.registry.hangs = False
    others = [skill for skill in read_skills(data) if skill["id"] not in library_ids(data)][::4][:800]
    for number, owner in enumerate(OWNERS):
        part = others[number::4]
        world.repository(f"{owner}/skills").commit({f"skills/{one['id']}/SKILL.md": one["text"] for one in part})
        for one in part:
            world.registry.list(f"{owner}/skills@{one['id']}")
    box.config(remoteTimeoutMs=2501)  # A new timeout clears the remembered failure.
    box.run("find", "pdf")
    for prompt in prompts:
        world.warm(prompt)
    world.registry.hangs = True
    count = box.json("status")["registry"]["catalogue"]
    print(f"hook, {count} skills in the catalogue: {measure_hook(box, prompts, 200)}", flush=True)
    unmatched = [
        row["prompt"] for row in read_prompts(data, "typical-dev") if not box.prompt(row["prompt"], session="")
    ]
    print(f"  only prompts that get no hint: {measure_hook(box, unmatched, 200)}", flush=True)


def load(world, data):
    box, noise = world.box, random.Random(0)
    for part in range(6):
        world.repository().commit({f"data/{part}/{number}.bin": noise.randbytes(100_000) for number in range(500)})
    world.publish(body=noise.randbytes(1000).hex())
    github, command = world.serve_github(), box.command("load", KILN)
    box.run("help")
    first = seconds(command, box.environment(), box.project)
    print(f"first load, 300 MB in 3,000 files: {github.bytes_sent / 1000:.0f} KB downloaded, {first:.2f} s")
    asked = len(github.requests) + len(world.registry.requests)
    cached = statistics.median(seconds(command, box.environment(), box.project) for _ in range(20))
    print(f"cached load: {cached:.3f} s, {len(github.requests) + len(world.registry.requests) - asked} requests")


def _new_conversation(box):
    """The wall and CPU milliseconds of a new conversation's first prompt."""
    env = box.environment({"CLAUDE_PLUGIN_ROOT": box.plugin, "CLAUDE_PROJECT_DIR": box.project})
    event = json.dumps({"cwd": str(box.project), "session_id": os.urandom(8).hex(), "prompt": "hi"}).encode()
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    wall = seconds(["/bin/sh", "-c", box.hook_command("UserPromptSubmit")], env, box.project, event)
    return 1000 * wall, 1000 * (sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before)


def pinned(world, data, runs=60):
    box = world.box
    cases = {
        "one small skill": [(KILN, "Fire slowly.")],
        "five of 2 MB": [(f"{REPO}@large-{n}", f"Part {n}.\n" + "`a !` " * 349_000) for n in range(5)],
    }
    for label, skills in cases.items():
        for reference, body in skills:
            world.publish(reference, body=body)
        references = [reference for reference, _ in skills]
        box.config(pinnedSkills=references)
        first = _new_conversation(box)[0]
        box.settle()
        assert box.prompt("hi", session=label).count("</third-party-skill>") >= min(len(skills), 4)
        print(f"pinned, {label}: first prompt {first / 1000:.2f} s")
        for later, changed in (("later conversations", False), ("the first after another pin has changed", True)):
            pairs = []
            for _ in range(runs):
                if changed:
                    os.utime(box.state / "pins.json")
                box.config(pinnedSkills=references)
                with_pins = _new_conversation(box)
                box.config(pinnedSkills=[])
                pairs.append([one - other for one, other in zip(with_pins, _new_conversation(box))])
            wall, cpu = map(statistics.median, zip(*pairs))
            print(f"  {later}: +{wall:.1f} ms, +{cpu:.1f} ms of CPU", flush=True)


def sanitizer(world, data):
    skills, changed, unsettled, tiers = read_skills(data), [], 0, {}
    for one in skills:
        clean = sanitize_skill(one["text"]).text
        unsettled += sanitize_skill(clean).text != clean
        before, after = (split_frontmatter(text).body.splitlines() for text in (one["text"], clean))
        changed += [(one["id"], new) for old, new in zip(before, after) if old != new]
        tier = min((f.tier for f in inspect_folder([File("SKILL.md", REGULAR, one["text"].encode())])), default="prose")
        tiers[tier] = tiers.get(tier, 0) + 1
    for name, line in changed:
        print(f"  {name}: {line.strip()[:110]}")
    print(
        f"{len(skills):,} skills: {len(changed)} body lines changed in {len(dict(changed))}, {unsettled} not idempotent"
    )
    print(f"add, by SKILL.md alone: {tiers}")


def main():
    parts = {part.__name__: part for part in (hook, load, pinned, sanitizer)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*")
    args = parser.parse_args()
    for name in args.parts or parts:
        with tempfile.TemporaryDirectory() as folder:
            box = Sandbox(folder, build_plugin(Path(folder) / "plugin"))
            with World(box) as world:
                parts[name](world, args.data)
            box.close()


if __name__ == "__main__":
    main()
