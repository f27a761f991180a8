"""The kernels that sum the sorted moves of rows, in a fixed order and with no atomics."""

import triton
import triton.language as tl

from kentron.gpu.ordering import LEFT_OPEN, PIECES_TAKEN
from kentron.gpu.reading import in_frame, read
from kentron.rows import totals

WEIGHT, LOST_WEIGHT, LOST_MASS, EXTRA, EROSION = map(
    tl.constexpr,
    (totals.WEIGHT, totals.LOST_WEIGHT, totals.LOST_MASS, totals.EXTRA, totals.EROSION),
)


@triton.jit
def sum_pieces(
    X, row_stride, column_stride, factors, weights, frame, counters, bounds, entries, pieces,
    WIDTH: tl.constexpr, COSINE: tl.constexpr, WEIGHTED: tl.constexpr,
    ROWS: tl.constexpr, COLUMNS: tl.constexpr,
):  # fmt: skip
    """The change that one piece of a cluster's entries makes to its line."""
    piece = tl.program_id(0)
    if piece >= tl.load(counters + PIECES_TAKEN):
        return
    low, high = tl.load(bounds + 2 * piece), tl.load(bounds + 2 * piece + 1)
    line = pieces + piece.to(tl.int64) * (WIDTH + EXTRA)
    gained, lost = tl.zeros((ROWS,), tl.float64), tl.zeros((ROWS,), tl.float64)
    mass = tl.zeros((ROWS, COLUMNS), tl.float64)
    for first in range(0, WIDTH, COLUMNS):
        columns = first + tl.arange(0, COLUMNS)
        sums, at = tl.zeros((ROWS, COLUMNS), tl.float64), low
        while at < high:
            live = at + tl.arange(0, ROWS) < high
            entry = tl.load(entries + at + tl.arange(0, ROWS), live, 0)
            leaves = entry < 0
            rows = tl.where(leaves, ~entry, entry)
            weight = tl.load(weights + rows, live, 0) if WEIGHTED else live.to(tl.float64)
            values = read(
                X, row_stride, column_stride, factors, rows, columns, weight > 0, WIDTH, COSINE
            )
            values = in_frame(values, frame, columns, WIDTH) * weight[:, None]
            sums += tl.where(leaves[:, None], -values, values)
            mass += tl.where(leaves[:, None], tl.abs(values), 0)
            gained += tl.where(leaves | (first > 0), 0, weight)
            lost += tl.where(leaves & (first == 0), weight, 0)
            at += ROWS
        tl.store(line + columns, tl.sum(sums, 0), columns < WIDTH)
    tl.store(line + WIDTH + WEIGHT, tl.sum(gained) - tl.sum(lost))
    tl.store(line + WIDTH + LOST_WEIGHT, tl.sum(lost))
    tl.store(line + WIDTH + LOST_MASS, tl.sum(tl.sum(mass, 1)))


@triton.jit
def absorb(
    lines, runs, pieces, counters, figures,
    WIDTH: tl.constexpr, ROWS: tl.constexpr, COLUMNS: tl.constexpr,
):  # fmt: skip
    """Add a cluster's pieces to its line, and write its share of the `Figures`."""
    cluster = tl.program_id(0)
    low, high = tl.load(runs + 2 * cluster), tl.load(runs + 2 * cluster + 1)
    line = lines + cluster.to(tl.int64) * (WIDTH + EXTRA)
    masses = tl.zeros((COLUMNS,), tl.float64)
    weight, lost, lost_mass, just_lost = masses, masses, masses, masses
    for first in range(0, WIDTH + EXTRA, COLUMNS):
        columns = first + tl.arange(0, COLUMNS)
        inside, extra = columns < WIDTH + EXTRA, columns - WIDTH
        sums, at = tl.zeros((ROWS, COLUMNS), tl.float64), low
        while at < high:
            listed = (at + tl.arange(0, ROWS)).to(tl.int64)[:, None]
            places = listed * (WIDTH + EXTRA) + columns[None, :]
            sums += tl.load(pieces + places, (listed < high) & inside[None, :], 0)
            at += ROWS
        change = tl.sum(sums, 0)
        total = tl.load(line + columns, inside, 0) + change
        tl.debug_barrier()
        tl.store(line + columns, total, inside)
        masses += tl.where(extra < 0, tl.abs(total), 0)
        weight += tl.where(extra == WEIGHT, total, 0)
        lost += tl.where(extra == LOST_WEIGHT, total, 0)
        lost_mass += tl.where(extra == LOST_MASS, total, 0)
        just_lost += tl.where(extra == LOST_WEIGHT, change, 0)
    changed, size = tl.sum(just_lost), tl.sum(weight)
    eroded = (tl.sum(lost) > EROSION * size) | (tl.sum(lost_mass) > EROSION * tl.sum(masses))
    own, k = figures + cluster, tl.num_programs(0)
    tl.store(own, changed)
    tl.store(own + k, (size <= 0).to(tl.float64))
    tl.store(own + 2 * k, (eroded & (changed > 0)).to(tl.float64))
    tl.store(own + 3 * k, (tl.load(counters + LEFT_OPEN) > 0).to(tl.float64))
