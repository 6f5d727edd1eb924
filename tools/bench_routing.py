"""Measure routing on single written prompts, with `singular eval` on the built archive.

    python tools/bench_routing.py DATA_FOLDER

To measure small libraries, the typical one is shuffled with a fixed seed and cut into equal parts. Each part gets every
prompt: those that need one of its skills, those that need none, and those that need a skill that it lacks.
"""

import argparse
import json
import sys
import tempfile
from collections import Counter
from pathlib import Path
from random import Random

from corpus import library_ids, read_prompts, read_skills

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "tests"))
from support.sandbox import Sandbox, build_plugin, write

RATES = ("hit1", "hit3", "shown", "silent", "precision")


def project_with(box, name, skills):
    project = box.root / name
    for skill in skills:
        write(project / ".claude" / "skills" / skill["id"] / "SKILL.md", skill["text"])
    (project / ".git").mkdir()
    return project


def evaluate(box, project, rows):
    return box.json("eval", "-", stdin="\n".join(map(json.dumps, rows)), cwd=project)


def with_error(count, total):
    """A percentage and its 95% Wilson interval."""
    share, slack = count / total, 1.96**2 / total
    middle, spread = share + slack / 2, (slack * share * (1 - share) + slack**2 / 4) ** 0.5
    low, high = (100 * (middle + sign * spread) / (1 + slack) for sign in (-1, 1))
    return f"{100 * share:.1f} ({abs(low):.0f}-{high:.0f}, n={total})"


def show(label, report):
    rates = report["rates"]
    cells = [f"{rate} {with_error(rates[rate]['count'], rates[rate]['of'])}" for rate in RATES if rates[rate]["of"]]
    kinds = [f"{kind} {rates['passed']['percent']:g}" for kind, rates in report["kinds"].items()]
    print(f"{label}: {'; '.join(cells)}", *([f"  passed by kind: {', '.join(kinds)}"] if kinds else []), sep="\n")


def small_libraries(box, skills, rows, size):
    skills = Random(size).sample(skills, len(skills))
    passed, asked = Counter(), Counter()
    for start in range(0, len(skills) - size + 1, size):
        part = skills[start : start + size]
        held = {skill["id"] for skill in part}
        cases = [
            {**row, "kind": "shown"}
            if held.intersection(row["gold"])
            else {**row, "gold": [], "kind": "silent when the skill is absent" if row["gold"] else "silent"}
            for row in rows
        ]
        for kind, rates in evaluate(box, project_with(box, f"small-{size}-{start}", part), cases)["kinds"].items():
            passed[kind] += rates["passed"]["count"]
            asked[kind] += rates["passed"]["of"]
    print(f"{size} skills:", "; ".join(f"{kind} {100 * passed[kind] / asked[kind]:.1f}" for kind in sorted(asked)))


def measure(box, data):
    skills = [skill for skill in read_skills(data) if skill["id"] in library_ids(data)]
    typical, pool = project_with(box, "typical", skills), project_with(box, "pool", read_skills(data))
    for suite, project in (("typical-dev", typical), ("long-dev", typical), ("authors", pool), ("skillsbench", pool)):
        show(suite, evaluate(box, project, read_prompts(data, suite)))
    rows = read_prompts(data, "typical-dev")
    show("prompts that need no skill, all skills", evaluate(box, pool, [row for row in rows if not row["gold"]]))
    for size in (5, 20):
        small_libraries(box, skills, rows, size)
    for sensitivity in ("quiet", "eager"):
        box.config(sensitivity=sensitivity)
        for suite in ("typical-dev", "long-dev"):
            show(f"{suite}, {sensitivity}", evaluate(box, typical, read_prompts(data, suite)))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        box = Sandbox(folder, build_plugin(Path(folder) / "plugin"))
        try:
            measure(box, args.data)
        finally:
            box.close()


if __name__ == "__main__":
    main()
