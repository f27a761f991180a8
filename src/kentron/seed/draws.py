"""Draws rows at random, in proportion to a mass."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from kentron.kernels.arrays import Ints
from kentron.rows.dense import DenseRows


def draw(masses: NDArray[Any], positions: NDArray[Any]) -> Ints:
    """The rows that lie at `positions`, from 0 to below 1, along the line of all the masses."""
    line = np.cumsum(masses, dtype=np.float64)
    return np.searchsorted(line, positions * line[-1], side="right").astype(np.int32)


def evenly(count: int, rng: np.random.Generator) -> NDArray[Any]:
    """One random position in each of `count` equal parts, which varies less than free draws."""
    return np.minimum((np.arange(count) + rng.random(count)) / count, 1 - 2.0**-50)


def draw_by_weight(rows: DenseRows, count: int, rng: np.random.Generator) -> Ints:
    if rows.weights is None:
        return rng.integers(rows.count, size=count, dtype=np.int32)
    return draw(rows.weights, rng.random(count))
