"""Cuts the rows into small pieces, whose weighted means stand for them in the search.

A few means for each cluster show its shape as well as hundreds of sampled rows do. The pieces
ignore the present borders, so that no solution is favoured.
"""

from fractions import Fraction

import numpy as np

from kentron.assign.assigner import Assigner
from kentron.assign.choice import cycles_per_row, memory_budget
from kentron.assign.nearest import nearest_centers
from kentron.kernels.arrays import Doubles, Ints
from kentron.refine.lloyd import Lloyd
from kentron.refine.momentum import Momentum
from kentron.rows.dense import DenseRows
from kentron.seed.sample import sample_by_distance

PIECES_PER_CENTER, FEWEST_PIECES = 16, 256
FEWEST_PER_PIECE = 4
LEAST_SWAP = 5e5  # values that a swap among the rows scores; a smaller search is over too soon
AMPLE_ROWS = 2  # for each cluster and column; with fewer, moving them singly gains more
MOST_CUTTING = 16  # times the search's budget: the engine labels far quicker than the search scores
VALUE_BYTES = 40  # for each piece and column: its seed, sum and mean, and the search's copies
# With this share of rows changing, solutions are near enough to rest to be compared.
NEARLY_SETTLED, MOST_ITERATIONS = 0.03, 100


def _piece_count(k: int) -> int:
    return max(PIECES_PER_CENTER * k, FEWEST_PIECES)


def repays_cutting(rows: DenseRows, k: int, budget: float) -> bool:
    count = _piece_count(k)
    return (
        rows.count >= max(FEWEST_PER_PIECE * count, AMPLE_ROWS * k * rows.width)
        and rows.count * (rows.width + 10) * min(k, 10) >= LEAST_SWAP
        and rows.count * cycles_per_row(rows.width, count) < MOST_CUTTING * budget
        and count * rows.width * VALUE_BYTES < memory_budget(rows)
    )


def cut(
    rows: DenseRows,
    centers: Doubles,
    labels: Ints,
    cluster_weights: Doubles,
    rng: np.random.Generator,
) -> DenseRows:
    """Far rows and small clusters get pieces of their own."""
    squared, count = rows.own_distances(centers, labels), _piece_count(len(centers))
    drawn = sample_by_distance(rows, squared, labels, cluster_weights, count, rng)
    means = rows.take(drawn.rows)
    totals = rows.totals(nearest_centers(rows, means), len(means))
    means, filled = totals.means(means), totals.weights > 0
    return DenseRows(means[filled], totals.weights[filled], rows.n_threads)


def carried_to_all(
    rows: DenseRows, found: Doubles, to_beat: Fraction
) -> tuple[Doubles, Ints] | None:
    """The centres and labels that the found ones lead to, if their inertia is lower."""
    lloyd = Lloyd(Assigner(rows), found, "keep")
    run = lloyd.run(NEARLY_SETTLED, MOST_ITERATIONS)
    lloyd.momentum = Momentum(rows, run.centers, run.weights, to_beat)
    return _if_below(lloyd, to_beat)


def carried_to_sample(
    sample: DenseRows, found: Doubles, present: Doubles, chance: float
) -> tuple[Doubles, Ints] | None:
    """A sample flatters whatever is fitted to it, so the present centres are fitted alike."""
    lloyd = Lloyd(Assigner(sample), present, "keep")
    inertia = lloyd.assigner.inertia(lloyd.run(NEARLY_SETTLED, MOST_ITERATIONS).centers)
    lloyd.restart(found)
    return _if_below(lloyd, inertia * Fraction(1 - chance))


def _if_below(lloyd: Lloyd, to_beat: Fraction) -> tuple[Doubles, Ints] | None:
    centers = lloyd.run(NEARLY_SETTLED, MOST_ITERATIONS).centers
    return (centers, lloyd.assigner.labels) if lloyd.assigner.inertia(centers) < to_beat else None
