"""Fit search/rank/request_odds.bin, and print the WEIGHTS for search/rank/relevance.py (needs numpy and scipy).

    python tools/fit_relevance.py DATA_FOLDER

Both are logistic regressions on the model-labelled prompts of tools/training/subjects. The authors' prompts add long
requests to the second. The data folder's typical, long and SkillsBench prompts are not used.
Run fit_router.py after it.
"""

import argparse
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy import optimize, sparse, special

from fitting import PACKAGE
from fitting.examples import subject_rows
from fitting.libraries import FOLDS, fold_of, subject_trials
from singular.search.rank.ranking import QueryResult, Search, matches_of
from singular.search.rank.relevance import ODDS_RESOURCE, ODDS_STEP, cues, features_of, request_log_odds
from singular.search.text.terms import term_hash
from support.segments import name_of

# How much a prompt of each group counts.
GROUPS = {
    "typical": 1, "other": 1, "no bodies": 0.5, "tiny": 2, "20 skills": 0.4, "5 skills": 0.2, "skill absent": 0.2,
    "joined": 1, "long, skill absent": 1, "pool": 0.5,
}  # fmt: skip
# A ranking helped if the right skill scores within this margin of the first, which narrows as relevance rises.
MARGIN, NARROWING = 2.8, 1.4


class Example(NamedTuple):
    group: str
    helped: bool
    features: dict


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


def _near_the_best(matches):
    near = []
    for match in matches:
        is_close = match.score >= matches[0].score - MARGIN + NARROWING * matches[0].relevance
        if is_close and not match.fit.is_ruled_out and not any(match.fit.resembles(one.fit) for one in near):
            near.append(match)
    return near


def examples(data, tables):
    """The wording of each prompt is judged by a table that was fitted without it."""
    for group, row, segment in subject_trials(data):
        if group not in GROUPS:
            continue
        search = Search([segment], name_of)
        result = QueryResult(search, search.query(row["prompt"]))
        log_odds = request_log_odds(row["prompt"], tables[fold_of(row)])
        features = features_of(result.query, result.leaders[0], log_odds, search.skills) if result.leaders else {}
        helped = any(match.item in row["gold"] for match in _near_the_best(matches_of(search, result, 3)))
        # In so large a library some skill fits any real request, whichever one its author had in mind.
        helped = helped or (group == "pool" and bool(row["gold"]))
        yield Example(group, helped, features)


def fit_weights(found, names):
    found = [example for example in found if example.features]
    matrix = np.array([[example.features[name] for name in names] for example in found])
    labels = np.array([example.helped for example in found])
    return dict(zip(names, logistic(matrix, labels, np.array([GROUPS[example.group] for example in found]), 0.1)))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    rows = subject_rows("typical") + subject_rows("other") + subject_rows("none")
    (PACKAGE / ODDS_RESOURCE).write_bytes(fit_request_odds(rows))
    tables = [fit_request_odds([row for row in rows if fold_of(row) != fold]) for fold in range(FOLDS)]
    found = list(examples(data, tables))
    names = list(next(example.features for example in found if example.features))
    print("WEIGHTS =", {name: round(float(weight), 2) for name, weight in fit_weights(found, names).items()})


if __name__ == "__main__":
    main()
