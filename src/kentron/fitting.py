"""`fit`: from the user's input to a Clustering."""

from __future__ import annotations

import contextlib
import warnings
from fractions import Fraction
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from kentron.assign.assigner import Assigner
from kentron.clustering import Clustering
from kentron.kernels.arrays import Doubles
from kentron.options import InitName, Options, is_whole
from kentron.refine.lloyd import Watcher, lloyd
from kentron.rows.checks import as_centers
from kentron.rows.dense import DenseRows, to_float
from kentron.seed import seed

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
        **options: `init`, `effort`, `n_init`, `max_iter`, `tol`, `empty`, `random_state`,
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
    with _progress(rows, checked) as bar:
        return _best_run(rows, int(n_clusters), checked, bar)


def _best_run(rows: DenseRows, k: int, options: Options, bar: ProgressBar | None) -> Clustering:
    named = isinstance(options.init, str)
    runs = options.runs if named else 1
    rng = options.generator() if named else None
    best: tuple[Fraction, Clustering] | None = None
    for number in range(runs):
        prefix = f"run {number + 1} of {runs}: " * (runs > 1)
        if rng is None:
            centers = _given_start(options.init, k, rows.width)
        else:
            if bar:
                bar.phase(f"{prefix}seeding")
            centers = seed(cast(InitName, options.init), rows, k, rng)
        if bar:
            bar.phase(f"{prefix}refining")
        assigner = Assigner(rows)
        run = lloyd(assigner, centers, options, _watcher(options, bar))
        labels = assigner.labels
        del assigner
        inertia = rows.inertia(run.centers, labels)
        if best is None or inertia < best[0]:
            figures = to_float(inertia), run.n_iter, run.converged
            best = inertia, Clustering(run.centers, labels, *figures, options.n_threads)
        if run.distinct_rows:
            message = f"X has only {run.distinct_rows} distinct rows, too few for {k} clusters."
            warnings.warn(message, stacklevel=3)
        if run.stopped or run.distinct_rows:
            break
    assert best is not None
    return best[1]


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


def _watcher(options: Options, bar: ProgressBar | None) -> Watcher | None:
    def watch(iteration: int, centers: Doubles, changed: float) -> object:
        if bar:
            bar.iteration(iteration, changed)
        verdict = options.callback and options.callback(iteration, centers.copy(), changed)
        return verdict is True or verdict is np.True_

    return watch if bar or options.callback else None
