"""The kernels that label rows: float16 scores on tensor cores, and a float64 recheck.

A score is a lower bound on a squared distance, but for a rounding that is the same for all centres.
"""

import triton
import triton.language as tl

from kentron.gpu.encoding import ROUNDING
from kentron.gpu.reading import INFINITY, read, read_centers

UNDECIDED = tl.constexpr(-1)
SLOTS = tl.constexpr(32)  # for a row's candidates
NO_SCORE = tl.constexpr(2**31 - 1)
HIGHEST_LIMIT = tl.constexpr(2.0**60)  # above it, a centre's FAR may be no lower bound


@triton.jit
def _read_codes(codes, rows, first, PITCH: tl.constexpr, COLUMNS: tl.constexpr):
    columns = first + tl.arange(0, COLUMNS)[None, :]
    places = codes + rows[:, None].to(tl.int64) * PITCH + columns
    return tl.load(places, columns < PITCH, 0) if PITCH % COLUMNS else tl.load(places)


@triton.jit
def _scores(products, square, margin, center_squares, center_margins, members):
    error = margin[:, None] * tl.load(center_margins + members)[None, :]
    return tl.load(center_squares + members)[None, :] - error + square[:, None] - 2 * products


@triton.jit
def _two_lowest(lowest, second, other_lowest, other_second):
    seconds = tl.minimum(second, other_second)
    return tl.minimum(lowest, other_lowest), tl.minimum(seconds, tl.maximum(lowest, other_lowest))


@triton.jit
def label(
    squares, margins, codes, count, center_squares, center_margins, center_codes,
    scale_and_slack, labels, n_close, close_rows, close_limits,
    PITCH: tl.constexpr, TILES: tl.constexpr,
    ROWS: tl.constexpr, CENTERS: tl.constexpr, COLUMNS: tl.constexpr,
):  # fmt: skip
    """Write each row's best centre, and list the rows whose runner-up may be better.

    Scores are compared as integers, whose last bits name the centre. That misorders only negative
    scores, and a negative runner-up is always listed.
    """
    rows = tl.program_id(0) * ROWS + tl.arange(0, ROWS)
    live, lanes = rows < count, tl.arange(0, CENTERS)
    square, margin = tl.load(squares + rows, live, 0), tl.load(margins + rows, live, 0)
    lowest = tl.full((ROWS,), NO_SCORE, tl.int32)
    second, best_tile = lowest, tl.zeros((ROWS,), tl.int32)
    readable = tl.minimum(rows, count - 1)
    if PITCH <= COLUMNS:
        whole = _read_codes(codes, readable, 0, PITCH, COLUMNS)
    for tile in range(TILES):
        members = tile * CENTERS + lanes
        products = tl.zeros((ROWS, CENTERS), tl.float32)
        for first in range(0, PITCH, COLUMNS):
            x = whole if PITCH <= COLUMNS else _read_codes(codes, readable, first, PITCH, COLUMNS)
            c = _read_codes(center_codes, members, first, PITCH, COLUMNS)
            products = tl.dot(x, c.T, products)
        scores = _scores(products, square, margin, center_squares, center_margins, members)
        named = scores.to(tl.int32, bitcast=True) & -CENTERS | lanes[None, :]
        one = tl.min(named, 1)
        beyond = (named + ~one[:, None]).to(tl.uint32, bitcast=True)  # the lowest wraps to the top
        two = tl.min(beyond, 1).to(tl.int32, bitcast=True) - ~one
        best_tile = tl.where(one < lowest, tile, best_tile)
        lowest, second = _two_lowest(lowest, second, one, two)

    winner = best_tile * CENTERS + (lowest & CENTERS - 1)
    limit = tl.maximum(lowest.to(tl.float32, bitcast=True), 0)
    limit += 2 * margin * tl.load(center_margins + winner)
    limit += 2 * ROUNDING * (square + tl.load(center_squares + winner))
    limit += 2 * tl.load(scale_and_slack + 1).to(tl.float32) + 2.0**-60
    limit *= 1 + CENTERS * 2.0**-21  # for the bits that the names took
    limit = tl.where(limit < HIGHEST_LIMIT, limit, INFINITY)
    tl.store(labels + rows, winner, live)
    close = live & ~(second.to(tl.float32, bitcast=True) > limit)
    found = tl.sum(close.to(tl.int32))
    if found > 0:
        places = tl.atomic_add(n_close, found, sem="relaxed") + tl.cumsum(close.to(tl.int32)) - 1
        tl.store(close_rows + places, rows, close)
        tl.store(close_limits + places, limit, close)


@triton.jit
def recheck(
    X, row_stride, column_stride, factors, squares, margins, codes,
    centers, center_squares, center_margins, center_codes,
    scale_and_slack, labels, n_close, close_rows, close_limits, candidates,
    WIDTH: tl.constexpr, COSINE: tl.constexpr, PITCH: tl.constexpr, TILES: tl.constexpr,
    ROWS: tl.constexpr, CENTERS: tl.constexpr, COLUMNS: tl.constexpr, MEASURED: tl.constexpr,
):  # fmt: skip
    """Score the listed rows again, and measure each centre within their limits in float64.

    A row is left UNDECIDED if they are too many, or if two nearly tie.
    """
    at, total = tl.program_id(0).to(tl.int64) * ROWS, tl.load(n_close)
    slots = candidates + (at + tl.arange(0, ROWS)) * SLOTS
    scale, slack = tl.load(scale_and_slack), tl.load(scale_and_slack + 1)
    while at < total:
        listed = at + tl.arange(0, ROWS)
        live = listed < total
        rows = tl.load(close_rows + listed, live, 0)
        limit = tl.load(close_limits + listed, live, -INFINITY)
        square, margin = tl.load(squares + rows), tl.load(margins + rows)
        found = tl.zeros((ROWS,), tl.int32)
        for tile in range(TILES):
            members = tile * CENTERS + tl.arange(0, CENTERS)
            products = tl.zeros((ROWS, CENTERS), tl.float32)
            for first in range(0, PITCH, COLUMNS):
                x = _read_codes(codes, rows, first, PITCH, COLUMNS)
                c = _read_codes(center_codes, members, first, PITCH, COLUMNS)
                products = tl.dot(x, c.T, products)
            scores = _scores(products, square, margin, center_squares, center_margins, members)
            names = tl.where(scores <= limit[:, None], members[None, :], -1)
            name = tl.max(names, 1)
            while tl.max(name) >= 0:
                tl.store(slots + found, name, (name >= 0) & (found < SLOTS))
                found += (name >= 0).to(tl.int32)
                name = tl.max(tl.where(names < name[:, None], names, -1), 1)
        tl.debug_barrier()

        found = tl.where((found <= SLOTS) & (limit < INFINITY), found, 0)
        nearest = tl.full((ROWS,), INFINITY, tl.float64)
        second, winner, slot, most = nearest, tl.zeros((ROWS,), tl.int32), 0, tl.max(found)
        in_range = live
        while slot < most:
            has = slot < found
            name = tl.load(slots + slot, has, 0, volatile=True)
            terms = tl.zeros((ROWS, MEASURED), tl.float64)
            for first in tl.range(0, WIDTH, MEASURED, loop_unroll_factor=2):
                columns = first + tl.arange(0, MEASURED)
                row = read(X, row_stride, column_stride, factors, rows, columns, has, WIDTH, COSINE)
                gaps = (row - read_centers(centers, name, columns, has, WIDTH)) * scale
                terms += gaps * gaps
            distance = tl.where(has, tl.sum(terms, 1), INFINITY)
            in_range &= ~has | (distance < INFINITY)
            winner = tl.where(distance < nearest, name, winner)
            nearest, second = _two_lowest(nearest, second, distance, second)
            slot += 1
        decided = second > nearest + nearest * ((WIDTH + 8) * 2.0**-49) + slack + 2.0**-120
        tl.store(labels + rows, tl.where(decided & in_range, winner, UNDECIDED), live)
        tl.debug_barrier()
        at += tl.num_programs(0) * ROWS
