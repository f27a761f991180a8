import fits
import inputs
import numpy as np
import pytest
from checks import assert_exact, assert_means, assert_same_bits
from numpy.testing import assert_allclose, assert_array_equal

import kentron

X, START = inputs.slow_to_settle()
COUNTS = np.random.default_rng(0).integers(0, 6, len(X))


@pytest.mark.parametrize("tol", [0, 0.03])
def test_whole_weights_equal_repeated_rows(tol):
    weighted = fits.lloyd(X, START, COUNTS, tol=tol)
    repeated = fits.lloyd(np.repeat(X, COUNTS, axis=0), START, tol=tol)
    assert_array_equal(np.repeat(weighted.labels, COUNTS), repeated.labels)
    assert_allclose(weighted.centers, repeated.centers, rtol=1e-12)
    assert weighted.inertia == pytest.approx(repeated.inertia, rel=1e-12)
    assert weighted.n_iter == repeated.n_iter


@pytest.mark.parametrize("width", [2, 70])
def test_centers_are_weighted_means(width):
    X = inputs.make("clustered", 900, width)
    weights = np.random.default_rng(0).lognormal(0, 3, len(X))
    result = kentron.fit(X, 33, weights)
    assert_means(result.centers, X, result.labels, weights, rtol=1e-9)
    assert_exact(result, X, weights)


@pytest.mark.parametrize("form", [np.ndarray.tolist, np.uint8, np.float32, inputs.negative_strides])
def test_weights_may_take_any_form(form):
    assert_same_bits(fits.lloyd(X, START, form(COUNTS)), fits.lloyd(X, START, 1.0 * COUNTS))


def test_sizes_count_rows_and_not_weight():
    assert fits.lloyd([[0], [1], [9]], [[0], [9]], [0, 5, 7]).sizes.tolist() == [2, 1]


@pytest.mark.parametrize("init", inputs.NAMED_STARTS)
@pytest.mark.parametrize("empty", ["relocate", "keep"])
def test_rows_without_weight_attract_no_center(init, empty):
    X, groups = inputs.blobs([[0, 0], [500, 0], [0, 9000]], [40, 300, 300], 1.0)
    weights = groups == 0
    for seed in range(4):
        result = kentron.fit(X, 5, weights, init=init, empty=empty, random_state=seed)
        assert np.abs(result.centers).max() <= 1
        assert_exact(result, X, weights)


def test_a_giant_row_without_weight_changes_nothing():
    plain = fits.lloyd(X, START)
    result = fits.lloyd(np.vstack([[1e300, -1e300], X]), START, np.arange(len(X) + 1) > 0)
    assert_allclose(result.centers, plain.centers, rtol=1e-12)
    assert result.inertia == pytest.approx(plain.inertia, rel=1e-12)


def test_a_cluster_without_weight_is_empty():
    result = fits.lloyd([[0], [1], [9]], [[0], [9]], [1, 1, 0], empty="drop")
    assert result.centers.tolist() == [[0.5]]


@pytest.mark.parametrize("scale", [2.0**-1060, 2.0**-500, 2.0**500, 2.0**1020])
def test_the_scale_of_the_weights_affects_only_the_inertia(scale):
    plain, scaled = kentron.fit(X, 5, COUNTS), kentron.fit(X, 5, COUNTS * scale)
    assert_array_equal(scaled.centers, plain.centers)
    assert scaled.inertia == pytest.approx(plain.inertia * scale, rel=1e-6, abs=0)


@pytest.mark.parametrize("heavy", [1e12, 1e30, 1e200])
def test_heavy_rows_that_leave_a_cluster_leave_no_trace(heavy):
    # The middle cluster starts with the heavy rows at 3 and 7, and loses them to its neighbours.
    X, groups = inputs.blobs([[2.2], [3], [5], [7], [7.8]], [1, 1, 100, 1, 1], 0.1)
    weights = np.where(groups == 2, 0.7, heavy)
    result = fits.lloyd(X, [[0], [5], [10]], weights)
    assert_array_equal(result.labels, np.array([0, 0, 1, 2, 2])[groups])
    assert_means(result.centers, X, result.labels, weights)
    assert_exact(result, X, weights)


@pytest.mark.parametrize("scale", [1.0, 1e-140, 1e140])
def test_light_rows_keep_their_digits_beside_a_very_heavy_one(scale):
    X, groups = inputs.blobs([[scale], [9 * scale]], [100, 1], 0.1 * scale)
    weights = np.where(groups == 1, 1e200, 1.0)
    result = fits.lloyd(X, [[0], [10 * scale]], weights)
    assert_means(result.centers, X, groups, weights)
    assert_exact(result, X, weights)
