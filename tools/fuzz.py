"""Fuzz one parser with atheris (`pip install atheris`), or look for input that takes it more than linear time.

python tools/fuzz.py TARGET [--seconds 600] [--work DIR]
python tools/fuzz.py TARGET --growth
"""

import argparse
import itertools
import sys
import tempfile
import time
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parent.parent
sys.path[:0] = [str(REPOSITORY / "src"), str(REPOSITORY / "tests")]

SMALL, LARGE = 6_000, 48_000
# Eight times the input may take this many times as long; quadratic time would be 64.
ALLOWED_GROWTH = 24


def fuzz(name, seconds, work):
    import atheris

    with atheris.instrument_imports(include=["singular"]):
        import singular.remote.installed.lock_file
        import singular.remote.sources.packs  # noqa: F401
        from support.parser_targets import TARGETS

    target, corpus = TARGETS[name], work / name
    corpus.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(target.seeds()):
        (corpus / f"seed-{number}").write_bytes(seed)
    words = ("".join(f"\\x{byte:02x}" for byte in token.encode()) for token in target.tokens)
    (work / f"{name}.dict").write_text("".join(f'"{word}"\n' for word in words))
    options = [f"-max_total_time={seconds}", "-timeout=20", "-rss_limit_mb=1024", "-print_final_stats=1"]
    atheris.Setup(
        [sys.argv[0], str(corpus), *options, f"-dict={corpus}.dict", f"-artifact_prefix={corpus}-"], target.check
    )
    atheris.Fuzz()


def growth(name):
    """Repeat every pair of the parser's tokens, at the start, middle and end of each seed."""
    from support.parser_targets import TARGETS

    target, slow, tried = TARGETS[name], 0, 0

    def seconds(seed, position, unit, size):
        data = seed[:position] + unit * (size // len(unit)) + seed[position:]
        started = time.process_time()
        target.check(data)
        return time.process_time() - started

    units = sorted({(first + second).encode() for first, second in itertools.product(target.tokens, repeat=2)})
    for seed, unit in itertools.product(target.seeds(), units):
        for position in (seed.find(b"\n") + 1, len(seed) // 2, len(seed)):
            tried += 1
            small = seconds(seed, position, unit, SMALL)
            large = min(seconds(seed, position, unit, LARGE) for _ in range(2)) if small > 0.004 else 0
            if large > ALLOWED_GROWTH * small:
                slow += 1
                print(f"{small:.3f} s to {large:.3f} s: {unit!r} repeated after {seed[:position][-30:]!r}", flush=True)
    print(f"{name}: {tried:,} inputs, {slow} with more than linear growth")
    return 1 if slow else 0


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("target", help="frontmatter, sanitizer, references, splicing, locks, packs or json-rpc")
    parser.add_argument("--seconds", type=int, default=600)
    parser.add_argument("--work", type=Path, help="where the corpus and any failing input are kept")
    parser.add_argument("--growth", action="store_true")
    args = parser.parse_args()
    if args.growth:
        return growth(args.target)
    return fuzz(args.target, args.seconds, args.work or Path(tempfile.mkdtemp(prefix="singular-fuzz-")))


if __name__ == "__main__":
    sys.exit(main())
