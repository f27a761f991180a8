"""Opens the user's input where it is to be worked on: in memory, in files, on Dask or on a GPU."""

from typing import TYPE_CHECKING, Any

from kentron.labels_file import check_labels_file
from kentron.options import Options
from kentron.rows.base import Outline, Rows
from kentron.rows.checks import is_dask, is_parted
from kentron.rows.open import open_rows
from kentron.rows.tensors import is_on_device, to_host
lazy from kentron.gpu.open import open_on_gpu
lazy from kentron.parts.collection import Collection
lazy from kentron.parts.shards import Files, paths_in
lazy from kentron.parts.streamed import StreamedRows
lazy from kentron.parts.workers import open_collection

if TYPE_CHECKING:
    from kentron.parts.rows import PartedRows


def is_for_gpu(X: Any, device: object) -> bool:
    return is_on_device(X) and X.is_cuda if device is None else str(device) != "cpu"


def open_input(
    X: Any, sample_weight: Any, options: Options, on_dask: bool = False, fitted: bool = False
) -> Rows | PartedRows:
    """With `on_dask`, the current Client's workers read the files. Once `fitted`, rows with no
    column names may stand for the named ones."""
    if isinstance(X, Outline):  # opened by the command
        return X  # type: ignore[return-value]
    check_labels_file(options.labels_file, X, sample_weight, options.checkpoint)
    rows: Rows | PartedRows
    embedded = False
    if is_parted(X) and not is_dask(X):
        paths = paths_in(X)
        check_labels_file(options.labels_file, *paths)
        files = Files(paths, options.column_names)
        rows, embedded = _open_parts(files, sample_weight, options, on_dask), files.embedded
    elif is_dask(X) or is_for_gpu(X, options.device):
        rows = _open_parts(X, sample_weight, options, is_dask(X))
    else:
        X = X if options.device is None else to_host(X)
        rows = open_rows(X, sample_weight, options.n_threads, options.metric, options.column_names)
    if options.columns is not None and not (rows.columns or embedded or fitted):
        raise ValueError("`columns` is given, but the rows have no column names.")
    return rows


def _open_parts(X: Any, sample_weight: Any, options: Options, on_dask: bool) -> PartedRows:
    if options.limited:
        raise ValueError(
            "min_size and max_size tie all the rows together, so they need them in memory, and "
            "not in files, on Dask or on a GPU."
        )
    if is_for_gpu(X, options.device):
        if on_dask:
            raise ValueError(f"device={options.device!r} does not combine with Dask.")
        return open_on_gpu(X, sample_weight, options)
    if not on_dask:
        return StreamedRows(X, sample_weight, options)
    return open_collection(Collection(X, options.column_names), sample_weight, options)
