"""Fits the trees of routing/judge/verdicts.py, on trials."""

import marshal

import lightgbm
import numpy as np

from singular.routing.judge.verdicts import KIND, SUBJECT

COMMON = {
    "objective": "binary", "min_data_in_leaf": 20, "feature_fraction": 0.5, "lambda_l2": 5,
    "max_bin": 63, "use_missing": False, "seed": 0, "deterministic": True, "num_threads": 1, "verbose": -1,
}  # fmt: skip
# Twice as many trees gain under a point of reach, and cost the hook a millisecond.
SIZES = {
    # Thresholds drawn by lot make a smoother model, which carries over better to other libraries.
    KIND: {"num_iterations": 100, "num_leaves": 8, "learning_rate": 0.2, "extra_trees": True},
    SUBJECT: {"num_iterations": 90, "num_leaves": 12, "learning_rate": 0.13},
}
# Real examples are few, so the trees for kinds are told which way these features must point.
RISING = (
    "kind wanted", "kind welcome", "serves", "kind earlier", "kind led up to", "product asked for", "relevance",
    "topic", "terms", "name said", "serves over rivals", "its kinds welcome", "second report",
)  # fmt: skip
DIRECTIONS = {KIND: {**dict.fromkeys(RISING, 1), "bound": -1}, SUBJECT: {}}
# What a written prompt of each group counts for, where a real one counts 1. They tell only of subjects.
WRITTEN = {
    "typical": 0.2, "other": 0.2, "no bodies": 0.1, "tiny": 0.4, "20 skills": 0.08, "5 skills": 0.04,
    "skill absent": 0.04, "joined": 0.6, "long, skill absent": 0.2, "pool": 0.06, "paths": 0.4,
}  # fmt: skip
# The same for those written for kinds of work: in the trees for kinds, and in those for subjects.
WRITTEN_FOR_KINDS = {"request": (0.03, 0), "no request": (0.1, 0.1), "second report": (0.1, 0), "reply": (0.3, 0)}
# Real conversations hold few plain requests for a subject, which must keep working.
REQUEST_WEIGHT = 4


def weight_of(trial, ground):
    if "conversation" in trial.row:
        return 1
    if trial.group in WRITTEN_FOR_KINDS:
        return WRITTEN_FOR_KINDS[trial.group][ground is SUBJECT]
    return WRITTEN[trial.group] * (REQUEST_WEIGHT if trial.acceptable else 1) if ground is SUBJECT else 0


def fit_judge(trials):
    """Each model's file, by its resource."""
    files = {}
    for ground in (KIND, SUBJECT):
        examples = [
            (trial, verdict.item, verdict.evidence[ground])
            for trial in trials
            for verdict in trial.verdicts
            if ground in verdict.evidence and weight_of(trial, ground)
        ]
        names = sorted({name for _, _, evidence in examples for name in evidence})
        matrix = np.array([[evidence.get(name, 0) for name in names] for _, _, evidence in examples], float)
        weights = [weight_of(trial, ground) for trial, _, _ in examples]
        directions = [DIRECTIONS[ground].get(name, 0) for name in names]
        for outcome in ("acceptable", "needed"):
            labels = [float(name in getattr(trial, outcome)) for trial, name, _ in examples]
            settings = {**COMMON, **SIZES[ground], "monotone_constraints": directions}
            booster = lightgbm.train(settings, lightgbm.Dataset(matrix, labels, weight=weights))
            trees = [_nested(tree["tree_structure"]) for tree in booster.dump_model()["tree_info"]]
            # Later versions of the format depend on which objects happen to be shared.
            files[getattr(ground, outcome).resource] = marshal.dumps((names, trees), 2)
    return files


def _nested(node):
    if "leaf_value" in node:
        return round(float(node["leaf_value"]), 5)
    return node["split_feature"], float(node["threshold"]), _nested(node["left_child"]), _nested(node["right_child"])
