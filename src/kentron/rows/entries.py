"""Kernels that read and measure the rows of a CSR matrix, whose entries may be in any order."""

from typing import NamedTuple

import numpy as np

from kentron.kernels.arrays import Doubles, Floats, Ints, Longs
from kentron.kernels.jit import Routine, helper, invoke, kernel
from kentron.kernels.lanes import lane_sum
from kentron.kernels.memory import skip
from kentron.kernels.structs import struct
from kentron.rows.cosine import dot_scale, unit_factor
from kentron.rows.exact import (
    LARGEST,
    SMALLEST,
    kept_term,
    reference_distance,
    rescued_distance,
    squared_distance,
)
from kentron.rows.stored import load_stored
from kentron.rows.totals import EXTRA, WEIGHT, Ledger, note_loss

# A centre with up to this many values other than zero has their columns listed.
LISTED = 512


@struct
class SparseTable(NamedTuple):
    width: int
    starts: Longs
    columns: Ints  # every `column_step`th, so that 64-bit indices are read in place
    column_step: int
    values: int  # their address
    itemsize: int
    read: int  # a Routine
    factors: Doubles  # as in a Source
    slack: float
    weighted: bool
    weights: Doubles


@struct
class Entries(NamedTuple):
    """One thread's scratch space: a row's entries, and room to align them with a centre's."""

    columns: Ints
    values: Doubles
    scaled: Floats
    row_side: Doubles
    center_side: Doubles


@struct
class Outline(NamedTuple):
    """Dense centres, with what it takes to measure sparse rows against them."""

    centers: Doubles
    norms: Doubles  # squared
    counts: Ints  # of the values other than zero, or more than LISTED
    listed: Ints


@Routine
def read_values(stored: int, address: int, itemsize: int, count: int, out: Doubles) -> None:
    for p in range(count):
        out[p] = lane_sum(load_stored(stored, address + p * itemsize, 1))


@helper
def read_raw(table: SparseTable, row: int, out: Entries) -> int:
    """Read a row's entries as they are stored, and return their number."""
    start, count = table.starts[row], table.starts[row + 1] - table.starts[row]
    invoke(table.read, 0, table.values + start * table.itemsize, table.itemsize, count, out.values)
    for p in range(count):
        out.columns[p] = table.columns[(start + p) * table.column_step]
    return count


@helper
def read_row(table: SparseTable, row: int, out: Entries) -> int:
    """Like `read_raw`, but at unit length for the cosine metric."""
    count = read_raw(table, row, out)
    if table.slack:
        for p in range(count):
            out.values[p] = out.values[p] * table.factors[row] * table.factors[row]
    return count


@helper
def sort_entries(entries: Entries, count: int) -> None:
    """Shell sort by column."""
    columns, values, gap = entries.columns, entries.values, count
    while gap > 1:
        gap = gap // 3 + (gap < 3)
        for p in range(gap, count):
            column, value, place = columns[p], values[p], p
            while place >= gap and columns[place - gap] > column:
                columns[place], values[place] = columns[place - gap], values[place - gap]
                place -= gap
            columns[place], values[place] = column, value


@helper
def align(entries: Entries, count: int, outline: Outline, j: int, width: int) -> int:
    """Lay sorted entries beside centre j, leaving out columns where both are known to be zero."""
    center, listed = skip(outline.centers, j * width), skip(outline.listed, j * LISTED)
    short, length, p, q = outline.counts[j] <= LISTED, 0, 0, 0
    others = outline.counts[j] if short else width
    while p < count or q < others:
        ours = entries.columns[p] if p < count else width
        theirs = width if q == others else listed[q] if short else q
        entries.row_side[length] = entries.values[p] if ours <= theirs else 0.0
        entries.center_side[length] = center[min(ours, theirs)]
        length, p, q = length + 1, p + (ours <= theirs), q + (theirs <= ours)
    return length


@helper
def reference_key(
    table: SparseTable,
    entries: Entries,
    count: int,
    outline: Outline,
    row: int,
    j: int,
    by_dot: bool,
) -> tuple[int, float]:
    """What the reference compares, for sorted entries: raw ones if it goes by the dot product.

    Columns where row and centre are both zero add nothing to its sums.
    """
    if not by_dot:
        length = align(entries, count, outline, j, table.width)
        return reference_distance(entries.row_side, entries.center_side, length)
    center, scale, total = (
        skip(outline.centers, j * table.width),
        dot_scale(table.factors[row]),
        0.0,
    )
    for p in range(count):
        total -= entries.values[p] * scale * center[entries.columns[p]]
    return 0, total


@kernel
def reference_keys(
    table: SparseTable,
    entries: Entries,
    outline: Outline,
    rows: Longs,
    centers: Longs,
    pairs: int,
    by_dot: bool,
    keys: Doubles,
) -> None:
    for pair in range(pairs):
        row = rows[pair]
        count = read_raw(table, row, entries) if by_dot else read_row(table, row, entries)
        sort_entries(entries, count)
        rank, total = reference_key(table, entries, count, outline, row, centers[pair], by_dot)
        keys[2 * pair], keys[2 * pair + 1] = rank, total


@helper
def expanded_distance(entries: Entries, count: int, center: Doubles, norm: float) -> float:
    """The squared distance, in the time of the row alone. Its error grows with `norm`."""
    near = covered = 0.0
    for p in range(count):
        value = center[entries.columns[p]]
        near += (entries.values[p] - value) * (entries.values[p] - value)
        covered += value * value
    return near + (norm - covered)


@helper
def _is_accurate(squared: float, norm: float) -> bool:
    return max(SMALLEST, norm * 2.0**-8) < squared < LARGEST


@kernel
def trace(outline: Outline, first: int, last: int, width: int, zeros: Doubles) -> None:
    """Fill in the outline of centres first to last."""
    for j in range(first, last):
        center, count, f = skip(outline.centers, j * width), 0, 0
        while f < width and count <= LISTED:
            if center[f] != 0:
                outline.listed[j * LISTED + min(count, LISTED - 1)] = f
                count += 1
            f += 1
        outline.counts[j], outline.norms[j] = count, squared_distance(center, zeros, width, 1.0)


@kernel
def survey(
    table: SparseTable, entries: Entries, first: int, last: int, seen: Ints, zeros: Doubles
) -> tuple[float, bool]:
    """The largest magnitude, or infinity if any is not finite, and whether a row repeats a column.

    It also finds the factors. seen[column] is 1 + the last row that had the column.
    """
    largest, repeats = 0.0, False
    for row in range(first, last):
        count = read_raw(table, row, entries)
        for p in range(count):
            size, column = abs(entries.values[p]), entries.columns[p]
            largest = max(largest, size) if size < np.inf else np.inf
            repeats |= seen[column] == row + 1
            seen[column] = row + 1
        if table.slack:
            table.factors[row] = unit_factor(entries.values, zeros, count)
    return largest, repeats


@kernel
def sum_distances(
    table: SparseTable,
    entries: Entries,
    first: int,
    last: int,
    outline: Outline,
    labels: Ints,
    scale: float,
    keep: bool,
    kept: Floats,
) -> float:
    width, total = table.width, 0.0
    for row in range(first, last):
        weight, term, j = table.weights[row] if table.weighted else 1.0, 0.0, labels[row]
        if weight > 0:
            count, norm = read_row(table, row, entries), outline.norms[j]
            term = expanded_distance(entries, count, skip(outline.centers, j * width), norm)
            if _is_accurate(term, norm):
                term = term * scale * scale
            else:
                sort_entries(entries, count)
                length = align(entries, count, outline, j, width)
                term = squared_distance(entries.row_side, entries.center_side, length, scale)
        total += weight * term
        if keep:
            kept[row] = kept_term(term, table.slack * scale * scale)
    return total


@kernel
def all_distances(
    table: SparseTable,
    entries: Entries,
    first: int,
    last: int,
    outline: Outline,
    k: int,
    out: Doubles,
) -> None:
    width = table.width
    for row in range(first, last):
        count = read_row(table, row, entries)
        sort_entries(entries, count)
        for j in range(k):
            norm, scale = outline.norms[j], 1.0
            squared = expanded_distance(entries, count, skip(outline.centers, j * width), norm)
            if not _is_accurate(squared, norm):
                length = align(entries, count, outline, j, width)
                squared, scale = rescued_distance(entries.row_side, entries.center_side, length)
            out[row * k + j] = np.sqrt(squared) / scale


@helper
def _add_entries(line: Doubles, entries: Entries, count: int, scale: float, factor: float) -> float:
    mass = 0.0
    for p in range(count):
        value = entries.values[p] * scale
        line[entries.columns[p]] += factor * value
        mass += abs(value)
    return mass


@kernel
def tally(
    table: SparseTable,
    ledger: Ledger,
    entries: Entries,
    first: int,
    last: int,
    low: int,
    high: int,
    change: Doubles,
) -> None:
    """`Rows.tally` for sparse rows first to last, and clusters low to high."""
    width, scale = table.width, ledger.frame.scale
    for row in range(first, last):
        to, away = ledger.labels[row], ledger.counted[row]
        weight = table.weights[row] if table.weighted else 1.0
        if high - low == ledger.k:
            ledger.counted[row] = to
        if to == away or weight == 0 or not (low <= to < high or low <= away < high):
            continue
        count = read_row(table, row, entries)
        if low <= to < high:
            line = skip(change, to * (width + EXTRA))
            _add_entries(line, entries, count, scale, weight)
            line[width + WEIGHT] += weight
        if low <= away < high:
            line = skip(change, away * (width + EXTRA))
            note_loss(skip(line, width), weight, _add_entries(line, entries, count, scale, -weight))
