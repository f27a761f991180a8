"""Saves a Clustering in one file, and loads it again. docs/model-format.md gives the layout."""

from collections.abc import Callable
from typing import Any, get_args

import numpy as np

from kentron.archive import FilePath, Format, JsonObject, open_archive, require, write_archive
from kentron.clustering import Clustering, result_like
from kentron.options import Metric, is_whole
from kentron.rows.checks import require_finite

MODEL = Format("model", 1, "Save one with --model or Clustering.save.", "Copy it or save it again.")


def write_model(
    path: FilePath, clustering: Clustering, preparation: JsonObject | None = None
) -> None:
    clustering = result_like(None, clustering)
    require_finite(clustering.centers, "centers")  # or the file would not load
    header = {
        "metric": clustering.metric,
        "columns": clustering.columns,
        "n_iter": int(clustering.n_iter),
        "converged": bool(clustering.converged),
        "preparation": preparation,
    }
    narrowest = np.min_scalar_type(clustering.n_clusters - 1)
    arrays = {
        "centers": np.ascontiguousarray(clustering.centers),
        "labels": np.asarray(clustering.labels.astype(narrowest)),
        "inertia": np.float64(clustering.inertia),  # JSON has no infinity
    }
    write_archive(path, MODEL, header, arrays)


def load(path: FilePath) -> Clustering:
    """The Clustering that `Clustering.save` or `kentron fit --model` wrote.

    Nothing in the file is ever run, so it need not be trusted.

    Raises:
        ValueError: The file is damaged, is not a model, or is from a newer Kentron.
    """
    return read_model(path)[0]


def read_model(path: FilePath) -> tuple[Clustering, JsonObject | None]:
    """The Clustering, and the preparation that was saved with it."""
    with open_archive(path, MODEL) as (header, array):
        for key, allows in _HEADER_RULES.items():
            require(key in header and allows(header[key]), f"its {key} entry is absent or invalid")
        centers, labels = array("centers", "f", 2), array("labels", "u", 1)
        inertia, columns = float(array("inertia", "f", 0)), header["columns"]
        require(centers.size > 0 and np.isfinite(centers).all(), "the centres are not all numbers")
        require(labels.max(initial=0) < len(centers), "a label has no centre")
        require(inertia >= 0, "the inertia is not 0 or more")
        require(
            columns is None or len(columns) == centers.shape[1], "a column has no name or centre"
        )
    clustering = Clustering(
        centers=centers.astype(np.float64, order="C"),
        labels=labels.astype(np.int32),
        inertia=inertia,
        n_iter=header["n_iter"],
        converged=header["converged"],
        metric=header["metric"],
        columns=None if columns is None else tuple(columns),
    )
    return clustering, header["preparation"]


_HEADER_RULES: dict[str, Callable[[Any], bool]] = {
    "metric": lambda v: v in get_args(Metric),
    "columns": lambda v: v is None or (isinstance(v, list) and all(type(n) is str for n in v)),
    "n_iter": lambda v: is_whole(v, 0),
    "converged": lambda v: isinstance(v, bool),
    "preparation": lambda v: v is None or isinstance(v, dict),
}
