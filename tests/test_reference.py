"""The reference judges everything else, so it is checked against plain loops and small sums."""

import math

import inputs
import numpy as np
import pytest
import reference
from numpy.testing import assert_array_equal


def nearest_by_loops(row, centers):
    totals = []
    for center in centers:
        total = 0.0
        for a, b in zip(row, center, strict=True):
            total += (a - b) * (a - b)
        totals.append(total)
    return totals.index(min(totals))


@pytest.mark.parametrize("kind", ["lattice", "decimal_lattice", "huge_offset"])
@pytest.mark.parametrize("scale", [1.0, 2.0**700, 2.0**-700])
def test_nearest_equals_plain_loops_at_any_scale(kind, scale):
    X = inputs.make(kind, 200, 19)
    expected = [nearest_by_loops(row, X[:30].tolist()) for row in X.tolist()]
    assert_array_equal(reference.nearest(X * scale, X[:30] * scale), expected)


def test_a_giant_does_not_blur_tiny_distances():
    centers = [[1e300], [3e-300], [1e-300]]
    assert reference.nearest([[0], [4e-300], [9e299]], centers).tolist() == [2, 1, 0]


def test_differences_may_overflow():
    assert reference.nearest([[1.7e308]], [[-1.7e308], [-1.6e308]]).tolist() == [1]


def test_means_are_weighted_and_do_not_overflow():
    X, weights = [[1.0], [5.0], [1.5e308], [1.5e308]], [3, 1, 2.0**1023, 2.0**1023]
    assert_array_equal(reference.means(X, [0, 0, 2, 2], 3, weights), [[2], [np.nan], [1.5e308]])


def test_inertia_is_weighted_and_infinite_only_past_the_range():
    assert reference.inertia([[0, 0], [3, 4]], [[0, 0]], [1, 2]) == 50
    assert reference.inertia([[2.0**600]], [[0]], [2.0**-1000]) == 2.0**200
    assert reference.inertia([[2.0**600]], [[0]]) == math.inf


def test_lloyd_lists_each_step():
    steps = reference.lloyd([[0], [2], [10], [12]], [[0], [2], [99]])
    assert [step.centers.ravel().tolist() for step in steps] == [[0, 8, 99], [1, 11, 99]]
    assert [step.changed for step in steps] == [0.25, 0]
