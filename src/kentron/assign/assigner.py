"""Keeps the labels of dense rows, and reports how their totals change as the centres move."""

import numpy as np

from kentron.assign.choice import cycles_per_row, first_plan
from kentron.assign.labeller import Labeller
from kentron.assign.screen import NOT_FINITE
from kentron.kernels.arrays import Doubles, Ints
from kentron.kernels.threads import share, split, thread_count
from kentron.rows.dense import DenseRows
from kentron.rows.totals import EXTRA, Totals, new_ledger, tally

# Up to this many values in all, each span sums its own moves while its rows are still in cache.
SPAN_SUMS_LIMIT = 2**17


class Assigner:
    def __init__(self, rows: DenseRows) -> None:
        self.rows = rows
        self.ledger = new_ledger(rows.table, rows.summing_frame, rows.count)

    @property
    def labels(self) -> Ints:
        return self.ledger.labels[: self.rows.count]

    def start(self, centers: Doubles) -> Totals:
        """Label every row anew, and return the totals."""
        rows, k = self.rows, len(centers)
        self.spans = split(rows.count, cycles_per_row(rows.width, k), fewest=2048)
        self.threads = thread_count(rows.n_threads, len(self.spans))
        plan = first_plan(rows, k, iterating=True)
        self.labeller = None  # free its bounds before making new ones
        self.labeller = Labeller(
            rows, rows.scoring_frame, plan, centers, self.ledger.labels, self.threads
        )
        parts = len(self.spans)
        if parts * k * (rows.width + EXTRA) > SPAN_SUMS_LIMIT:
            parts = 1
        self.change = np.zeros((parts, k, rows.width + EXTRA))
        self.ledger.counted[: rows.count] = -1
        return Totals(self.ledger.frame, self._sweep(relabel=True))

    def step(self, centers: Doubles) -> Doubles:
        """Follow the centres, and return the change in the totals."""
        self.labeller.move_to(centers)
        return self._sweep(relabel=True)

    def recount(self) -> Totals:
        """The totals of the present labels, summed afresh."""
        self.ledger.counted[: self.rows.count] = -1
        return Totals(self.ledger.frame, self._sweep(relabel=False))

    def _sweep(self, relabel: bool) -> Doubles:
        ledger, labeller, spans, change = self.ledger, self.labeller, self.spans, self.change
        by_span, k = len(change) == len(spans), change.shape[1]

        def sweep_span(number: int, worker: int) -> None:
            first, last = spans[number]
            if relabel:
                labeller.relabel(first, last, worker)
            if by_span:
                tally(ledger, labeller.desks[worker].batch, first, last, 0, k, change[number])
                ledger.counted[first:last] = ledger.labels[first:last]

        def tally_clusters(number: int, worker: int) -> None:
            low, high = (k * edge // self.threads for edge in (number, number + 1))
            tally(ledger, labeller.desks[worker].batch, *span, low, high, change)

        share(sweep_span, len(spans), self.threads)
        self.rows.require(not labeller.counts()[NOT_FINITE])
        if not by_span:
            for span in [(0, self.rows.count)]:
                share(tally_clusters, self.threads, self.threads)
            ledger.counted[:] = ledger.labels
        return change
