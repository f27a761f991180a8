import fits
import inputs
import numpy as np
import pytest
import reference
from checks import assert_exact, same_groups
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import csr_array

import kentron

each_storage = pytest.mark.parametrize("stored", [np.asarray, csr_array], ids=["dense", "sparse"])
X, GROUPS = inputs.blobs(np.eye(4, 6), 60, 0.1)
LENGTHS = np.random.default_rng(0).lognormal(0, 3, (len(X), 1))


@each_storage
def test_centers_are_the_directions_of_the_weighted_unit_rows(stored):
    weights = np.arange(len(X)) % 4
    result = kentron.fit(stored(X * LENGTHS), 4, weights, metric="cosine")
    assert same_groups(result.labels, GROUPS)
    means = reference.means(reference.unit(X), result.labels, 4, weights)
    assert_allclose(result.centers, reference.unit(means), atol=1e-14)
    assert_exact(result, X * LENGTHS, weights)


@each_storage
@pytest.mark.parametrize(("dtype", "limit"), [("float64", 1020), ("float32", 120)])
def test_the_length_of_a_row_makes_no_difference(stored, dtype, limit):
    exponents = np.random.default_rng(0).integers(30 - limit, limit, (len(X), 1))
    plain = fits.lloyd(X.astype(dtype), X[:9], metric="cosine")
    scaled = fits.lloyd(stored(np.ldexp(X.astype(dtype), exponents)), 7 * X[:9], metric="cosine")
    assert_array_equal(scaled.labels, plain.labels)
    assert_allclose(scaled.centers, plain.centers, atol=1e-14)


@each_storage
def test_distances_are_one_less_the_cosine(stored):
    result = kentron.fit(X, 4, metric="cosine")
    expected = 1 - reference.unit(X) @ result.centers.T
    assert_allclose(result.distances(stored(X * LENGTHS)), expected, atol=1e-14)


@each_storage
def test_a_zero_row_is_named(stored):
    zeroed = X * (np.arange(len(X)) != 17)[:, None]
    with pytest.raises(ValueError, match="X has only zeros in row 17"):
        kentron.fit(stored(zeroed), 4, metric="cosine")
    with pytest.raises(ValueError, match="X has only zeros in row 17"):
        kentron.fit(X, 4, metric="cosine").predict(stored(zeroed))
    with pytest.raises(ValueError, match="init has only zeros in row 1"):
        fits.lloyd(X, zeroed[16:20], metric="cosine")


@pytest.mark.parametrize("value", [np.nan, np.inf])
def test_a_value_that_is_not_finite_is_named(value):
    with pytest.raises(ValueError, match="row 1, column 0"):
        kentron.fit([[1, 2], [value, 1], [3, 1]], 2, metric="cosine")


@each_storage
@pytest.mark.parametrize("init", inputs.NAMED_STARTS)
def test_opposite_rows_still_get_a_unit_center(stored, init):
    rows = np.array([[0.0, 2], [0, -2]])
    result = kentron.fit(stored(rows), 1, metric="cosine", init=init)
    assert_exact(result, rows)
    assert result.inertia == pytest.approx(2)


@each_storage
def test_parallel_rows_are_not_distinct(stored):
    rows = np.array([[0.3, 0.7, 0.1], [0.9, 0.1, 0.2]])[GROUPS % 2] * LENGTHS
    result = kentron.fit(stored(rows), 2, metric="cosine")
    assert same_groups(result.labels, GROUPS % 2)
    for empty in inputs.EMPTY_RULES:
        with pytest.warns(UserWarning, match="only 2 distinct rows"):
            assert_exact(kentron.fit(stored(rows), 60, metric="cosine", empty=empty), rows)


def test_parallel_rows_do_not_pass_between_parallel_centers_for_ever():
    rows = inputs.make("normal", 4, 300)[GROUPS] * LENGTHS
    with pytest.warns(UserWarning, match="only 4 distinct rows"):
        assert fits.lloyd(rows, rows[:12], metric="cosine", empty="keep").n_iter <= 3


def test_tiny_rows_with_a_tiny_weight():
    weights = np.r_[1e-40, np.ones(len(X) - 1)]
    assert_exact(kentron.fit(X * 1e-100, 4, weights, metric="cosine"), X * 1e-100, weights)


@pytest.mark.parametrize("dtype", ["uint8", "int16", "float16", "float32"])
@pytest.mark.parametrize("width", [3, 131])
def test_every_arithmetic_is_exact(dtype, width):
    rows = inputs.with_directions(inputs.of_dtype(dtype, 5001, width))
    assert_exact(kentron.fit(rows, 101, metric="cosine", effort=0, max_iter=6), rows)
