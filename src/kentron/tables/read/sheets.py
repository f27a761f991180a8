"""Makes a table of a sheet: which rows are data, what the columns are called, and their numbers."""

from collections.abc import Iterator
from itertools import count

import numpy as np
import polars as pl

from kentron.kernels.arrays import NO_DOUBLES, Longs
from kentron.tables.errors import InputError
from kentron.tables.read.body import load
from kentron.tables.read.columns import DECIMAL_COMMA, PROBE_ROWS, ColumnReader
from kentron.tables.read.numbers import (
    DOMINANT,
    are_dotted_dates,
    digits_of,
    evidence_in,
    filled_cells,
    may_group_by_points,
)
from kentron.tables.read.rows import data_rows
from kentron.tables.settings import DecimalMark, Reading
from kentron.tables.table import Column, Sheet, Table, name_key

PROBE_CELLS = 20_000


def table_of(sheet: Sheet, reading: Reading) -> Table:
    head = sheet.body.head(PROBE_ROWS).collect()
    decimal = reading.decimal or _decimal_of_file(head)
    # Between semicolons, a point may well be a thousands mark.
    points_may_group = not decimal and (
        sheet.delimiter == ";" or (sheet.delimiter == "\t" and may_group_by_points(head))
    )
    cells, marked = load(sheet, head, None if points_may_group else decimal or ".")

    positions, notes = None, sheet.notes
    if decimal == "," and not reading.decimal and sheet.delimiter:
        notes += (DECIMAL_COMMA,)
    if sheet.is_typed_in:
        is_data, more_notes = data_rows(sheet, cells, marked, decimal or ".", reading)
        notes += more_notes
        if not is_data.all():
            positions = np.flatnonzero(is_data)
    n_rows = cells.height if positions is None else len(positions)
    if not n_rows:
        raise InputError(f"{sheet.source}: a header with no rows below it. Add rows of numbers.")

    reader = ColumnReader(sheet, reading, decimal, points_may_group, positions)
    waiting = cells.get_columns()[::-1]
    del cells  # so that each column's memory is freed once it is read
    columns = [
        column
        for blank in _named(sheet.header, len(waiting))
        for column in reader.read(blank, _rows_of(waiting.pop(), positions))
    ]
    notes = tuple(dict.fromkeys([*notes, *reader.notes]))
    return Table(sheet.source, columns, n_rows, sheet, positions, notes=notes)


def _rows_of(cells: pl.Series, positions: Longs | None) -> pl.Series:
    if positions is None:
        return cells
    is_prefix = positions[-1] == len(positions) - 1
    return cells[: len(positions)] if is_prefix else cells.gather(positions)


def _decimal_of_file(head: pl.DataFrame) -> DecimalMark | None:
    texts = [c for c in head if c.dtype == pl.String and not are_dotted_dates(c)]
    if not texts:
        return None
    cells = pl.concat([column[: PROBE_CELLS // len(texts) + 1] for column in texts])
    return evidence_in(digits_of(filled_cells(cells, ()))).mark(DOMINANT)


def _named(header: list[str] | None, width: int) -> Iterator[Column]:
    """A column with nothing in it yet for each cell of the header, under a name of its own."""
    taken: set[str] = set()
    for at, typed in enumerate(header or [""] * width):
        name = stem = typed.strip() or (f"column {at + 1}" if header else str(at + 1))
        numbered = (f"{stem} ({number})" for number in count(2))
        while name_key(name) in taken:
            name = next(numbered)
        taken.add(name_key(name))
        yield Column(name, at, "empty", NO_DOUBLES, named=bool(typed.strip()))
