"""`fit`: from the user's input to a Clustering."""

from __future__ import annotations

import contextlib
import warnings
from typing import TYPE_CHECKING, Any

from kentron.clustering import Clustering, result_like
from kentron.inputs import open_input
from kentron.kernels.arrays import Doubles
from kentron.labels_file import write_labels
from kentron.options import Options, is_whole
from kentron.rows.base import Outline, Rows, to_float
from kentron.rows.open import open_centers
from kentron.stages import Solution, Stages
lazy from kentron.checkpoint import Checkpoint
lazy from kentron.limited_stages import LimitedStages
lazy from kentron.parted_stages import PartedStages
lazy from kentron.progress import ProgressBar

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

    from kentron.parts.rows import PartedRows


def fit(
    X: Any, n_clusters: int, sample_weight: ArrayLike | None = None, **options: Any
) -> Clustering:
    """Cluster the rows of X.

    Args:
        X: A 2-D array of any real dtype and layout, nested lists, a data frame of numbers, a
            SciPy sparse matrix, a tensor, a Dask array or data frame, or a path, list or glob of
            .npy or Parquet files. It is never changed.
        n_clusters: The number of clusters.
        sample_weight: A weight of 0 or more for each row.
        **options: Those of `kentron.KMeans`, which describes them.

    >>> fit([[0], [1], [10], [11]], 2, init=[[0], [5]]).centers.tolist()
    [[0.5], [10.5]]
    """
    checked = Options.checked(options)
    rows = open_input(X, sample_weight, checked)
    start = checked_start(rows, n_clusters, checked)
    return result_like(X, fit_rows(rows, int(n_clusters), start, checked))


def checked_start(
    rows: Outline, n_clusters: int, options: Options, streaming: bool = False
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


def fit_rows(
    rows: Rows | PartedRows, k: int, start: Doubles | None, options: Options
) -> Clustering:
    with _progress(options) as bar, _checkpoint(k, start, options) as checkpoint:
        run, labels, inertia = _solve(rows, k, start, options, bar, checkpoint)
    if run.distinct_rows:
        message = f"X has only {run.distinct_rows} distinct rows, too few for {k} clusters."
        warnings.warn(message, stacklevel=3)
    labels = write_labels(options.labels_file, labels)
    figures = to_float(inertia), run.n_iter, run.converged
    resources = options.n_threads, options.max_memory, options.device
    result = Clustering(run.centers, labels, *figures, options.metric, rows.columns, *resources)
    if not isinstance(rows, Rows):  # counted on the way, which spares a pass over the labels
        vars(result)["sizes"] = rows.sizes
    return result


def _solve(
    rows: Rows | PartedRows, k: int, start: Doubles | None, options: Options, *aids: Any
) -> Solution:
    if not isinstance(rows, Rows):
        return PartedStages(k, start, options, *aids).solve_parts(rows)
    if options.limited:
        return LimitedStages(k, start, options, *aids).solve(rows)
    return Stages(k, start, options, *aids).solve(rows)


def _checkpoint(
    k: int, start: Doubles | None, options: Options
) -> contextlib.AbstractContextManager[Checkpoint | None]:
    if options.checkpoint is None:
        return contextlib.nullcontext()
    return contextlib.closing(Checkpoint(options.checkpoint, k, start, options))


def _progress(options: Options) -> contextlib.AbstractContextManager[ProgressBar | None]:
    if not options.verbose:
        return contextlib.nullcontext()
    return ProgressBar()
