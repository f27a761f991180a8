"""Reads NumPy's .npy files."""

from pathlib import Path
from tokenize import TokenError

from numpy.lib.format import open_memmap

from kentron.tables.errors import InputError
from kentron.tables.table import Table


def read_npy(path: Path) -> Table:
    """Map the file into memory, which never unpickles. A 1-D array is one column."""
    try:
        values = open_memmap(path, mode="r")
    except (ValueError, OverflowError, TokenError) as error:
        raise InputError(
            f"{path}: not a complete .npy array of numbers ({str(error).rstrip('.')}). "
            "Save a numeric array with numpy.save."
        ) from None
    if values.dtype.kind not in "biuf":
        raise InputError(f"{path}: the dtype is {values.dtype}. Save an array of real numbers.")
    if values.ndim == 0 or values.size == 0:
        raise InputError(f"{path}: the shape is {values.shape}. Save an array of rows and columns.")
    if values.ndim > 2:
        raise InputError(
            f"{path}: the shape is {values.shape}, which is not rows and columns. "
            "Save array.reshape(len(array), -1)."
        )
    return Table(path, values[:, None] if values.ndim == 1 else values)
