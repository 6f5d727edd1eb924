"""Inject faults into the built archive, and count what is lost (Linux). tests/test_faults.py runs a sample.

python tools/faults.py steps     a kill at every write step of each scenario; Ctrl-C at every third
python tools/faults.py random    kills at random times, 1,000 in all by default
python tools/faults.py disk      a real full disk, with 0 to 1 MB free
python tools/faults.py parallel  24 parallel writers beside hooks and a server, ten times
python tools/faults.py soak      10,000 prompts and 10,000 server calls
"""

import argparse
import random
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parent.parent
sys.path[:0] = [str(REPOSITORY / "src"), str(REPOSITORY / "tests")]

from support.faults import SCENARIOS, Scenario  # noqa: E402
from support.sandbox import Sandbox, build_plugin  # noqa: E402
from support.stress import soak, write_in_parallel  # noqa: E402
from support.world import World  # noqa: E402

FREE_BYTES = (*range(0, 49152, 4096), 65536, 262144, 1048576)


@contextmanager
def fresh_world(plugin):
    with tempfile.TemporaryDirectory() as folder:
        box = Sandbox(folder, plugin)
        with World(box) as world:
            world.callback(box.close)
            box.run("mode")
            yield world


def injections(scenario, kind, kills):
    """Each injection as a function and its argument. A random kill that came too late is drawn again."""
    if kind == "steps":
        yield from ((scenario.kill_at_step, step) for step in range(1, scenario.steps + 1))
        yield from ((scenario.interrupt_at_step, step) for step in range(1, scenario.steps + 1, 3))
    elif kind == "disk":
        yield from ((scenario.fill_disk, free) for free in FREE_BYTES)
    else:

        def kill(seed):
            chance = random.Random(seed)
            while not scenario.kill_after(chance.uniform(0.2, 1) * scenario.seconds):
                pass

        yield from ((kill, seed) for seed in range(kills))


def inject_all(plugin, args):
    names, failures = args.only or list(SCENARIOS), 0
    kills = -(-(args.count or 1000) // len(names))
    for name in names:
        with fresh_world(plugin) as world:
            injected = 0
            for inject, argument in injections(Scenario(world, name), args.kind, kills):
                injected += 1
                try:
                    inject(argument)
                except AssertionError as error:
                    failures += 1
                    print(f"  {name}, {inject.__name__}({argument}): {str(error)[:700]}", flush=True)
            print(f"{name}: {injected} faults", flush=True)
    print(f"{failures} failed")
    return 1 if failures else 0


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("kind", choices=("steps", "random", "disk", "parallel", "soak"))
    parser.add_argument("--only", nargs="+", choices=SCENARIOS)
    parser.add_argument("--count", type=int)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        plugin = build_plugin(folder)
        if args.kind == "soak":
            with fresh_world(plugin) as world:
                print(soak(world, args.count or 10_000))
        elif args.kind == "parallel":
            for _ in range(args.count or 10):
                with fresh_world(plugin) as world:
                    print(f"24 writers, nothing lost, beside {write_in_parallel(world, 24)} hooks and server calls")
        else:
            return inject_all(plugin, args)
    return 0


if __name__ == "__main__":
    sys.exit(main())
