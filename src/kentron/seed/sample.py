"""A weighted sample that stands for all the rows."""

from typing import NamedTuple

import numpy as np

from kentron.kernels.arrays import Doubles, Ints
from kentron.rows.dense import DenseRows
from kentron.seed.draws import draw, evenly
from kentron.seed.seeder import Seeder


class Sample(NamedTuple):
    rows: Ints
    weights: Doubles


def all_rows(rows: DenseRows) -> Sample:
    if rows.weights is None:
        return Sample(np.arange(rows.count, dtype=np.int32), np.ones(rows.count))
    listed = np.flatnonzero(rows.weights).astype(np.int32)
    return Sample(listed, rows.weights[listed])


def sample_by_distance(
    rows: DenseRows, landmarks: Ints, size: int, rng: np.random.Generator
) -> Sample:
    """Draw half by weight and half by squared distance from the landmark rows.

    So a rare far group gets drawn. Each row's weight is divided by its chance.
    """
    seeder = Seeder(rows)
    seeder.cover(landmarks)
    masses = seeder.closest
    mean = (
        np.average(masses, weights=rows.weights)
        if rows.weights is not None
        else masses.mean(dtype=np.float64)
    )
    masses += np.float32(mean) or 1
    drawn = draw(masses if rows.weights is None else masses * rows.weights, evenly(size, rng))
    listed, times = np.unique(drawn, return_counts=True)
    return Sample(listed, times / masses[listed].astype(np.float64))
