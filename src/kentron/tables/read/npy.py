"""Reads arrays, and NumPy's .npy files."""

import io
from pathlib import Path
from tokenize import TokenError
from typing import Any

from numpy.lib.format import open_memmap, read_array
from numpy.typing import NDArray

from kentron.tables.errors import InputError
from kentron.tables.table import Column, Table


def read_npy(source: str, file: Path | bytes) -> Table:
    """A file is mapped into memory. Nothing is ever unpickled."""
    try:
        array = open_memmap(file, "r") if isinstance(file, Path) else read_array(io.BytesIO(file))
    except (ValueError, OverflowError, TokenError) as error:
        raise InputError(
            f"{source}: not a complete .npy array of numbers ({str(error).rstrip('.')}). "
            "Save a numeric array with numpy.save."
        ) from None
    return array_table(source, array)


def array_table(source: str, array: NDArray[Any]) -> Table:
    """A 1-D array is one column. Columns are named by position from 0, as in NumPy."""
    if array.dtype.kind not in "biuf":
        raise InputError(f"{source}: the dtype is {array.dtype}. Use an array of real numbers.")
    if array.ndim == 0 or array.size == 0:
        raise InputError(f"{source}: the shape is {array.shape}. Use an array of rows and columns.")
    if array.ndim > 2:
        raise InputError(
            f"{source}: the shape is {array.shape}, which is not rows and columns. "
            "Use array.reshape(len(array), -1)."
        )
    rows = array[:, None] if array.ndim == 1 else array
    columns = [Column(str(at), at, "numbers", view, named=False) for at, view in enumerate(rows.T)]
    return Table(source, columns, len(rows), array=rows)
