"""Ways to choose the starting centres."""

import numpy as np

from kentron.kernels.arrays import Doubles
from kentron.options import InitName
from kentron.rows.base import Rows
from kentron.seed.classic import box, partition, random_rows
from kentron.seed.plus_plus import plus_plus

_SEEDERS = {"k-means++": plus_plus, "random": random_rows, "partition": partition, "box": box}


def seed(name: InitName, rows: Rows, k: int, rng: np.random.Generator) -> Doubles:
    """k centres. They repeat if the rows have too few distinct values."""
    return np.resize(_SEEDERS[name](rows, k, rng), (k, rows.width))
