"""The stages of a fit: seed, refine, search, and refine again."""

from __future__ import annotations

from fractions import Fraction
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple, cast

import numpy as np

from kentron.assign.nearest import nearest_centers
from kentron.kernels.arrays import Doubles, Ints
from kentron.options import InitName, Options
from kentron.refine.improve import improve
from kentron.refine.lloyd import Lloyd, Run
from kentron.refine.one_column import optimal_centers
from kentron.rows.base import Rows
from kentron.seed import seed
from kentron.seed.sample import random_subset

if TYPE_CHECKING:
    from kentron.progress import ProgressBar

# The iterations that the search's centres get on all rows, to prove themselves.
TRIAL_ITERATIONS = 2


class Solution(NamedTuple):
    run: Run
    labels: Ints
    inertia: Fraction


class Stages:
    def __init__(
        self, k: int, start: Doubles | None, options: Options, bar: ProgressBar | None = None
    ) -> None:
        self.k, self.start, self.options, self.bar = k, start, options, bar
        self.effort = options.search_effort
        self.prefix = ""

    @cached_property
    def rng(self) -> np.random.Generator:
        return self.options.generator()

    def solve(self, rows: Rows) -> Solution:
        size = self.options.train_size
        if size is not None and size < rows.count:
            run = self._best_run(random_subset(rows, size, self.rng)).run
            if not run.distinct_rows:  # otherwise the sample missed rows that are needed
                self._phase("labelling")
                labels = nearest_centers(rows, run.centers)
                return Solution(run, labels, rows.inertia(run.centers, labels))
        return self._best_run(rows)

    def _best_run(self, rows: Rows) -> Solution:
        varies = (self.start is None or self.effort) and not self._is_solved_exactly(rows)
        runs = self.options.runs if varies else 1
        best = None
        for number in range(runs):
            self.prefix = f"run {number + 1} of {runs}: " * (runs > 1)
            found = self._one_run(rows)
            if best is None or found.inertia < best.inertia:
                best = found
            if found.run.stopped or found.run.distinct_rows:
                break
        assert best is not None
        return best

    def _is_solved_exactly(self, rows: Rows) -> bool:
        return self.effort > 0 and rows.width == 1 and not rows.cosine

    def _first_centers(self, rows: Rows) -> Doubles:
        if self.start is not None:
            return self.start
        self._phase("seeding")
        return seed(cast(InitName, self.options.init), rows, self.k, self.rng)

    def _one_run(self, rows: Rows) -> Solution:
        options = self.options
        if self._is_solved_exactly(rows):
            self._phase("solving exactly")
            return self._finish(Lloyd(rows, optimal_centers(rows.sketch(), self.k), options.empty))
        centers = self._first_centers(rows)
        if not self.effort or self.k == 1:
            return self._finish(Lloyd(rows, centers, options.empty))
        # The search starts where plain Lloyd ends, so it can never return anything worse.
        tolerance = options.tolerance(rows.count)
        plain = self._refine(Lloyd(rows, centers, options.empty), tolerance, options.max_iter)
        return plain if plain.run.distinct_rows else self._search(rows, plain)

    def _search(self, rows: Rows, plain: Solution) -> Solution:
        self._phase("searching")
        options, best, lloyd = self.options, plain, None
        tolerance = options.tolerance(rows.count, searched_k=self.k)
        centers = improve(rows, plain.run, plain.labels, self.effort, self.rng)
        if centers is not None:
            lloyd = Lloyd(rows, centers, options.empty)
            best = self._refine(lloyd, tolerance, min(TRIAL_ITERATIONS, options.max_iter))
            if best.inertia >= plain.inertia:
                best, lloyd = plain, None
        if best.run.converged and best.run.changed == 0 and not options.callback:
            return best
        return self._finish(lloyd or Lloyd(rows, plain.run.centers, options.empty), tolerance)

    def _finish(self, lloyd: Lloyd, tolerance: float | None = None) -> Solution:
        """The final run, which the callback follows."""
        if tolerance is None:
            tolerance = self.options.tolerance(lloyd.rows.count)
        return self._refine(lloyd, tolerance, self.options.max_iter, final=True)

    def _refine(
        self, lloyd: Lloyd, tolerance: float, max_iter: int, final: bool = False
    ) -> Solution:
        bar, callback = self.bar, self.options.callback if final else None

        def watch(iteration: int, centers: Doubles, changed: float) -> bool:
            if bar:
                bar.iteration(iteration, changed)
            verdict = callback and callback(iteration, centers.copy(), changed)
            return verdict is True or verdict is np.True_

        if bar:
            bar.phase(f"{self.prefix}refining", lloyd.rows.count, tolerance, max_iter)
        run = lloyd.run(tolerance, max_iter, watch if bar or callback else None)
        labels = lloyd.assigner.labels
        return Solution(run, labels, lloyd.rows.inertia(run.centers, labels))

    def _phase(self, name: str) -> None:
        if self.bar:
            self.bar.phase(self.prefix + name)
