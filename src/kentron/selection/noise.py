"""How fast the inertia falls with k when there are no clusters: the gap statistic's reference.

The reference is uniform, as Tibshirani, Walther and Hastie proposed. Its box matches the data's
principal variances rather than their ranges, which one outlier would stretch.
"""

from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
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


class Noise:
    """Structureless counterparts of some rows. ks start at 1."""

    def __init__(self, rows: Rows, ks: Longs, options: Options) -> None:
        self.rows, self.ks, self.fitted, self.rng = rows, ks, _landmarks(ks), options.generator()
        effort = min(options.search_effort, 1)
        self.options = replace(options, effort=effort, n_init=1, metric="euclidean")
        self.weights = weights_of(rows) / rows.total_weight
        self.shares = _steady(principal_shares(rows, self.weights, self.rng))
        self.most_draws = min(ROWS_IN_ALL // rows.count, MOST_DRAWS)

    def draw(self, n_threads: int | None) -> Iterator[Fraction]:
        """The inertias of new noise. Its seed is set now, so it may be solved on any thread."""
        return self._inertias(np.random.default_rng(self.rng.integers(2**63)), n_threads)

    def _inertias(self, rng: np.random.Generator, n_threads: int | None) -> Iterator[Fraction]:
        rows, points = self.rows, _uniform(self.shares, self.weights, rng)
        if rows.cosine and len(self.shares) == rows.width:
            _bend_onto_sphere(points, rows)
        noise = DenseRows(points, rows.weights, n_threads)
        for solution in sweep(noise, self.fitted, replace(self.options, random_state=rng)):
            yield solution.inertia

    def curve(self, inertias: list[Fraction]) -> Doubles:
        """log(inertia at k / inertia at 1) for each k, from a draw."""
        ks, fitted, count, share = self.ks, self.fitted, self.rows.count, self.shares.sum()
        # The lesser axes attract no centres, so they lose only their degrees of freedom.
        rest = max(1 - share, 0) * (count - fitted) / (count - 1)
        left = share * np.array([float(inertia / inertias[0]) for inertia in inertias])
        variances = np.log(np.maximum(left + rest, 1e-300) / (count - fitted))
        return np.interp(np.log(ks), np.log(fitted), variances) + np.log(count - ks)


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
    digits, exponents = np.frexp(values)
    return np.ldexp(digits.astype(np.float32), exponents, dtype=np.float64, order="C")
