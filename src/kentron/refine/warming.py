"""Brings a start near its optimum on ever larger samples, which spares passes over all the rows."""

import numpy as np

from kentron.assign.assigner import Assigner
from kentron.kernels.arrays import Doubles
from kentron.refine.lloyd import Lloyd
from kentron.refine.momentum import Momentum
from kentron.rows.base import Rows
from kentron.rows.dense import DenseRows
from kentron.seed.sample import thinned

GROWTH = 4  # from one sample to the next, and from the last to all the rows
FEWEST_ROWS, FEWEST_PER_CENTER = 4096, 48  # a smaller sample tells too little
# Shares of changed rows: at which momentum takes over, and below which little is left to spare.
MOVING, QUIET = 0.1, 0.004
FEWEST_TO_MOVE = 8  # rows of a sample; fewer may be strays, with the centre's own rows missed


def warmed(rows: Rows, centers: Doubles, max_iter: int, rng: np.random.Generator) -> Doubles:
    for step in sampling_steps(rows, len(centers)):
        sample = thinned(rows, step, rng)
        sample.share_allowance(rows)
        lloyd = Lloyd(Assigner(sample, warm=True), centers, "keep")
        run = lloyd.run(MOVING, max_iter)
        if run.distinct_rows or run.changed < QUIET:
            break
        inertia = lloyd.assigner.inertia(run.centers)
        lloyd.momentum = Momentum(sample, run.centers, run.weights, inertia)
        moved = lloyd.run(MOVING, max_iter).centers
        sizes = np.bincount(lloyd.assigner.labels, minlength=len(centers))
        centers = np.where(sizes[:, None] < FEWEST_TO_MOVE, centers, moved)
        del sample, lloyd
    return centers


def sampling_steps(rows: Rows, k: int) -> list[int]:
    """Each sample takes one row in so many. Sparse rows gain nothing from samples."""
    if not isinstance(rows, DenseRows):
        return []
    fewest = max(FEWEST_ROWS, FEWEST_PER_CENTER * k)
    return [GROWTH**n for n in range(16, 0, -1) if rows.count / GROWTH**n >= fewest]
