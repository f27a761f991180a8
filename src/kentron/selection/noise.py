"""How fast the inertia falls with k when there are no clusters: the gap statistic's reference.

The reference is uniform, as Tibshirani, Walther and Hastie proposed. Its box matches the data's
principal variances rather than their ranges, which one outlier would stretch.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

import numpy as np

from kentron.kernels.arrays import Doubles, Longs
from kentron.options import Options
from kentron.rows.base import Rows
from kentron.rows.cosine import normalize
from kentron.rows.dense import DenseRows
from kentron.selection.axes import principal_shares
from kentron.selection.sample import weights_of
from kentron.selection.sweep import sweep

ROWS_IN_ALL, FEWEST_DRAWS, MOST_DRAWS = 8000, 3, 16
STRIDE = 1.25  # the curve is smooth, so k may grow by this factor between fits


def noise_curves(rows: Rows, ks: Longs, options: Options) -> Iterator[Doubles]:
    """log(inertia at k / inertia at 1), with a row for each draw of noise so far. ks start at 1."""
    rng, count = options.generator(), rows.count
    options = replace(options, effort=min(options.search_effort, 1), n_init=1, metric="euclidean")
    weights = weights_of(rows) / rows.total_weight
    shares = _steady(principal_shares(rows, weights, rng))
    fitted = _landmarks(ks)
    # The lesser axes attract no centres, so they lose only their degrees of freedom.
    rest = max(1 - shares.sum(), 0) * (count - fitted) / (count - 1)
    curves = []
    for _ in range(min(max(ROWS_IN_ALL // count, FEWEST_DRAWS), MOST_DRAWS)):
        points = _uniform(shares, weights, rng)
        if rows.cosine and len(shares) == rows.width:
            _bend_onto_sphere(points, rows)
        noise = DenseRows(points, rows.weights, rows.n_threads)
        inertias = [solution.inertia for solution in sweep(noise, fitted, options)]
        left = shares.sum() * np.array([float(inertia / inertias[0]) for inertia in inertias])
        variances = np.log(np.maximum(left + rest, 1e-300) / (count - fitted))
        curves.append(np.interp(np.log(ks), np.log(fitted), variances) + np.log(count - ks))
        if len(curves) >= FEWEST_DRAWS:
            yield np.array(curves)


def _landmarks(ks: Longs) -> Longs:
    kept = [1]
    for k, following in pairwise(ks[1:]):
        if following > kept[-1] * STRIDE:
            kept.append(k)
    return np.array([*kept, ks[-1]])


def _uniform(shares: Doubles, weights: Doubles, rng: np.random.Generator) -> Doubles:
    """Uniform rows with exactly these variances, so that chance adds none of its own."""
    noise = rng.random((len(weights), len(shares)))
    noise -= np.average(noise, axis=0, weights=weights)
    roots = np.sqrt(weights)[:, None]
    return _steady(np.linalg.qr(noise * roots).Q / roots * np.sqrt(shares))


def _bend_onto_sphere(points: Doubles, rows: Rows) -> None:
    """Unit rows have a dimension less than their columns, which must not pass for structure.

    They vary least along their mean, and its square and their variance add up to 1.
    """
    squared = np.square(rows.means(np.zeros(rows.count, np.int32), 1)).sum()
    points[:, -1] += np.sqrt(squared / max(1 - squared, 1e-12))
    normalize(points)


def _steady(values: Doubles) -> Doubles:
    """Round off the last digits, which LAPACK lets vary with its threads."""
    return values.astype(np.float32).astype(np.float64, order="C")
