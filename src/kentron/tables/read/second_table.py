"""Finds where a second table starts, below an empty row."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import polars as pl
from numpy.typing import NDArray

from kentron.tables.errors import InputError, quoted
from kentron.tables.read.body import spelled
from kentron.tables.read.header import LOOKED_AT_COLUMNS, LOOKED_AT_ROWS, Line, Shape, opening_names
from kentron.tables.table import Sheet

MOST_GAPS = 100  # the last ones, since the second table is the shorter


def section_starts(empty: NDArray[np.bool_]) -> NDArray[np.intp]:
    """The rows that are not empty, and follow an empty one or none."""
    return np.flatnonzero(~empty & np.append(True, empty[:-1]))


def second_table(
    sheet: Sheet, cells: pl.DataFrame, empty: NDArray[np.bool_], missing: Sequence[str]
) -> tuple[int, tuple[str, ...]]:
    """The row at which the first table ends, and a note on what follows.

    Raises InputError if what follows is as likely to be wanted: it is longer, or looks the same.
    """

    def lines(start: int, end: int) -> list[Line]:
        rows = cells[start:end, :LOOKED_AT_COLUMNS].head(LOOKED_AT_ROWS).rows()
        texts = (["" if cell in missing else spelled(cell) for cell in row] for row in rows)
        return [Line.of(at, row) for at, row in enumerate(texts, start) if not empty[at]]

    starts = section_starts(empty)[1:][-MOST_GAPS:].tolist()
    if not starts:
        return cells.height, ()
    first = Shape(lines(int(empty.argmin()), starts[0]))
    header = Line.of(0, sheet.header or [])
    for start, end in pairwise([*starts, cells.height]):
        block = lines(start, end)
        names = opening_names(block)
        if not names and start == starts[-1] and _is_summary(block, first):
            names = block[0]
        if names and [cell.lstrip("\ufeff") for cell in names.cells] != header.cells:
            place = sheet.place(names.at)
            shown = quoted(", ".join(cell for cell in names.cells if cell))
            skip = f"--skip {len(sheet.above) + names.at}"
            if Shape(block).numeric == first.numeric or (~empty[start:]).sum() > start:
                raise InputError(
                    f"{sheet.source}, {place}: {shown} looks like the header of a second table. "
                    f"Pass {skip} to read that one, or give each table a file of its own."
                )
            return start, (f"Passed over a second table, from {place}: {shown} ({skip}).",)
    return cells.height, ()


def _is_summary(block: list[Line], table: Shape) -> bool:
    """A few labels with a figure each, below a table that is much wider."""
    figures = [line for line in block if len(line.filled) == 2 and len(line.numbers) == 1]
    is_narrow = not any(map(table.is_full, block))
    return is_narrow and len(block) < LOOKED_AT_ROWS and len(figures) >= max(len(block) - 1, 2)
