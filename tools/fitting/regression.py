"""Logistic regressions over shared sparse features, and their packing into a `LinearModel`'s file."""

import struct
from collections import Counter
from zlib import crc32

import numpy as np
from scipy import sparse, special

from singular.search.kinds.linear_model import BUCKET_SLOTS, key_of


def design_matrix(rows, least=2):
    """A matrix from each row's `Features`, and its columns: the features that `least` rows or more have."""
    values = []
    for groups in rows:
        values.append(Counter())
        for value, group in groups:
            values[-1].update(dict.fromkeys(group, value))
    counts = Counter(feature for row in values for feature in row)
    columns = sorted(feature for feature, count in counts.items() if count >= least)
    place = {feature: number for number, feature in enumerate(columns)}
    cells = [(at, place[key], value) for at, row in enumerate(values) for key, value in row.items() if key in place]
    at, column, value = zip(*cells)
    return sparse.csr_matrix((value, (at, column)), (len(values), len(columns)), np.float32), columns


def association(matrix, labels, weights, smoothing=12):
    """How far each feature, taken alone, moves each output's log odds."""
    has = (matrix > 0).astype(np.float32).T
    usual = base_rates(labels, weights)
    rate = (has @ (labels * weights) + smoothing * usual) / (has @ weights + smoothing)
    return np.abs(special.logit(rate) - special.logit(usual))


def base_rates(labels, weights):
    return ((labels * weights).sum(0) + 0.5) / (weights.sum(0) + 1)


def logistic(matrix, labels, weights, penalty, steps=40):
    """Coefficients for each column of `labels`, with the biases as the last row. `penalty` may differ for each.

    It is preconditioned conjugate gradients on all outputs at once, many times quicker than a solver for each.
    """
    matrix = sparse.hstack([matrix, np.ones((matrix.shape[0], 1))], format="csr", dtype=np.float32)
    transposed, labels, weights = matrix.T.tocsr(), labels.astype(np.float32), weights.astype(np.float32)
    squared = transposed.multiply(transposed)
    penalties = np.full((matrix.shape[1], labels.shape[1]), 1e-3, np.float32)
    penalties[:-1] = penalty
    fitted = np.zeros_like(penalties)
    fitted[-1] = special.logit(base_rates(labels, weights))
    odds, direction, last = matrix @ fitted, 0, None
    for step in range(steps):
        chances = special.expit(odds)
        gradient = transposed @ (weights * (chances - labels)) + penalties * fitted
        if step < 3 or step % 8 == 0:
            scale, last = 1 / (squared @ (weights * chances * (1 - chances)) + penalties), None
        scaled = scale * gradient
        size = _dots(gradient, scaled)
        kept = np.maximum((size - _dots(last[0], scaled)) / (last[1] + 1e-20), 0) if last else 0
        direction, last = kept * direction - scaled, (gradient, size)
        change, pull = matrix @ direction, penalties * direction
        slope, curve, distance = _dots(pull, fitted), _dots(pull, direction), np.zeros_like(size)
        for _ in range(2):
            chances = special.expit(odds + distance * change)
            # The floor keeps Newton's step short where a confident prediction is wrong.
            bend = weights * np.maximum(chances * (1 - chances), 0.2 * abs(chances - labels))
            rise = _dots(weights * (chances - labels), change) + slope + distance * curve
            distance -= rise / (_dots(bend * change, change) + curve + 1e-20)
        fitted += distance * direction
        odds += distance * change
    return fitted


def _dots(first, second):
    return np.einsum("ij,ij->j", first, second)


def packed(columns, fitted, matrix, slots):
    """The model's file. Where a bucket overflows, the features that matter least are left out."""
    coefficients, biases = fitted[: len(columns)], fitted[-1]
    seen = np.asarray((matrix[:, : len(columns)] > 0).sum(0)).ravel()
    step, buckets = float(np.abs(coefficients).max()) / 127, slots // BUCKET_SLOTS
    keys, rows = [[] for _ in range(buckets)], np.full((buckets, BUCKET_SLOTS, len(biases)), 128, np.uint8)
    for column in np.argsort(-np.square(coefficients).sum(1) * seen**0.5, kind="stable"):
        hashed = crc32(columns[column])
        if len(taken := keys[hashed % buckets]) < BUCKET_SLOTS:
            rows[hashed % buckets, len(taken)] = np.round(coefficients[column] / step) + 128
            taken.append(key_of(hashed))
    header = struct.pack(f"<2H{1 + len(biases)}f", len(biases), buckets, step, *biases)
    return header + b"".join(b"".join(taken).ljust(2 * BUCKET_SLOTS, b"\0") for taken in keys) + rows.tobytes()


def use(model, data):
    """Make a shipped `LinearModel` answer from `data`, in this process."""
    model.read_with(lambda _, offset, length: data[offset : offset + length])
