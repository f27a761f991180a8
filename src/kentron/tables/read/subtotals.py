"""Finds the subtotals that have no label, by their sums alone."""

import math

import numpy as np
import polars as pl
from numpy.typing import NDArray

from kentron.kernels.arrays import Doubles
from kentron.tables.read.header import LOOKED_AT_COLUMNS
from kentron.tables.read.numbers import read_numbers
from kentron.tables.settings import DecimalMark

ROUNDING = 0.005  # a total is of the amounts before they were rounded for show
FIRST_ROWS = 2000  # a table with no subtotal among them is searched no further
CONVINCING = math.log(1000)  # the odds against chance


def bare_subtotals(
    cells: pl.DataFrame,
    unlabelled: NDArray[np.bool_],
    passed: NDArray[np.bool_],
    decimal: DecimalMark,
) -> NDArray[np.bool_]:
    """The unlabelled rows that hold the sums of the rows since the last such row, or the top."""
    for end in sorted({min(FIRST_ROWS, cells.height), cells.height}):
        places = np.flatnonzero(unlabelled[:end] & ~passed[:end]).tolist()
        found = []
        if places:
            values = _numbers(cells[:end, :LOOKED_AT_COLUMNS], decimal)
            values[passed[:end]] = np.nan
            with np.errstate(all="ignore"):  # an infinite cell is reported later
                found = _chain(values, places, passed)
        if not found:
            break
    is_subtotal = np.zeros(cells.height, bool)
    is_subtotal[found] = True
    return is_subtotal


def _numbers(cells: pl.DataFrame, decimal: DecimalMark) -> Doubles:
    columns = (read_numbers(c, decimal, ()).values if c.dtype == pl.String else c for c in cells)
    return np.column_stack(list(columns))


def _chain(values: Doubles, places: list[int], passed: NDArray[np.bool_]) -> list[int]:
    """Empty unless the matches are, taken together, too good for chance."""
    found: list[int] = []
    running = np.zeros(values.shape[1])
    starts: dict[int, Doubles] = {}  # the running sums at the last total of each level
    start = done = level = tries = 0
    evidence = 0.0
    for at in places:
        running = running + np.nansum(values[done:at], axis=0)
        n_rows = at - start - np.count_nonzero(passed[start:at])
        level = 0 if n_rows else level + 1  # the totals of larger groups follow straight on
        tries, done, own = tries + 1, at, values[at]
        filled = np.count_nonzero(np.nan_to_num(own))
        for sums in running - starts.get(level, 0), running:
            errors = np.abs(sums / own - 1)
            if 2 * np.count_nonzero(errors <= ROUNDING) > filled:  # the rest may be averages
                if n_rows > 1 and evidence < CONVINCING:  # one row may merely be repeated
                    evidence += _surprise(values, at, errors) - math.log(tries)
                starts |= dict.fromkeys(range(level + 1), running)
                found.append(at)
                start, done, tries = at + 1, at + 1, 0
                break
    return found if evidence >= CONVINCING else []


def _surprise(values: Doubles, at: int, errors: Doubles) -> float:
    """The log of the odds against the row's matches: low for few digits, or a common value."""
    total = 0.0
    for column, own, error in zip(values[:FIRST_ROWS].T, values[at], errors, strict=True):
        if error <= ROUNDING:
            digits = int(f"{abs(own):.9e}"[:11].replace(".", "").rstrip("0"))
            repeats = np.count_nonzero(column == own) - (at < FIRST_ROWS)
            total += math.log(min(digits, 1 / np.float64(max(error, repeats / len(column)))))
        elif not np.isnan(error):
            total -= math.log(4)
    return total
