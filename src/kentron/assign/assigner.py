"""Keeps the rows' labels, and reports how their totals change as the centres move."""

from fractions import Fraction
from typing import Any, Protocol

import numpy as np

from kentron.assign.choice import cycles_per_row
from kentron.assign.nearest import Labelling, new_labeller
from kentron.kernels.arrays import Doubles, Ints, round_up
from kentron.kernels.threads import SPAN_MULTIPLE, share, split, thread_count
from kentron.rows.base import Outline, Rows
from kentron.rows.totals import EXTRA, UNCOUNTED, Totals, new_ledger

# Up to this many values in all, each span sums its own moves while its rows are still in cache.
SPAN_SUMS_LIMIT = 2**17
CACHED_BYTES = 2**19


class Assigning(Protocol):
    """All that Lloyd's loop asks of the rows, wherever they and their labels lie."""

    @property
    def rows(self) -> Outline: ...

    @property
    def labels(self) -> Any: ...

    def start(self, centers: Doubles) -> Totals:
        """Label every row anew, and return the totals."""

    def step(self, centers: Doubles) -> Doubles:
        """Follow the centres, and return the change in the totals, in parts."""

    def recount(self) -> Totals:
        """The totals of the labels, summed afresh."""

    def farthest(self, centers: Doubles, wanted: int) -> Doubles:
        """Up to `wanted` different rows that lie farthest from centers[labels]."""

    def distinct(self, wanted: int) -> Doubles:
        """The first `wanted` different rows with weight, or all there are."""

    def inertia(self, centers: Doubles) -> Fraction: ...


class Assigner:
    """For rows in this process's memory."""

    def __init__(self, rows: Rows, iterating: bool = True, warm: bool = False) -> None:
        """Unless it is `iterating`, it keeps no bounds. A `warm` start is near its optimum."""
        self.rows, self.iterating, self.warm = rows, iterating, warm

    @property
    def labels(self) -> Ints:
        return self.ledger.labels[: self.rows.count]

    def start(self, centers: Doubles, earlier: Ints | int = UNCOUNTED) -> Totals:
        """Given `earlier` labels, the result holds the change since those."""
        rows, k = self.rows, len(centers)
        self.spans = split(rows.count, cycles_per_row(rows.values_per_row, k), fewest=2048)
        self.threads = thread_count(rows.n_threads, len(self.spans))
        vars(self).pop("labeller", None)  # free the old bounds before making new ones
        self.ledger = new_ledger(rows.summing_frame, rows.count, k)
        self.labeller = self._new_labeller(centers)
        parts = len(self.spans)
        if parts * k * (rows.width + EXTRA) > SPAN_SUMS_LIMIT:
            parts = 1
        self.change = np.zeros((parts, k, rows.width + EXTRA))
        return self._count_from(earlier, relabel=True)

    def _new_labeller(self, centers: Doubles) -> Labelling:
        labels = self.ledger.labels
        return new_labeller(self.rows, centers, labels, self.threads, self.iterating, self.warm)

    def step(self, centers: Doubles) -> Doubles:
        self.labeller.move_to(centers)
        return self._sweep(True, self.rows.count)

    def recount(self) -> Totals:
        return self._count_from(UNCOUNTED, relabel=False)

    def farthest(self, centers: Doubles, wanted: int) -> Doubles:
        return self.rows.farthest(centers, self.labels, wanted)

    def distinct(self, wanted: int) -> Doubles:
        return self.rows.distinct(self.rows.in_order(), wanted)

    def inertia(self, centers: Doubles) -> Fraction:
        return self.rows.inertia(centers, self.labels)

    def _count_from(self, earlier: Ints | int, relabel: bool) -> Totals:
        rows = self.rows
        self.ledger.counted[: rows.count] = earlier
        piece = round_up(CACHED_BYTES * rows.count // (rows.nbytes + 1) + 1, SPAN_MULTIPLE)
        return Totals.of_parts(self.ledger.frame, self._sweep(relabel, piece))

    def _sweep(self, relabel: bool, piece: int) -> Doubles:
        """Each span is relabelled and tallied by turns, `piece` rows at a time."""
        spans, change = self.spans, self.change
        by_span = len(change) == len(spans)

        def sweep_span(number: int, worker: int) -> None:
            start, stop = spans[number]
            step = piece if by_span else stop
            for first in range(start, stop, step):
                last = min(first + step, stop)
                if relabel:
                    self.labeller.relabel(first, last, worker)
                if by_span:
                    self.rows.tally(self.ledger, (first, last), (0, self.ledger.k), change[number])

        share(sweep_span, len(spans), self.threads)
        if relabel:
            self.labeller.finish()
        if not by_span:
            self.rows.tally_by_cluster(self.ledger, change, self.threads)
        return change
