"""The stages of a fit under size limits: refine, try the centres of a free fit, and shake."""

from dataclasses import replace

import numpy as np

from kentron.kernels.arrays import Doubles, Longs
from kentron.limits.assigner import LimitedAssigner, uniform_sample
from kentron.limits.sizes import SizeLimits
from kentron.options import Auto
from kentron.refine.limited import LimitedLloyd, shaking_steps
from kentron.rows.base import Rows
from kentron.stages import Solution, Stages


class LimitedStages(Stages):
    def solve(self, rows: Rows) -> Solution:
        options, size = self.options, self.options.train_size
        limits = SizeLimits.checked(options.min_size, options.max_size, rows.count, self.k)
        if size is not None and size < rows.count:
            sample = uniform_sample(rows, size, self.rng)
            run = self._best_within(sample, limits.for_sample(size, rows.count)).run
            self._phase("labelling")
            assigner = LimitedAssigner(rows, limits)
            assigner.start(run.centers)
            return Solution(run, assigner.labels, rows.inertia(run.centers, assigner.labels))
        return self._best_within(rows, limits)

    def _best_within(self, rows: Rows, limits: SizeLimits) -> Solution:
        self.limits, self.empty = limits, self.options.empty
        if len(rows.distinct(rows.in_order(), self.k)) < self.k:
            # No row could draw a relocated centre, so equal rows are shared out instead.
            self.limits, self.empty = limits._replace(least=max(limits.least, 1)), "keep"
        return self._best_run(rows)

    def _one_run(self, rows: Rows) -> Solution:
        start = self._first_centers(rows)
        if not self.effort:
            return self._finish(self._lloyd(rows, start))
        # The search knows no limits, so what it finds may do worse under them than its start.
        best = self._converged("refining", self._lloyd(rows, start))
        steps = shaking_steps(rows, self.k, self.effort)
        if steps or not self.limits.bind(np.bincount(best.labels, minlength=self.k)):
            free = self._free_run(rows, start, self.options.tol)
        else:  # iterations are dear, and free ones would lead away from the limits
            free = self._free_run(rows, best.run.centers, tol=1)
        centers, sizes = free.run.centers, np.bincount(free.labels, minlength=self.k)
        if free.run.distinct_rows:
            centers = centers.repeat(_apportioned(sizes), axis=0)
        elif self.limits.allow(sizes):
            return self._reported(best.or_better(free))
        lloyd = self._lloyd(rows, centers)
        if steps or self._trial(lloyd).inertia < best.inertia:
            best = best.or_better(self._converged("refining again", lloyd))
        if steps:
            self._phase("shaking")
            lloyd.shake(steps, self.rng)
            best = best.or_better(self._converged("settling", lloyd))
        return self._reported(best)

    def _lloyd(self, rows: Rows, centers: Doubles) -> LimitedLloyd:
        return LimitedLloyd(rows, centers, self.empty, self.limits)

    def _converged(self, phase: str, lloyd: LimitedLloyd) -> Solution:
        return self._refine(phase, lloyd).kept()

    def _free_run(self, rows: Rows, start: Doubles, tol: float | Auto) -> Solution:
        unlimited = replace(self.options, min_size=None, max_size=None, callback=None, tol=tol)
        free = Stages(self.k, start, unlimited, self.bar)
        free.prefix, free.rng = self.prefix + "without limits: ", self.rng
        return free._one_run(rows)


def _apportioned(sizes: Longs) -> Longs:
    """How many of the centres each cluster gets, so that the largest share is least."""
    counts = np.sign(sizes)
    for _ in range(len(sizes) - counts.sum()):
        counts[np.argmax(sizes / np.maximum(counts, 1))] += 1
    return counts
