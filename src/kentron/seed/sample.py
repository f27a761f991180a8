"""A weighted sample that stands for all the rows."""

from typing import NamedTuple

import numpy as np

from kentron.kernels.arrays import Doubles, Floats, Ints
from kentron.rows.dense import DenseRows
from kentron.seed.draws import draw, draw_by_distance, evenly


class Sample(NamedTuple):
    rows: Ints
    weights: Doubles


def all_rows(rows: DenseRows) -> Sample:
    if rows.weights is None:
        return Sample(np.arange(rows.count, dtype=np.int32), np.ones(rows.count))
    listed = np.flatnonzero(rows.weights).astype(np.int32)
    return Sample(listed, rows.weights[listed])


def sample_by_distance(
    rows: DenseRows, squared: Floats, size: int, rng: np.random.Generator
) -> Sample:
    """Draw half by weight and half by squared distance from some centres, so that a rare far
    group gets drawn. Each row's weight is divided by its chance."""
    drawn = np.empty(size, np.int32)
    mean = draw_by_distance(rows.table, squared, rows.count, evenly(size, rng), size, drawn)
    listed, times = np.unique(drawn, return_counts=True)
    return Sample(listed, times / (squared[listed].astype(np.float64) + mean))


def random_subset(rows: DenseRows, size: int, rng: np.random.Generator) -> DenseRows:
    """A copy of about `size` rows, each as likely as its weight says."""
    if rows.weights is None:
        drawn = np.sort(rng.choice(rows.count, size, replace=False, shuffle=False))
        return rows.subset(drawn, None)
    return rows.subset(*np.unique(draw(rows.weights, evenly(size, rng)), return_counts=True))
