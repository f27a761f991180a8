from pathlib import Path

import fits
import numpy as np
import pytest
import reference
from checks import same_groups
from numpy.testing import assert_allclose

import kentron

SEVEN_ROWS = np.array([[1, 2], [2, 3], [3, 4], [4, 5], [5, 6], [6, 7], [7, 9]])
THREE_CENTERS = [[1, 1], [2, 2], [3, 3]]


def test_a_center_is_the_mean_of_its_rows():
    labels = np.array([0, 1, 2, 0, 1, 2, 0])
    result = kentron.fit(SEVEN_ROWS, 1, sample_weight=labels == 0)
    assert_allclose(result.centers[0], [4, 16 / 3], rtol=1e-15)
    assert reference.means(SEVEN_ROWS, labels, 3)[0].tolist() == [4, 16 / 3]


def test_distances_to_three_centers():
    squared = [[1, 1, 5], [5, 1, 1], [13, 5, 1], [25, 13, 5], [41, 25, 13], [61, 41, 25]]
    expected = np.sqrt([*squared, [100, 74, 52]])
    assert_allclose(fits.with_centers(THREE_CENTERS).distances(SEVEN_ROWS), expected, rtol=1e-15)


def test_two_ties_go_to_the_lower_index():
    assert fits.with_centers(THREE_CENTERS).predict(SEVEN_ROWS).tolist() == [0, 1, 2, 2, 2, 2, 2]


def test_a_fit_breaks_the_ties_the_same_way():
    result = fits.lloyd(SEVEN_ROWS, THREE_CENTERS, max_iter=1)
    assert_allclose(result.centers, [[1, 2], [2, 3], [5, 6.2]], rtol=1e-15)


# One run of plain Lloyd misses this optimum about half the time.
@pytest.mark.parametrize("options", [{}, {"effort": 0, "n_init": 20}], ids=["default", "restarts"])
def test_fifty_points_fall_into_their_two_groups(options):
    table = np.loadtxt(Path(__file__).parent / "data/fifty_points.csv", delimiter=",", skiprows=1)
    result = kentron.fit(table[:, :2], 2, **options)
    larger_first = np.argsort(-result.sizes)
    assert same_groups(result.labels, table[:, 2])
    assert result.sizes[larger_first].tolist() == [27, 23]
    expected = [[9.92731, 22.3002], [-4.42058, 7.96426]]
    assert_allclose(result.centers[larger_first], expected, rtol=5e-6)
    assert result.inertia == pytest.approx(3818.5378, abs=5e-5)
