"""Tells the rows of data from the empty rows, totals and notes among them."""

import re

import numpy as np
import polars as pl
from numpy.typing import NDArray

from kentron.tables.errors import quoted
from kentron.tables.read.numbers import read_numbers
from kentron.tables.read.spelling import is_gap, is_number
from kentron.tables.settings import DecimalMark
from kentron.tables.table import Sheet
from kentron.views.text import counted

LONGEST_FOOTER = 100
LABEL_COLUMNS = 3  # a total's label is in one of the first few
TOTAL = (
    r"(?i)^\s*(?:(?:grand |sub-? ?)?totals?|summe|gesamt|totaal|totale|total général"
    r"|合計|総計|小計|合计|итого):?\s*$"
)
_STATISTIC = re.compile(rf"{TOTAL}|\s*(?:totals?\b.*|sum|mean|median|average|avg\.?|all):?\s*")
_REMARK = re.compile(r"[*(©¹†].*|.*\D:.*|(?:\S+\s+){3}.*|\d+ rows?\b.*", re.DOTALL)


def data_rows(
    sheet: Sheet,
    cells: pl.DataFrame,
    marked: NDArray[np.bool_],
    decimal: DecimalMark,
    keep_totals: bool,
) -> tuple[NDArray[np.bool_], tuple[str, ...]]:
    """Which rows are data, and a note on the others that are not empty.

    `cells` and `marked` are as `body.load` gives them.
    """
    empty = _empty_rows(cells) & ~marked
    if keep_totals:
        return ~empty, ()
    other = _labelled_rows(sheet, cells) & ~empty
    for at in reversed(np.flatnonzero(~empty & ~other)[1:][-LONGEST_FOOTER:].tolist()):
        above = ~empty[:at] & ~other[:at]
        if not (_is_note(cells, at, empty) or _is_summary(cells, at, above, decimal)):
            break
        other[at] = True
    notes: tuple[str, ...] = ()
    if other.any():
        first = quoted(", ".join(_filled(cells, int(other.argmax()))))
        count = counted(int(other.sum()), "row")
        notes = (f"Passed over {count} of totals or notes: {first} (--keep-totals).",)
    return ~empty & ~other, notes


def is_empty(text: pl.Expr) -> pl.Expr:
    return text.str.strip_chars().fill_null("") == ""


def _empty_rows(cells: pl.DataFrame) -> NDArray[np.bool_]:
    empty = np.ones(cells.height, bool)
    for column in cells:
        is_text = column.dtype == pl.String
        test = is_empty(pl.first()) if is_text else pl.first().is_nan()
        empty &= column.to_frame().select(test).to_series().to_numpy()
        if not empty.any():
            break
    return empty


def _labelled_rows(sheet: Sheet, cells: pl.DataFrame) -> NDArray[np.bool_]:
    """Totals, comments and repeats of the header, wherever they are."""
    texts = [column for column in cells[:, :LABEL_COLUMNS] if column.dtype == pl.String]
    found = np.zeros(cells.height, bool)
    for column in texts:
        totals = column.str.contains(TOTAL).fill_null(False).to_numpy()
        # Many are a category, and one alone in the middle is somebody's name.
        if 3 * totals.sum() <= len(totals) and (totals.sum() > 1 or totals[:1].any()):
            found |= totals
    if cells.dtypes[0] == pl.String:
        marked = cells.with_row_index("at").filter(pl.col("0").str.contains("^(?:#|```)"))
        for at, *row in marked.head(10_000).iter_rows():
            found[at] |= len(_texts(row)) == 1
    if sheet.header and all(dtype == pl.String for dtype in cells.dtypes):
        same = [pl.col(str(at)).fill_null("") == name for at, name in enumerate(sheet.header[:50])]
        found |= cells.select(pl.all_horizontal(same)).to_series().to_numpy()
    return found


def _texts(row: list[str | float | None]) -> list[str]:
    spelled = (f"{cell:.15g}" if isinstance(cell, float) else cell or "" for cell in row)
    return [cell for cell in spelled if cell.strip() not in ("", "nan")]


def _filled(cells: pl.DataFrame, at: int) -> list[str]:
    return _texts(list(cells.row(at)))


def _is_note(cells: pl.DataFrame, at: int, empty: NDArray[np.bool_]) -> bool:
    """A remark alone in its row, a "Source:" with its value, or words below an empty row."""
    filled = _filled(cells, at)
    if not filled or len(filled) > 2:
        return False
    if len(filled) == 2:
        return cells.width > 2 and filled[0].rstrip().endswith(":")
    if is_gap(filled[0]) or (is_number(filled[0]) and " row" not in filled[0]):
        return False
    return bool(empty[max(at - 10, 0) : at].any() or _REMARK.fullmatch(filled[0]))


def _is_summary(
    cells: pl.DataFrame, at: int, above: NDArray[np.bool_], decimal: DecimalMark
) -> bool:
    """A last row named as a statistic, or one that holds the sums of the rows above it."""
    for column in cells[:, :LABEL_COLUMNS]:
        label = column[at]
        if isinstance(label, str) and _STATISTIC.fullmatch(label) and (column == label).sum() == 1:
            return True
    sums = 0
    for column in cells:
        if column.dtype != pl.String:
            values = column.to_numpy()
        elif is_number(column[at] or ""):
            values = read_numbers(column, decimal, ()).values
        else:
            continue
        if np.isnan(values[at]) or values[at] == 0:
            continue
        if not np.isclose(np.nansum(values[:at][above]), values[at], rtol=1e-6, atol=0):
            return False
        sums += 1
    return sums >= 2 and int(above.sum()) >= 5
