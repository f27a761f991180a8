"""The rows from which a large table's medians and quantiles are estimated."""

from functools import lru_cache

import numpy as np

from kentron.kernels.arrays import Doubles, Longs
from kentron.tables.table import Column

SAMPLE_ROWS = 100_000
SEED = 0x7461626C  # not 0 or 42, whose draws may be the user's data itself


def sorted_sample(column: Column, size: int = SAMPLE_ROWS) -> Doubles:
    """The column's values in order, without its missing cells. Up to `size` rows, all of them."""
    values = column.values
    if len(values) > size:
        drawn = values[_sampled_rows(len(values), size)]
        values = values if np.isnan(drawn).all() else drawn
    return np.sort(values[~np.isnan(values)].astype(np.float64))


@lru_cache(maxsize=2)
def _sampled_rows(n_rows: int, size: int) -> Longs:
    return np.sort(np.random.default_rng(SEED).integers(n_rows, size=size))
