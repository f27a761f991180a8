"""The stages of a fit: seed, refine, search, and refine again."""

import sys
from collections.abc import Callable, Mapping
from fractions import Fraction
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, cast

import numpy as np

from kentron.assign.assigner import Assigner
from kentron.assign.nearest import nearest_centers
from kentron.kernels.arrays import Doubles, Ints
from kentron.options import InitName, Options
from kentron.refine.improve import improve, is_light
from kentron.refine.lloyd import Lloyd, Run
from kentron.refine.momentum import Momentum
from kentron.refine.one_column import optimal_centers
from kentron.refine.warming import sampling_steps, warmed
from kentron.rows.base import Rows
from kentron.seed import seed
from kentron.seed.sample import random_subset

if TYPE_CHECKING:
    from kentron.checkpoint import Checkpoint
    from kentron.progress import ProgressBar

# The iterations that the search's centres get on all rows, to prove themselves.
TRIAL_ITERATIONS = 2
AT_REST = 0.1  # of the tolerance: with fewer rows changing, momentum has nothing to build on
ROUNDING = 1e-12  # of an inertia
FINAL = "iterating"  # the phase that the callback follows


class Solution(NamedTuple):
    run: Run
    labels: Ints
    inertia: Fraction

    def kept(self) -> Solution:
        """With labels that later iterations do not overwrite."""
        return self if self.labels.flags.owndata else self._replace(labels=self.labels.copy())

    def or_better(self, later: Solution) -> Solution:
        return later if later.inertia <= self.inertia else self


class Stages:
    def __init__(
        self,
        k: int,
        start: Doubles | None,
        options: Options,
        bar: ProgressBar | None = None,
        checkpoint: Checkpoint | None = None,
        rough: bool = False,
    ) -> None:
        """A `rough` solution is only a start for others, and gets a shorter search."""
        self.k, self.start, self.options, self.rough = k, start, options, rough
        self.bar, self.checkpoint = bar, checkpoint
        self.effort = options.search_effort
        self.prefix = ""
        self.after_seeding: Mapping[str, Any] = {}

    @cached_property
    def rng(self) -> np.random.Generator:
        return self.checkpoint.rng if self.checkpoint else self.options.generator()

    def solve(self, rows: Rows) -> Solution:
        if self.checkpoint:
            self.checkpoint.require_data(rows.digest())
        size = self.options.train_size
        if size is not None and size < rows.count:
            run = self._best_run(random_subset(rows, size, self.rng)).run
            if not run.distinct_rows:
                self._phase("labelling")
                labels = nearest_centers(rows, run.centers)
                return Solution(run, labels, rows.inertia(run.centers, labels))
            return self._best_run(rows, "with the rows that the sample missed, ")
        return self._best_run(rows)

    def _best_run(self, rows: Rows, title: str = "") -> Solution:
        varies = (self.start is None or self.effort) and not self._is_solved_exactly(rows)
        runs = self.options.runs if varies else 1
        best = None
        for number in range(runs):
            self.prefix = title + f"run {number + 1} of {runs}: " * (runs > 1)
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
        if self.after_seeding:  # so that each run has the same start at every effort
            self.rng.bit_generator.state = self.after_seeding
        centers = self._find("seeding", lambda: self._seed(rows))
        self.after_seeding = self.rng.bit_generator.state
        return centers

    def _seed(self, rows: Rows) -> Doubles:
        centers = seed(cast(InitName, self.options.init), rows, self.k, self.rng)
        if self.options.is_plus_plus:
            return warmed(rows, centers, self.options.max_iter, self.rng)
        return centers

    def _is_warmed(self, rows: Rows) -> bool:
        """Whether the start is near an optimum, and `tol` lets the run end soon after it."""
        options = self.options
        return options.is_plus_plus and options.tol == "auto" and bool(sampling_steps(rows, self.k))

    def _first_lloyd(self, rows: Rows) -> Lloyd:
        lloyd = self._lloyd(rows, self._first_centers(rows))
        lloyd.is_warm = self._is_warmed(rows)
        return lloyd

    def _one_run(self, rows: Rows) -> Solution:
        if self._is_solved_exactly(rows):
            return self._exact_run(rows)
        if not self.effort or self.k == 1:
            return self._finish(self._first_lloyd(rows))
        return self._searched_run(rows)

    def _exact_run(self, rows: Rows) -> Solution:
        centers = self._find("solving exactly", lambda: optimal_centers(rows.sketch(), self.k))
        once = Assigner(rows, iterating=False)  # since no row should move
        found = self._finish(Lloyd(once, centers.copy(), self.options.empty))
        if found.run.distinct_rows:
            return found
        # Lloyd's sums round the mean of equal giant values, and the solver's do not.
        moved = found.run.n_iter > 1 or found.run.changed
        inertia = rows.inertia(centers, nearest_centers(rows, centers) if moved else found.labels)
        if inertia * (1 + Fraction(ROUNDING)) >= found.inertia:
            return found
        labels = nearest_centers(rows, centers)
        weights = rows.totals(labels, self.k).weights
        return Solution(found.run._replace(centers=centers, weights=weights), labels, inertia)

    def _searched_run(self, rows: Rows) -> Solution:
        """The search starts where plain Lloyd ends, so it can never return anything worse."""
        lloyd = self._first_lloyd(rows)
        best = self._refine("refining", lloyd)
        if best.run.distinct_rows:
            return best
        plain_inertia = best.inertia
        if not is_light(rows, self.k, self.effort):
            lloyd = self._lloyd(rows, best.run.centers)  # frees the bounds for the search
        centers = self._find(
            "searching",
            lambda: improve(rows, best.run, best.labels, self.effort, self.rng, self.rough),
        )
        if centers is not None:
            best = best.kept()
            lloyd.restart(centers)
            del centers  # which may be large
            best = best.or_better(self._trial(lloyd))
        tolerance = self.options.tolerance(rows.count)
        if self.options.tol == "auto" and tolerance and best.run.changed > tolerance * AT_REST:
            best = best.kept()
            lloyd.return_to(best.run.centers)
            lloyd.momentum = Momentum(rows, best.run.centers, best.run.weights, best.inertia)
            best = best.or_better(self._refine("hastening", lloyd))
        if best.run.converged:
            return self._reported(best)
        best = best.kept()
        lloyd.return_to(best.run.centers)
        finished = self._finish(lloyd)  # in which the means' rounding can outweigh the gain
        return finished if finished.inertia <= plain_inertia else best

    def _trial(self, lloyd: Lloyd) -> Solution:
        return self._refine("trying", lloyd, most=TRIAL_ITERATIONS)

    def _reported(self, solution: Solution) -> Solution:
        """A solution that needs no final run counts as that run's only iteration."""
        run = solution.run
        stopped = self._callback_stops(1, run.centers, run.changed)
        return solution._replace(run=run._replace(n_iter=1, stopped=stopped))

    def _callback_stops(self, iteration: int, centers: Doubles, changed: float) -> bool:
        callback = self.options.callback
        verdict = callback and callback(iteration, centers.copy(), changed)
        return verdict is True or verdict is np.True_

    def _lloyd(self, rows: Rows, centers: Doubles) -> Lloyd:
        return Lloyd(Assigner(rows, warm=self._is_warmed(rows)), centers, self.options.empty)

    def _find[Centers: (Doubles, Doubles | None)](
        self, phase: str, work: Callable[[], Centers]
    ) -> Centers:
        """Do a phase's work, unless the checkpoint has its result."""
        self._phase(phase)
        return self.checkpoint.remembered(self.prefix + phase, work) if self.checkpoint else work()

    def _finish(self, lloyd: Lloyd, tolerance: float | None = None) -> Solution:
        """The final run, which the callback follows."""
        return self._refine(FINAL, lloyd, tolerance)

    def _refine(
        self, phase: str, lloyd: Lloyd, tolerance: float | None = None, most: int = sys.maxsize
    ) -> Solution:
        if tolerance is None:
            tolerance = self.options.tolerance(lloyd.rows.count)
        max_iter = min(self.options.max_iter, most)
        bar, checkpoint, name = self.bar, self.checkpoint, self.prefix + phase
        followed = phase == FINAL and self.options.callback is not None

        def watch(iteration: int, centers: Doubles, changed: float) -> bool:
            if checkpoint and not lloyd.momentum:  # which a position does not hold
                checkpoint.advance(name, lloyd.position(iteration, changed))
            if bar:
                bar.iteration(iteration, changed)
            return followed and self._callback_stops(iteration, centers, changed)

        if bar:
            bar.phase(name, lloyd.rows.count, tolerance, max_iter)
        resumed = checkpoint.positions.get(name) if checkpoint else None
        run = lloyd.run(
            tolerance, max_iter, watch if bar or followed or checkpoint else None, resumed
        )
        inertia = lloyd.assigner.inertia(run.centers)
        return Solution(run, lloyd.assigner.labels, inertia)

    def _phase(self, name: str) -> None:
        if self.bar:
            self.bar.phase(self.prefix + name)
