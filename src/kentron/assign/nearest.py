"""Picks the labeller for a kind of rows, and labels them for centres that will not move."""

from typing import TYPE_CHECKING, Protocol, cast

import numpy as np

from kentron.assign.adaptive import AdaptiveLabeller
from kentron.assign.choice import cycles_per_row
from kentron.kernels.arrays import Doubles, Ints
from kentron.kernels.threads import share, split, thread_count
from kentron.rows.base import Rows
from kentron.rows.dense import DenseRows
from kentron.rows.passes import label_directly
from kentron.rows.totals import new_labels

if TYPE_CHECKING:
    from kentron.rows.sparse import SparseRows

# Preparing the screen costs about this many cycles, and as much as this many rows done directly.
SET_UP_CYCLES, SET_UP_ROWS = 200_000, 4


class Labelling(Protocol):
    """Keeps an array of labels at the nearest centres."""

    def move_to(self, centers: Doubles) -> None:
        """Follow the centres. Every row must have been relabelled since the last move."""

    def relabel(self, first: int, last: int, worker: int) -> None: ...

    def finish(self) -> None:
        """End a pass over all the rows. Raises if one was not finite."""


def new_labeller(
    rows: Rows, centers: Doubles, labels: Ints, workers: int, iterating: bool
) -> Labelling:
    if isinstance(rows, DenseRows):
        return AdaptiveLabeller(rows, centers, labels, workers, iterating)
    from kentron.assign.sparse import SparseLabeller

    return SparseLabeller(cast("SparseRows", rows), centers, labels, workers)


def nearest_centers(rows: Rows, centers: Doubles) -> Ints:
    k = len(centers)
    few = (rows.count - SET_UP_ROWS) * k * (16 + rows.width / 4) < SET_UP_CYCLES
    if few and isinstance(rows, DenseRows):
        labels = np.empty(rows.count, np.int32)
        rows.require(label_directly(rows.table, rows.new_batch(), rows.count, centers, k, labels))
        return labels
    spans = split(rows.count, cycles_per_row(rows.values_per_row, k))
    threads, labels = thread_count(rows.n_threads, len(spans)), new_labels(rows.count)
    labeller = new_labeller(rows, centers, labels, threads, iterating=False)
    share(lambda number, worker: labeller.relabel(*spans[number], worker), len(spans), threads)
    labeller.finish()
    return labels[: rows.count]
