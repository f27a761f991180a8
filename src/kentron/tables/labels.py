"""Writes each row's cluster to a file."""

from collections.abc import Iterator
from itertools import chain, count
from pathlib import Path
from typing import BinaryIO

import numpy as np

from kentron.atomic import atomic_write
from kentron.kernels.arrays import Ints
from kentron.tables.csv_lines import first_record, is_blank
from kentron.tables.errors import InputError
from kentron.tables.table import Table, is_npy

BLOCK = 2**16


def write_labels(table: Table, labels: Ints, path: Path) -> None:
    """A CSV input comes back with one more column. To or from .npy, the labels go alone."""
    with atomic_write(path) as out:
        if is_npy(path):
            np.save(out, labels)
        elif is_npy(table.path):
            out.writelines(b"%d\n" % label for label in _each(labels))
        else:
            _copy_with_labels(table, _each(labels), out)


def _each(labels: Ints) -> Iterator[int]:
    for first in range(0, len(labels), BLOCK):
        yield from labels[first : first + BLOCK].tolist()


def _copy_with_labels(table: Table, labels: Iterator[int], out: BinaryIO) -> None:
    changed = InputError(f"{table.path}: the file changed during the fit. Run the command again.")
    with table.path.open(encoding="utf-8", newline="") as lines:
        if table.header:
            _, taken = first_record(lines)
            out.write(_extended("".join(taken), _free_name(table.header)))
        for line in lines:
            if is_blank(line):
                out.write(line.encode())
            elif (label := next(labels, None)) is not None:
                out.write(_extended(line, label))
            else:
                raise changed
    if next(labels, None) is not None:
        raise changed


def _extended(line: str, cell: object) -> bytes:
    cells = line.rstrip("\r\n")
    return f"{cells},{cell}{line[len(cells) :]}".encode()


def _free_name(header: list[str]) -> str:
    candidates = chain(["cluster"], (f"cluster_{number}" for number in count(2)))
    return next(name for name in candidates if name not in header)
