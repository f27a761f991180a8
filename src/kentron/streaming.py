"""`MiniBatchKMeans`: k-means from batches, drawn from one input or fed one by one."""

from __future__ import annotations

import math
from typing import Any, Self

from numpy.typing import ArrayLike

from kentron.assign.nearest import nearest_centers
from kentron.clustering import Clustering
from kentron.estimators import Estimator
from kentron.fitting import checked_start, fit_rows
from kentron.kernels.arrays import NO_INTS
from kentron.options import DEFAULTS, Options, is_whole
from kentron.refine.minibatch import Stream
from kentron.rows.base import Rows, to_float
from kentron.rows.open import open_rows
from kentron.seed.sample import random_subset
from kentron.stages import Stages

SHARED_OPTIONS = "init", "n_init", "max_iter", "metric", "random_state", "n_threads"
# Each is a number of rows, and a number for each cluster. The larger counts.
BATCH, FIRST_SAMPLE, ALL_BATCHES = (2048, 8), (3072, 16), (2**17, 512)
# Up to this share of ALL_BATCHES, fitting every row is quicker than drawing batches.
FITTED_WHOLE = 1 / 6


def _size(rule: tuple[int, int], k: int) -> int:
    return max(rule[0], rule[1] * k)


class MiniBatchKMeans(Estimator):
    """K-means for rows that arrive in batches.

    The first rows get a full fit. Each later batch moves the centres toward the rows they win.

    Args:
        n_clusters: The number of clusters.
        batch_size: The rows that `fit` draws for each step. None suits it to n_clusters.
        max_iter: The limit on the passes that `fit` makes over the rows.
        compute_labels: Whether `labels_` and `inertia_` are found, for the rows last passed.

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
        wanted = min(_size(ALL_BATCHES, k), options.max_iter * rows.count)
        if rows.count <= _size(ALL_BATCHES, k) * FITTED_WHOLE:
            result = fit_rows(rows, k, start, options)
            self._stream = Stream(result.centers, rng)
            self._stream.credit(rows, rows.totals(result.labels, k).weights)
            self.n_steps_ = result.n_iter
            return self._adopt(result)
        if start is None:
            sample = random_subset(rows, _size(FIRST_SAMPLE, k), rng)
            start = Stages(k, None, options).solve(sample).run.centers
        size = min(self.batch_size or _size(BATCH, k), rows.count)
        self._stream, self.n_steps_ = Stream(start, rng), math.ceil(wanted / size)
        for _ in range(self.n_steps_):
            self._stream.step(random_subset(rows, size, rng))
        self._stream.credit(rows, self._stream.weights)
        return self._conclude(rows, options, math.ceil(wanted / rows.count), rows.columns)

    def partial_fit(
        self, X: ArrayLike, y: object = None, sample_weight: ArrayLike | None = None
    ) -> Self:
        """Take in one batch. Unless `init` gives the centres, the first needs a row for each."""
        options = self._options()
        if hasattr(self, "_stream"):
            rows, self._stream.centers = self._rows_and_centers(X, sample_weight)
            columns = self.clustering_.columns
        else:
            rows = open_rows(X, sample_weight, options.n_threads, options.metric)
            start = checked_start(rows, self.n_clusters, options, streaming=True)
            if start is None:
                start = fit_rows(rows, int(self.n_clusters), None, options).centers
            self._stream, self.n_steps_ = Stream(start, options.generator()), 0
            columns = rows.columns
        self._stream.step(rows)
        self.n_steps_ += 1
        return self._conclude(rows, options, 1, columns)

    def _options(self) -> Options:
        if self.batch_size is not None and not is_whole(self.batch_size, 1):
            raise ValueError(
                f"batch_size must be a whole number from 1, or None, not {self.batch_size!r}."
            )
        return Options.checked({name: getattr(self, name) for name in SHARED_OPTIONS})

    def _conclude(
        self, rows: Rows, options: Options, passes: int, columns: tuple[str, ...] | None
    ) -> Self:
        centers, labels, inertia = self._stream.centers, NO_INTS, math.nan
        if self.compute_labels:
            labels = nearest_centers(rows, centers)
            inertia = to_float(rows.inertia(centers, labels))
        figures = inertia, passes, False
        return self._adopt(
            Clustering(centers, labels, *figures, options.metric, columns, self.n_threads)
        )
