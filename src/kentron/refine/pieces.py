"""Cuts the rows into small pieces, whose weighted means stand for them in the search.

A few pieces for each cluster show its shape as well as hundreds of sampled rows do, since no row
is left out. They ignore the present borders, so that no solution is favoured.
"""

from fractions import Fraction

import numpy as np

from kentron.assign.assigner import Assigner
from kentron.assign.choice import cycles_per_row
from kentron.assign.nearest import nearest_centers
from kentron.kernels.arrays import Doubles, Ints
from kentron.refine.lloyd import Lloyd
from kentron.refine.momentum import Momentum
from kentron.rows.dense import DenseRows
from kentron.seed.sample import sample_by_distance

PER_CENTER, FEWEST_PIECES = 16, 256
FEWEST_ROWS, FEWEST_ROWS_EACH = 4000, 4
MOST_CUTTING = 16  # times the search's budget: the engine labels far quicker than the search scores
QUIET, MOST_ITERATIONS = 0.03, 100


def _piece_count(k: int) -> int:
    return max(PER_CENTER * k, FEWEST_PIECES)


def repays_cutting(rows: DenseRows, k: int, budget: float) -> bool:
    count = _piece_count(k)
    affordable = rows.count * cycles_per_row(rows.width, count) < MOST_CUTTING * budget
    return affordable and rows.count >= max(FEWEST_ROWS, FEWEST_ROWS_EACH * count)


def cut(
    rows: DenseRows, labels: Ints, k: int, rng: np.random.Generator
) -> tuple[DenseRows, Doubles]:
    """The pieces, and the clusters' means. Far rows and small clusters get pieces of their own."""
    clusters = rows.totals(labels, k)
    means = clusters.means(np.zeros((k, rows.width)))
    squared = rows.own_distances(means, labels)
    drawn = sample_by_distance(rows, squared, labels, clusters.weights, _piece_count(k), rng)
    seeds = rows.take(drawn.rows)
    pieces = rows.totals(nearest_centers(rows, seeds), len(seeds))
    filled = pieces.weights > 0
    return DenseRows(pieces.means(seeds)[filled], pieces.weights[filled], rows.n_threads), means


def carried_over(
    rows: DenseRows, present: Doubles, labels: Ints, found: Doubles, chance: float
) -> tuple[Doubles, Ints] | None:
    """The centres and labels that those found on pieces lead to, if they beat the present ones."""
    lloyd = Lloyd(Assigner(rows), present if chance else found, "keep")
    run = lloyd.run(QUIET, MOST_ITERATIONS)
    if chance:  # a sample flatters whatever is fitted to it, so both get the same treatment
        to_beat = lloyd.assigner.inertia(run.centers) * Fraction(1 - chance)
        lloyd.restart(found)
    else:  # the present ones are at rest, so the others must come near it too
        to_beat = rows.inertia(present, labels)
        lloyd.momentum = Momentum(rows, run.centers, run.weights, to_beat)
    centers = lloyd.run(QUIET, MOST_ITERATIONS).centers
    return (centers, lloyd.assigner.labels) if lloyd.assigner.inertia(centers) < to_beat else None
