"""Writes a labelled table as an Excel workbook, with its segments and a chart of them."""

import io
from collections.abc import Iterator, Sequence
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any, BinaryIO

import numpy as np
import polars as pl
from rich.cells import cell_len
from xlsxwriter import Workbook
from xlsxwriter.exceptions import FileCreateError

from kentron.tables.errors import InputError
from kentron.tables.summary import ORDINARY
from kentron.tables.write.cells import Cells
from kentron.tables.write.chart import chart_of
from kentron.tables.write.labelled import LABEL, Labelled
from kentron.tables.write.text import as_text

if TYPE_CHECKING:
    from kentron.tables.segments import Segments

MAX_ROWS, MAX_COLUMNS = 1_048_576, 16_384


def write_workbook(file: BinaryIO, labelled: Labelled, segments: Segments | None) -> None:
    table, positions = labelled.table, labelled.table.positions
    height = len(labelled.above()) + (table.n_rows if positions is None else int(positions[-1]) + 1)
    if height > MAX_ROWS or labelled.width >= MAX_COLUMNS:
        raise InputError(
            f"{table.source}: too large for .xlsx, which holds {MAX_ROWS:,} rows of "
            f"{MAX_COLUMNS:,} columns. Write .csv or .parquet instead."
        )
    options = {"constant_memory": True, "use_zip64": True}
    packed = io.BytesIO()  # XlsxWriter leaves its archive open when a write to it fails
    try:
        with TemporaryDirectory() as folder, Workbook(packed, options | {"tmpdir": folder}) as book:
            cells = Cells(book)
            _write_data(book.add_worksheet("data"), cells, labelled)
            if segments is not None:
                sheet = book.add_worksheet("segments")
                free_row = _write_segments(sheet, cells, segments)
                sheet.insert_chart(free_row + 1, 0, chart_of(book, cells, segments))
    except FileCreateError as error:
        raise error.args[0] from None  # the OSError
    file.write(packed.getbuffer())


def _write_data(sheet: Any, cells: Cells, labelled: Labelled) -> None:
    above, header_at = labelled.above(), labelled.sheet.header_at
    for at, row in enumerate(above):
        typed = labelled.sheet.typed[at] if labelled.sheet.typed else []  # years stay numbers
        style = "heading" if at == header_at else None
        cells.put_row(sheet, at, [*typed, *row[len(typed) :]], style)
    last = len(above) - 1
    for last, values in enumerate(_body(labelled), len(above)):
        cells.put_row(sheet, last, values)
    if header_at is not None:
        for at, name in enumerate(above[header_at]):
            sheet.set_column(at, at, min(max(cell_len(name) + 4, 12), 40))
        sheet.autofilter(header_at, 0, last, labelled.width)
        if header_at < 5:
            sheet.freeze_panes(header_at + 1, 0)


def _body(labelled: Labelled) -> Iterator[Sequence[Any]]:
    """A workbook's cells keep their types. In text, what was read as a bare number becomes one."""
    sheet, done = labelled.sheet, 0
    if sheet.typed is not None:
        labels = (label for block in labelled.blocks() for label in block[LABEL])
        for row, label in zip(sheet.typed[len(sheet.above) :], labels, strict=True):
            yield [*row[: labelled.width], label]
        return
    numeric = labelled.number_columns()
    for block in labelled.blocks():
        block = as_text(labelled.filled(block))
        is_data = block[LABEL].is_not_null().to_numpy()
        columns: list[Any] = [column.to_list() for column in block]
        for column in numeric:
            typed = block[:, column.at]
            values = typed.cast(pl.Float64, strict=False).to_numpy(writable=True)
            read = column.values[done : done + is_data.sum()]
            values[is_data] = np.where(np.isnan(read), values[is_data], read)
            is_number = (
                np.isfinite(values) & typed.str.contains("[0-9]").fill_null(False).to_numpy()
            )
            columns[column.at] = np.where(is_number, values.astype(object), columns[column.at])
        done += int(is_data.sum())
        yield from zip(*columns, strict=True)


def _write_segments(sheet: Any, cells: Cells, segments: Segments) -> int:
    """Returns the number of rows that it took."""
    labels = [f"mean {column.label}" for column in segments.columns[: MAX_COLUMNS - 4]]
    cells.put_row(sheet, 0, ["cluster", "rows", "share", "what sets it apart", *labels], "heading")
    traits = [[trait.phrase for trait in own] or [ORDINARY] for own in segments.traits]
    sheet.set_column(3, 3, min(max(cell_len(p) for own in traits for p in own) + 2, 90))
    for at, label in enumerate(labels, 4):
        sheet.set_column(at, at, min(max(cell_len(label) + 2, 12), 40))

    total, profile = segments.table.n_rows, segments.profile
    described = zip(segments.sizes.tolist(), traits, profile.means, strict=True)
    rows = [*enumerate(described), ("all", (total, [""], profile.overall))]
    for row, (name, (size, phrases, means)) in enumerate(rows, 1):
        sheet.set_row(row, 15 * len(phrases))
        cells.put_row(sheet, row, [name, size], "large")
        cells.put(sheet, row, 2, size / total, "share")
        cells.put(sheet, row, 3, "\n".join(phrases), "lines")
        for at, mean in enumerate(means[: len(labels)].tolist(), 4):
            cells.put(sheet, row, at, mean, "large" if abs(mean) >= 100 else "small")
    for row, decision in enumerate(segments.decisions + segments.warnings, len(rows) + 2):
        cells.put(sheet, row, 0, decision)
    return row + 1
