"""Writes labels to a .npy file, a piece at a time."""

import os
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib import format as npy

from kentron.atomic import atomic_write, check_writable, same_file
from kentron.kernels.arrays import Ints
from kentron.rows.checks import is_dask
from kentron.rows.tensors import to_host

AT_ONCE = 2**22

FilePath = str | os.PathLike[str]


def check_labels_file(path: FilePath | None, *inputs: Any) -> None:
    """Raise before the long work. An input is a path, or an array that may map a file."""
    if path is None:
        return
    if any(map(is_dask, inputs)) and _holds_rows(Path(path)):  # Dask does not tell what it reads
        raise ValueError(f"labels_file would overwrite the rows in {path}. Choose another name.")
    for given in inputs:
        while isinstance(given, np.ndarray) and not isinstance(given, np.memmap):
            given = given.base
        source = given.filename if isinstance(given, np.memmap) else given
        if isinstance(source, str | os.PathLike) and same_file(Path(path), Path(source)):
            raise ValueError(f"labels_file would overwrite {source}. Choose another name.")
    check_writable(path)


def _holds_rows(path: Path) -> bool:
    try:
        return npy.open_memmap(path, "r").ndim > 1
    except OSError, ValueError:
        return path.exists() and path.stat().st_size > 0


def write_labels(path: FilePath | None, labels: Any) -> Ints:
    """The labels: as they are with no path, and otherwise mapped from the new file."""
    if path is None:
        return labels
    header = {"descr": np.dtype(np.int32).str, "fortran_order": False, "shape": (len(labels),)}
    with atomic_write(path) as file:
        npy.write_array_header_1_0(file, header)
        for first in range(0, len(labels), AT_ONCE):
            file.write(np.asarray(to_host(labels[first : first + AT_ONCE])).data)
    return np.load(path, mmap_mode="r")
