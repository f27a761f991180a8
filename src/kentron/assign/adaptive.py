"""Labels dense rows, and changes its plan when the measurements call for it."""

from functools import cached_property

from kentron.assign.choice import EARLY_DISCOUNT, Chooser, finer_plan, first_plan
from kentron.assign.labeller import Labeller, Plan
from kentron.assign.screen import DIFFERENCES
from kentron.kernels.arrays import Doubles, Floats, Ints
from kentron.rows.dense import DenseRows

PROBE = 128  # rows


class AdaptiveLabeller:
    def __init__(
        self, rows: DenseRows, centers: Doubles, labels: Ints, workers: int, iterating: bool
    ) -> None:
        self.rows, self.k, self.labels, self.workers = rows, len(centers), labels, workers
        self.current = Labeller(rows, first_plan(rows, self.k, iterating), centers, labels, workers)
        while finer := self._probe(self.current.plan):
            self._switch(finer, centers, None)

    def _switch(self, plan: Plan, centers: Doubles, codes: Floats | None) -> None:
        del self.current  # free the old bounds before making new ones
        self.current = Labeller(self.rows, plan, centers, self.labels, self.workers, codes)

    def _probe(self, plan: Plan) -> Plan | None:
        """A finer plan, if this one's arithmetic proves too coarse on the first few rows."""
        if plan.arithmetic == DIFFERENCES or self.rows.count < 32 * PROBE:
            return None
        self.current.relabel(0, PROBE, 0)
        scored, rechecked = self.current.finish()
        expected = rechecked * (EARLY_DISCOUNT if plan.keeps_bounds else 1)
        return finer_plan(self.rows, self.k, plan, PROBE, scored, expected)

    @cached_property
    def chooser(self) -> Chooser:
        return Chooser(self.rows, self.k)

    def move_to(self, centers: Doubles) -> None:
        old = self.current.plan
        plan = self.chooser.next_plan(old, *self.work)
        if plan == old:
            self.current.move_to(centers)
        else:
            reused = old.keeps_codes and plan.keeps_codes
            self._switch(plan, centers, self.current.screen.codes if reused else None)

    def relabel(self, first: int, last: int, worker: int) -> None:
        self.current.relabel(first, last, worker)

    def finish(self) -> None:
        self.work = self.current.finish()
