"""Labels rows once, for centres that will not move."""

import numpy as np

from kentron.assign.choice import EARLY_DISCOUNT, cycles_per_row, finer_plan, first_plan
from kentron.assign.labeller import Labeller
from kentron.assign.screen import DIFFERENCES
from kentron.kernels.arrays import Doubles, Ints
from kentron.kernels.threads import share, split, thread_count
from kentron.rows.dense import DenseRows
from kentron.rows.passes import label_directly
from kentron.rows.totals import new_labels

# Preparing the screen costs about this many cycles, and as much as this many rows done directly.
SET_UP_CYCLES, SET_UP_ROWS = 200_000, 4
PROBE = 128  # rows


def probed_labeller(
    rows: DenseRows, centers: Doubles, labels: Ints, threads: int, iterating: bool
) -> Labeller:
    """A labeller whose arithmetic has proved fine enough on the first few rows."""
    plan = first_plan(rows, len(centers), iterating)
    while True:
        labeller = Labeller(rows, plan, centers, labels, threads)
        if plan.arithmetic == DIFFERENCES or rows.count < 32 * PROBE:
            return labeller
        labeller.relabel(0, PROBE, 0)
        scored, rechecked = labeller.work_done()
        expected = rechecked * (EARLY_DISCOUNT if iterating else 1)
        finer = finer_plan(rows, len(centers), plan, PROBE, scored, expected)
        if not finer:
            return labeller
        plan = finer


def nearest_centers(rows: DenseRows, centers: Doubles) -> Ints:
    k = len(centers)
    if (rows.count - SET_UP_ROWS) * k * (16 + rows.width / 4) < SET_UP_CYCLES:
        labels = np.empty(rows.count, np.int32)
        rows.require(label_directly(rows.table, rows.new_batch(), rows.count, centers, k, labels))
        return labels
    spans = split(rows.count, cycles_per_row(rows.width, k))
    threads, labels = thread_count(rows.n_threads, len(spans)), new_labels(rows.count)
    labeller = probed_labeller(rows, centers, labels, threads, iterating=False)
    share(lambda number, worker: labeller.relabel(*spans[number], worker), len(spans), threads)
    labeller.work_done()
    return labels[: rows.count]
