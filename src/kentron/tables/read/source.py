"""Chooses the reader for a file, by its first bytes, or for an object in memory."""

import os
import re
import sys
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from kentron.extras import needs_extra
from kentron.tables.errors import InputError
from kentron.tables.read.npy import array_table, read_npy
from kentron.tables.settings import STANDARD_INPUT, Reading
from kentron.tables.table import Table, stamp_of

NPY, PARQUET = b"\x93NUMPY", b"PAR1"
WORKBOOKS = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
OTHER_TYPES = {
    "a picture": rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\0|MM\0\*|RIFF....WEBP",
    "a PDF document": rb"%PDF-",
    "compressed": rb"\x1f\x8b|BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd|7z\xbc\xaf",
    "HTML or XML": rb"(?i)(?:\xef\xbb\xbf)?\s*<(?:!doctype|html|table|\?xml)",
    "JSON": rb'\s*(?:\[\s*[\[{]|\{\s*")',
    "binary data": rb"(?s)(?!\xff\xfe|\xfe\xff).*\0\0\0",
}


def read_table(source: Any, reading: Reading) -> Table:
    """`source` is a path, "-" for standard input, a data frame or an array."""
    table = _read(source, reading)
    if table.array is not None and reading.missing:
        raise InputError(f"{table.source}: --missing is for tables. Mend the array with NumPy.")
    return table


def _read(source: Any, reading: Reading) -> Table:
    if isinstance(source, str | os.PathLike):
        return _read_path(Path(source), reading)
    if isinstance(source, dict) or hasattr(source, "iloc") or hasattr(type(source), "schema"):
        return _read_cells("the data frame", source, b"", reading)
    array = np.asarray(source)
    if array.dtype == object:
        kind = type(source).__name__
        raise TypeError(
            f"Give a path, a data frame, a dict of columns or an array, not this {kind}."
        )
    return array_table("the array", array)


def _read_path(path: Path, reading: Reading) -> Table:
    if str(path) == STANDARD_INPUT:
        return _read_file("standard input", sys.stdin.buffer.read(), reading)
    if not path.is_file():  # a pipe can be read only once
        return _read_file(str(path), path.read_bytes(), reading)
    stamp = stamp_of(path)
    return replace(_read_file(str(path), path, reading), path=path.absolute(), stamp=stamp)


def _read_file(name: str, file: Path | bytes, reading: Reading) -> Table:
    if isinstance(file, Path):
        with file.open("rb") as stream:
            start = stream.read(256)
    else:
        start = file[:256]
    if start.startswith(NPY) or name.lower().endswith(".npy"):
        return read_npy(name, file)
    for kind, pattern in OTHER_TYPES.items():
        if re.match(pattern, start) and not start.startswith((PARQUET, *WORKBOOKS)):
            raise InputError(f"{name}: it is {kind}. Give a CSV, Excel, Parquet or .npy file.")
    return _read_cells(name, file, start, reading)


def _read_cells(name: str, file: Any, start: bytes, reading: Reading) -> Table:
    with needs_extra("cli", "Reading a table"):
        from polars.exceptions import PanicException, PolarsError

        from kentron.tables.read.delimited import read_delimited, scan_delimited
        from kentron.tables.read.frames import read_frame, read_parquet
        from kentron.tables.read.sheets import table_of
        from kentron.tables.read.workbook import read_workbook

    if not isinstance(file, Path | bytes):
        return table_of(read_frame(name, file), reading)
    if start.startswith(PARQUET):
        try:
            return table_of(read_parquet(name, file), reading)
        except (PolarsError, PanicException) as error:
            cause = str(error).partition("\n")[0]
            raise InputError(f"{name}: a damaged Parquet file ({cause}). Copy it again.") from None
    is_workbook = start.startswith(WORKBOOKS)
    if isinstance(file, Path) and not is_workbook:
        with suppress(PolarsError):  # the slower reader mends the fault, or names its line
            if sheet := scan_delimited(name, file, reading):
                return table_of(sheet, reading)
    data = file.read_bytes() if isinstance(file, Path) else file
    read = read_workbook if is_workbook else read_delimited
    return table_of(read(name, data, reading), reading)
