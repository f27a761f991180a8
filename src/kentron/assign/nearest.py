"""Labels rows once, for centres that will not move."""

import numpy as np

from kentron.assign.choice import cycles_per_row, first_plan
from kentron.assign.labeller import Labeller
from kentron.assign.screen import NOT_FINITE
from kentron.kernels.arrays import Doubles, Ints
from kentron.kernels.threads import share, split, thread_count
from kentron.rows.dense import DenseRows
from kentron.rows.passes import label_directly
from kentron.rows.totals import new_labels

# Preparing the screen costs about this many cycles, and as much as this many rows done directly.
SET_UP_CYCLES, SET_UP_ROWS = 200_000, 4


def nearest_centers(rows: DenseRows, centers: Doubles) -> Ints:
    k = len(centers)
    if (rows.count - SET_UP_ROWS) * k * (16 + rows.width / 4) < SET_UP_CYCLES:
        labels = np.empty(rows.count, np.int32)
        rows.require(label_directly(rows.table, rows.new_batch(), rows.count, centers, k, labels))
        return labels
    spans = split(rows.count, cycles_per_row(rows.width, k))
    threads, labels = thread_count(rows.n_threads, len(spans)), new_labels(rows.count)
    plan = first_plan(rows, k, iterating=False)
    labeller = Labeller(rows, rows.scoring_frame, plan, centers, labels, threads)
    share(lambda number, worker: labeller.relabel(*spans[number], worker), len(spans), threads)
    rows.require(not labeller.counts()[NOT_FINITE])
    return labels[: rows.count]
