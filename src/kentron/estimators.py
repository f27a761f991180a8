"""The scikit-learn estimator."""

from __future__ import annotations

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import (
    BaseEstimator,
    ClassNamePrefixFeaturesOutMixin,
    ClusterMixin,
    TransformerMixin,
)
from sklearn.utils.validation import check_is_fitted, validate_data

from kentron.assign.nearest import nearest_centers
from kentron.clustering import rows_for
from kentron.fitting import fit
from kentron.kernels.arrays import Doubles, Ints
from kentron.options import DEFAULTS
from kentron.rows.checks import as_centers, as_matrix
from kentron.rows.dense import DenseRows, to_float


class KMeans(ClassNamePrefixFeaturesOutMixin, ClusterMixin, TransformerMixin, BaseEstimator):
    """K-means clustering, with scikit-learn's conventions.

    Args:
        n_clusters: The number of clusters.
        init: "k-means++", "random" (distinct rows), "partition" (the means of a random deal),
            "box" (uniform points in the bounding box), or an array of centres.
        effort: 0 is plain Lloyd. 1 adds the search for a better optimum, and each higher number
            searches about that many times as long. "auto" is 1 with the default init and empty.
        n_init: Independent runs, of which the best is kept.
        max_iter: The limit on the iterations of a Lloyd run.
        tol: Stop when at most this share of the rows, by weight, changes cluster.
        empty: What becomes of a cluster that loses its rows: "relocate", "drop" or "keep".
        train_size: Fit the centres to a random sample of this many rows, then label all rows.
        random_state: An int, a NumPy generator, a RandomState, or None for fresh entropy.
        n_threads: None obeys OMP_NUM_THREADS, CPU affinity and container quotas.
        verbose: Show a progress bar.
        callback: Called as callback(iteration, centers, changed). Return True to stop the fit.

    >>> KMeans(2, init=[[0], [5]]).fit([[0], [1], [10], [11]]).predict([[2], [9]]).tolist()
    [0, 1]
    """

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        init: Any = DEFAULTS["init"],
        effort: int | str = DEFAULTS["effort"],
        n_init: int | str = DEFAULTS["n_init"],
        max_iter: int = DEFAULTS["max_iter"],
        tol: float | str = DEFAULTS["tol"],
        empty: str = DEFAULTS["empty"],
        train_size: int | None = DEFAULTS["train_size"],
        random_state: Any = DEFAULTS["random_state"],
        n_threads: int | None = DEFAULTS["n_threads"],
        verbose: bool = DEFAULTS["verbose"],
        callback: Any = DEFAULTS["callback"],
    ) -> None:
        self.n_clusters = n_clusters
        self.init = init
        self.effort = effort
        self.n_init = n_init
        self.max_iter = max_iter
        self.tol = tol
        self.empty = empty
        self.train_size = train_size
        self.random_state = random_state
        self.n_threads = n_threads
        self.verbose = verbose
        self.callback = callback

    def fit(self, X: ArrayLike, y: object = None, sample_weight: ArrayLike | None = None) -> Self:
        options = {name: getattr(self, name) for name in DEFAULTS}
        result = fit(X, self.n_clusters, sample_weight, **options)
        if self._needs_names(X):
            validate_data(self, X, skip_check_array=True)
        self.n_features_in_ = result.centers.shape[1]
        self.clustering_, self.cluster_centers_, self.labels_ = (
            result,
            result.centers,
            result.labels,
        )
        self.inertia_, self.n_iter_ = result.inertia, result.n_iter
        return self

    def predict(self, X: ArrayLike) -> Ints:
        """Each row's nearest centre."""
        return nearest_centers(*self._rows_and_centers(X))

    def transform(self, X: ArrayLike) -> Doubles:
        """The Euclidean distance from each row to each centre."""
        rows, centers = self._rows_and_centers(X)
        return rows.distances(centers)

    def score(
        self, X: ArrayLike, y: object = None, sample_weight: ArrayLike | None = None
    ) -> float:
        """Minus the inertia of X."""
        rows, centers = self._rows_and_centers(X, sample_weight)
        return -to_float(rows.inertia(centers, nearest_centers(rows, centers)))

    @property
    def _n_features_out(self) -> int:
        return len(self.cluster_centers_)

    def _needs_names(self, X: object) -> bool:
        """Plain arrays skip scikit-learn's validation, which takes longer than labelling a row."""
        return type(X) is not np.ndarray or hasattr(self, "feature_names_in_")

    def _rows_and_centers(self, X: Any, sample_weight: Any = None) -> tuple[DenseRows, Doubles]:
        if not hasattr(self, "clustering_"):
            check_is_fitted(self)
        centers = self.cluster_centers_
        if centers is not self.clustering_.centers:  # assigned by the user, as scikit-learn allows
            centers = as_centers(centers, "cluster_centers_")
        array = as_matrix(X)
        if self._needs_names(X) or array.shape[1] != self.n_features_in_:
            validate_data(self, X, skip_check_array=True, reset=False)
        return rows_for(centers, array, sample_weight, self.n_threads), centers
