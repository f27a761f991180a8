"""`fit`: from the user's input to a Clustering."""

from __future__ import annotations

import contextlib
import warnings
from typing import TYPE_CHECKING, Any

from kentron.clustering import Clustering
from kentron.kernels.arrays import Doubles
from kentron.options import Options, is_whole
from kentron.rows.base import Rows, to_float
from kentron.rows.open import open_centers, open_rows
from kentron.stages import Stages

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

    from kentron.progress import ProgressBar


def fit(
    X: ArrayLike, n_clusters: int, sample_weight: ArrayLike | None = None, **options: Any
) -> Clustering:
    """Cluster the rows of X.

    Args:
        X: A 2-D array of any real dtype and layout, nested lists, a data frame of numbers or a
            SciPy sparse matrix. It is never changed.
        n_clusters: The number of clusters.
        sample_weight: A weight of 0 or more for each row.
        **options: Those of `kentron.KMeans`, which describes them.

    >>> fit([[0], [1], [10], [11]], 2, init=[[0], [5]]).centers.tolist()
    [[0.5], [10.5]]
    """
    checked = Options.checked(options)
    rows = open_rows(X, sample_weight, checked.n_threads, checked.metric)
    if not is_whole(n_clusters, 1):
        raise ValueError(f"n_clusters must be a whole number from 1, not {n_clusters!r}.")
    if n_clusters > rows.count:
        raise ValueError(f"n_clusters is {n_clusters}, but X has only {rows.count} sample(s).")
    k = int(n_clusters)
    if checked.train_size is not None and checked.train_size < k:
        raise ValueError(f"train_size is {checked.train_size}, too few rows for {k} clusters.")
    start = None if isinstance(checked.init, str) else _given_start(checked.init, k, rows)
    with _progress(checked) as bar:
        run, labels, inertia = Stages(k, start, checked, bar).solve(rows)
    if run.distinct_rows:
        message = f"X has only {run.distinct_rows} distinct rows, too few for {k} clusters."
        warnings.warn(message, stacklevel=2)
    figures = to_float(inertia), run.n_iter, run.converged
    return Clustering(
        run.centers, labels, *figures, checked.metric, rows.columns, checked.n_threads
    )


def _given_start(init: Any, k: int, rows: Rows) -> Doubles:
    centers, width = open_centers(init, "init", rows.cosine, rows.columns), rows.width
    if centers.shape != (k, width):
        raise ValueError(
            f"init has shape {centers.shape}, but {k} clusters of {width} columns need {k, width}."
        )
    return centers


def _progress(options: Options) -> contextlib.AbstractContextManager[ProgressBar | None]:
    if not options.verbose:
        return contextlib.nullcontext()
    from kentron.progress import ProgressBar

    return ProgressBar()
