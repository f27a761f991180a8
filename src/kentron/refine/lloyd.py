"""The one Lloyd loop: stopping, empty clusters and progress are decided here."""

import math
import zlib
from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from kentron.assign.assigner import Assigning
from kentron.kernels.arrays import Doubles
from kentron.options import EmptyRule
from kentron.refine.momentum import Momentum
from kentron.rows.cosine import directions
from kentron.rows.tensors import like, to_host
from kentron.rows.totals import Totals

# Told each iteration's number, centres and changed share. A true result stops the run.
Watcher = Callable[[int, Doubles, float], bool]

# Relocation is going in circles once it has met the same cluster sizes this often.
CIRCLING = 4
LEAST_EASING, MOST_EASING = 0.25, 5


class Run(NamedTuple):
    """Where some iterations ended."""

    centers: Doubles
    weights: Doubles  # of the clusters
    n_iter: int
    converged: bool
    changed: float = 0.0  # the share of the weight, in the last iteration
    stopped: bool = False
    distinct_rows: int | None = None  # if there are fewer than the clusters asked for


class Position(NamedTuple):
    """All that a run needs to go on, to the same bits. The labels follow from the centres."""

    centers: Doubles
    lines: Doubles  # of the totals
    iteration: int
    changed: float
    sizes_met: list[int]
    holding: bool


class Lloyd:
    """Centres, and the labels and totals that belong to them.

    On a GPU the centres and totals are tensors, which come to the host only for empty clusters.
    """

    def __init__(self, assigner: Assigning, centers: Doubles, empty: EmptyRule) -> None:
        self.assigner, self.rows, self.empty = assigner, assigner.rows, empty
        self.momentum: Momentum | None = None  # for the next run, which goes on until it is spent
        self.is_warm = False  # for the next run, which then suits its tolerance to the clusters
        self.restart(centers)

    def restart(self, centers: Doubles) -> None:
        """Go to other centres. If there are as many, only the rows that move are summed again."""
        if self.rows.cosine:
            centers = directions(centers.copy(), np.eye(1, self.rows.width).repeat(len(centers), 0))
        self.centers, self.holding = centers, False
        self.sizes_met: list[int] = []
        if "totals" in vars(self):
            if len(centers) == self.totals.k:
                self._follow()
            else:
                del self.totals

    def return_to(self, centers: Doubles) -> None:
        if not np.array_equal(self.centers, centers):
            self.restart(centers)

    @cached_property
    def totals(self) -> Totals:
        return self.assigner.start(self.centers)

    def run(
        self,
        tolerance: float,
        max_iter: int,
        watch: Watcher | None = None,
        resumed: Position | None = None,
    ) -> Run:
        """Iterate. A later call carries on from there."""
        iteration, changed, stopped = 0, math.inf, False
        if resumed:
            self.centers, lines, iteration, changed, self.sizes_met, self.holding = resumed
            self.totals, self.momentum = self.assigner.start(self.centers), None
            self.totals.lines[:] = like(self.totals.lines, lines)
        elif self.totals.n_empty and (finished := self._one_center_a_row()):
            return finished
        self._drop_empty()
        settled = iteration > 0 and self._is_settled(changed, tolerance, iteration)
        while not (settled or stopped) and iteration < max_iter:
            centers = self._next_centers()
            if centers is None:
                return self._too_few_rows(len(self.centers) - self.totals.n_empty)
            self.centers, iteration = centers, iteration + 1
            changed = self._follow()
            self._drop_empty()
            settled = self._is_settled(changed, tolerance, iteration)
            stopped = watch is not None and watch(iteration, to_host(self.centers), changed)
        self.momentum, self.is_warm = None, False
        return Run(
            to_host(self.centers), self.totals.weights.copy(), iteration, settled, changed, stopped
        )

    def position(self, iteration: int, changed: float) -> Position:
        lines, sizes_met = to_host(self.totals.lines).copy(), self.sizes_met.copy()
        return Position(to_host(self.centers), lines, iteration, changed, sizes_met, self.holding)

    def _follow(self) -> float:
        """Bring the labels and totals to the centres, and return the share that changed."""
        self.totals.add(self.assigner.step(self.centers))
        changed = self.totals.changed_weight / self.rows.total_weight
        if self.totals.eroded:
            self.totals = self.assigner.recount()
        return changed

    def _is_settled(self, changed: float, tolerance: float, iteration: int) -> bool:
        if self.is_warm:
            tolerance *= self._easing(iteration)
        return (changed <= tolerance or self.holding) and not (self._must_relocate or self.momentum)

    def _easing(self, iteration: int) -> float:
        """Rows that go on changing among even clusters are noise. Small clusters may still be
        on their way, since samples tell little of them, and few rows show it."""
        weights = self.totals.weights
        evenness = float(np.sort(weights)[len(weights) // 4] / weights.mean())
        return min(iteration, max(MOST_EASING * min(evenness, 1), LEAST_EASING))

    @property
    def _must_relocate(self) -> bool:
        return self.totals.n_empty > 0 and self.empty == "relocate"

    def _next_centers(self) -> Doubles | None:
        """None if a cluster is empty and every row lies on a centre."""
        if self.momentum:
            if (pushed := self.momentum.next_centers(self.totals, self.centers)) is not None:
                return pushed
            if self.momentum.is_spent:
                self.momentum = None
        centers = self.totals.means(self.centers, self.rows.cosine)
        if not self._must_relocate:
            return centers
        # Where the rounding of a mean outweighs its cluster's spread, a relocated centre takes
        # the whole cluster, again and again. The other centres are then held still.
        self.sizes_met.append(zlib.crc32(np.sort(self.totals.weights).astype(np.float32).data))
        self.holding |= self.sizes_met.count(self.sizes_met[-1]) >= CIRCLING
        centers = to_host(self.centers if self.holding else centers).copy()
        farthest = self.assigner.farthest(centers, self.totals.n_empty)
        centers[np.flatnonzero(self.totals.weights <= 0)[: len(farthest)]] = farthest
        return None if self.holding and not len(farthest) else centers

    def _drop_empty(self) -> None:
        if self.totals.n_empty and self.empty == "drop":
            self.centers = to_host(self.centers)[self.totals.weights > 0]
            self.totals, self.momentum = self.assigner.start(self.centers), None

    def _one_center_a_row(self) -> Run | None:
        """The finished run, if there are too few distinct rows to fill every cluster."""
        distinct = self.assigner.distinct(len(self.centers))
        if len(distinct) == len(self.centers):
            return None
        if self.rows.width == 1:
            distinct.sort(axis=0)
        repeats = 0 if self.empty == "drop" else len(self.centers) - len(distinct)
        self.centers = np.pad(distinct, ((0, repeats), (0, 0)), mode="edge")
        self.totals = self.assigner.start(self.centers)
        return self._too_few_rows(len(distinct))

    def _too_few_rows(self, distinct: int) -> Run:
        return Run(
            to_host(self.centers), self.totals.weights, 1, converged=True, distinct_rows=distinct
        )
