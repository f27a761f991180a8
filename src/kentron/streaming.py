"""`MiniBatchKMeans`: k-means from batches, drawn from one input or fed one by one."""

import math
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from kentron.assign.nearest import nearest_centers
from kentron.clustering import Clustering, result_like
from kentron.estimators import Estimator
from kentron.fitting import checked_start, fit_rows
from kentron.kernels.arrays import Doubles, Ints
from kentron.options import DEFAULTS, Metric, Options, is_whole
from kentron.refine.minibatch import Stream
from kentron.rows.base import Rows, to_float
from kentron.rows.open import open_rows
from kentron.seed.sample import random_subset, sample_about_middle
from kentron.stages import Stages

SHARED_OPTIONS = "init", "n_init", "max_iter", "metric", "random_state", "n_threads"
# Each is a number of rows, and a number for each cluster. The larger counts.
BATCH, FIRST_SAMPLE, ALL_BATCHES = (2048, 8), (3072, 16), (2**17, 512)
# Up to this share of ALL_BATCHES, fitting every row is quicker than drawing batches.
FITTED_WHOLE = 1 / 6
WIDE = 64  # values in a row, beyond which half of ALL_BATCHES must do


def _size(rule: tuple[int, int], k: int) -> int:
    return max(rule[0], rule[1] * k)


class MiniBatchKMeans(Estimator):
    """K-means for rows that arrive in batches.

    The first rows get a full fit. Each later batch moves the centres toward the rows they win.

    Args:
        n_clusters: The number of clusters.
        batch_size: The rows that `fit` draws for each step. None suits it to n_clusters.
        max_iter: The limit on the passes that `fit` makes over the rows.
        compute_labels: Whether `partial_fit` finds `labels_` and `inertia_` for its batch.

    The other options are those of `KMeans`.

    >>> model = MiniBatchKMeans(2).partial_fit([[0], [2], [10], [12]]).partial_fit([[1], [11]])
    >>> model.cluster_centers_.tolist()
    [[1.0], [11.0]]
    """

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        init: Any = DEFAULTS["init"],
        n_init: int | str = DEFAULTS["n_init"],
        batch_size: int | None = None,
        max_iter: int = 100,
        compute_labels: bool = True,
        metric: str = DEFAULTS["metric"],
        random_state: Any = DEFAULTS["random_state"],
        n_threads: int | None = DEFAULTS["n_threads"],
    ) -> None:
        self.n_clusters = n_clusters
        self.init = init
        self.n_init = n_init
        self.batch_size = batch_size
        self.max_iter = max_iter
        self.compute_labels = compute_labels
        self.metric = metric
        self.random_state = random_state
        self.n_threads = n_threads

    def fit(self, X: ArrayLike, y: object = None, sample_weight: ArrayLike | None = None) -> Self:
        """Start afresh, and draw batches from X until each centre has seen enough rows."""
        options = self._options()
        rows = open_rows(X, sample_weight, options.n_threads, options.metric)
        start = checked_start(rows, self.n_clusters, options)
        k, rng = int(self.n_clusters), options.generator()
        wanted = _size(ALL_BATCHES, k) // (2 if rows.values_per_row > WIDE else 1)
        wanted, first = min(wanted, options.max_iter * rows.count), None
        if rows.count > _size(ALL_BATCHES, k) * FITTED_WHOLE:
            sample = sample_about_middle(rows, _size(FIRST_SAMPLE, k), rng)
            if sample.count >= k:
                first = Stages(k, start, options, rough=True).solve(sample).run
        if first is None or first.distinct_rows:
            result = fit_rows(rows, k, start, options)
            stream, steps = Stream(result.centers, rng), result.n_iter
        else:
            size = min(self.batch_size or _size(BATCH, k), rows.count)
            stream, steps = Stream(first.centers, rng), math.ceil(wanted / size)
            stream.credit(first.weights, size)
            for _ in range(steps):
                stream.step(random_subset(rows, size, rng), drawn=True)
            labels, passes = nearest_centers(rows, stream.centers), math.ceil(wanted / rows.count)
            result = self._result(stream.centers, rows, labels, rows.columns, passes)
        weights = np.bincount(result.labels, rows.weights, k).astype(np.float64)
        stream.credit(weights, rows.total_weight, rows.weight_exponent)
        self._stream, self.n_steps_ = stream, steps
        return self._adopt(result_like(X, result))

    def partial_fit(
        self, X: ArrayLike, y: object = None, sample_weight: ArrayLike | None = None
    ) -> Self:
        """Take in one batch. Unless `init` gives the centres, the first needs a row for each."""
        options = self._options()
        if hasattr(self, "_stream"):
            stream, steps, columns = self._stream, self.n_steps_, self._fitted.columns
            rows, centers = self._rows_and_centers(X, sample_weight)
            if len(centers) != stream.k:
                raise ValueError(
                    f"cluster_centers_ has {len(centers)} centres, but the stream has {stream.k}. "
                    "Pass them as `init` to a new MiniBatchKMeans."
                )
            stream.centers = centers
        else:
            rows = open_rows(X, sample_weight, options.n_threads, options.metric)
            start = checked_start(rows, self.n_clusters, options, streaming=True)
            if start is None:
                start = fit_rows(rows, int(self.n_clusters), None, options).centers
            stream, steps, columns = Stream(start, options.generator()), 0, rows.columns
        labels = stream.step(rows, self.compute_labels)
        self._stream, self.n_steps_ = stream, steps + 1
        result = self._result(stream.centers, rows, labels, columns, 1)
        return self._adopt(result_like(X, result))

    def _options(self) -> Options:
        if self.batch_size is not None and not is_whole(self.batch_size, 1):
            raise ValueError(
                f"batch_size must be a whole number from 1, or None, not {self.batch_size!r}."
            )
        return Options.checked({name: getattr(self, name) for name in SHARED_OPTIONS})

    def _result(
        self,
        centers: Doubles,
        rows: Rows,
        labels: Ints,
        columns: tuple[str, ...] | None,
        passes: int,
    ) -> Clustering:
        inertia = to_float(rows.inertia(centers, labels)) if len(labels) else 0.0
        metric: Metric = "cosine" if rows.cosine else "euclidean"
        return Clustering(centers, labels, inertia, passes, False, metric, columns, self.n_threads)
