"""Writes a labelled table as an Excel workbook, with its segments and a chart of them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any, BinaryIO

import numpy as np
import polars as pl
from rich.cells import cell_len
from xlsxwriter import Workbook
from xlsxwriter.exceptions import FileCreateError

from kentron.kernels.arrays import Doubles, Longs
from kentron.rows.dense import DenseRows
from kentron.tables.errors import InputError
from kentron.tables.summary import ORDINARY
from kentron.tables.write.cells import Cells
from kentron.tables.write.labelled import LABEL, Labelled
from kentron.tables.write.text import as_text
from kentron.views.projection import principal_plane
from kentron.views.sample import sample_by_cluster
from kentron.views.styles import COLORS

if TYPE_CHECKING:
    from kentron.tables.segments import Segments

MAX_ROWS, MAX_COLUMNS = 1_048_576, 16_384
CHART_ROWS = 3000
CHART_SEGMENTS = 28
MARKERS = "circle", "square", "triangle", "diamond"


def write_workbook(file: BinaryIO, labelled: Labelled, segments: Segments | None) -> None:
    table, positions = labelled.table, labelled.table.positions
    height = len(labelled.above()) + (table.n_rows if positions is None else int(positions[-1]) + 1)
    if height > MAX_ROWS or labelled.width >= MAX_COLUMNS:
        raise InputError(
            f"{table.source}: too large for .xlsx, which holds {MAX_ROWS:,} rows of "
            f"{MAX_COLUMNS:,} columns. Write .csv or .parquet instead."
        )
    with TemporaryDirectory() as folder:
        book = Workbook(file, {"constant_memory": True, "tmpdir": folder, "use_zip64": True})
        cells = Cells(book)
        _write_data(book.add_worksheet("data"), cells, labelled)
        if segments is not None:
            sheet = book.add_worksheet("segments")
            _write_segments(sheet, cells, segments)
            chart = _chart(book, cells, segments)
            sheet.insert_chart(segments.n_clusters + len(segments.decisions) + 5, 0, chart)
        try:
            book.close()
        except FileCreateError as error:
            raise error.args[0] from None


def _write_data(sheet: Any, cells: Cells, labelled: Labelled) -> None:
    above, header_at = labelled.above(), labelled.sheet.header_at
    for at, row in enumerate(above):
        cells.put_row(sheet, at, row, "heading" if at == header_at else None)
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
    numeric = [c for c in labelled.table.columns if sheet.is_typed_in and c.is_bare_numbers]
    for block in labelled.blocks():
        block = as_text(labelled.filled(block))
        is_data = block[LABEL].is_not_null().to_numpy()
        columns: list[Any] = [column.to_list() for column in block]
        for column in numeric:
            typed = block[:, column.at]
            values = typed.cast(pl.Float64, strict=False).to_numpy(writable=True)
            if not column.plain:
                values[is_data] = column.values[done : done + is_data.sum()]
            is_number = (
                np.isfinite(values) & typed.str.contains("[0-9]").fill_null(False).to_numpy()
            )
            columns[column.at] = np.where(is_number, values.astype(object), columns[column.at])
        done += int(is_data.sum())
        yield from zip(*columns, strict=True)


def _write_segments(sheet: Any, cells: Cells, segments: Segments) -> None:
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
    for row, decision in enumerate(segments.decisions, len(rows) + 2):
        cells.put(sheet, row, 0, decision)


def _chart(book: Any, cells: Cells, segments: Segments) -> Any:
    """A scatter chart of a sample of the rows, whose points are on a sheet of their own."""
    chosen, weights = sample_by_cluster(segments.labels, segments.sizes, CHART_ROWS)
    names, points = _points(segments, chosen, weights)
    sheet, chart = book.add_worksheet("map"), book.add_chart({"type": "scatter"})
    cells.put_row(sheet, 0, ["cluster", *names], "heading")
    row = 1
    for number in range(min(segments.n_clusters, CHART_SEGMENTS)):
        first = row
        for point in points[segments.labels[chosen] == number].tolist():
            cells.put_row(sheet, row, [number, *point])
            row += 1
        if row > first:
            color = {"color": COLORS[number % len(COLORS)]}
            marker = {"type": MARKERS[number % len(MARKERS)], "size": 5}
            chart.add_series(
                {
                    "name": f"segment {number}",
                    "categories": ["map", first, 1, row - 1, 1],
                    "values": ["map", first, 2, row - 1, 2],
                    "marker": marker | {"fill": color, "border": color},
                }
            )
    # The titles are references, since a name typed here could be taken for a formula.
    for column, set_axis in enumerate([chart.set_x_axis, chart.set_y_axis], 1):
        title = {"name": ["map", 0, column], "name_data": [names[column - 1]]}
        set_axis(title | {"label_position": "low", "major_gridlines": {"visible": False}})
    chart.set_size({"width": 760, "height": 500})
    return chart


def _points(segments: Segments, chosen: Longs, weights: Doubles) -> tuple[list[str], Doubles]:
    """One or two columns as they are; more, on their first two principal components."""
    if len(segments.columns) > 2:
        rows = DenseRows(segments.matrix)
        plane = principal_plane(rows, chosen, weights)
        names = [f"component {n} ({s:.0%} of the variance)" for n, s in enumerate(plane.shares, 1)]
        return names, plane.project_rows(rows, chosen)
    names = [column.label for column in segments.columns]
    pairs = zip(segments.columns, segments.preparation.rules, strict=True)
    axes = [np.nan_to_num(column.values[chosen], nan=rule.median) for column, rule in pairs]
    points = np.column_stack([*axes, segments.labels[chosen]][:2]).astype(np.float64)
    return [*names, "cluster"][:2], points
