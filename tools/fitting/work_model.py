"""Fits the model of search/kinds/work.py, on real and written prompts."""

from functools import cache
from random import Random

import numpy as np
from scipy import sparse

from corpus import LIBRARIES, library_ids
from fitting.examples import kind_prompts, label_of, replies
from fitting.libraries import fold_of
from fitting.regression import association, design_matrix, logistic, packed
from singular.search.kinds import KINDS
from singular.search.kinds.work import NEEDS, SUBJECT, work_features

SLOTS = 30_000
PENALTY = 0.025
# What a written prompt counts for. Other languages have fewer real prompts to go by.
WRITTEN_WEIGHT, FOREIGN_WEIGHT = 0.35, 0.55
# This share of the written prompts is set among others that ask for nothing, as requests are in real prompts.
PADDED_SHARE = 0.3
# The data's name for each of `FORMS` but the last.
FORM_INTENTS = {"reply": "reply", "edit": "edit", "question": "explain"}
# Written replies are few, and nothing else tells what an assent is.
REPLY_WEIGHT, LONGEST_ASSENT = 3, 60
UNLABELLED, IN_EVERY_FOLD = np.nan, -1


def needs_met_by(names):
    """The needs that these skills are made for. One that is bound, or serves no kind, meets a need for a subject."""
    labels = list(map(label_of, names))
    kinds = {kind for label in labels for kind in label.main}
    return kinds | {SUBJECT for label in labels if label.products or not label.main}


@cache
def needs_covered(data, library):
    """A library's labels tell of a kind of work only if it has a general skill for that."""
    return needs_met_by(name for name in library_ids(data, library) if not label_of(name).products) | {SUBJECT}


def real_labels(data, row):
    """A row of labels for a real prompt, from the skills that it was labelled with, or else from its intents."""
    intents, labels = row["intents"], []
    for fields in (("gold",), ("gold", "ok")):
        met = {one: needs_met_by(name for f in fields for name in row[one][f]) for one in LIBRARIES if one in row}
        for need in NEEDS:
            votes = [need in needs for library, needs in met.items() if need in needs_covered(data, library)]
            if need == SUBJECT:
                votes = votes[:1]
            elif not votes:
                votes = [True] if need in met["typical"] else [need in intents] if intents else []
            labels.append(np.mean(votes) if votes else UNLABELLED)
    forms = [intent in intents if intents else UNLABELLED for intent in FORM_INTENTS.values()]
    assent = 0 if (intents and "reply" not in intents) or len(row["prompt"]) > LONGEST_ASSENT else UNLABELLED
    return [*labels, *forms, row["lang"] != "en", assent]


def written_labels(wanted, welcome, known, lang="en", assent=None):
    labels = [need in needs if need in known else UNLABELLED for needs in (wanted, wanted | welcome) for need in NEEDS]
    if assent is None:
        assent = 0 if wanted - {"execute"} else UNLABELLED
    return labels + [UNLABELLED] * len(FORM_INTENTS) + [lang != "en", assent]


def written_kinds():
    rows, random = list(kind_prompts()), Random(0)
    plain = {}
    for row in rows:
        if not (row["wanted"] or row["welcome"]):
            plain.setdefault(row["lang"], []).append(row["prompt"])
    for row in rows:
        parts = [row["prompt"]]
        if random.random() < PADDED_SHARE:
            parts += random.sample(plain[row["lang"]], random.randint(1, 3))
            random.shuffle(parts)
        known = KINDS if row["wanted"] or row["welcome"] else NEEDS
        yield (
            " ".join(parts),
            written_labels(row["wanted"], row["welcome"], known, row["lang"]),
            row["lang"],
            fold_of(row),
        )
    for row in replies():
        yield row["prompt"], written_labels(set(), set(), (), row["lang"], row["is_assent"]), "replies", IN_EVERY_FOLD


class WorkFitter:
    """Holds all the examples, so that a model can be fitted without any one fold.

    `real` are rows of conversations, each with a `fold`, and `subjects` written requests for subjects.
    """

    def __init__(self, data, real, subjects):
        rows = [(row["prompt"], real_labels(data, row), "", row["fold"]) for row in real]
        rows += [
            (row["prompt"], written_labels(needs_met_by(row["gold"]), set(), NEEDS), "subjects", fold_of(row))
            for row in subjects
        ]
        rows += written_kinds()
        prompts, labels, sources, folds = zip(*rows)
        self.folds = np.array(folds)
        matrix, self.columns = design_matrix(map(work_features, prompts))
        # Written prompts ask for work far more often. These columns, which are not shipped, take up that difference.
        offsets = [[source == other for other in sorted(set(sources) - {""})] + [source != ""] for source in sources]
        self.matrix = sparse.hstack([matrix, 0.4 * np.array(offsets)], format="csr", dtype=np.float32)
        self.labels = np.nan_to_num(labels)
        by_source = {"": 1.0, "en": WRITTEN_WEIGHT, "subjects": WRITTEN_WEIGHT, "replies": REPLY_WEIGHT}
        self.weights = ~np.isnan(labels) * np.array([[by_source.get(source, FOREIGN_WEIGHT)] for source in sources])

    def fit(self, without=None):
        kept = self.folds != without
        matrix, labels, weights = self.matrix[kept], self.labels[kept], self.weights[kept]
        # A feature that tells much by itself is held back less, so that one telling word is not drowned by the rest.
        spread = 0.5 + 0.3 * association(matrix, labels, weights)
        spread[len(self.columns) :] = 2
        # The wording of a plain request for a subject is itself evidence, and only the written prompts have many.
        spread[len(self.columns) :, NEEDS.index(SUBJECT)] = 0.001
        # Those columns would tell the language, and an assent.
        spread[len(self.columns) :, -2:] = 0.001
        return packed(self.columns, logistic(matrix, labels, weights, PENALTY / spread**2), matrix, SLOTS)
