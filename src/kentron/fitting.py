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
    start = checked_start(rows, n_clusters, checked)
    return fit_rows(rows, int(n_clusters), start, checked)


def checked_start(
    rows: Rows, n_clusters: int, options: Options, streaming: bool = False
) -> Doubles | None:
    """Check that the clusters suit the rows, and return the centres that `init` gives, if any."""
    if not is_whole(n_clusters, 1):
        raise ValueError(f"n_clusters must be a whole number from 1, not {n_clusters!r}.")
    k, width, given = int(n_clusters), rows.width, not isinstance(options.init, str)
    if k > rows.count and not (streaming and given):
        raise ValueError(f"n_clusters is {k}, but X has only {rows.count} sample(s).")
    if options.train_size is not None and options.train_size < k:
        raise ValueError(f"train_size is {options.train_size}, too few rows for {k} clusters.")
    if not given:
        return None
    centers = open_centers(options.init, "init", rows.cosine, rows.columns)
    if centers.shape != (k, width):
        raise ValueError(
            f"init has shape {centers.shape}, but {k} clusters of {width} columns need {k, width}."
        )
    return centers


def fit_rows(rows: Rows, k: int, start: Doubles | None, options: Options) -> Clustering:
    with _progress(options) as bar:
        run, labels, inertia = _stages(options)(k, start, options, bar).solve(rows)
    if run.distinct_rows:
        message = f"X has only {run.distinct_rows} distinct rows, too few for {k} clusters."
        warnings.warn(message, stacklevel=3)
    figures = to_float(inertia), run.n_iter, run.converged
    return Clustering(
        run.centers, labels, *figures, options.metric, rows.columns, options.n_threads
    )


def _stages(options: Options) -> type[Stages]:
    if not options.limited:
        return Stages
    from kentron.limited_stages import LimitedStages

    return LimitedStages


def _progress(options: Options) -> contextlib.AbstractContextManager[ProgressBar | None]:
    if not options.verbose:
        return contextlib.nullcontext()
    from kentron.progress import ProgressBar

    return ProgressBar()
