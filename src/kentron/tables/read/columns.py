"""Works out what each column of a sheet holds."""

from dataclasses import dataclass, field, replace
from itertools import islice

import numpy as np
import polars as pl
from numpy.typing import NDArray

from kentron.kernels.arrays import Doubles, Longs
from kentron.rows.frames import spread_over
from kentron.tables.errors import quoted
from kentron.tables.read.numbers import (
    are_dotted_dates,
    digits_of,
    evidence_in,
    filled_cells,
    is_padded,
    named_numbers,
    read_numbers,
)
from kentron.tables.read.spelling import DATE, SHORT_DATE, TRUTHS
from kentron.tables.settings import DecimalMark, Reading
from kentron.tables.table import Column, Sheet
from kentron.views.text import counted

PROBE_ROWS = 2000
LARGEST = 1e150  # beyond it a square overflows, and no measurement is so large
FEW_BAD = 0.1  # a larger share of other cells makes it a column of codes, like ticket numbers
DECIMAL_COMMA = "Read the comma as the decimal mark (--decimal)."
VECTOR = r"^\[\s*-?[0-9.][-+0-9.eE,\s]*\]$"


@dataclass(frozen=True)
class ColumnReader:
    """Each method takes a `blank` column, with only its name and place, and fills it in."""

    sheet: Sheet
    reading: Reading
    decimal: DecimalMark | None  # of the whole file
    points_may_group: bool
    positions: Longs | None
    notes: list[str] = field(default_factory=list)

    def read(self, blank: Column, cells: pl.Series) -> list[Column]:
        dtype = cells.dtype
        if dtype.is_numeric() or dtype == pl.Boolean:
            values = cells.cast(pl.Float64).to_numpy()
            return [self._numbers(replace(blank, plain=True), cells, values)]
        if isinstance(dtype, pl.List | pl.Array) and dtype.inner.is_numeric():
            return self._vector(blank, cells)
        if dtype != pl.String:
            return [replace(blank, kind="dates" if dtype.is_temporal() else "text")]

        typed = cells.drop_nulls()
        probe = filled_cells(typed[spread_over(len(typed), PROBE_ROWS)], self.reading.missing)
        if probe.null_count() == len(probe):  # the probe may have missed a few
            probe = filled_cells(typed, self.reading.missing)
        probe = probe.drop_nulls()
        if probe.is_empty():
            return [blank]
        if probe.str.contains(VECTOR).all():
            items = cells.str.extract_all(r"[-+0-9.eE]+")
            return self._vector(blank, items.cast(pl.List(pl.Float64), strict=False))
        return [self._text(blank, cells, probe)]

    def _text(self, blank: Column, cells: pl.Series, probe: pl.Series) -> Column:
        if probe.str.to_lowercase().is_in(list(TRUTHS)).all():
            words = cells.str.strip_chars().str.to_lowercase()
            flags = words.replace_strict(TRUTHS, default=None).to_numpy()
            return self._numbers(blank, cells, flags)
        digits = digits_of(probe)
        if 2 * len(digits) < len(probe):
            are_dates = 2 * probe.str.contains(f"{DATE}|{SHORT_DATE}").sum() > len(probe)
            return replace(blank, kind="dates" if are_dates else "text")

        decimal, column = self._decimal(blank, digits)
        found = read_numbers(cells, decimal, self.reading.missing)
        n_bad, n_good = int(found.bad.sum()), int(np.count_nonzero(~np.isnan(found.values)))
        if n_bad > max(FEW_BAD * (n_bad + n_good), 2) or n_bad > n_good:
            example = quoted(cells[int(found.bad.argmax())])
            doubt = (
                f"{quoted(blank.label)} is taken for text, since {n_bad:,} of its "
                f"{counted(n_bad + n_good, 'cell')} are not numbers of one format and unit, such "
                f"as {example}. To use it, correct them or name them with --missing."
            )
            return replace(blank, kind="text", doubt=doubt)
        padded = (
            bool(is_padded(pl.concat([digits, probe])).any())
            and not digits.str.contains("[.,]").any()
        )
        column = replace(column, unit=found.unit, padded=padded, dated=are_dotted_dates(probe))
        return self._numbers(column, cells, found.values, found.bad, decimal)

    def _decimal(self, blank: Column, digits: pl.Series) -> tuple[DecimalMark, Column]:
        """The column's own cells settle its decimal mark, or else those of the other columns."""
        evidence = evidence_in(digits)
        typed = islice(self.sheet.typed or [], len(self.sheet.above), PROBE_ROWS)
        if any(isinstance(row[blank.at], float) and row[blank.at] % 1 for row in typed):
            return ".", blank
        known = self.reading.decimal or evidence.mark() or self.decimal
        if known == "," and not self.reading.decimal:
            self.notes.append(DECIMAL_COMMA)
            if not evidence.mark() and "." in (cell := evidence.unclear or ""):
                self.notes.append(
                    f"Read {quoted(cell)} in {quoted(blank.label)} as {cell.replace('.', '')}, "
                    "since other columns have decimal commas (--decimal)."
                )
        if known or evidence.unclear is None:
            return known or ".", blank
        cell, delimiter = evidence.unclear, self.sheet.delimiter
        if "." in cell and not self.points_may_group:
            return ".", blank
        if delimiter == ",":  # where the comma is the decimal mark, spreadsheets save with ;
            self.notes.append("Read commas within numbers as thousands marks (--decimal).")
            return ".", blank
        whole, fraction = cell.replace(",", "").replace(".", ""), cell.replace(",", ".")
        fault = (
            f"{self.sheet.source}, column {quoted(blank.label)}: {quoted(cell)} could be "
            f"{whole} or {float(fraction):g}. Pass --decimal . or --decimal ,"
        )
        return ".", replace(blank, fault=fault)

    def _numbers(
        self,
        blank: Column,
        cells: pl.Series,
        values: Doubles,
        bad: NDArray[np.bool_] | None = None,
        decimal: DecimalMark | None = None,
    ) -> Column:
        marks = self.reading.missing
        named = named_numbers(marks, decimal or self.decimal or ".") if marks else []
        if stand_ins := [v for v in named if (values == v).any()]:
            values = np.where(np.isin(values, stand_ins), np.nan, values)
        low, high = np.fmin.reduce(values), np.fmax.reduce(values)
        if max(-low, high) > LARGEST:
            huge = np.abs(values) > LARGEST
            bad = huge if bad is None else bad | huge
            values = np.where(huge, np.nan, values)
        fault = blank.fault
        if bad is not None and bad.any():
            fault = self._bad_cells(blank, cells, bad)
        elif np.isnan(low):
            return blank
        return replace(blank, kind="numbers", values=values, fault=fault)

    def _bad_cells(self, blank: Column, cells: pl.Series, bad: NDArray[np.bool_]) -> str:
        row, others = int(bad.argmax()), int(bad.sum()) - 1
        cell, name = quoted(str(cells[row]).strip()), quoted(blank.label)
        more = f", nor {'is' if others == 1 else 'are'} {others:,} more of its cells" * (others > 0)
        may_be_name = row == 0 and not others and self.sheet.is_typed_in
        skip = len(self.sheet.above)
        or_header = f" If the names are here, pass --skip {skip}." * may_be_name
        return (
            f"{self._place(row)}, column {name}: {cell} is not a number like the others{more}. "
            f"Correct it, or pass --missing {cell} or --exclude {name}.{or_header}"
        )

    def _place(self, row: int) -> str:
        sheet = self.sheet
        if not sheet.is_typed_in:
            return f"{sheet.source}, row {row}"
        at = row if self.positions is None else int(self.positions[row])
        return f"{sheet.source}, {sheet.place(at)}"

    def _vector(self, blank: Column, cells: pl.Series) -> list[Column]:
        """An embedding becomes a column for each of its numbers."""
        lists = cells.cast(pl.List(pl.Float64))
        lengths = lists.list.len().fill_null(0)
        width = lengths.mode().sort()[-1]
        if width < 2 or (lengths != width).sum() > FEW_BAD * len(lengths):
            return [replace(blank, kind="text")]
        whole = (lengths == width).to_numpy()
        values = np.full((len(lists), width), np.nan, order="F")
        values[whole] = lists.filter(whole).explode().to_numpy().reshape(-1, width)
        fault = None
        if (bad := ~(np.abs(values) <= LARGEST).all(axis=1)).any():
            fault = (
                f"{self._place(int(bad.argmax()))}, column {quoted(blank.label)}: not a list of "
                f"{width} numbers like the others. Correct it, or remove the row."
            )
        column = replace(blank, kind="numbers", vector=blank.label, fault=fault)
        return [
            replace(column, name=f"{blank.name}[{at}]", values=view)
            for at, view in enumerate(values.T)
        ]
