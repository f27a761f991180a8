"""Chooses the rows to draw when there are too many to see."""

import numpy as np

from kentron.kernels.arrays import Doubles, Ints, Longs

BLOCK = 2**18
SEED = 0x6B656E  # not 0 or 42, whose draws may be the user's data itself


def sample_by_cluster(labels: Ints, sizes: Longs, budget: int) -> tuple[Longs, Doubles]:
    """About `budget` row numbers in order, and how many rows each stands for.

    Clusters are sampled in proportion, except that a small one keeps all its rows.
    """
    least = max(budget // (10 * len(sizes)), 20)
    chances = np.clip(least / np.maximum(sizes, 1), min(budget / len(labels), 1), 1)
    rng, parts = np.random.default_rng(SEED), []
    for first in range(0, len(labels), BLOCK):
        block = labels[first : first + BLOCK]
        parts.append(first + np.flatnonzero(rng.random(len(block)) < chances[block]))
    chosen = np.concatenate(parts)
    return chosen, 1 / chances[labels[chosen]]
