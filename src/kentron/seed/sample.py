"""A weighted sample that stands for all the rows."""

from typing import NamedTuple

import numpy as np

from kentron.kernels.arrays import NO_DOUBLES, Doubles, Floats, Ints
from kentron.rows.base import Measurable, Rows
from kentron.seed.draws import cap_masses, draw_along, draw_by_distance, draw_by_weight, evenly

# Even draws cannot miss a row that is due two of them, and more would be wasted on it.
MOST_DRAWS = 3
TYPICAL_ROWS = 31  # that place the middle


class Sample(NamedTuple):
    rows: Ints
    weights: Doubles


def all_rows(rows: Measurable) -> Sample:
    if rows.weights is None:
        return Sample(np.arange(rows.count, dtype=np.int32), np.ones(rows.count))
    listed = np.flatnonzero(rows.weights).astype(np.int32)
    return Sample(listed, rows.weights[listed])


def sample_by_distance(
    rows: Measurable,
    squared: Floats,
    labels: Ints,
    cluster_weights: Doubles,
    size: int,
    rng: np.random.Generator,
) -> Sample:
    """Draw by squared distance from the centres, by weight, and evenly among the clusters.

    So a rare far group gets drawn, with or without a centre. Weights are divided by the chances.
    It overwrites `squared`.
    """
    floors = 1 + cluster_weights.mean() / np.maximum(cluster_weights, 1e-200)
    weights = (False, NO_DOUBLES) if rows.weights is None else (True, rows.weights)
    far = cap_masses(*weights, rows.count, squared, MOST_DRAWS / (size / 2))
    near = far or 1.0  # what the floors come to
    floors *= near / (floors * cluster_weights).sum()
    drawn, positions = np.empty(size, np.int32), evenly(size, rng) * (far + near)
    draw_by_distance(*weights, rows.count, squared, labels, floors, positions, size, drawn)
    listed, times = np.unique(drawn, return_counts=True)
    return Sample(listed, times / (squared[listed] + floors[labels[listed]]))


def draw_about_middle(rows: Measurable, size: int, rng: np.random.Generator) -> Sample:
    """About `size` rows, drawn by their distance from the middle."""
    labels = np.zeros(rows.count, np.int32)
    middle = rows.middle(draw_by_weight(rows, min(TYPICAL_ROWS, rows.count), rng))
    squared = rows.own_distances(middle, labels)
    return sample_by_distance(rows, squared, labels, np.array([rows.total_weight]), size, rng)


def sample_about_middle(rows: Rows, size: int, rng: np.random.Generator) -> Rows:
    return rows.subset(*draw_about_middle(rows, size, rng))


def thinned(rows: Rows, step: int, rng: np.random.Generator) -> Rows:
    """A copy of about one row in `step`, spread evenly."""
    size = rows.count // step
    if rows.weights is not None:
        return random_subset(rows, size, rng)
    return rows.subset(np.arange(0, size * step, step) + rng.integers(step, size=size), None)


def random_subset(rows: Rows, size: int, rng: np.random.Generator) -> Rows:
    """A copy of about `size` rows. With weights, half are drawn by weight and half evenly, so that
    a few heavy rows are neither missed nor all that is drawn."""
    if rows.weights is None:
        drawn = np.sort(rng.choice(rows.count, size, replace=False, shuffle=False))
        return rows.subset(drawn, None)
    weights, floor = rows.weights, rows.total_weight / rows.population
    line = np.where(weights > 0, floor, 0)
    line += weights
    by_weight = draw_along(np.cumsum(line, out=line), evenly(size, rng))
    del line
    listed, times = np.unique(by_weight, return_counts=True)
    return rows.subset(listed, times * weights[listed] / (weights[listed] + floor))
