"""The one Lloyd loop: stopping, empty clusters and progress are decided here."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from kentron.assign.assigner import Assigner
from kentron.kernels.arrays import Doubles
from kentron.options import EmptyRule
from kentron.rows.dense import DenseRows

# Told each iteration's number, centres and changed share. A true result stops the run.
Watcher = Callable[[int, Doubles, float], bool]


class Run(NamedTuple):
    """Where some iterations ended."""

    centers: Doubles
    weights: Doubles  # of the clusters
    n_iter: int
    converged: bool
    changed: float = 0.0  # the share of the weight, in the last iteration
    stopped: bool = False
    distinct_rows: int | None = None  # if there are fewer than the clusters asked for


class Lloyd:
    """Centres, and the labels and totals that belong to them."""

    def __init__(
        self, rows: DenseRows, centers: Doubles, empty: EmptyRule, assigner: Assigner | None = None
    ) -> None:
        self.rows, self.centers, self.empty = rows, centers, empty
        self.assigner = assigner or Assigner(rows)
        self.totals = self.assigner.start(centers)

    def run(self, tolerance: float, max_iter: int, watch: Watcher | None = None) -> Run:
        """Iterate. A later call carries on from there."""
        if self.totals.n_empty and (finished := self._one_center_a_row()):
            return finished
        self._drop_empty()
        for iteration in range(1, max_iter + 1):
            self.centers = self._next_centers()
            self.totals.add(self.assigner.step(self.centers))
            changed = self.totals.changed_weight / self.rows.total_weight
            if self.totals.eroded:
                self.totals = self.assigner.recount()
            self._drop_empty()
            settled = changed <= tolerance and not (
                self.totals.n_empty and self.empty == "relocate"
            )
            stopped = watch is not None and watch(iteration, self.centers, changed)
            if settled or stopped:
                break
        return Run(self.centers, self.totals.weights.copy(), iteration, settled, changed, stopped)

    def _next_centers(self) -> Doubles:
        totals = self.totals
        centers = totals.means(self.centers)
        if totals.n_empty and self.empty == "relocate":
            farthest = self.rows.farthest(centers, self.assigner.labels, totals.n_empty)
            centers[np.flatnonzero(totals.weights <= 0)[: len(farthest)]] = farthest
        return centers

    def _drop_empty(self) -> None:
        if self.totals.n_empty and self.empty == "drop":
            self.centers = self.centers[self.totals.weights > 0]
            self.totals = self.assigner.start(self.centers)

    def _one_center_a_row(self) -> Run | None:
        """The finished run, if there are too few distinct rows to fill every cluster."""
        distinct = self.rows.distinct(self.rows.in_order(), len(self.centers))
        if len(distinct) == len(self.centers):
            return None
        repeats = 0 if self.empty == "drop" else len(self.centers) - len(distinct)
        self.centers = np.pad(distinct, ((0, repeats), (0, 0)), mode="edge")
        self.totals = self.assigner.start(self.centers)
        return Run(
            self.centers, self.totals.weights, 1, converged=True, distinct_rows=len(distinct)
        )
