"""Measure what each signal adds to the ranking by subject, by switching it off in the source tree.

python tools/bench_signals.py DATA_FOLDER
"""

import argparse
from contextlib import ExitStack
from pathlib import Path
from unittest.mock import patch

from corpus import library_ids, read_prompts
from fitting.examples import skill_texts
from singular.search.rank import ranking, retrieval, scoring
from singular.search.text import query
from support.segments import name_of, segment_of

SIGNALS = {
    "nothing": [],
    "topic": [(scoring, "TOPIC", 0)],
    "phrases": [(query, "pair_hashes", lambda hashes: [])],
    "name": [(scoring, "WHOLE_NAME", 0), (scoring, "NAME_UNSAID", 0)],
    "place of a term": [(query, "PLACE_DECAY", 0)],
    "spelling": [(retrieval, "MAX_CORRECTIONS", 0)],
    "passages": [(ranking, "passages", lambda lines: [])],
}


def rates(rows, segment):
    """Hit@1 and Hit@3."""
    asking = [(row["gold"], ranking.rank(row["prompt"], [segment], name_of, limit=3)) for row in rows if row["gold"]]
    hits = [sum(any(m.item in gold for m in ranked.matches[:top]) for gold, ranked in asking) for top in (1, 3)]
    return " / ".join(f"{100 * count / len(asking):.0f}" for count in hits)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    texts = skill_texts(data)
    typical, pool = segment_of(texts[name] for name in sorted(library_ids(data))), segment_of(texts.values())
    suites = {"typical-dev": typical, "long-dev": typical, "authors": pool}
    for signal, changes in SIGNALS.items():
        with ExitStack() as stack:
            for change in changes:
                stack.enter_context(patch.object(*change))
            results = [f"{suite}: {rates(read_prompts(data, suite), segment)}" for suite, segment in suites.items()]
        print(f"without {signal}:", " | ".join(results), flush=True)


if __name__ == "__main__":
    main()
