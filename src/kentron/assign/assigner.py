"""Keeps the labels of dense rows, and reports how their totals change as the centres move."""

import numpy as np

from kentron.assign.choice import Chooser, cycles_per_row
from kentron.assign.labeller import Labeller
from kentron.assign.nearest import probed_labeller
from kentron.kernels.arrays import Doubles, Ints, round_up
from kentron.kernels.threads import SPAN_MULTIPLE, share, split, thread_count
from kentron.rows.dense import DenseRows
from kentron.rows.totals import EXTRA, Totals, new_ledger, tally

# Up to this many values in all, each span sums its own moves while its rows are still in cache.
SPAN_SUMS_LIMIT = 2**17
CACHED_BYTES = 2**19
VALUES_AT_ONCE = 2**29  # that are summed between chances for Ctrl-C


class Assigner:
    def __init__(self, rows: DenseRows) -> None:
        self.rows = rows
        self.ledger = new_ledger(rows.table, rows.summing_frame, rows.count)
        self.labeller: Labeller

    @property
    def labels(self) -> Ints:
        return self.ledger.labels[: self.rows.count]

    def start(self, centers: Doubles) -> Totals:
        """Label every row anew, and return the totals."""
        rows, k = self.rows, len(centers)
        self.spans = split(rows.count, cycles_per_row(rows.width, k), fewest=2048)
        self.threads = thread_count(rows.n_threads, len(self.spans))
        vars(self).pop("labeller", None)  # free the old bounds before making new ones
        self.labeller = probed_labeller(rows, centers, self.ledger.labels, self.threads, True)
        self.chooser = Chooser(rows, k)
        parts = len(self.spans)
        if parts * k * (rows.width + EXTRA) > SPAN_SUMS_LIMIT:
            parts = 1
        self.change = np.zeros((parts, k, rows.width + EXTRA))
        return self.recount(relabel=True)

    def step(self, centers: Doubles) -> Doubles:
        """Follow the centres, and return the change in the totals, in parts."""
        old = self.labeller.plan
        plan = self.chooser.next_plan(old, *self.work)
        if plan == old:
            self.labeller.move_to(centers)
        else:
            codes = self.labeller.screen.codes if plan.keeps_codes and old.keeps_codes else None
            del self.labeller
            self.labeller = Labeller(
                self.rows, plan, centers, self.ledger.labels, self.threads, codes
            )
        return self._sweep(True, self.rows.count)

    def recount(self, relabel: bool = False) -> Totals:
        """The totals of the labels, summed afresh."""
        self.ledger.counted[: self.rows.count] = -1
        piece = max(CACHED_BYTES // self.rows.array[0].nbytes, 1)
        return Totals(self.ledger.frame, self._sweep(relabel, round_up(piece, SPAN_MULTIPLE)))

    def _sweep(self, relabel: bool, piece: int) -> Doubles:
        """Each span is relabelled and tallied by turns, `piece` rows at a time."""
        ledger, labeller, spans, change = self.ledger, self.labeller, self.spans, self.change
        by_span, k = len(change) == len(spans), change.shape[1]

        def sweep_span(number: int, worker: int) -> None:
            start, stop = spans[number]
            for first in range(start, stop, piece if by_span else stop):
                last = min(first + piece, stop) if by_span else stop
                if relabel:
                    labeller.relabel(first, last, worker)
                if by_span:
                    tally(
                        ledger,
                        labeller.desks[worker].batch,
                        first,
                        last,
                        0,
                        k,
                        True,
                        change[number],
                    )

        share(sweep_span, len(spans), self.threads)
        if relabel:
            self.work = labeller.work_done()
        if not by_span:
            self._tally_by_cluster()
        return change

    def _tally_by_cluster(self) -> None:
        """Each thread sums the moves of a range of clusters, so the order is still the rows'."""
        ledger, count, k = self.ledger, self.rows.count, self.change.shape[1]
        stride = round_up(VALUES_AT_ONCE // (self.rows.width + 16), SPAN_MULTIPLE)
        for first in range(0, count, stride):

            def tally_clusters(number: int, worker: int, first: int = first) -> None:
                low, high = (k * edge // self.threads for edge in (number, number + 1))
                batch, last = self.labeller.desks[worker].batch, min(first + stride, count)
                tally(ledger, batch, first, last, low, high, False, self.change)

            share(tally_clusters, self.threads, self.threads)
        ledger.counted[:] = ledger.labels
