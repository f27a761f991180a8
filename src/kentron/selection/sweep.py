"""Solves for each k in turn, starting from the solution before."""

from collections.abc import Iterator

import numpy as np

from kentron.kernels.arrays import Doubles, Longs
from kentron.options import Options
from kentron.rows.base import Rows
from kentron.seed.draws import draw, evenly
from kentron.selection.sample import weights_of
from kentron.stages import Solution, Stages

TRIALS = 4  # rows that compete to be the new centre


def sweep(rows: Rows, ks: Longs, options: Options) -> Iterator[Solution]:
    """A solution for each of the ascending ks, which must not exceed the distinct rows."""
    rng, previous = options.generator(), None
    for k in ks.tolist():
        follows = previous is not None and len(previous.run.centers) == k - 1
        start = _one_more(rows, previous, rng) if previous and follows else None
        previous = Stages(k, start, options).solve(rows)
        yield previous


def _one_more(rows: Rows, solution: Solution, rng: np.random.Generator) -> Doubles | None:
    """The solution's centres and a row that saves much, chosen as greedy k-means++ would."""
    centers = solution.run.centers
    weights = weights_of(rows)
    squared = rows.own_distances(centers, solution.labels)
    costs = weights * squared
    if not 0 < costs.sum() < np.inf:
        return None
    trials = rows.take(draw(costs, evenly(TRIALS, rng)))
    offered = rows.squared_distances(trials, rows.scale)
    totals = np.einsum("i,ij->j", weights, np.minimum(offered, squared[:, None]))
    return np.vstack([centers, trials[totals.argmin()]])
