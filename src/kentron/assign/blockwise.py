"""Ranks rows of any kind from all their distances, a block of rows at a time."""

from collections.abc import Iterator

import numpy as np

from kentron.assign.nearest import nearest_centers
from kentron.kernels.arrays import Doubles, Ints, Longs
from kentron.rows.base import Rows

DISTANCES_AT_ONCE = 2**21
# Distances in a ratio below this differ by their rounding alone.
TIE = 1 + 2.0**-42


def distance_blocks(rows: Rows, centers: Doubles) -> Iterator[tuple[slice, Doubles]]:
    step = DISTANCES_AT_ONCE // len(centers) + 1
    for first in range(0, rows.count, step):
        block = slice(first, min(first + step, rows.count))
        yield block, rows.subset(block, None).distances(centers)


def _least(distances: Doubles, m: int) -> Longs:
    """The places of the m least in each line. Ties go to the earliest."""
    order = np.argsort(distances, axis=1)
    ordered = np.take_along_axis(distances, order, axis=1)
    ranks = np.zeros(distances.shape, np.int64)
    np.cumsum(ordered[:, 1:] / TIE > ordered[:, :-1], axis=1, out=ranks[:, 1:])
    count = distances.shape[1]
    return np.sort(ranks * count + order, axis=1)[:, :m] % count


def nearest_by_blocks(rows: Rows, centers: Doubles, m: int) -> tuple[Ints, Doubles]:
    indices, nearest = np.empty((rows.count, m), np.int32), np.empty((rows.count, m))
    labels = nearest_centers(rows, centers)[:, None]
    for block, distances in distance_blocks(rows, centers):
        keys = distances.copy()
        np.put_along_axis(keys, labels[block], -1, axis=1)  # the label comes first, however close
        indices[block] = _least(keys, m)
        nearest[block] = np.take_along_axis(distances, indices[block], axis=1)
    return indices, nearest


def representatives_by_blocks(rows: Rows, centers: Doubles, m: int) -> Ints:
    k = len(centers)
    best, nearest = np.empty((k, 0), np.int32), np.empty((k, 0))
    for block, distances in distance_blocks(rows, centers):
        positions = np.tile(np.arange(block.start, block.stop, dtype=np.int32), (k, 1))
        best, nearest = np.hstack([best, positions]), np.hstack([nearest, distances.T])
        kept = _least(nearest, m)
        best, nearest = np.take_along_axis(best, kept, 1), np.take_along_axis(nearest, kept, 1)
    return best
