"""Tells the rows of data from the empty rows, totals and notes among them."""

import re
from collections.abc import Callable
from functools import cache

import numpy as np
import polars as pl
from numpy.typing import NDArray

from kentron.kernels.arrays import Doubles
from kentron.tables.errors import quoted
from kentron.tables.read.body import spelled
from kentron.tables.read.numbers import read_numbers
from kentron.tables.read.second_table import second_table, section_starts
from kentron.tables.read.spelling import is_gap, is_number
from kentron.tables.read.subtotals import ROUNDING, bare_subtotals
from kentron.tables.settings import DecimalMark, Reading
from kentron.tables.table import Sheet
from kentron.views.text import counted

LONGEST_FOOTER = 100
LABEL_COLUMNS = 3  # a total's label is in one of the first few
TOTAL = (
    r"(?i)^\s*(?:(?:grand |sub-? ?)?totals?|summe|gesamt|totaal|totale|total général"
    r"|合計|総計|小計|合计|итого):?\s*$"
)
TOTAL_WORD = r"(?i)total|totaal|^sum | sum$|summe|gesamt|ergebnis|итог|[計计]"
FEWEST_SUMMED = 5  # rows, below which a sum may be chance
_STATISTIC = re.compile(
    rf"{TOTAL}|\s*(?:totals?\b.*|sum|mean|median|average|avg\.?|all|overall|count|rows|variance"
    r"|(?:min|max)imum|highest|lowest|std|st(?:d|andard)?\.? ?dev(?:\.|iation)?):?\s*"
)
_REMARK = re.compile(r"[*(©¹†].*|.*\D:.*|(?:\S+\s+){3}.*|\d+ rows?\b.*", re.DOTALL)


def data_rows(
    sheet: Sheet,
    cells: pl.DataFrame,
    marked: NDArray[np.bool_],
    decimal: DecimalMark,
    reading: Reading,
) -> tuple[NDArray[np.bool_], tuple[str, ...]]:
    """Which rows are data, and a note on the others that are not empty.

    `cells` and `marked` are as `body.load` gives them.
    """
    empty = _empty_rows(cells) & ~marked
    if reading.keep_totals:
        return ~empty, ()
    end, notes = second_table(sheet, cells, empty, reading.missing)
    n_below, cells, empty = cells.height - end, cells[:end], empty[:end]

    @cache
    def numbers(name: str) -> Doubles:
        column = cells[name]
        is_text = column.dtype == pl.String
        return read_numbers(column, decimal, ()).values if is_text else column.to_numpy()

    other = _labelled_rows(sheet, cells) & ~empty
    other[_headings(cells, empty)] = True
    other |= _subtotals(cells, numbers, empty | other)
    other |= bare_subtotals(cells, _unlabelled(cells), empty | other, decimal)
    for at in reversed(np.flatnonzero(~empty & ~other)[1:][-LONGEST_FOOTER:].tolist()):
        passed = empty | other
        is_remark = _is_note(cells, at, passed) or _is_statistic(cells, at)
        if not (is_remark or _holds_sums(cells, numbers, at, passed)):
            break
        other[at] = True
    if not (passed := empty | other).all():
        top = int(passed.argmin())  # statistical offices put "World" or "All" first
        other[top] = _holds_sums(cells, numbers, top, passed)
    if other.any():
        # Reports repeat the note, and the row's numbers may be of excluded columns.
        first = _filled(cells, int(other.argmax()))[0]
        label = "" if is_number(first) else f": {quoted(first)}"
        count = counted(int(other.sum()), "row")
        notes += (f"Passed over {count} of totals or notes{label} (--keep-totals).",)
    return np.pad(~empty & ~other, (0, n_below)), notes


def is_empty(text: pl.Expr) -> pl.Expr:
    return text.str.strip_chars().fill_null("") == ""


def _empty_rows(cells: pl.DataFrame) -> NDArray[np.bool_]:
    empty = np.ones(cells.height, bool)
    for column in cells:
        empty &= _blanks(column)
        if not empty.any():
            break
    return empty


def _blanks(column: pl.Series) -> NDArray[np.bool_]:
    test = is_empty(pl.first()) if column.dtype == pl.String else pl.first().is_nan()
    return column.to_frame().select(test).to_series().to_numpy()


def _unlabelled(cells: pl.DataFrame) -> NDArray[np.bool_]:
    """Rows that lack a name or a serial number which many others have."""
    labels = [c for c in cells if c.dtype == pl.String or c.name == "0"][:LABEL_COLUMNS]
    unlabelled = np.zeros(cells.height, bool)
    for blanks in map(_blanks, labels):
        if blanks.mean() < 2 / 3:
            unlabelled |= blanks
    return unlabelled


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
    repeats = _header_repeats(sheet.header or [], cells)
    found[repeats] = True
    for at in repeats[:10_000]:
        found[at - 1] |= at > 0 and _is_title(cells, at - 1)
    return found


def _is_title(cells: pl.DataFrame, at: int) -> bool:
    filled = _filled(cells, at)
    return len(filled) == 1 < cells.width and not is_number(filled[0]) and not is_gap(filled[0])


def _headings(cells: pl.DataFrame, empty: NDArray[np.bool_]) -> NDArray[np.intp]:
    """The first rows of the sections between empty rows, if each is a title."""
    starts = section_starts(empty)
    are_titles = len(starts) > 1 and all(_is_title(cells, at) for at in map(int, starts))
    return starts if are_titles else starts[:0]


def _header_repeats(header: list[str], cells: pl.DataFrame) -> list[int]:
    """Names such as 2024 are loaded as numbers, but a row needs a word to be a header."""
    same, has_word = [], False
    for name, column in zip(header[:50], cells, strict=False):
        if column.dtype == pl.String:  # each of several joined files may start with a BOM
            same.append(pl.col(column.name).fill_null("").is_in([name, f"\ufeff{name}"]))
            has_word |= bool(name)
        elif name.isdecimal() or not name:
            same.append(pl.col(column.name) == float(name or "nan"))
        else:
            return []
    return (
        cells.select(pl.all_horizontal(same).arg_true()).to_series().to_list() if has_word else []
    )


def _subtotals(
    cells: pl.DataFrame, numbers: Callable[[str], Doubles], passed: NDArray[np.bool_]
) -> NDArray[np.bool_]:
    """Rows such as "East Total", if they hold the sums of their group: "Total Wine" does not."""
    named = np.zeros(cells.height, bool)
    for column in cells[:, :LABEL_COLUMNS]:
        if column.dtype == pl.String:
            named |= column.str.contains(TOTAL_WORD).fill_null(False).to_numpy()
    if not (named & ~passed).any() or 2 * named.sum() > len(named):
        return named & passed
    places, is_data = np.flatnonzero(named), ~named & ~passed
    filled, sums = np.zeros((2, len(places)), int)
    for name in _numeric_names(cells, int(places[-1])):
        own = np.nan_to_num(numbers(name)[places])
        with np.errstate(all="ignore"):  # an infinite cell is reported later
            group = np.diff(np.nancumsum(numbers(name) * is_data)[places], prepend=0)
        filled += own != 0
        sums += (own != 0) & np.isclose(group, own, rtol=ROUNDING, atol=0)
    ends = np.cumsum(is_data)[places]
    # Some cells may be averages, but in a short group one cell may match by chance.
    needed = np.where(np.diff(ends, prepend=0) < FEWEST_SUMMED, filled // 2 + 1, filled / 2)
    # The totals of larger groups follow straight on.
    found = np.isin(ends, ends[sums >= np.maximum(needed, 1)])
    named[places] = found & (found.mean() >= 0.5)  # a few among many are chance too
    return named


def _numeric_names(cells: pl.DataFrame, at: int) -> list[str]:
    """The columns that may have a number in this row."""
    return [c.name for c in cells if c.dtype != pl.String or is_number(c[at] or "")]


def _texts(row: list[str | float | None]) -> list[str]:
    return [cell for cell in map(spelled, row) if cell.strip() not in ("", "nan")]


def _filled(cells: pl.DataFrame, at: int) -> list[str]:
    return _texts(list(cells.row(at)))


def _is_note(cells: pl.DataFrame, at: int, passed: NDArray[np.bool_]) -> bool:
    """A remark alone in its row, a "Source:" with its value, or words below a gap or a total."""
    filled = _filled(cells, at)
    if len(filled) == 2 < cells.width and filled[0].rstrip().endswith(":"):
        return True
    if all(map(is_gap, filled)) or any(is_number(cell) and " row" not in cell for cell in filled):
        return False
    if len(filled) == 1 and _REMARK.fullmatch(filled[0]):
        return True
    # Data may spell out its gaps, or be lists and truths alone.
    is_unlike_data = len(filled) == 1 or any(map(is_number, _filled(cells, int(passed.argmin()))))
    start = next((row + 1 for row in range(at)[::-1][:LONGEST_FOOTER] if passed[row]), None)
    is_set_apart = start is not None and (
        at - start < 10 or not any(map(is_number, _filled(cells, start + 1)))  # a long legend
    )
    return is_set_apart and is_unlike_data and not any(map(is_gap, filled))


def _is_statistic(cells: pl.DataFrame, at: int) -> bool:
    for column in cells[:, :LABEL_COLUMNS]:
        label = column[at]
        if isinstance(label, str) and (column == label).sum() == 1:
            near = column[max(at - 5, 0) : at + 6].str.to_lowercase()
            extremes = {"min", "max"}  # either alone is somebody's name
            if _STATISTIC.fullmatch(label) or (label.lower() in extremes <= set(near)):
                return True
    return False


def _holds_sums(
    cells: pl.DataFrame, numbers: Callable[[str], Doubles], at: int, passed: NDArray[np.bool_]
) -> bool:
    """Whether most of a row's numbers are sums of the other rows. The rest may be averages."""
    others = ~passed
    others[at] = False
    sums = misses = 0
    is_telling = False  # single digits match by chance
    for name in _numeric_names(cells, at):
        values = numbers(name)
        if np.isnan(values[at]) or values[at] == 0:
            continue
        if np.isclose(np.nansum(values[others]), values[at], rtol=ROUNDING, atol=0):
            sums += 1
            is_telling |= abs(values[at]) not in range(10)
        elif (misses := misses + 1) > sums + 1:
            return False
    return is_telling and sums > max(misses, 1) and int(others.sum()) >= FEWEST_SUMMED
