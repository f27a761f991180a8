"""The kernel that sums the moves of rows, in a fixed order and with no atomics."""

import triton
import triton.language as tl

from kentron.gpu.reading import in_frame, read
from kentron.rows import totals

WEIGHT, LOST_WEIGHT, LOST_MASS, EXTRA = map(
    tl.constexpr, (totals.WEIGHT, totals.LOST_WEIGHT, totals.LOST_MASS, totals.EXTRA)
)


@triton.jit
def sum_moves(
    X, row_stride, column_stride, factors, weights, frame, moved, count, entries, starts, change,
    WIDTH: tl.constexpr, COSINE: tl.constexpr, WEIGHTED: tl.constexpr,
    ROWS: tl.constexpr, COLUMNS: tl.constexpr,
):  # fmt: skip
    """Fill change[part, cluster] from one part of the cluster's run of `entries`.

    Entry i is row moved[i] joining, and entry count + i is that row leaving.
    """
    cluster, part, parts = tl.program_id(0), tl.program_id(1), tl.num_programs(1)
    start = tl.load(starts + cluster)
    size = tl.load(starts + cluster + 1) - start
    low, high = start + size * part // parts, start + size * (part + 1) // parts
    line = change + (part.to(tl.int64) * tl.num_programs(0) + cluster) * (WIDTH + EXTRA)
    gained, lost, mass = (
        tl.zeros((ROWS,), tl.float64),
        tl.zeros((ROWS,), tl.float64),
        tl.zeros((ROWS,), tl.float64),
    )
    for first in range(0, WIDTH, COLUMNS):
        columns = first + tl.arange(0, COLUMNS)
        sums, at = tl.zeros((ROWS, COLUMNS), tl.float64), low
        while at < high:
            live = at + tl.arange(0, ROWS) < high
            entry = tl.load(entries + at + tl.arange(0, ROWS), live, 0)
            leaves = entry >= count
            rows = tl.load(moved + tl.where(leaves, entry - count, entry), live, 0)
            weight = tl.load(weights + rows, live, 0) if WEIGHTED else live.to(tl.float64)
            values = read(
                X, row_stride, column_stride, factors, rows, columns, weight > 0, WIDTH, COSINE
            )
            values = in_frame(values, frame, columns, WIDTH) * weight[:, None]
            sums += tl.where(leaves[:, None], -values, values)
            mass += tl.where(leaves, tl.sum(tl.abs(values), 1), 0)
            if first == 0:
                gained += tl.where(leaves, 0, weight)
                lost += tl.where(leaves, weight, 0)
            at += ROWS
        tl.store(line + columns, tl.sum(sums, 0), columns < WIDTH)
    tl.store(line + WIDTH + WEIGHT, tl.sum(gained) - tl.sum(lost))
    tl.store(line + WIDTH + LOST_WEIGHT, tl.sum(lost))
    tl.store(line + WIDTH + LOST_MASS, tl.sum(mass))
