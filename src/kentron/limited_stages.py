"""The stages of a fit under size limits: a free fit for the start, refine, shake, refine again."""

from dataclasses import replace

import numpy as np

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
        options = self.options
        if self.effort:
            free = self._free_run(rows)
            centers, sizes = free.run.centers, np.bincount(free.labels, minlength=self.k)
            if self.limits.allow(sizes) and not free.run.distinct_rows:
                return self._reported(free)
            if free.run.distinct_rows:  # a common row needs more centres than a rare one
                centers = rows.take(np.sort(self.rng.choice(rows.count, self.k, replace=False)))
        else:
            centers = self._first_centers(rows)
        lloyd = LimitedLloyd(rows, centers, self.empty, self.limits)
        steps = shaking_steps(rows, self.k, self.effort)
        if not steps:
            return self._finish(lloyd)
        plain = self._refine("refining", lloyd, options.tolerance(rows.count), options.max_iter)
        plain = plain.kept()
        self._phase("searching")
        lloyd.shake(steps, self.rng)
        shaken = self._refine("refining", lloyd, options.tolerance(rows.count), options.max_iter)
        return self._reported(plain.or_better(shaken))

    def _free_run(self, rows: Rows) -> Solution:
        unlimited = replace(
            self.options, min_size=None, max_size=None, callback=None, random_state=self.rng
        )
        free = Stages(self.k, self.start, unlimited, self.bar)
        free.prefix = self.prefix
        return free._one_run(rows)
