"""The kernel that labels rows: float16 scores on tensor cores, a bound, and a float64 recheck."""

import triton
import triton.language as tl

from kentron.gpu.reading import LARGEST_CODE, read, read_packed

UNDECIDED = tl.constexpr(-1)
INFINITY = tl.constexpr(float("inf"))


@triton.jit
def _score_error(square, blur, shortest, longest, worst_blur, WIDTH: tl.constexpr):
    """How far a score may be from the reference's, for any centre that could be the nearest.

    A centre beyond `reach` cannot be, and cannot score lowest either, so it widens no bound.
    Tensor cores truncate their sums, and each of their terms is allowed four times float32's error.
    """
    length = tl.sqrt(square) + blur
    reach = 16 * (length + shortest)
    radius = tl.minimum(longest, reach)
    usual_blur = radius * 2.0**-11 + WIDTH**0.5 * 2.0**-25
    center_blur = tl.where(radius < LARGEST_CODE, tl.minimum(worst_blur, usual_blur), worst_blur)
    radius += center_blur
    rounding = 2 * (blur * radius + length * center_blur)
    summing = ((WIDTH + 16) * 2 * length + radius) * radius * 2.0**-22
    reference = (WIDTH + 8) * 2.0**-50 * (length + radius) * (length + radius)
    return 1.01 * (rounding + summing + reference) + 2.0**-50


@triton.jit
def _take_lowest(scores, firsts, lanes):
    """Each row's lowest score, its centre, and the scores without it."""
    lowest, lane = tl.min(scores, 1, return_indices=True)
    taken = lanes[None, :] == lane[:, None]
    return lowest, tl.sum(tl.where(taken, firsts, 0), 1) + lane, tl.where(taken, INFINITY, scores)


@triton.jit
def label(
    X, row_stride, column_stride, factors, count, codes, squares, blurs,
    k, centers, center_codes, center_squares, center_blurs, scale_and_slack, labels,
    WIDTH: tl.constexpr, COSINE: tl.constexpr, TILES: tl.constexpr,
    ROWS: tl.constexpr, CENTERS: tl.constexpr, COLUMNS: tl.constexpr,
):  # fmt: skip
    """Write each row's nearest centre, or UNDECIDED where three are close or two nearly tie.

    Centre j goes through lane j % CENTERS, and each lane keeps its two lowest scores, so that the
    lanes are compared only once.
    """
    rows = tl.program_id(0).to(tl.int64) * ROWS + tl.arange(0, ROWS)
    live, lanes = rows < count, tl.arange(0, CENTERS)
    best = tl.full((ROWS, CENTERS), INFINITY, tl.float32)
    second, firsts = best, tl.zeros((ROWS, CENTERS), tl.int32)
    shortest = tl.full((CENTERS,), INFINITY, tl.float32)
    longest, worst_blur = tl.zeros((CENTERS,), tl.float32), tl.zeros((CENTERS,), tl.float32)
    for tile in range(TILES):
        members = (tile * CENTERS + lanes).to(tl.int64)
        real = members < k
        products = tl.zeros((ROWS, CENTERS), tl.float32)
        for first in range(0, WIDTH, COLUMNS):
            columns = first + tl.arange(0, COLUMNS)
            x = read_packed(codes, rows, columns, live, WIDTH)
            c = read_packed(center_codes, members, columns, real, WIDTH)
            products = tl.dot(x, tl.trans(c), products)
        square = tl.load(center_squares + members, real, INFINITY)
        scores = square[None, :] - 2 * products
        firsts = tl.where(scores < best, tile * CENTERS, firsts)
        second, best = tl.minimum(second, tl.maximum(scores, best)), tl.minimum(best, scores)
        shortest, longest = (
            tl.minimum(shortest, square),
            tl.maximum(longest, tl.where(real, square, 0)),
        )
        worst_blur = tl.maximum(worst_blur, tl.load(center_blurs + members, real, 0))

    lowest, winner, best = _take_lowest(best, firsts, lanes)
    next_lowest, rival, best = _take_lowest(best, firsts, lanes)
    scale, slack = tl.load(scale_and_slack), tl.load(scale_and_slack + 1)
    error = _score_error(
        tl.load(squares + rows, live, 0), tl.load(blurs + rows, live, 0),
        tl.sqrt(tl.min(shortest)), tl.sqrt(tl.max(longest)), tl.max(worst_blur), WIDTH,
    )  # fmt: skip
    limit = lowest + 2 * (error + slack.to(tl.float32))
    decided = tl.min(tl.minimum(best, second), 1) > limit  # false for NaN
    close = live & decided & (next_lowest <= limit)
    if tl.max(close.to(tl.int32)) > 0:
        to_winner, to_rival = tl.zeros((ROWS,), tl.float64), tl.zeros((ROWS,), tl.float64)
        for first in range(0, WIDTH, 16):
            columns = first + tl.arange(0, 16)
            values = read(
                X, row_stride, column_stride, factors, rows, columns, close, WIDTH, COSINE
            )
            gaps = (values - read_packed(centers, winner, columns, close, WIDTH)) * scale
            to_winner += tl.sum(gaps * gaps, 1)
            gaps = (values - read_packed(centers, rival, columns, close, WIDTH)) * scale
            to_rival += tl.sum(gaps * gaps, 1)
        doubt = (to_winner + to_rival) * ((WIDTH + 8) * 2.0**-50) + slack + 2.0**-120
        decided &= ~close | (tl.abs(to_winner - to_rival) > doubt)
        winner = tl.where(close & (to_rival < to_winner), rival, winner)
    tl.store(labels + rows, tl.where(decided, winner, UNDECIDED), live)
