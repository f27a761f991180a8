"""Reads Excel and OpenDocument workbooks."""

import io
import zipfile
import zlib
from dataclasses import replace
from typing import Any

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    SheetTypeEnum,
    SheetVisibleEnum,
    load_workbook,
)

from kentron.tables.errors import InputError, listing, quoted
from kentron.tables.read.body import body_of
from kentron.tables.read.header import Row
from kentron.tables.read.layout import HEAD_ROWS, find_layout
from kentron.tables.read.spelling import is_number
from kentron.tables.settings import Reading
from kentron.tables.table import Sheet, name_key

MAX_UNPACKED = 2 * 2**30  # bytes; a million rows of 40 numbers take about 1.5 GiB
MAX_CELLS = 10**8  # in the rectangle that a sheet's cells span, all of which is held in memory
UNPACKING_ERRORS = zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError


def read_workbook(source: str, data: bytes, reading: Reading) -> Sheet:
    try:
        _check_size(source, data)
        book = load_workbook(io.BytesIO(data))
        chosen = _choose_sheet(source, book, reading.sheet)
        _check_reach(source, chosen)
        typed: list[list[Any]] = chosen.to_python(skip_empty_area=False, preserve_errors=True)
    except InputError:
        raise
    except (CalamineError, *UNPACKING_ERRORS) as error:
        raise InputError(
            f"{source}: not a workbook that can be read ({error}). "
            "Save it again as .xlsx or .csv, with no password."
        ) from None
    head = [_as_text(row) for row in typed[: reading.skip + HEAD_ROWS]]
    layout = find_layout(source, head, reading)
    sheet = layout.sheet(source, head, body_of(map(_as_text, typed[layout.start :]), layout.width))
    notes = sheet.notes
    # Reports repeat the note, so it names no hidden sheet.
    shown = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
    if len(shown) > 1 and reading.sheet is None:
        others = listing([quoted(name) for name in shown if name != chosen.name], "or")
        notes = (f"Read the sheet {quoted(chosen.name)}, not {others} (--sheet).", *notes)
    return replace(sheet, typed=typed, notes=notes)


def _check_size(source: str, data: bytes) -> None:
    if not zipfile.is_zipfile(io.BytesIO(data)):  # .xls is not packed
        return
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        unpacked = sum(member.file_size for member in archive.infolist())
        if unpacked > MAX_UNPACKED:
            raise InputError(
                f"{source}: it unpacks to {unpacked / 2**30:.1f} GiB, and the limit is "
                f"{MAX_UNPACKED / 2**30:g} GiB. Save the table as CSV or Parquet."
            )


def _check_reach(source: str, sheet: CalamineSheet) -> None:
    """Calamine limits the rectangle that the cells span, but not its distance from the corner."""
    row, column = (last + 1 for last in sheet.end or (0, 0))
    if row * column > MAX_CELLS:
        raise InputError(
            f"{source}: the sheet reaches row {row:,} and column {column:,}, and the limit is "
            f"{MAX_CELLS:,} cells. Delete its stray cells, or save the table as CSV."
        )


def _choose_sheet(source: str, book: CalamineWorkbook, wanted: str | None) -> CalamineSheet:
    sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    if wanted is None:
        names = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
    else:
        names = [sheet.name for sheet in sheets if name_key(sheet.name) == name_key(wanted)]
    if not names:
        choices = listing([quoted(sheet.name) for sheet in sheets], "or")
        raise InputError(f"{source}: it has no such sheet. Pass --sheet with {choices}.")
    loaded = [book.get_sheet_by_name(name, load_merged_cells=False) for name in names]
    sizes = [_numbers_in(sheet) for sheet in loaded]
    return next(sheet for sheet, size in zip(loaded, sizes, strict=True) if 2 * size >= max(sizes))


def _numbers_in(sheet: CalamineSheet) -> float:
    """An estimate, from the first rows."""
    rows = [_as_text(row) for row in sheet.to_python(nrows=50)]
    return sum(is_number(cell) for row in rows for cell in row) * sheet.height / max(len(rows), 1)


def _as_text(row: list[Any]) -> Row:
    return [cell if type(cell) is str else _cell_text(cell) for cell in row]


def _cell_text(cell: object) -> str:
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0")
    return cell.value if isinstance(cell, CellError) else str(cell)
