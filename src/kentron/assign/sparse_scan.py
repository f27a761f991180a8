"""Scores a sparse row against all the centres at once, with the centres across the lanes."""

from typing import NamedTuple

import numpy as np

from kentron.assign.screen import FAR, ROUNDOFF, TINY
from kentron.kernels.arrays import CACHE_LINE, Doubles, Floats, Ints
from kentron.kernels.jit import helper, kernel
from kentron.kernels.lanes import (
    Lanes,
    fma,
    lane_bits,
    lane_min,
    load,
    lowest_bit,
    minimum,
    splat,
    store,
)
from kentron.kernels.memory import address_of, prefetch, skip
from kentron.kernels.processor import LANES
from kentron.kernels.structs import struct
from kentron.rows.entries import (
    Entries,
    Outline,
    SparseTable,
    expanded_distance,
    read_raw,
    read_row,
    reference_key,
    sort_entries,
)
from kentron.rows.exact import LARGEST, SMALLEST, squared_distance

LINE = CACHE_LINE // 4
ROWS_AHEAD = 2


@struct
class Grid(NamedTuple):
    """The centres in float32, column by column."""

    outline: Outline
    k: int
    pitch: int  # k, in whole tiles
    scale: float
    values: Floats  # -2 * scale * centre j's column f, at f * pitch + j
    norms: Floats  # squared and scaled: infinite for padding, NaN where float32 might overflow


@struct
class Tray(NamedTuple):
    """One thread's scratch space."""

    entries: Entries
    lows: Floats
    candidates: Ints
    floors: Doubles


@kernel
def fill_columns(grid: Grid, width: int, first: int, last: int) -> None:
    """It takes a cache line's worth of centres at a time, so that each line is written once."""
    for start in range(0, grid.k, LINE):
        centers, count = skip(grid.outline.centers, start * width), min(LINE, grid.k - start)
        for f in range(first, last):
            out = skip(grid.values, f * grid.pitch + start)
            for j in range(count):
                out[j] = centers[j * width + f] * grid.scale * -2


@kernel
def fill_norms(grid: Grid, width: int, zeros: Doubles) -> None:
    for j in range(grid.k):
        norm = grid.outline.norms[j]
        if SMALLEST < norm < LARGEST:
            norm = norm * grid.scale * grid.scale
        else:
            norm = squared_distance(skip(grid.outline.centers, j * width), zeros, width, grid.scale)
        grid.norms[j] = norm if norm < FAR * FAR else np.nan


@helper
def scale_entries(entries: Entries, count: int, scale: float) -> float:
    """Fill in the entries' float32 values, and return the row's squared length at that scale."""
    norm = 0.0
    for p in range(count):
        value = entries.values[p] * scale
        entries.scaled[p], norm = value, norm + value * value
    return norm


@helper
def products(entries: Entries, count: int, grid: Floats, pitch: int) -> Lanes:
    """The row's dot products with LANES centres, whose column f starts at grid[f * pitch]."""
    even = odd = splat(np.float32(0))
    for p in range(count):
        even, odd = odd, fma(load(grid, entries.columns[p] * pitch), entries.scaled[p], even)
    return even + odd


@helper
def _screen(grid: Grid, tray: Tray, count: int, width: int) -> int:
    """List the centres that float32 cannot rule out, and return their number."""
    norm = scale_entries(tray.entries, count, grid.scale)
    error = 2 * (count + 8) * ROUNDOFF + (width + 16) * 2.0**-47
    highs = splat(np.float32(np.inf))
    for first in range(0, grid.pitch, LANES):
        dots = products(tray.entries, count, skip(grid.values, first), grid.pitch)
        norms = load(grid.norms, first)
        highs = minimum(fma(norms, 1 + error, dots), highs)
        store(tray.lows, first, fma(norms, 1 - error, dots))
    limit, found = lane_min(highs) + 2 * error * norm + TINY, 0
    for first in range(0, grid.pitch, LANES):
        close = lane_bits(~(load(tray.lows, first) > limit))
        while close:
            j, close = first + lowest_bit(close), close & (close - 1)
            tray.candidates[found] = j
            found += j < grid.k
    return found


@helper
def _narrow(table: SparseTable, outline: Outline, tray: Tray, count: int, found: int) -> int:
    """Keep the candidates that float64 products cannot rule out."""
    ceiling = np.inf
    for place in range(found):
        j = tray.candidates[place]
        center, norm = skip(outline.centers, j * table.width), outline.norms[j]
        squared = expanded_distance(tray.entries, count, center, norm)
        error = (abs(squared) + norm) * (table.width + 16) * 2.0**-51 + table.slack + SMALLEST
        tray.floors[place] = squared - error
        ceiling = squared + error if squared + error < ceiling else ceiling
    kept = 0
    for place in range(found):
        tray.candidates[kept] = tray.candidates[place]
        kept += not tray.floors[place] > ceiling
    return kept


@helper
def _decide(table: SparseTable, outline: Outline, tray: Tray, row: int, found: int) -> int:
    """The reference's choice among the candidates."""
    entries, best, best_rank, least = tray.entries, 0, 2, np.inf
    count = read_raw(table, row, entries)
    sort_entries(entries, count)
    for place in range(found):
        j = tray.candidates[place]
        rank, total = reference_key(table, entries, count, outline, row, j, table.slack > 0)
        if rank < best_rank or (rank == best_rank and total < least):
            best, best_rank, least = j, rank, total
    return best


@kernel
def scan_sparse(
    table: SparseTable, grid: Grid, tray: Tray, first: int, last: int, labels: Ints
) -> None:
    for row in range(first, last):
        ahead = min(row + ROWS_AHEAD, last - 1)
        for p in range(table.starts[ahead], table.starts[ahead + 1]):
            line = address_of(skip(grid.values, table.columns[p * table.column_step] * grid.pitch))
            prefetch(line)
            prefetch(line + CACHE_LINE)
        count = read_row(table, row, tray.entries)
        found = _screen(grid, tray, count, table.width)
        if found > 1:
            found = _narrow(table, grid.outline, tray, count, found)
        labels[row] = (
            tray.candidates[0] if found == 1 else _decide(table, grid.outline, tray, row, found)
        )
