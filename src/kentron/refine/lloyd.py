"""The one Lloyd loop: stopping, empty clusters and progress are decided here."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from kentron.assign.assigner import Assigner
from kentron.kernels.arrays import Doubles
from kentron.options import EmptyRule
from kentron.rows.base import Rows
from kentron.rows.cosine import directions

# Told each iteration's number, centres and changed share. A true result stops the run.
Watcher = Callable[[int, Doubles, float], bool]

# Relocation is going in circles once it has met the same cluster sizes this often.
CIRCLING = 4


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
        self, rows: Rows, centers: Doubles, empty: EmptyRule, assigner: Assigner | None = None
    ) -> None:
        if rows.cosine:
            centers = directions(centers.copy(), np.eye(1, rows.width).repeat(len(centers), 0))
        self.rows, self.centers, self.empty = rows, centers, empty
        self.assigner = assigner or Assigner(rows)
        self.totals = self.assigner.start(centers)
        self.sizes_met: dict[int, int] = {}
        self.holding = False

    def run(self, tolerance: float, max_iter: int, watch: Watcher | None = None) -> Run:
        """Iterate. A later call carries on from there."""
        if self.totals.n_empty and (finished := self._one_center_a_row()):
            return finished
        self._drop_empty()
        for iteration in range(1, max_iter + 1):
            centers = self._next_centers()
            if centers is None:
                return self._too_few_rows(len(self.centers) - self.totals.n_empty)
            self.centers = centers
            self.totals.add(self.assigner.step(centers))
            changed = self.totals.changed_weight / self.rows.total_weight
            if self.totals.eroded:
                self.totals = self.assigner.recount()
            self._drop_empty()
            settled = (changed <= tolerance or self.holding) and not self._must_relocate
            stopped = watch is not None and watch(iteration, self.centers, changed)
            if settled or stopped:
                break
        return Run(self.centers, self.totals.weights.copy(), iteration, settled, changed, stopped)

    @property
    def _must_relocate(self) -> bool:
        return self.totals.n_empty > 0 and self.empty == "relocate"

    def _next_centers(self) -> Doubles | None:
        """None if a cluster is empty and every row lies on a centre."""
        centers = self.totals.means(self.centers)
        if self.rows.cosine:
            centers = directions(centers, self.centers)
        if not self._must_relocate:
            return centers
        # Where the rounding of a mean outweighs its cluster's spread, a relocated centre takes
        # the whole cluster, again and again. The other centres are then held still.
        sizes = hash(np.sort(self.totals.weights).astype(np.float32).tobytes())
        self.sizes_met[sizes] = self.sizes_met.get(sizes, 0) + 1
        self.holding |= self.sizes_met[sizes] >= CIRCLING
        if self.holding:
            centers = self.centers.copy()
        farthest = self.rows.farthest(centers, self.assigner.labels, self.totals.n_empty)
        centers[np.flatnonzero(self.totals.weights <= 0)[: len(farthest)]] = farthest
        return None if self.holding and not len(farthest) else centers

    def _drop_empty(self) -> None:
        if self.totals.n_empty and self.empty == "drop":
            self.centers = self.centers[self.totals.weights > 0]
            self.totals = self.assigner.start(self.centers)

    def _one_center_a_row(self) -> Run | None:
        """The finished run, if there are too few distinct rows to fill every cluster."""
        distinct = self.rows.distinct(self.rows.in_order(), len(self.centers))
        if len(distinct) == len(self.centers):
            return None
        if self.rows.width == 1:
            distinct.sort(axis=0)
        repeats = 0 if self.empty == "drop" else len(self.centers) - len(distinct)
        self.centers = np.pad(distinct, ((0, repeats), (0, 0)), mode="edge")
        self.totals = self.assigner.start(self.centers)
        return self._too_few_rows(len(distinct))

    def _too_few_rows(self, distinct: int) -> Run:
        return Run(self.centers, self.totals.weights, 1, converged=True, distinct_rows=distinct)
