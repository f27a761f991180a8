"""The textbook starts, which look at no distances."""

from itertools import chain

import numpy as np

from kentron.kernels.arrays import Doubles
from kentron.rows.base import Rows
from kentron.seed.draws import draw_by_weight


def random_rows(rows: Rows, k: int, rng: np.random.Generator) -> Doubles:
    """Distinct rows, drawn in proportion to their weight."""
    draws = (draw_by_weight(rows, (2 * k + 16) * tries, rng) for tries in (1, 4, 16))
    return rows.distinct(chain(draws, rows.in_order()), k)


def partition(rows: Rows, k: int, rng: np.random.Generator) -> Doubles:
    """Deal the labels round, shuffle them, and take the means."""
    labels = np.zeros(rows.count, np.int32)
    players = slice(None) if rows.weights is None else rows.weights > 0
    dealt = np.resize(np.arange(k, dtype=np.int32), len(labels[players]))
    rng.shuffle(dealt)
    labels[players] = dealt
    return rows.means(labels, min(k, len(dealt)))


def box(rows: Rows, k: int, rng: np.random.Generator) -> Doubles:
    """Uniform points in the bounding box."""
    (low, high), share = rows.extent(), rng.random((k, rows.width))
    return (low * (1 - share) + high * share).clip(low, high)
