"""Kernels that read rows of any dtype and layout in float64, and measure them."""

import triton
import triton.language as tl

INFINITY = tl.constexpr(float("inf"))


@triton.jit
def read(
    X, row_stride, column_stride, factors, rows, columns, live,
    WIDTH: tl.constexpr, COSINE: tl.constexpr,
):  # fmt: skip
    """The live rows, at unit length for cosine, and zeros elsewhere."""
    rows = rows.to(tl.int64)
    places = rows[:, None] * row_stride + columns[None, :].to(tl.int64) * column_stride
    values = tl.load(X + places, live[:, None] & (columns[None, :] < WIDTH), 0)
    if X.dtype.element_ty.primitive_bitwidth < 32:
        values = values.to(tl.float32)
    values = values.to(tl.float64)
    if COSINE:
        factor = tl.load(factors + rows, live, 0)[:, None]
        values = values * factor * factor
    return values


@triton.jit
def read_centers(centers, listed, columns, live, WIDTH: tl.constexpr):
    places = listed[:, None].to(tl.int64) * WIDTH + columns[None, :]
    return tl.load(centers + places, live[:, None] & (columns[None, :] < WIDTH), 0)


@triton.jit
def in_frame(values, frame, columns, WIDTH: tl.constexpr):
    """`frame` holds an offset for each column, and then the scale."""
    return values * tl.load(frame + WIDTH) + tl.load(frame + columns, columns < WIDTH, 0)[None, :]


@triton.jit
def extremes(
    X, row_stride, column_stride, factors, weights, count, lows, highs,
    WIDTH: tl.constexpr, COSINE: tl.constexpr, WEIGHTED: tl.constexpr,
    ROWS: tl.constexpr, COLUMNS: tl.constexpr,
):  # fmt: skip
    """Each program's extent of the rows with weight. Any value that is not finite makes a high
    infinite."""
    program = tl.program_id(0).to(tl.int64)
    for first in range(0, WIDTH, COLUMNS):
        columns, at = first + tl.arange(0, COLUMNS), program * ROWS
        low = tl.full((ROWS, COLUMNS), INFINITY, tl.float64)
        high = -low
        while at < count:
            rows = at + tl.arange(0, ROWS)
            live = rows < count
            values = read(X, row_stride, column_stride, factors, rows, columns, live, WIDTH, COSINE)
            if WEIGHTED:
                live = tl.load(weights + rows, live, 0) > 0
            low = tl.where(live[:, None] & (values < low), values, low)
            high = tl.where(live[:, None] & (values > high), values, high)
            high = tl.where(tl.abs(values) < INFINITY, high, INFINITY)
            at += tl.num_programs(0) * ROWS
        tl.store(lows + program * WIDTH + columns, tl.min(low, 0), columns < WIDTH)
        tl.store(highs + program * WIDTH + columns, tl.max(high, 0), columns < WIDTH)


@triton.jit
def measure(
    X, row_stride, column_stride, factors, count, centers, labels, scales, out,
    WIDTH: tl.constexpr, COSINE: tl.constexpr, ROWS: tl.constexpr, COLUMNS: tl.constexpr,
):  # fmt: skip
    """Each row's squared distance to its own centre, scaled before and after the subtraction."""
    rows = tl.program_id(0).to(tl.int64) * ROWS + tl.arange(0, ROWS)
    live = rows < count
    own, before, after = tl.load(labels + rows, live, 0), tl.load(scales), tl.load(scales + 1)
    squares = tl.zeros((ROWS, COLUMNS), tl.float64)
    for first in range(0, WIDTH, COLUMNS):
        columns = first + tl.arange(0, COLUMNS)
        values = read(X, row_stride, column_stride, factors, rows, columns, live, WIDTH, COSINE)
        gaps = (values * before - read_centers(centers, own, columns, live, WIDTH) * before) * after
        squares += gaps * gaps
    tl.store(out + rows, tl.sum(squares, 1), live)
