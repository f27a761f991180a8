"""K-means in plain float64: slow, and simple enough to be checked by eye.

Sums are scaled by powers of two, which changes no digit, so they behave as if float64's exponent
had no limits.
"""

import math
from fractions import Fraction
from typing import NamedTuple

import numpy as np

EXPONENT_OF_ZERO = -(2**20)  # below that of any other distance


class Step(NamedTuple):
    """One iteration: the centres, the labels they give, and the share of weight that moved."""

    centers: np.ndarray
    labels: np.ndarray
    changed: float


def as_float64(values):
    return np.asarray(values, dtype=np.float64)


def _weights_or_ones(weights, count):
    return np.ones(count) if weights is None else as_float64(weights)


def _squared_gaps(a, b):
    """Each row's sum of (a - b) squared, in column order, as a mantissa and an exponent."""
    with np.errstate(over="ignore"):
        halved = np.isinf(a - b).any(axis=1)
    factor = np.where(halved, 0.5, 1.0)[:, None]
    gaps = a * factor - b * factor
    shift = np.frexp(np.abs(gaps).max(axis=1))[1]
    gaps = np.ldexp(gaps, -shift[:, None])
    total = np.cumsum(gaps * gaps, axis=1)[:, -1]  # np.sum would add in pairs
    mantissa, exponent = np.frexp(total)
    return mantissa, np.where(total > 0, exponent + 2 * (shift + halved), EXPONENT_OF_ZERO)


def _squared_distances(X, centers):
    X = as_float64(X)
    mantissas, exponents = zip(*(_squared_gaps(X, c) for c in as_float64(centers)), strict=True)
    return np.stack(mantissas, axis=1), np.stack(exponents, axis=1)


def nearest(X, centers):
    """Each row's nearest centre. Ties go to the lowest index."""
    mantissas, exponents = _squared_distances(X, centers)
    lowest = exponents == exponents.min(axis=1, keepdims=True)
    return np.where(lowest, mantissas, np.inf).argmin(axis=1)


def nearest_by_cosine(X, centers):
    """Each row's centre with the largest dot product, summed in column order."""
    X = as_float64(X)
    X = np.ldexp(X, -np.frexp(np.abs(X).max(axis=1, keepdims=True))[1])
    return np.argmax([np.cumsum(X * center, axis=1)[:, -1] for center in centers], axis=0)


def unit(X):
    X = as_float64(X)
    X = np.ldexp(X, -np.frexp(np.abs(X).max(axis=1, keepdims=True))[1])
    return X / np.linalg.norm(X, axis=1, keepdims=True)


def distances(X, centers):
    """The Euclidean distance from each row to each centre."""
    mantissas, exponents = _squared_distances(X, centers)
    with np.errstate(over="ignore"):
        return np.ldexp(np.sqrt(np.ldexp(mantissas, exponents % 2)), exponents // 2)


def _dot(mantissas, exponents, weights):
    """The sum of weights * mantissas * 2**exponents, as a Fraction."""
    weight_mantissas, weight_exponents = np.frexp(weights)
    terms = mantissas * weight_mantissas
    exponents = np.where(terms != 0, exponents + weight_exponents, EXPONENT_OF_ZERO)
    top = int(exponents.max())
    total = math.fsum(np.ldexp(terms, exponents - top).tolist())
    return Fraction(total) * Fraction(2) ** top if total else Fraction(0)


def _weighted_sum(values, weights):
    return _dot(*np.frexp(values), weights)


def inertia(X, centers, weights=None, labels=None):
    """The weighted sum of squared distances to the nearest centres, or inf past float64's range.

    Passing the labels saves finding them again.
    """
    X, centers = as_float64(X), as_float64(centers)
    squares = _squared_gaps(X, centers[nearest(X, centers) if labels is None else labels])
    try:
        return float(_dot(*squares, _weights_or_ones(weights, len(X))))
    except OverflowError:
        return math.inf


def means(X, labels, n_clusters, weights=None):
    """Each cluster's weighted mean. A cluster with no weight gets NaN."""
    X, labels = as_float64(X), np.asarray(labels)
    weights = _weights_or_ones(weights, len(X))
    centers = np.full((n_clusters, X.shape[1]), np.nan)
    for cluster in np.unique(labels[weights > 0]):
        rows, row_weights = X[labels == cluster], weights[labels == cluster]
        total = _weighted_sum(np.ones(len(rows)), row_weights)
        centers[cluster] = [float(_weighted_sum(column, row_weights) / total) for column in rows.T]
    return centers


def lloyd(X, start, weights=None, max_iter=1000):
    """Every Step of Lloyd's algorithm, until no weight moves. An empty cluster keeps its centre."""
    X, centers = as_float64(X), as_float64(start)
    weights = _weights_or_ones(weights, len(X))
    labels, steps = nearest(X, centers), []
    for _ in range(max_iter):
        moved = means(X, labels, len(centers), weights)
        centers = np.where(np.isnan(moved), centers, moved)
        previous, labels = labels, nearest(X, centers)
        changed = _weighted_sum(1.0 * (labels != previous), weights)
        share = changed / _weighted_sum(np.ones(len(X)), weights)
        steps.append(Step(centers, labels, float(share)))
        if changed == 0:
            break
    return steps
