"""Picks the kind of PartedRows that suits what the user passed."""

from typing import Any

from kentron.labels_file import check_labels_file
from kentron.options import Options
from kentron.parts.rows import PartedRows
from kentron.parts.shards import Files, paths_in
from kentron.parts.streamed import StreamedRows
from kentron.rows.checks import is_dask


def open_parts(X: Any, sample_weight: Any, options: Options, on_dask: bool = False) -> PartedRows:
    """With `on_dask`, the current Client's workers read the files."""
    if options.limited:
        raise ValueError(
            "min_size and max_size tie all the rows together, so they need them in memory, and "
            "not in files or on Dask."
        )
    if not is_dask(X):
        paths = paths_in(X)
        check_labels_file(options.labels_file, *paths)
        X = Files(paths, options.column_names)
        if not on_dask:
            return StreamedRows(X, sample_weight, options)
    check_labels_file(options.labels_file)
    from kentron.parts.collection import Collection
    from kentron.parts.workers import open_collection

    return open_collection(Collection(X, options.column_names), sample_weight, options)
