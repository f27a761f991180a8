"""The result of a fit."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
lazy from scipy.sparse import csr_array

from kentron.assign.nearest import nearest_centers
from kentron.assign.ranking import nearest_several, representatives
from kentron.inputs import open_input
from kentron.kernels.arrays import Doubles, Ints, Longs
from kentron.labels_file import write_labels
from kentron.options import DEFAULTS, Metric, Options
from kentron.rows.base import Outline, Rows
from kentron.rows.checks import is_parted
from kentron.rows.cosine import all_unit
from kentron.rows.open import open_centers, open_rows
from kentron.rows.tensors import is_on_device, is_tensor, like, one_hot, to_host
lazy from kentron.model_file import write_model
lazy from kentron.views.plot import plot_clustering

if TYPE_CHECKING:
    from os import PathLike

    from matplotlib.axes import Axes
    from numpy.typing import ArrayLike

    from kentron.parts.rows import PartedRows


@dataclass(frozen=True, eq=False, repr=False)
class Clustering:
    """Centres, and the rows that they were fitted to. For a PyTorch input, its arrays are tensors.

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
    _device: str | None = field(default=None)

    @property
    def n_clusters(self) -> int:
        return len(self.centers)

    @cached_property
    def sizes(self) -> Longs:
        """The number of rows in each cluster."""
        return like(self.centers, np.bincount(to_host(self.labels), minlength=self.n_clusters))

    def predict(self, X: Any, **options: Any) -> Ints:
        """Each row's nearest centre. It takes `columns`, `device`, `max_memory`, `labels_file`."""
        centers = centers_of(self)
        if not (options or is_parted(X) or self._device or is_on_device(X)):
            return like(X, nearest_centers(rows_for(self, X), centers))
        if unknown := options.keys() - {"columns", "device", "max_memory", "labels_file"}:
            raise TypeError(f"predict takes no option {min(unknown)!r}.")
        rows = input_for(self, X, None, options)
        labels = nearest_centers(rows, centers) if isinstance(rows, Rows) else rows.predict(centers)
        return like(X, write_labels(options.get("labels_file"), labels))

    def distances(self, X: ArrayLike) -> Doubles:
        """The distance from each row to each centre: Euclidean, or 1 - cos."""
        rows = rows_for(self, X)
        return like(X, rows.reported(rows.distances(centers_of(self))))

    def nearest(self, X: ArrayLike, m: int) -> tuple[Ints, Doubles]:
        """The indices and distances of each row's m nearest centres, the nearest first."""
        rows = rows_for(self, X)
        indices, distances = nearest_several(rows, centers_of(self), m)
        return like(X, indices), like(X, rows.reported(distances))

    def representatives(self, X: ArrayLike, m: int) -> Ints:
        """For each centre, the positions in X of its m nearest rows, the nearest first."""
        return like(X, representatives(rows_for(self, X), centers_of(self), m))

    def memberships(self) -> csr_array:
        """The one-hot matrix, with a 1 in row i at column labels[i]. It is sparse."""
        count = len(self.labels)
        if is_tensor(self.labels):
            return one_hot(self.labels, self.n_clusters)
        parts = np.ones(count), np.array(self.labels), np.arange(count + 1, dtype=np.int32)
        return csr_array(parts, shape=(count, self.n_clusters))

    def plot(self, X: ArrayLike, ax: Axes | None = None) -> Axes:
        """Draw the rows by cluster. Wider data is projected onto two principal components."""
        return plot_clustering(result_like(None, self), to_host(X), ax)

    def save(self, path: str | PathLike[str]) -> None:
        """Write a file that `kentron.load` reads."""
        write_model(path, self)

    def __repr__(self) -> str:
        ending = "converged after" if self.converged else "stopped at"
        sizes = np.array2string(
            to_host(self.sizes), separator=", ", threshold=12, max_line_width=200
        )
        return (
            f"<Clustering of {len(self.labels):,} x {self.centers.shape[1]:,} into "
            f"{self.n_clusters:,}: inertia {self.inertia:.6g}, sizes {sizes}, {ending} "
            f"{self.n_iter} iteration{'s' * (self.n_iter != 1)}>"
        )


def centers_of(clustering: Clustering) -> Doubles:
    """On the host. Under cosine, any that the user has overwritten get unit length again."""
    centers = to_host(clustering.centers)
    if clustering.metric == "cosine" and not all_unit(centers):
        return open_centers(centers, "centers", True, None)
    return centers


def rows_for(clustering: Clustering, X: Any, sample_weight: Any = None) -> Rows:
    """New rows, opened as the fitted ones were."""
    rows = open_rows(X, sample_weight, clustering._n_threads, clustering.metric, clustering.columns)
    _require_width(clustering, rows)
    return rows


def input_for(
    clustering: Clustering, X: Any, sample_weight: Any, options: dict[str, Any]
) -> Rows | PartedRows:
    """`rows_for`, for input of any kind."""
    fitted = {
        "metric": clustering.metric,
        "columns": clustering.columns,
        "n_threads": clustering._n_threads,
        "max_memory": clustering._max_memory,
        "device": clustering._device,
    }
    given = {name: value for name, value in options.items() if value is not None}
    checked = Options.checked(fitted | given)
    if set(checked.column_names or ()) == set(clustering.columns or ()):
        checked.columns = clustering.columns  # in the fitted order
    rows = open_input(X, sample_weight, checked, fitted=True)
    _require_width(clustering, rows)
    return rows


def result_like(X: Any, clustering: Clustering) -> Clustering:
    """With tensors on X's device if X is a tensor, and otherwise with arrays."""
    if not (is_tensor(X) or is_tensor(clustering.labels)):
        return clustering
    centers, labels = like(X, clustering.centers), like(X, clustering.labels)
    return replace(clustering, centers=centers, labels=labels)


def _require_width(clustering: Clustering, rows: Outline) -> None:
    if rows.width != (width := clustering.centers.shape[1]):
        raise ValueError(f"X has {rows.width} columns, but the centres have {width}.")
