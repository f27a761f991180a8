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
    rows: DenseRows,
    squared: Floats,
    labels: Ints,
    cluster_weights: Doubles,
    size: int,
    rng: np.random.Generator,
) -> Sample:
    """Draw by squared distance from the centres, by weight, and evenly among the clusters.

    So a rare far group gets drawn, with or without a centre. Weights are divided by the chances.
    """
    floors = 1 + cluster_weights.mean() / np.maximum(cluster_weights, 1e-200)
    drawn, positions = np.empty(size, np.int32), evenly(size, rng)
    unit = draw_by_distance(rows.table, rows.count, squared, labels, floors, positions, size, drawn)
    listed, times = np.unique(drawn, return_counts=True)
    return Sample(listed, times / (squared[listed] + unit * floors[labels[listed]]))


def random_subset(rows: DenseRows, size: int, rng: np.random.Generator) -> DenseRows:
    """A copy of about `size` rows, each as likely as its weight says."""
    if rows.weights is None:
        drawn = np.sort(rng.choice(rows.count, size, replace=False, shuffle=False))
        return rows.subset(drawn, None)
    return rows.subset(*np.unique(draw(rows.weights, evenly(size, rng)), return_counts=True))
