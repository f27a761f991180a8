"""Reads rows of any real dtype and layout into scratch space, a few at a time."""

import functools
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from kentron.kernels.arrays import Doubles, Floats, Ints, round_up
from kentron.kernels.jit import Routine, helper, invoke
from kentron.kernels.lanes import cast_like, fma, lane_numbers, lane_sum, load, store
from kentron.kernels.memory import gather, prefetch, skip, stack, transpose
from kentron.kernels.primitive import keep_rolled
from kentron.kernels.processor import LANES, WIDTH
from kentron.kernels.structs import pointer_to, struct
from kentron.rows.cosine import cosine_slack, dot_scale
from kentron.rows.exact import compare
from kentron.rows.stored import RUN, UNIT, fitting, gather_stored, load_stored, stored_code

MAX_BATCH = 32
NARROW = 4  # rows up to this wide fit one short vector, and get into a tile value by value
SQUARE = WIDTH * WIDTH
READ_AHEAD = 256  # bytes


@struct
class Source(NamedTuple):
    """An array's place in memory. Whoever holds this must keep the array alive."""

    address: int
    row_stride: int
    column_stride: int
    width: int
    pitch: int  # the room that a row needs in scratch space
    batch: int  # how many rows to widen at a time, so that they stay in the fastest cache
    last_run: int  # the highest address at which `pitch` values lie within the array, or 0
    factors: Doubles  # for the cosine metric: a row times its factor, twice, has unit length
    slack: float  # and then, squared distances closer than this may tie as dot products; else 0
    read_floats: int  # Routines
    read_doubles: int
    read_tile: int
    dot: int


@struct
class Frame(NamedTuple):
    """A change of coordinates, x * scale + offset, where scale is a power of two."""

    scale: float
    offset: Doubles  # `pitch` long
    offset32: Floats  # the same, for data that float32 holds and that is read as floats


def source_of(array: NDArray[Any], factors: Doubles) -> Source:
    """Given any factors, it hands out the rows at unit length."""
    (count, width), (row_stride, column_stride) = array.shape, array.strides
    address, pitch = array.ctypes.data, round_up(width, RUN)
    last_run = 0
    if column_stride == array.itemsize:
        last_run = address + max((count - 1) * row_stride, 0) - (pitch - width) * column_stride
    batch = min(max(2048 // pitch, 4), MAX_BATCH)
    layout = address, row_stride, column_stride, width, pitch, batch, last_run
    unit = len(factors) > 0
    return Source(*layout, factors, unit * cosine_slack(width), *_readers(array.dtype, unit))


@functools.cache
def _readers(dtype: np.dtype[Any], unit: bool) -> tuple[int, int, int, int]:
    stored = stored_code(dtype, unit)
    floats, doubles = (_read.address(stored=stored, out=pointer_to(t)) for t in "fd")
    return floats, doubles, _read_tile.address(stored=stored), unit and _dot.address(stored=stored)


@Routine
def _read(stored: int, source: Source, frame: Frame, rows: Ints, count: int, out: Floats) -> None:
    """out[r * pitch + f] = column f of rows[r], in the frame. The padding may receive anything."""
    offset, step = fitting(stored, out, frame.offset32, frame.offset), source.column_stride
    r, shift = 0, load(offset, 0, NARROW)
    while source.width <= NARROW and r < count:
        at = source.address + rows[r] * source.row_stride
        if at > source.last_run:
            break
        factor = source.factors[rows[r]] if stored & UNIT else 1.0
        few = cast_like(load_stored(stored, at, NARROW), offset) * factor * factor
        store(out, r * RUN, fma(few, frame.scale, shift))
        r += 1
    while r < count and source.address + rows[r] * source.row_stride <= source.last_run:
        at, line = source.address + rows[r] * source.row_stride, skip(out, r * source.pitch)
        ahead, f = source.address + rows[min(r + 2, count - 1)] * source.row_stride, 0
        factor = source.factors[rows[r]] if stored & UNIT else 1.0
        while f < source.width:
            keep_rolled()
            prefetch(ahead + f * step)
            run = cast_like(load_stored(stored, at + f * step, RUN), offset)
            store(line, f, fma(run * factor * factor, frame.scale, load(offset, f, RUN)))
            f += RUN
        r += 1
    for f in range(source.width if r < count else 0):
        for rest in range(r, count if source.width > NARROW else 0, 8):
            # With a stream for each column, there are more than the processor follows by itself.
            prefetch(source.address + rows[rest] * source.row_stride + f * step + READ_AHEAD)
        for rest in range(r, count):
            at = source.address + rows[rest] * source.row_stride + f * step
            factor = source.factors[rows[rest]] if stored & UNIT else 1.0
            value = cast_like(load_stored(stored, at, 1), offset) * factor * factor
            store(out, rest * source.pitch + f, fma(value, frame.scale, offset[f]))


@Routine
def _read_tile(stored: int, source: Source, frame: Frame, rows: Ints, tile: Floats) -> None:
    """tile[f * LANES + r] = column f of rows[r], in the frame. It may overshoot by a register."""
    offset, step = fitting(stored, tile, frame.offset32, frame.offset), source.column_stride
    addresses, highest = stack(np.int64, LANES), 0
    for lane in range(LANES):
        addresses[lane] = source.address + rows[lane] * source.row_stride
        highest = max(highest, addresses[lane])
    if highest > source.last_run or source.width <= NARROW:
        for f in range(source.width):
            for lane in range(0, LANES if source.width > NARROW else 0, 8):
                prefetch(addresses[lane] + f * step + READ_AHEAD)
            column = cast_like(gather_stored(stored, addresses, f * step), offset)
            if stored & UNIT:
                factors = cast_like(gather(source.factors, rows), offset)
                column = column * factors * factors
            store(tile, f * LANES, fma(column, frame.scale, offset[f]))
        return
    square, starts = stack(np.float32, SQUARE), stack(np.int32, WIDTH)
    store(starts, 0, lane_numbers(WIDTH) * WIDTH)
    for first in range(0, LANES, WIDTH):
        for f in range(0, source.width, WIDTH):
            for r in range(WIDTH):
                at = addresses[first + r] + f * step
                prefetch(at + READ_AHEAD)
                run = cast_like(load_stored(stored, at, WIDTH), offset)
                factor = source.factors[rows[first + r]] if stored & UNIT else 1.0
                run = fma(run * factor * factor, frame.scale, load(offset, f, WIDTH))
                store(square, r * WIDTH, run)
            transpose(square, starts, skip(tile, f * LANES + first))


@Routine
def _dot(stored: int, source: Source, row: int, center: Doubles, out: Doubles) -> None:
    """out[0] = the reference's dot product: of the row as stored, in column order."""
    at, total = source.address + row * source.row_stride, 0.0
    scale = dot_scale(source.factors[row])
    for f in range(source.width):
        value = lane_sum(load_stored(stored, at + f * source.column_stride, 1))
        total += value * scale * center[f]
    out[0] = total


@helper
def compare_row(
    source: Source,
    row: int,
    values: Doubles,
    a: Doubles,
    b: Doubles,
    to_a: float,
    to_b: float,
    scale: float,
) -> int:
    """`compare` under either metric, for a row that was read into `values`.

    to_a and to_b are its squared distances at `scale`.
    """
    if not source.slack:
        return compare(values, a, b, source.width, to_a, to_b)
    if not abs(to_a - to_b) > source.slack * scale * scale:
        dots = stack(np.float64, 2)
        invoke(source.dot, 0, source, row, a, dots)
        invoke(source.dot, 0, source, row, b, skip(dots, 1))
        to_a, to_b = -dots[0], -dots[1]
    return -1 if to_a < to_b else 1 if to_a > to_b else 0


@helper
def read_batch(source: Source, frame: Frame, first: int, last: int, out: Doubles) -> int:
    """Read one batch of the rows from `first` to `last`, and return its size."""
    rows, count = stack(np.int32, MAX_BATCH), min(source.batch, last - first)
    store(rows, 0, lane_numbers(MAX_BATCH) + first)
    invoke(source.read_doubles, 0, source, frame, rows, count, out)
    return count
