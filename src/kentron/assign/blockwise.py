"""Ranks sparse rows from all their distances, a block of rows at a time."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from kentron.kernels.arrays import Doubles, Ints, Longs
from kentron.rows.base import Rows
from kentron.rows.entries import Outline, reference_keys

if TYPE_CHECKING:
    from kentron.rows.sparse import SparseRows

DISTANCES_AT_ONCE = 2**21


def distance_blocks(rows: Rows, centers: Doubles) -> Iterator[tuple[slice, Doubles]]:
    step = DISTANCES_AT_ONCE // len(centers) + 1
    for first in range(0, rows.count, step):
        block = slice(first, min(first + step, rows.count))
        yield block, rows.subset(block, None).distances(centers)


def _least(
    rows: SparseRows,
    outline: Outline,
    distances: Doubles,
    row_of: Longs,
    center_of: Longs,
    m: int,
    by_row: bool,
) -> Longs:
    """The places of the m least in each line, in the reference's order, with ties to the earliest.

    A line is one row's if `by_row`, and otherwise one centre's.
    """

    def within_rounding(values: Doubles) -> Doubles:
        with np.errstate(over="ignore"):
            return np.hypot(values * (1 + (rows.width + 16) * 2.0**-44), rows.table.slack**0.5)

    limits = within_rounding(np.partition(distances, m - 1, axis=1)[:, m - 1 : m])
    lines, places = np.nonzero(distances <= limits)
    places = places[np.lexsort((distances[lines, places], lines))]
    ordered = distances[lines, places]
    opens_run = np.r_[True, (np.diff(lines) > 0) | (ordered[1:] > within_rounding(ordered[:-1]))]
    close = ~(opens_run & np.r_[opens_run[1:], True])
    pairs = [
        np.broadcast_to(of, distances.shape)[lines[close], places[close]]
        for of in (row_of, center_of)
    ]
    exact, keys = np.empty((close.sum(), 2)), np.zeros((len(lines), 2))
    reference_keys(
        rows.table,
        rows.new_entries(),
        outline,
        pairs[0],
        pairs[1],
        len(exact),
        by_row and rows.cosine,
        exact,
    )
    keys[close] = exact
    places = places[np.lexsort((places, keys[:, 1], keys[:, 0], np.cumsum(opens_run)))]
    return places[np.searchsorted(lines, np.arange(len(distances)))[:, None] + np.arange(m)]


def nearest_by_blocks(rows: SparseRows, centers: Doubles, m: int) -> tuple[Ints, Doubles]:
    indices, nearest = np.empty((rows.count, m), np.int32), rows.new_distances(m)
    outline, center_of = rows.outline(centers), np.arange(len(centers))
    for block, distances in distance_blocks(rows, centers):
        row_of = np.arange(block.start, block.stop)[:, None]
        indices[block] = _least(rows, outline, distances, row_of, center_of, m, by_row=True)
        nearest[block] = np.take_along_axis(distances, indices[block], axis=1)
    return indices, nearest


def representatives_by_blocks(rows: SparseRows, centers: Doubles, m: int) -> Ints:
    k, outline = len(centers), rows.outline(centers)
    best, nearest, center_of = np.empty((k, 0), np.int64), np.empty((k, 0)), np.arange(k)[:, None]
    for block, distances in distance_blocks(rows, centers):
        best = np.hstack([best, np.tile(np.arange(block.start, block.stop), (k, 1))])
        nearest = np.hstack([nearest, distances.T])
        kept = _least(rows, outline, nearest, best, center_of, min(m, block.stop), by_row=False)
        best, nearest = np.take_along_axis(best, kept, 1), np.take_along_axis(nearest, kept, 1)
    return best.astype(np.int32)
