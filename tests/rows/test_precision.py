"""Inputs on which float32 arithmetic, expanded squares or careless sums go wrong."""

import fits
import inputs
import numpy as np
import pytest
import reference
from checks import assert_exact, assert_means, same_groups
from numpy.testing import assert_allclose, assert_array_equal

import kentron

TRIANGLE = np.array([[0, 0, 1], [7, 1, 0], [3, 6, 5]])


def assert_recovers(result, X, groups):
    assert same_groups(result.labels, groups)
    assert_means(result.centers, X, result.labels)
    assert_exact(result, X)


@pytest.mark.parametrize(("dtype", "offset"), [("float32", 1e6), ("float64", 1e14)])
def test_groups_far_from_the_origin(dtype, offset):
    X, groups = inputs.blobs(TRIANGLE + offset, 3000, 0.5, dtype=dtype)
    result = kentron.fit(X, 3)
    assert_recovers(result, X, groups)
    assert_means(result.centers, X, result.labels, rtol=4e-16)


def test_close_pairs_of_groups_far_apart():
    centers = np.vstack([TRIANGLE[:2] - 2e5, TRIANGLE[:2] + 2e5])
    X, groups = inputs.blobs(centers, 2000, 0.5, dtype=np.float32)
    assert_recovers(kentron.fit(X, 4), X, groups)


def test_float32_coordinates_with_no_clear_groups():
    X = (np.array([-33.9, 151.2]) + 0.01 * inputs.make("normal", 6000, 2)).astype(np.float32)
    assert_exact(kentron.fit(X, 15), X)


def test_the_inertia_of_very_tight_groups_is_not_rounding_noise():
    X, groups = inputs.blobs(inputs.make("normal", 5, 200), 100, 1e-5, dtype=np.float32)
    assert_recovers(kentron.fit(X, 5), X, groups)


def test_sums_over_millions_of_float32_rows_do_not_drift():
    pattern, repeats = np.float32([[0.1], [0.3], [900.7], [901.1], [901.2]]), 700_000
    result = fits.lloyd(np.tile(pattern, (repeats, 1)), [[0], [900]])
    assert_means(result.centers, pattern, [0, 0, 1, 1, 1], rtol=1e-10)
    assert result.inertia == pytest.approx(repeats * reference.inertia(pattern, result.centers))


@pytest.mark.parametrize(
    ("dtype", "scale"),
    [
        ("float16", 8e3),
        ("float32", 4e37),
        ("float32", 1e-42),
        ("float64", 2e307),
        ("float64", 1e200),
        ("float64", 1e-200),
        ("float64", 1e-307),
    ],
)
def test_values_whose_squares_are_out_of_range(dtype, scale):
    X, groups = inputs.blobs(TRIANGLE * scale, 400, 0.2 * scale, dtype=dtype)
    assert_recovers(kentron.fit(X, 3), X, groups)


def test_inertia_past_the_range_is_infinite():
    assert kentron.fit([[-1e200], [1e200]], 1).inertia == np.inf


@pytest.mark.parametrize("scale", [2.0**-600, 2.0**600])
def test_scaling_by_a_power_of_two_changes_no_digit(scale):
    X, start = inputs.slow_to_settle()
    plain, scaled = fits.lloyd(X, start), fits.lloyd(X * scale, start * scale)
    assert_array_equal(scaled.labels, plain.labels)
    assert_array_equal(scaled.centers, plain.centers * scale)


@pytest.mark.parametrize("dtype", ["uint8", "int8", "uint16", "int32"])
def test_integers_at_both_ends_of_their_range_do_not_wrap(dtype):
    low, high = np.iinfo(dtype).min + 5, np.iinfo(dtype).max - 5
    X, groups = inputs.blobs([[low, low], [high, high], [low, high]], 700, 4, dtype=dtype)
    assert_recovers(kentron.fit(X, 3), X, groups)


@pytest.mark.parametrize("giant", [1e12, 1e18, 1e300])
@pytest.mark.parametrize("n_rows", [50, 300_000])
def test_a_giant_row_that_passes_through_leaves_no_trace(giant, n_rows):
    X, groups = inputs.blobs([[0.3, 0.7], [giant, 0]], [n_rows, 1], 0.1)
    # Both centres start beside the small rows, so the giant shares a cluster with some at first.
    result = fits.lloyd(X, [[0.29, 0.7], [0.31, 0.7]])
    assert_recovers(result, X, groups)


@pytest.mark.parametrize("giant", [1e12, 1e18, 1e300])
def test_the_cluster_that_a_giant_row_leaves_keeps_its_digits(giant):
    X, groups = inputs.blobs([[0.3, 0.7], [giant, 0], [1.2 * giant, 0]], [500, 1, 1], 0.1)
    result = fits.lloyd(X, [[0, 0], [2.2 * giant, 0]])
    assert_recovers(result, X, groups > 0)


def test_a_giant_column_does_not_cost_the_others_their_digits():
    X, start = inputs.slow_to_settle()
    plain = fits.lloyd(X, start)
    result = fits.lloyd(np.insert(X, 1, 1e17 / 3, axis=1), np.insert(start, 1, 1e17 / 3, axis=1))
    assert_array_equal(result.labels, plain.labels)
    assert_allclose(result.centers[:, ::2], plain.centers, rtol=1e-12)
