"""The scikit-learn estimators."""

import re
import warnings
from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import (
    BaseEstimator,
    ClassNamePrefixFeaturesOutMixin,
    ClusterMixin,
    TransformerMixin,
)
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from kentron.assign.nearest import nearest_centers
from kentron.clustering import Clustering, centers_of, input_for
from kentron.fitting import fit
from kentron.inputs import is_for_gpu
from kentron.kernels.arrays import NO_INTS, Doubles, Ints
from kentron.options import DEFAULTS
from kentron.rows.base import Rows, to_float
from kentron.rows.checks import is_parted
from kentron.rows.open import open_centers, open_rows
from kentron.rows.tensors import like, to_host


class Estimator(ClassNamePrefixFeaturesOutMixin, ClusterMixin, TransformerMixin, BaseEstimator):
    """What a fitted estimator offers."""

    n_threads: int | None
    device: str | None = None
    columns: Any = None

    @property
    def clustering_(self) -> Clustering:
        """The result, with any centres, threads or device that the user set after the fit."""
        if not hasattr(self, "_fitted"):
            check_is_fitted(self)
        fitted, centers = self._fitted, self.cluster_centers_
        if (self.n_threads, self.device) != (fitted._n_threads, fitted._device):
            fitted = replace(fitted, _n_threads=self.n_threads, _device=self.device)
        if centers is fitted.centers:
            return fitted
        centers = open_centers(centers, "cluster_centers_", False, fitted.columns)
        if np.array_equal(centers, to_host(fitted.centers)):  # a copy, as joblib loads it
            return fitted
        return replace(fitted, centers=centers, labels=NO_INTS, inertia=0.0)

    def predict(self, X: ArrayLike) -> Ints:
        """Each row's nearest centre."""
        if self._is_elsewhere(X):
            return self.clustering_.predict(X, **self._reading)
        return like(X, nearest_centers(*self._rows_and_centers(X)))

    def transform(self, X: ArrayLike) -> Doubles:
        """The distance from each row to each centre: Euclidean, or 1 - cos."""
        rows, centers = self._rows_and_centers(X)
        return like(X, rows.reported(rows.distances(centers)))

    def score(
        self, X: ArrayLike, y: object = None, sample_weight: ArrayLike | None = None
    ) -> float:
        """Minus the inertia of X."""
        if self._is_elsewhere(X):
            current = self.clustering_
            parts = input_for(current, X, sample_weight, self._reading)
            if not isinstance(parts, Rows):
                return -to_float(parts.inertia(centers_of(current)))
        rows, centers = self._rows_and_centers(X, sample_weight)
        return -to_float(rows.inertia(centers, nearest_centers(rows, centers)))

    def get_feature_names_out(self, input_features: Any = None) -> Any:
        """A name for each column of `transform`."""
        if input_features is not None and hasattr(self, "feature_names_in_"):
            given = set(map(str, input_features))
            # Extra columns are ignored, and scikit-learn calls numbered ones x0, x1 and so on.
            if given >= set(self.feature_names_in_) or all(re.fullmatch(r"x\d+", n) for n in given):
                input_features = None
        return super().get_feature_names_out(input_features)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    @property
    def _n_features_out(self) -> int:
        return len(self.cluster_centers_)

    def _adopt(self, result: Clustering) -> Self:
        self._fitted = result
        self.cluster_centers_ = result.centers
        self.labels_ = result.labels
        self.inertia_ = result.inertia
        self.n_iter_ = result.n_iter
        self.n_features_in_ = result.centers.shape[1]
        if result.columns is not None:
            self.feature_names_in_ = np.array(result.columns, object)
        elif hasattr(self, "feature_names_in_"):
            del self.feature_names_in_
        return self

    @property
    def _reading(self) -> dict[str, Any]:
        """A result keeps no name for a Parquet file's column of lists."""
        return {} if self._fitted.columns or self.columns is None else {"columns": self.columns}

    def _is_elsewhere(self, X: Any) -> bool:
        return is_parted(X) or is_for_gpu(X, self.device)

    def _rows_and_centers(self, X: Any, sample_weight: Any = None) -> tuple[Rows, Doubles]:
        fitted = self.clustering_
        centers, X = centers_of(fitted), to_host(X) if self.device == "cpu" else X
        rows = open_rows(X, sample_weight, self.n_threads, fitted.metric, fitted.columns)
        if rows.width != centers.shape[1]:
            raise ValueError(
                f"X has {rows.width} features, but {type(self).__name__} is expecting "
                f"{centers.shape[1]} features as input."
            )
        if fitted.columns and not rows.columns:
            message = "X does not have valid feature names, so it is read in the fitted order."
            warnings.warn(message, stacklevel=3)
        return rows, centers


class KMeans(Estimator):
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
        metric: "euclidean", or "cosine" for unit centres and an inertia that sums 1 - cos.
        min_size, max_size: Limits on the rows in each cluster. `predict` ignores them.
        train_size: Fit the centres to a random sample of this many rows, then label all rows.
        device: "cuda" sends the rows to a GPU, and "cpu" fetches them. None works where they lie.
        columns: The names of the columns to use, for data frames and Parquet files.
        max_memory: What a fit over files may take, in bytes or as text such as "4GB".
        labels_file: A .npy file that receives the labels.
        checkpoint: A file that is rewritten as the fit goes, and resumed from when it exists.
        random_state: An int, a NumPy generator, a RandomState, or None for fresh entropy.
        n_threads: None obeys OMP_NUM_THREADS, CPU affinity and container quotas.
        verbose: Show a progress bar.
        callback: Called as callback(iteration, centers, changed). Return True to stop the fit.
        algorithm, copy_x: scikit-learn's. They change nothing: all algorithms give one answer, and
            the input is never changed.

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
        metric: str = DEFAULTS["metric"],
        min_size: int | None = DEFAULTS["min_size"],
        max_size: int | None = DEFAULTS["max_size"],
        train_size: int | None = DEFAULTS["train_size"],
        device: str | None = DEFAULTS["device"],
        columns: Any = DEFAULTS["columns"],
        max_memory: int | str = DEFAULTS["max_memory"],
        labels_file: Any = DEFAULTS["labels_file"],
        checkpoint: Any = DEFAULTS["checkpoint"],
        random_state: Any = DEFAULTS["random_state"],
        n_threads: int | None = DEFAULTS["n_threads"],
        verbose: bool = DEFAULTS["verbose"],
        callback: Any = DEFAULTS["callback"],
        algorithm: str = "lloyd",
        copy_x: bool = True,
    ) -> None:
        self.n_clusters = n_clusters
        self.init = init
        self.effort = effort
        self.n_init = n_init
        self.max_iter = max_iter
        self.tol = tol
        self.empty = empty
        self.metric = metric
        self.min_size = min_size
        self.max_size = max_size
        self.train_size = train_size
        self.device = device
        self.columns = columns
        self.max_memory = max_memory
        self.labels_file = labels_file
        self.checkpoint = checkpoint
        self.random_state = random_state
        self.n_threads = n_threads
        self.verbose = verbose
        self.callback = callback
        self.algorithm = algorithm
        self.copy_x = copy_x

    def fit(self, X: ArrayLike, y: object = None, sample_weight: ArrayLike | None = None) -> Self:
        if self.algorithm not in ("lloyd", "elkan"):
            raise ValueError(f"algorithm must be 'lloyd' or 'elkan', not {self.algorithm!r}.")
        options = {name: getattr(self, name) for name in DEFAULTS}
        return self._adopt(fit(X, self.n_clusters, sample_weight, **options))
