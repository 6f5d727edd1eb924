"""Fit search/rank/request_odds.bin, and print the WEIGHTS for search/rank/confidence.py (needs numpy and scipy).

    python tools/fit_confidence.py DATA_FOLDER

Both are logistic regressions on the model-labelled prompts of tools/routing_prompts. The authors' prompts add long
requests to the second. The data folder's typical, long and SkillsBench prompts are not used.
"""

import argparse
from pathlib import Path
from random import Random
from typing import NamedTuple
from zlib import crc32

import numpy as np
from scipy import optimize, sparse, special

from corpus import read_prompts, typical_ids
from routing_suites import PACKAGE, keep_only, other_ids, own_rows, skill_texts, small_library
from singular.routing.threshold import close_to_best
from singular.search.index.profile import SkillText
from singular.search.rank.confidence import ODDS_RESOURCE, ODDS_STEP, THRESHOLDS, cues, features_of, request_log_odds
from singular.search.rank.ranking import QueryResult, Search, matches_of
from singular.search.text.terms import term_hash
from support.segments import name_of, segment_of

FOLDS = 5
# How much a prompt of each group counts.
GROUPS = {
    "typical": 1, "other": 1, "no bodies": 0.5, "tiny": 2, "20 skills": 0.4, "5 skills": 0.2, "skill absent": 0.2,
    "joined": 1, "long, skill absent": 1, "pool": 0.5,
}  # fmt: skip


class Example(NamedTuple):
    group: str
    fold: int
    wants_skill: bool
    helped: bool
    features: dict


def fold_of(row):
    return row.get("fold", crc32(row["prompt"].encode()) % FOLDS)


def logistic(features, labels, counts, penalty, bounds=None):
    def loss(weights):
        odds = features @ weights
        value = counts @ (np.logaddexp(0, odds) - labels * odds) + penalty * weights @ weights / 2
        return value, features.T @ (counts * (special.expit(odds) - labels)) + penalty * weights

    start = np.zeros(features.shape[1])
    return optimize.minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds, tol=1e-12).x


def fit_request_odds(rows):
    row_cues = [cues(row["prompt"]) for row in rows]
    column = {cue: number for number, cue in enumerate(sorted(set().union(*row_cues)))}
    features = sparse.lil_matrix((len(rows), len(column)))
    for number, found in enumerate(row_cues):
        features[number, [column[cue] for cue in found]] = list(found.values())
    labels = np.array([bool(row["gold"]) for row in rows])
    bounds = [(None, None if cue[0] in "~_^#" else 0) for cue in column]
    weights = logistic(features.tocsr(), labels, np.ones(len(rows)), 0.1, bounds)
    steps = sorted((term_hash(cue), round(weight / ODDS_STEP)) for cue, weight in zip(column, weights))
    steps = [(hashed, max(step, -128)) for hashed, step in steps if step]
    return b"".join(hashed.to_bytes(4, "little") for hashed, _ in steps) + bytes(step & 255 for _, step in steps)


def joined(random, plain, asking):
    """Several everyday prompts as one, from one fold; every fourth has a request among them."""
    for number in range(400):
        fold = number % FOLDS
        parts = random.sample([row for row in plain if fold_of(row) == fold], random.randint(2, 8))
        if number % 4 == 0:
            parts = [*parts[:3], random.choice([row for row in asking if fold_of(row) == fold])]
            random.shuffle(parts)
        gold = [name for part in parts for name in part["gold"]]
        yield {"prompt": "\n".join(part["prompt"] for part in parts), "gold": gold, "fold": fold}


def trials(data):
    """Each as its group, a prompt's row, and the segment that is its library at that moment."""
    random, texts, ids = Random(0), skill_texts(data), sorted(typical_ids(data))
    asking, quiet, authors = own_rows("typical"), own_rows("none"), read_prompts(data, "authors")
    named = [row for row in asking if row["kind"] == "named"]
    plain = [row for row in quiet if row["kind"] != "near-miss"]
    typical = segment_of(texts[name] for name in ids)
    foreign = [{**row, "gold": []} for row in authors if row["source"].startswith(("NVIDIA", "dotnet"))]
    bare = (SkillText(name, texts[name].description.split(". ")[0]) for name in ids)
    tiny = (SkillText(row["id"], row["description"]) for row in own_rows("tiny-skills"))
    for group, rows, segment in (
        ("typical", asking + quiet, typical),
        ("joined", joined(random, plain, named), typical),
        ("long, skill absent", foreign, typical),
        ("other", own_rows("other") + quiet[::2], segment_of(texts[name] for name in sorted(other_ids()))),
        ("no bodies", named + quiet[1::2], segment_of(bare)),
        ("tiny", own_rows("tiny") + quiet[::4], segment_of(tiny)),
        ("pool", authors + plain, segment_of(texts.values())),
    ):
        yield from ((group, row, segment) for row in rows)
    for size in (20, 5):
        for row in asking + quiet:
            keep_only(typical, small_library(random, ids, size, row["gold"]))
            yield f"{size} skills", row, typical
        for row in asking:
            keep_only(typical, small_library(random, set(ids) - set(row["gold"]), size))
            yield "skill absent", {**row, "gold": []}, typical


def examples(data, tables):
    """The wording of each prompt is judged by a table that was fitted without it."""
    for group, row, segment in trials(data):
        search = Search([segment], name_of)
        result = QueryResult(search, search.query(row["prompt"]))
        log_odds = request_log_odds(row["prompt"], tables[fold_of(row)])
        features = features_of(result.query, result.leaders[0], log_odds, search.skills) if result.leaders else {}
        helped = any(match.item in row["gold"] for match in close_to_best(matches_of(search, result, 3)))
        # In so large a library some skill fits any real request, whichever one its author had in mind.
        helped = helped or (group == "pool" and bool(row["gold"]))
        yield Example(group, fold_of(row), bool(row["gold"]), helped, features)


def fit_weights(found, names):
    found = [example for example in found if example.features]
    matrix = np.array([[example.features[name] for name in names] for example in found])
    labels = np.array([example.helped for example in found])
    return dict(zip(names, logistic(matrix, labels, np.array([GROUPS[example.group] for example in found]), 0.1)))


def cross_validated(found, names):
    fitted = [fit_weights([example for example in found if example.fold != fold], names) for fold in range(FOLDS)]
    odds = [sum(fitted[e.fold][name] * e.features[name] for name in names) if e.features else -99 for e in found]
    return special.expit(odds)


def rates(found, confidences, threshold):
    """By group: the right skill shown, and silence where no skill is wanted."""
    for group in GROUPS:
        pairs = [(e, sure >= threshold) for e, sure in zip(found, confidences) if e.group == group]
        shown = [spoke and e.helped for e, spoke in pairs if e.wants_skill]
        silent = [not spoke for e, spoke in pairs if not e.wants_skill]
        yield f"{group} " + "/".join(f"{100 * np.mean(part):.0f}" if part else "-" for part in (shown, silent))


def shown_when_quiet(found, confidences):
    pairs = [(example, sure) for example, sure in zip(found, confidences) if example.group == "typical"]
    threshold = np.quantile([sure for example, sure in pairs if not example.wants_skill], 0.96)
    return 100 * np.mean([example.helped and sure > threshold for example, sure in pairs if example.wants_skill])


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    rows = own_rows("typical") + own_rows("other") + own_rows("none")
    (PACKAGE / ODDS_RESOURCE).write_bytes(fit_request_odds(rows))
    tables = [fit_request_odds([row for row in rows if fold_of(row) != fold]) for fold in range(FOLDS)]
    found = list(examples(data, tables))
    names = list(next(example.features for example in found if example.features))
    print("WEIGHTS =", {name: round(float(weight), 2) for name, weight in fit_weights(found, names).items()})
    confidences = cross_validated(found, names)
    for sensitivity, threshold in THRESHOLDS.items():
        print(f"cross-validated, {sensitivity}, shown/silent:", "; ".join(rates(found, confidences, threshold)))
    print(f"shown at 96% silent, typical library: {shown_when_quiet(found, confidences):.0f} with all features")
    for name in names[1:]:
        without = cross_validated(found, [other for other in names if other != name])
        print(f"  {shown_when_quiet(found, without):.0f} without {name}")


if __name__ == "__main__":
    main()
