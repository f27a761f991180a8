"""The rows on which the values of k are compared."""

from fractions import Fraction
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from kentron.assign.nearest import nearest_centers
from kentron.kernels.arrays import Doubles
from kentron.rows.base import Rows
from kentron.seed.sample import all_rows, sample_about_middle

if TYPE_CHECKING:
    from kentron.parts.rows import PartedRows

MOST_ROWS, FEWEST_ROWS, ROWS_PER_CENTER = 10_000, 2_500, 40
MOST_VALUES = 2**21


class Study(NamedTuple):
    rows: Rows  # all of them have weight
    population: int  # the rows with weight that they stand for
    inertia_factor: Fraction  # turns their inertia into that of the population


def study_of(rows: Rows, k: int, size: int | None, rng: np.random.Generator) -> Study:
    """All the rows that have weight, or about `size` of them if there are more."""
    if size is None:
        affordable = min(max(MOST_VALUES // rows.values_per_row, FEWEST_ROWS), MOST_ROWS)
        size = max(affordable, ROWS_PER_CENTER * k)
    population = rows.population
    if population == rows.count <= size:
        return Study(rows, population, Fraction(1))
    nearest_centers(rows, rows.take([0]))  # checks every value, even in rows that are left out
    subset = (
        sample_about_middle(rows, size, rng) if population > size else rows.subset(*all_rows(rows))
    )
    return Study(subset, population, _true_weight(rows) / _true_weight(subset))


def study_of_parts(rows: PartedRows, k: int, size: int | None, rng: np.random.Generator) -> Study:
    wanted = min(4 * max(MOST_ROWS, ROWS_PER_CENTER * k), rows.sample_room)
    sample = rows.survey(size or max(wanted, 4 * k), rng).sample
    assert sample
    return study_of(sample, k, size, rng)._replace(population=rows.population)


def _true_weight(rows: Rows) -> Fraction:
    return Fraction(rows.total_weight) * Fraction(2) ** rows.weight_exponent


def weights_of(rows: Rows) -> Doubles:
    return np.ones(rows.count) if rows.weights is None else rows.weights
