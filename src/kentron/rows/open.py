"""Picks the kind of Rows that suits what the user passed."""

from typing import Any

import numpy as np

from kentron.kernels.arrays import Doubles
from kentron.rows.base import Rows
from kentron.rows.checks import as_matrix, is_parted, is_sparse, require_directions, require_finite
from kentron.rows.cosine import normalize
from kentron.rows.dense import DenseRows
from kentron.rows.tensors import is_on_device
lazy from kentron.rows.data_frames import frame_values
lazy from kentron.rows.sparse import SparseRows


def open_rows(
    X: Any,
    sample_weight: Any = None,
    n_threads: int | None = None,
    metric: str = "euclidean",
    columns: tuple[str, ...] | None = None,
) -> Rows:
    """From a data frame with named columns, take `columns` by name, if they are given."""
    names = None
    if type(X) is not np.ndarray:
        if is_parted(X):
            raise TypeError(
                "Only fit, predict, score and choose_k read files and Dask collections. Pass rows "
                "that are in memory, a block at a time if they are many."
            )
        if is_on_device(X):
            raise TypeError(
                f"X is on {X.device}, where only fit, predict, score and choose_k can work, and "
                "only with CUDA. Pass X.cpu()."
            )
        if is_sparse(X):
            return SparseRows(X, sample_weight, n_threads, metric == "cosine")
        if hasattr(type(X), "columns"):
            X, names = frame_values(X, columns, "X")
    rows = DenseRows(X, sample_weight, n_threads, metric == "cosine")
    rows.columns = names
    return rows


def open_centers(data: Any, name: str, cosine: bool, columns: tuple[str, ...] | None) -> Doubles:
    """A float64 copy of centres that the user gave."""
    if hasattr(type(data), "columns"):
        data = frame_values(data, columns, name)[0]
    centers = np.array(as_matrix(data, name), np.float64, order="C")
    if not np.isfinite(centers).all():
        require_finite(centers, name)
    if cosine:
        require_directions(normalize(centers), name)
    return centers
