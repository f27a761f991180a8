"""How fast the inertia falls with k when there are no clusters: the gap statistic's reference.

The reference is uniform, as Tibshirani, Walther and Hastie proposed. Its box matches the data's
principal variances rather than their ranges, which one outlier would stretch.
"""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from kentron.kernels.arrays import Doubles, Longs
from kentron.options import Options
from kentron.rows.dense import DenseRows
from kentron.selection.sample import weights_of
from kentron.selection.sweep import sweep

MOST_AXES, PASSES = 64, 4
ROWS_IN_ALL, FEWEST_DRAWS, MOST_DRAWS = 8000, 3, 10
STRIDE = 1.25  # the curve is smooth, so k may grow by this factor between fits


def noise_curves(rows: DenseRows, ks: Longs, options: Options) -> Doubles:
    """log(inertia at k / inertia at 1), with a row for each draw of noise. ks start at 1."""
    rng, count = options.generator(), rows.count
    options = replace(options, effort=min(options.search_effort, 1), n_init=1)
    weights = weights_of(rows) / rows.total_weight
    shares = _principal_shares(rows, weights, rng)
    fitted = _landmarks(ks)
    # The lesser axes attract no centres, so they lose only their degrees of freedom.
    rest = max(1 - shares.sum(), 0) * (count - fitted) / (count - 1)
    curves = []
    for _ in range(min(max(ROWS_IN_ALL // count, FEWEST_DRAWS), MOST_DRAWS)):
        noise = DenseRows(_uniform(shares, weights, rng), rows.weights, rows.n_threads)
        inertias = [solution.inertia for solution in sweep(noise, fitted.tolist(), options)]
        left = shares.sum() * np.array([float(inertia / inertias[0]) for inertia in inertias])
        variances = np.log(np.maximum(left + rest, 1e-300) / (count - fitted))
        curves.append(np.interp(np.log(ks), np.log(fitted), variances) + np.log(count - ks))
    return np.array(curves)


def _landmarks(ks: Longs) -> Longs:
    kept = [1]
    for k, following in pairwise(ks[1:]):
        if following > kept[-1] * STRIDE:
            kept.append(k)
    return np.array([*kept, ks[-1]])


def _principal_shares(rows: DenseRows, weights: Doubles, rng: np.random.Generator) -> Doubles:
    """The share of the variance along each leading principal axis, by subspace iteration."""
    points = rows.take(slice(None))
    points = np.ldexp(points, -np.frexp(np.abs(points).max())[1])
    points -= points[weights.argmax()].copy()  # first, so that an offset costs no digits
    points -= np.average(points, axis=0, weights=weights)
    points *= np.sqrt(weights)[:, None]
    points /= np.abs(points).max()
    image = points
    if rows.width > MOST_AXES:
        image = rng.standard_normal((rows.count, MOST_AXES))
        for _ in range(PASSES):
            image = points @ np.linalg.qr(points.T @ image).Q
    shares = np.linalg.svdvals(image)[: rows.count - 1] ** 2 / np.square(points).sum()
    return _steady(shares[shares > 1e-12])


def _uniform(shares: Doubles, weights: Doubles, rng: np.random.Generator) -> Doubles:
    """Uniform rows with exactly these variances, so that chance adds none of its own."""
    noise = rng.random((len(weights), len(shares)))
    noise -= np.average(noise, axis=0, weights=weights)
    roots = np.sqrt(weights)[:, None]
    return _steady(np.linalg.qr(noise * roots).Q / roots * np.sqrt(shares))


def _steady(values: Doubles) -> Doubles:
    """Round off the last digits, which LAPACK lets vary with its threads."""
    return values.astype(np.float32).astype(np.float64)
