"""The kernel that rounds rows and centres to float16, and bounds what that costs.

A product of a row's and a centre's codes, doubled, is within the product of their margins of the
true one.
"""

import triton
import triton.language as tl

from kentron.gpu.reading import in_frame, read

LARGEST_CODE = tl.constexpr(60000.0)
USUAL_BLUR = tl.constexpr(2.0**-12)  # the length of a code's rounding error, beside its own
# Tensor cores truncate each term at the largest one's exponent, which is never a subnormal's.
TRUNCATION, LEAST_NORMAL = tl.constexpr(2.0**-23), tl.constexpr(2.0**-14)
ROUNDING = tl.constexpr(2.0**-20)  # of a score in float32, beside the two squared lengths
FAR = tl.constexpr(2.0**98)  # stands for the squared length of any centre beyond it


@triton.jit
def encode(
    X, row_stride, column_stride, factors, frame, count, squares, margins, codes,
    WIDTH: tl.constexpr, COSINE: tl.constexpr, PITCH: tl.constexpr, STORES: tl.constexpr,
    ARE_CENTERS: tl.constexpr, ROWS: tl.constexpr, COLUMNS: tl.constexpr,
):  # fmt: skip
    rows = tl.program_id(0).to(tl.int64) * ROWS + tl.arange(0, ROWS)
    live = rows < count
    kept, lost = tl.zeros((ROWS, COLUMNS), tl.float64), tl.zeros((ROWS, COLUMNS), tl.float64)
    for first in range(0, WIDTH, COLUMNS):
        columns = first + tl.arange(0, COLUMNS)
        values = read(X, row_stride, column_stride, factors, rows, columns, live, WIDTH, COSINE)
        if STORES:
            values = in_frame(values, frame, columns, WIDTH)
            code = tl.minimum(tl.maximum(values.to(tl.float32), -LARGEST_CODE), LARGEST_CODE)
            code = code.to(tl.float16)
            error = values - code.to(tl.float32).to(tl.float64)
            lost += error * error
            inside = live[:, None] & (columns[None, :] < PITCH)
            tl.store(codes + rows[:, None] * PITCH + columns[None, :], code, inside)
        kept += values * values
    square, blur = tl.sum(kept, 1), tl.sqrt(tl.sum(lost, 1))
    length = tl.sqrt(square) + blur + LEAST_NORMAL
    if ARE_CENTERS:
        near = square < 4 * FAR
        margin = tl.where(near, tl.maximum(length, blur / USUAL_BLUR), 0)
        square = tl.where(near, square * (1 - ROUNDING), FAR)
    else:
        margin = 2.02 * (blur + length * (USUAL_BLUR + (WIDTH + 16) * TRUNCATION))
    tl.store(squares + rows, square.to(tl.float32), live)
    tl.store(margins + rows, margin.to(tl.float32), live)
