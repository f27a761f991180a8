"""Kernels that read rows of any dtype and layout in float64, and measure them."""

from contextlib import nullcontext
from typing import Any

import numpy as np
import torch
import triton
import triton.language as tl

LARGEST_CODE = tl.constexpr(60000.0)


def launch(
    kernel: Any, grid: tuple[int, ...], X: torch.Tensor, *arguments: Any, **fixed: Any
) -> None:
    """Every kernel takes the rows and their strides first. The interpreter runs on NumPy."""
    with torch.cuda.device(X.device) if X.is_cuda else nullcontext(), np.errstate(all="ignore"):
        kernel[grid](X, *X.stride(), *arguments, WIDTH=X.shape[1], **fixed)


@triton.jit
def read(
    X,
    row_stride,
    column_stride,
    factors,
    rows,
    columns,
    live,
    WIDTH: tl.constexpr,
    COSINE: tl.constexpr,
):
    """The live rows, at unit length for cosine, and zeros elsewhere. `rows` is int64."""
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
def read_packed(matrix, rows, columns, live, WIDTH: tl.constexpr):
    """From a contiguous matrix, in its own dtype."""
    places = rows[:, None].to(tl.int64) * WIDTH + columns[None, :]
    return tl.load(matrix + places, live[:, None] & (columns[None, :] < WIDTH), 0)


@triton.jit
def in_frame(values, frame, columns, WIDTH: tl.constexpr):
    """`frame` holds an offset for each column, and then the scale."""
    return values * tl.load(frame + WIDTH) + tl.load(frame + columns, columns < WIDTH, 0)[None, :]


@triton.jit
def encode(
    X, row_stride, column_stride, factors, frame, count, codes, squares, blurs,
    WIDTH: tl.constexpr, COSINE: tl.constexpr, STORES: tl.constexpr,
    ROWS: tl.constexpr, COLUMNS: tl.constexpr,
):  # fmt: skip
    """Round rows in the frame to float16, and note their squared lengths and what that lost."""
    rows = tl.program_id(0).to(tl.int64) * ROWS + tl.arange(0, ROWS)
    live = rows < count
    square, lost = tl.zeros((ROWS,), tl.float64), tl.zeros((ROWS,), tl.float64)
    for first in range(0, WIDTH, COLUMNS):
        columns = first + tl.arange(0, COLUMNS)
        values = read(X, row_stride, column_stride, factors, rows, columns, live, WIDTH, COSINE)
        values = in_frame(values, frame, columns, WIDTH)
        code = tl.minimum(tl.maximum(values.to(tl.float32), -LARGEST_CODE), LARGEST_CODE).to(
            tl.float16
        )
        error = values - code.to(tl.float32).to(tl.float64)
        square += tl.sum(values * values, 1)
        lost += tl.sum(error * error, 1)
        if STORES:
            inside = live[:, None] & (columns[None, :] < WIDTH)
            tl.store(codes + rows[:, None] * WIDTH + columns[None, :], code, inside)
    tl.store(squares + rows, square.to(tl.float32), live)
    tl.store(blurs + rows, tl.sqrt(lost).to(tl.float32), live)


@triton.jit
def measure(
    X, row_stride, column_stride, factors, count, centers, labels, scales, out,
    WIDTH: tl.constexpr, COSINE: tl.constexpr, ROWS: tl.constexpr, COLUMNS: tl.constexpr,
):  # fmt: skip
    """Each row's squared distance to its own centre, scaled before and after the subtraction."""
    rows = tl.program_id(0).to(tl.int64) * ROWS + tl.arange(0, ROWS)
    live = rows < count
    own, before, after = tl.load(labels + rows, live, 0), tl.load(scales), tl.load(scales + 1)
    total = tl.zeros((ROWS,), tl.float64)
    for first in range(0, WIDTH, COLUMNS):
        columns = first + tl.arange(0, COLUMNS)
        values = read(X, row_stride, column_stride, factors, rows, columns, live, WIDTH, COSINE)
        gaps = (values * before - read_packed(centers, own, columns, live, WIDTH) * before) * after
        total += tl.sum(gaps * gaps, 1)
    tl.store(out + rows, total, live)
