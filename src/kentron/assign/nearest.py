"""Picks the labeller for a kind of rows, and labels them outside Lloyd's loop."""

from typing import TYPE_CHECKING, Protocol, cast

import numpy as np

from kentron.assign.adaptive import AdaptiveLabeller
from kentron.assign.choice import cycles_per_row, plan_for_a_batch, suits_boxes
from kentron.assign.filtering import BoxLabeller
from kentron.assign.labeller import Labeller
from kentron.kernels.arrays import Doubles, Ints
from kentron.kernels.threads import Span, share, split, thread_count
from kentron.rows.base import Rows
from kentron.rows.dense import DenseRows
from kentron.rows.pairs import label_directly
from kentron.rows.totals import new_labels
lazy from kentron.assign.sparse import SparseLabeller

if TYPE_CHECKING:
    from kentron.rows.sparse import SparseRows

# Preparing the screen costs about this many cycles, and as much as this many rows done directly.
SET_UP_CYCLES, SET_UP_ROWS = 200_000, 4
STEP_CYCLES = 15_000  # that each later pass spends on keeping it
DIRECT_ROW_CYCLES = 16
USUAL_PASSES = 8


class Labelling(Protocol):
    """Keeps an array of labels at the nearest centres."""

    def move_to(self, centers: Doubles) -> None:
        """Follow the centres. Every row must have been relabelled since the last move."""

    def relabel(self, first: int, last: int, worker: int) -> None: ...

    def finish(self) -> object:
        """End a pass over all the rows. Raises if one was not finite."""


class DirectLabeller:
    """For so few rows that even many iterations would not repay the screen's set-up."""

    def __init__(self, rows: DenseRows, centers: Doubles, labels: Ints) -> None:
        self.rows, self.centers, self.labels, self.batch = rows, centers, labels, rows.new_batch()

    def move_to(self, centers: Doubles) -> None:
        self.centers = centers

    def relabel(self, first: int, last: int, worker: int) -> None:
        rows, centers = self.rows, self.centers
        given = rows.table, self.batch, first, last, centers, len(centers), self.labels
        rows.require(label_directly(*given))

    def finish(self) -> None:
        pass


def is_quicker_directly(rows: Rows, k: int, passes: int) -> bool:
    each = DIRECT_ROW_CYCLES + k * (2 + rows.width / 4)
    return (passes * rows.count - SET_UP_ROWS) * each < SET_UP_CYCLES + (passes - 1) * STEP_CYCLES


def new_labeller(
    rows: Rows, centers: Doubles, labels: Ints, workers: int, iterating: bool, warm: bool = False
) -> Labelling:
    if isinstance(rows, DenseRows):
        if workers == 1 and is_quicker_directly(
            rows, len(centers), USUAL_PASSES if iterating else 1
        ):
            return DirectLabeller(rows, centers, labels)
        if suits_boxes(rows, len(centers), iterating, warm):
            return BoxLabeller(rows, centers, labels, workers)
        return AdaptiveLabeller(rows, centers, labels, workers, iterating)
    return SparseLabeller(cast("SparseRows", rows), centers, labels, workers)


def nearest_centers(rows: Rows, centers: Doubles) -> Ints:
    k = len(centers)
    if isinstance(rows, DenseRows) and is_quicker_directly(rows, k, 1):
        labels = np.empty(rows.count, np.int32)
        DirectLabeller(rows, centers, labels).relabel(0, rows.count, 0)
        return labels
    labels, (spans, threads) = new_labels(rows.count), _spans_and_threads(rows, k)
    _relabel_all(new_labeller(rows, centers, labels, threads, iterating=False), spans, threads)
    return labels[: rows.count]


def _spans_and_threads(rows: Rows, k: int) -> tuple[list[Span], int]:
    spans = split(rows.count, cycles_per_row(rows.values_per_row, k))
    return spans, thread_count(rows.n_threads, len(spans))


def _relabel_all(labeller: Labelling, spans: list[Span], threads: int) -> None:
    share(lambda number, worker: labeller.relabel(*spans[number], worker), len(spans), threads)
    labeller.finish()


class BatchLabeller:
    """Labels one batch again and again, for centres that move a little."""

    def __init__(self, rows: Rows, k: int, repeated: bool) -> None:
        """It keeps bounds only if the labelling is sure to be `repeated`."""
        self.rows, self.plan = rows, None
        if repeated and isinstance(rows, DenseRows) and not is_quicker_directly(rows, k, 2):
            self.plan = plan_for_a_batch(rows, k)
        self.labeller: Labeller | None = None

    def nearest(self, centers: Doubles) -> Ints:
        """The next call may overwrite the result."""
        if self.plan is None:
            return nearest_centers(self.rows, centers)
        rows = cast(DenseRows, self.rows)
        spans, threads = _spans_and_threads(rows, len(centers))
        if self.labeller:
            self.labeller.move_to(centers)
        else:
            self.labeller = Labeller(rows, self.plan, centers, new_labels(rows.count), threads)
        _relabel_all(self.labeller, spans, threads)
        return self.labeller.screen.labels[: rows.count]
