"""The rows on which the values of k are compared."""

from fractions import Fraction
from typing import NamedTuple

import numpy as np

from kentron.assign.nearest import nearest_centers
from kentron.kernels.arrays import Doubles
from kentron.rows.dense import DenseRows
from kentron.seed.draws import draw_by_weight
from kentron.seed.sample import all_rows, sample_by_distance

MOST_ROWS, FEWEST_ROWS, ROWS_PER_CENTER = 10_000, 2_500, 40
MOST_VALUES = 2**21
LANDMARKS = 8


class Study(NamedTuple):
    rows: DenseRows  # all of them have weight
    population: int  # the rows with weight that they stand for
    inertia_factor: Fraction  # turns their inertia into that of the population


def study_of(rows: DenseRows, k: int, size: int | None, rng: np.random.Generator) -> Study:
    """All the rows that have weight, or about `size` of them if there are more."""
    if size is None:
        affordable = min(max(MOST_VALUES // rows.width, FEWEST_ROWS), MOST_ROWS)
        size = max(affordable, ROWS_PER_CENTER * k)
    population = rows.count if rows.weights is None else int(np.count_nonzero(rows.weights))
    if population == rows.count <= size:
        return Study(rows, population, Fraction(1))
    landmarks = rows.take(draw_by_weight(rows, LANDMARKS, rng))
    labels = nearest_centers(rows, landmarks)  # which also checks every value
    if population <= size:
        sample = all_rows(rows)
    else:
        squared = rows.own_distances(landmarks, labels)
        sample = sample_by_distance(rows, squared, labels, np.ones(LANDMARKS), size, rng)
    subset = rows.subset(*sample)
    return Study(subset, population, _true_weight(rows) / _true_weight(subset))


def _true_weight(rows: DenseRows) -> Fraction:
    return Fraction(rows.total_weight) * Fraction(2) ** rows.weight_exponent


def weights_of(rows: DenseRows) -> Doubles:
    return np.ones(rows.count) if rows.weights is None else rows.weights
