"""Kernels that measure rows in float64."""

from typing import NamedTuple

import numpy as np

from kentron.kernels.arrays import Doubles, Ints
from kentron.kernels.jit import invoke, kernel
from kentron.kernels.memory import skip
from kentron.kernels.structs import struct
from kentron.rows.cosine import DIRECTION_GRID, unit_factor
from kentron.rows.source import Frame, Source, read_batch


@struct
class Table(NamedTuple):
    """Rows with their weights, as kernels see them."""

    source: Source
    plain: Frame  # changes nothing
    weighted: bool
    weights: Doubles


@kernel
def find_factors(table: Table, batch: Doubles, first: int, last: int, factors: Doubles) -> None:
    source = table.source
    for start in range(first, last, source.batch):
        for r in range(read_batch(source, table.plain, start, last, batch)):
            row = skip(batch, r * source.pitch)
            factors[start + r] = unit_factor(row, table.plain.offset, source.width)


@kernel
def widen_extent(
    table: Table, batch: Doubles, first: int, last: int, low: Doubles, high: Doubles
) -> None:
    """Stretch each column's range over the rows that have weight."""
    source = table.source
    for start in range(first, last, source.batch):
        for r in range(read_batch(source, table.plain, start, last, batch)):
            if not table.weighted or table.weights[start + r] > 0:
                for f in range(source.width):
                    value = batch[r * source.pitch + f]
                    low[f], high[f] = min(low[f], value), max(high[f], value)


@kernel
def collect_distinct(
    table: Table,
    batch: Doubles,
    rows: Ints,
    count: int,
    found: Doubles,
    size: int,
    wanted: int,
    slots: Ints,
    slot_bits: int,
) -> int:
    """Append to found[:size] each of `rows` that has weight and is new, up to `wanted` in all.

    `slots` is a hash table of places in `found`, with -1 where it is free. Returns the new size.
    """
    source, width = table.source, table.source.width
    grid = DIRECTION_GRID if source.slack else -0.0
    for start in range(0, count, source.batch):
        listed, length = skip(rows, start), min(source.batch, count - start)
        invoke(source.read_doubles, 0, source, table.plain, listed, length, batch)
        for r in range(length):
            if size == wanted or (table.weighted and table.weights[listed[r]] == 0):
                continue
            row, digest = skip(batch, r * source.pitch), 0
            for f in range(width):
                digest = (
                    digest ^ int(np.float64(row[f] + grid).view(np.int64))
                ) * 0x1E3779B97F4A7C15
                digest ^= digest >> 32
            slot, matching = digest * 0x1E3779B97F4A7C15 >> 32, 0
            while matching < width:
                slot, matching = (slot + 1) & ((1 << slot_bits) - 1), 0
                if slots[slot] < 0:
                    slots[slot] = size
                    for f in range(width):
                        found[size * width + f] = row[f]
                    size += 1
                    break
                known = skip(found, slots[slot] * width)
                while matching < width and known[matching] + grid == row[matching] + grid:
                    matching += 1
    return size
