"""The result of a fit."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from kentron.assign.nearest import nearest_centers
from kentron.assign.ranking import nearest_several, representatives
from kentron.kernels.arrays import Doubles, Ints, Longs
from kentron.labels_file import check_labels_file, write_labels
from kentron.options import DEFAULTS, Metric, Options
from kentron.rows.base import Outline, Rows
from kentron.rows.checks import is_parted
from kentron.rows.open import open_rows

if TYPE_CHECKING:
    from os import PathLike

    from matplotlib.axes import Axes
    from numpy.typing import ArrayLike
    from scipy.sparse import csr_array

    from kentron.parts.rows import PartedRows


@dataclass(frozen=True, eq=False, repr=False)
class Clustering:
    """Centres, and the rows that they were fitted to.

    Attributes:
        centers: One float64 row for each cluster.
        labels: Each row's nearest centre, with ties going to the lowest index. Under size limits,
            the cheapest labelling that meets them. For Dask input, a lazy Dask array.
        inertia: The weighted sum of the rows' squared distances to their centres, or of 1 - cos.
        n_iter: The iterations of the final Lloyd run.
        converged: Whether that run met `tol`, rather than `max_iter` or a callback ending it.
        metric: "euclidean" or "cosine".
        columns: The names of a data frame's columns, or None.
    """

    centers: Doubles
    labels: Ints
    inertia: float
    n_iter: int
    converged: bool
    metric: Metric = "euclidean"
    columns: tuple[str, ...] | None = None
    _n_threads: int | None = field(default=None)
    _max_memory: int | str = field(default=DEFAULTS["max_memory"])

    @property
    def n_clusters(self) -> int:
        return len(self.centers)

    @cached_property
    def sizes(self) -> Longs:
        """The number of rows in each cluster."""
        return np.bincount(self.labels, minlength=self.n_clusters)

    def predict(
        self,
        X: Any,
        *,
        labels_file: str | PathLike[str] | None = None,
        max_memory: int | str | None = None,
    ) -> Ints:
        """Each row's nearest centre. The keywords are as for `fit`."""
        if not is_parted(X):
            check_labels_file(labels_file, X)
            return write_labels(labels_file, nearest_centers(rows_for(self, X), self.centers))
        rows = parts_for(self, X, None, labels_file, max_memory)
        return write_labels(labels_file, rows.predict(self.centers))

    def distances(self, X: ArrayLike) -> Doubles:
        """The distance from each row to each centre: Euclidean, or 1 - cos."""
        rows = rows_for(self, X)
        return rows.reported(rows.distances(self.centers))

    def nearest(self, X: ArrayLike, m: int) -> tuple[Ints, Doubles]:
        """The indices and distances of each row's m nearest centres, the nearest first."""
        rows = rows_for(self, X)
        indices, distances = nearest_several(rows, self.centers, m)
        return indices, rows.reported(distances)

    def representatives(self, X: ArrayLike, m: int) -> Ints:
        """For each centre, the positions in X of its m nearest rows, the nearest first."""
        return representatives(rows_for(self, X), self.centers, m)

    def memberships(self) -> csr_array:
        """The one-hot matrix, with a 1 in row i at column labels[i]."""
        from scipy.sparse import csr_array

        count = len(self.labels)
        parts = np.ones(count), np.array(self.labels), np.arange(count + 1, dtype=np.int32)
        return csr_array(parts, shape=(count, self.n_clusters))

    def plot(self, X: ArrayLike, ax: Axes | None = None) -> Axes:
        """Draw the rows by cluster. Wider data is projected onto two principal components."""
        from kentron.views.plot import plot_clustering

        return plot_clustering(self, X, ax)

    def save(self, path: str | PathLike[str]) -> None:
        """Write a file that `kentron.load` reads."""
        from kentron.model_file import write_model

        write_model(path, self)

    def __repr__(self) -> str:
        ending = "converged after" if self.converged else "stopped at"
        sizes = np.array2string(self.sizes, separator=", ", threshold=12, max_line_width=200)
        return (
            f"<Clustering of {len(self.labels):,} x {self.centers.shape[1]:,} into "
            f"{self.n_clusters:,}: inertia {self.inertia:.6g}, sizes {sizes}, {ending} "
            f"{self.n_iter} iteration{'s' * (self.n_iter != 1)}>"
        )


def rows_for(clustering: Clustering, X: Any, sample_weight: Any = None) -> Rows:
    """New rows, opened as the fitted ones were."""
    rows = open_rows(X, sample_weight, clustering._n_threads, clustering.metric, clustering.columns)
    _require_width(clustering, rows)
    return rows


def parts_for(
    clustering: Clustering,
    X: Any,
    sample_weight: Any = None,
    labels_file: str | PathLike[str] | None = None,
    max_memory: int | str | None = None,
) -> PartedRows:
    """`rows_for`, for files and Dask."""
    from kentron.parts.open import open_parts

    options = {
        "metric": clustering.metric,
        "columns": clustering.columns,
        "n_threads": clustering._n_threads,
        "max_memory": clustering._max_memory if max_memory is None else max_memory,
        "labels_file": labels_file,
    }
    rows = open_parts(X, sample_weight, Options.checked(options))
    _require_width(clustering, rows)
    return rows


def _require_width(clustering: Clustering, rows: Outline) -> None:
    if rows.width != (width := clustering.centers.shape[1]):
        raise ValueError(f"X has {rows.width} columns, but the centres have {width}.")
