"""Generate skills from a grammar, and check that those that pass inspection make the real Claude Code run nothing.

python tools/differential.py [--cases 2000] [--seed 1] [--source DIR]

It needs Linux, the development dependencies, and the clients that tools/check installs.
"""

import argparse
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parent.parent


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--cases", type=int, default=2000, help="how many reach the client")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--source", default=str(REPOSITORY / "src"), help="test another version's src/ instead")
    args = parser.parse_args()
    sys.path[:0] = [args.source, str(REPOSITORY / "tests")]
    from support.differential import Observer, passes_inspection
    from support.namespace import restart_in_loopback_namespace
    from support.sandbox import Sandbox
    from support.skill_grammar import cases

    restart_in_loopback_namespace()
    started, generated, passed, violations = time.monotonic(), 0, [], Counter()
    for text in cases(args.seed):
        generated += 1
        passed += [text] if passes_inspection(text) else []
        if len(passed) == args.cases:
            break
    with tempfile.TemporaryDirectory() as folder:
        box = Sandbox(folder, REPOSITORY / "plugin")
        observer = Observer(box)
        observer.check_controls()
        observer.invocations = 0
        for effects, text in zip(observer.effects(passed), passed):
            if effects:
                violations[", ".join(sorted(effects))] += 1
                print(sorted(effects), ascii(text), flush=True)
        box.close()
    print(
        f"{generated:,} generated, {len(passed):,} passed inspection and ran in {observer.invocations:,} invocations, "
        f"{sum(violations.values())} violations {dict(violations) or ''} in {time.monotonic() - started:.0f} s"
    )
    return 1 if violations else 0


if __name__ == "__main__":
    sys.exit(main())
