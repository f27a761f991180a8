"""The stages of a fit under size limits: refine, try the centres of a free fit, and shake."""

from dataclasses import replace

import numpy as np

from kentron.kernels.arrays import Doubles
from kentron.limits.assigner import LimitedAssigner, uniform_sample
from kentron.limits.sizes import SizeLimits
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
        free = self._free_run(rows, start)
        centers, sizes = free.run.centers, np.bincount(free.labels, minlength=self.k)
        if free.run.distinct_rows:  # a common row needs more centres than a rare one
            centers = rows.take(np.sort(self.rng.choice(rows.count, self.k, replace=False)))
        elif self.limits.allow(sizes):
            return self._reported(best.or_better(free))
        lloyd, steps = self._lloyd(rows, centers), shaking_steps(rows, self.k, self.effort)
        # Where iterations are too dear for shaking, the new centres must prove themselves soon.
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
        tolerance = self.options.tolerance(lloyd.rows.count)
        return self._refine(phase, lloyd, tolerance, self.options.max_iter).kept()

    def _free_run(self, rows: Rows, start: Doubles) -> Solution:
        unlimited = replace(
            self.options, min_size=None, max_size=None, callback=None, random_state=self.rng
        )
        free = Stages(self.k, start, unlimited, self.bar)
        free.prefix = self.prefix + "without limits: "
        return free._one_run(rows)
