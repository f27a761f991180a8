"""Kernels that measure each dense row against its own centre, in float64."""

import functools
from typing import Any, NamedTuple

import numpy as np

from kentron.kernels.arrays import Doubles, Floats, Ints
from kentron.kernels.jit import Routine, invoke, kernel
from kentron.kernels.lanes import (
    cast_like,
    fma,
    lane_bits,
    lane_numbers,
    lane_sum,
    load,
    load_where,
    lowest_bit,
    splat,
    store,
    where,
)
from kentron.kernels.memory import address_of, prefetch, skip, stack
from kentron.kernels.primitive import keep_rolled
from kentron.kernels.structs import struct
from kentron.rows.exact import LARGEST, SMALLEST, kept_term, squared_distance
from kentron.rows.passes import Table
from kentron.rows.source import MAX_BATCH, NARROW, Source, read_batch
from kentron.rows.stored import UNIT, load_stored, stored_code, stored_size

READ_AHEAD = 2048  # bytes


@struct
class Measures(NamedTuple):
    """Routines: for rows where they lie, and for those that were first read into a batch."""

    in_place: int
    in_batch: int


@functools.cache
def measures_for(dtype: np.dtype[Any], unit: bool, narrow: int) -> Measures:
    in_place = _measure.address(stored=stored_code(dtype, unit), narrow=narrow)
    doubles = stored_code(np.dtype(np.float64))
    return Measures(in_place, 0 if narrow else _measure.address(stored=doubles, narrow=0))


@Routine
def _measure(
    stored: int,
    narrow: int,
    source: Source,
    address: int,
    stride: int,
    first: int,
    count: int,
    centers: Doubles,
    labels: Ints,
    out: Doubles,
) -> None:
    """out[r] = the squared distance of row first + r, which lies at address + r * stride.

    A row that is not `narrow` must lie in one piece, with readable memory up to a multiple of 8.
    """
    width, size = narrow or source.width, stored_size(stored)
    inside = lane_numbers(8) < (width & 7)
    for r in range(count):
        keep_rolled()
        at, center = address + r * stride, skip(centers, labels[first + r] * width)
        factor = source.factors[first + r] if stored & UNIT else 1.0
        if narrow > 0:
            squared = -0.0
            for f in range(narrow):
                value = lane_sum(load_stored(stored, at + f * source.column_stride, 1))
                squared += (value * factor * factor - center[f]) ** 2
            out[r] = squared
        else:
            squares, done = splat(0.0, 8), 0
            while done + 8 <= width:
                keep_rolled()
                prefetch(at + done * size + READ_AHEAD)
                values = cast_like(load_stored(stored, at + done * size, 8), out)
                gap = values * factor * factor - load(center, done, 8)
                squares, done = fma(gap, gap, squares), done + 8
            if done < width:
                values = cast_like(load_stored(stored, at + done * size, 8), out)
                gap = where(inside, values * factor * factor - load_where(center, done, inside), 0)
                squares = fma(gap, gap, squares)
            out[r] = lane_sum(squares)


@kernel
def sum_distances(
    table: Table,
    measures: Measures,
    batch: Doubles,
    first: int,
    last: int,
    centers: Doubles,
    labels: Ints,
    scale: float,
    keep: bool,
    kept: Floats,
) -> float:
    """The weighted sum of the rows' scaled squared distances to their own centres."""
    source, total, terms = table.source, 0.0, stack(np.float64, MAX_BATCH)
    for start in range(first, last, source.batch):
        count, stride = min(source.batch, last - start), source.row_stride
        measure, address = measures.in_place, source.address + start * stride
        if source.width > NARROW and address + max((count - 1) * stride, 0) > source.last_run:
            read_batch(source, table.plain, start, last, batch)
            measure, address, stride = measures.in_batch, address_of(batch), 8 * source.pitch
        invoke(measure, 0, 0, source, address, stride, start, count, centers, labels, terms)
        parts = splat(0.0, 4)
        for r in range(0, count, 4):
            keep_rolled()
            real, found = lane_numbers(4) < count - r, load(terms, r, 4)
            weights = where(real, splat(1.0, 4), 0)
            if table.weighted:
                weights = load_where(table.weights, start + r, real)
            store(terms, r, where(weights > 0, found * scale * scale, 0))
            unsure = lane_bits((weights > 0) & ~((found > SMALLEST) & (found < LARGEST)))
            while unsure:
                i, unsure = start + r + lowest_bit(unsure), unsure & (unsure - 1)
                read_batch(source, table.plain, i, i + 1, batch)
                center = skip(centers, labels[i] * source.width)
                terms[i - start] = squared_distance(batch, center, source.width, scale)
            parts = fma(weights, load(terms, r, 4), parts)
        total += lane_sum(parts)
        for r in range(count if keep else 0):
            kept[start + r] = kept_term(terms[r], source.slack * scale * scale)
    return total
