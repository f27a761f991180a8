"""`fit`: from the user's input to a Clustering."""

from __future__ import annotations

import contextlib
import warnings
from fractions import Fraction
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, cast

import numpy as np

from kentron.assign.assigner import Assigner
from kentron.assign.nearest import nearest_centers
from kentron.clustering import Clustering
from kentron.kernels.arrays import Doubles, Ints
from kentron.options import InitName, Options, is_whole
from kentron.refine.improve import improve
from kentron.refine.lloyd import Run, lloyd
from kentron.refine.one_column import optimal_centers
from kentron.rows.checks import as_centers
from kentron.rows.dense import DenseRows, to_float
from kentron.seed import seed
from kentron.seed.sample import random_subset

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

    from kentron.progress import ProgressBar


def fit(
    X: ArrayLike, n_clusters: int, sample_weight: ArrayLike | None = None, **options: Any
) -> Clustering:
    """Cluster the rows of X.

    Args:
        X: A 2-D array of any real dtype and layout, or nested lists. It is never changed.
        n_clusters: The number of clusters.
        sample_weight: A weight of 0 or more for each row.
        **options: `init`, `effort`, `n_init`, `max_iter`, `tol`, `empty`, `train_size`,
            `random_state`,
            `n_threads`, `verbose` and `callback`, as described for `kentron.KMeans`.

    >>> fit([[0], [1], [10], [11]], 2, init=[[0], [5]]).centers.tolist()
    [[0.5], [10.5]]
    """
    checked = Options.checked(options)
    rows = DenseRows(X, sample_weight, checked.n_threads)
    if not is_whole(n_clusters, 1):
        raise ValueError(f"n_clusters must be a whole number from 1, not {n_clusters!r}.")
    if n_clusters > rows.count:
        raise ValueError(f"n_clusters is {n_clusters}, but X has only {rows.count} sample(s).")
    k = int(n_clusters)
    if checked.train_size is not None and checked.train_size < k:
        raise ValueError(f"train_size is {checked.train_size}, too few rows for {k} clusters.")
    start = None if isinstance(checked.init, str) else _given_start(checked.init, k, rows.width)
    with _progress(rows, checked) as bar:
        run, labels, inertia = _Fit(k, start, checked, bar).solve(rows)
    if run.distinct_rows:
        message = f"X has only {run.distinct_rows} distinct rows, too few for {k} clusters."
        warnings.warn(message, stacklevel=2)
    figures = to_float(inertia), run.n_iter, run.converged
    return Clustering(run.centers, labels, *figures, checked.n_threads)


class Solution(NamedTuple):
    run: Run
    labels: Ints
    inertia: Fraction


class _Fit:
    """The stages of one fit: seed, refine, search, and refine again."""

    def __init__(
        self, k: int, start: Doubles | None, options: Options, bar: ProgressBar | None
    ) -> None:
        self.k, self.start, self.options, self.bar = k, start, options, bar
        self.effort = options.search_effort
        self.prefix = ""

    @cached_property
    def rng(self) -> np.random.Generator:
        return self.options.generator()

    def solve(self, rows: DenseRows) -> Solution:
        size = self.options.train_size
        if size is not None and size < rows.count:
            run = self._best_run(random_subset(rows, size, self.rng)).run
            if not run.distinct_rows:  # otherwise the sample missed rows that are needed
                self._phase("labelling")
                labels = nearest_centers(rows, run.centers)
                return Solution(run, labels, rows.inertia(run.centers, labels))
        return self._best_run(rows)

    def _best_run(self, rows: DenseRows) -> Solution:
        if self.effort and rows.width == 1:
            self._phase("solving exactly")
            return self._refine(rows, optimal_centers(rows, self.k), final=True)
        runs = self.options.runs if self.start is None or self.effort else 1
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

    def _one_run(self, rows: DenseRows) -> Solution:
        centers = self.start
        if centers is None:
            self._phase("seeding")
            centers = seed(cast(InitName, self.options.init), rows, self.k, self.rng)
        if not self.effort or self.k == 1:
            return self._refine(rows, centers, final=True)
        plain = self._refine(rows, centers, final=False)
        if plain.run.distinct_rows:
            return plain
        self._phase("searching")
        better = improve(rows, plain.run, plain.labels, self.effort, self.rng)
        found = plain if better is None else self._refine(rows, better, final=True)
        if found.inertia < plain.inertia:
            return found
        # The callback follows the run whose result is returned, so the plain one gets its turn.
        return self._refine(rows, plain.run.centers, final=True) if self.options.callback else plain

    def _refine(self, rows: DenseRows, centers: Doubles, final: bool) -> Solution:
        bar, callback = self.bar, self.options.callback if final else None

        def watch(iteration: int, centers: Doubles, changed: float) -> bool:
            if bar:
                bar.iteration(iteration, changed)
            verdict = callback and callback(iteration, centers.copy(), changed)
            return verdict is True or verdict is np.True_

        self._phase("refining")
        assigner = Assigner(rows)
        run = lloyd(assigner, centers, self.options, watch if bar or callback else None)
        return Solution(run, assigner.labels, rows.inertia(run.centers, assigner.labels))

    def _phase(self, name: str) -> None:
        if self.bar:
            self.bar.phase(self.prefix + name)


def _given_start(init: Any, k: int, width: int) -> Doubles:
    centers = as_centers(init, "init")
    if centers.shape != (k, width):
        raise ValueError(
            f"init has shape {centers.shape}, but {k} clusters of {width} columns need {k, width}."
        )
    return centers


def _progress(
    rows: DenseRows, options: Options
) -> contextlib.AbstractContextManager[ProgressBar | None]:
    if not options.verbose:
        return contextlib.nullcontext()
    from kentron.progress import ProgressBar

    return ProgressBar(rows.count, options.tolerance(rows.count), options.max_iter)
