import fits
import inputs
import numpy as np
import pytest
from checks import assert_exact, assert_means
from numpy.testing import assert_array_equal

import kentron

X, GROUPS = inputs.blobs([[0, 0], [10, 0], [20, 0]], 30, 1.0)
TWO_STRAYS = [[-500, 0], [20, 0], [0, 500], [0, 0], [10, 0]]

# The middle cluster starts with 3 and 7, and loses both when its neighbours close in.
SQUEEZED, SQUEEZING_START = [[2], [3], [7], [8]], [[0], [5], [10]]


def test_keep_leaves_an_empty_center_where_it_was():
    result = fits.lloyd(X, TWO_STRAYS, empty="keep")
    assert result.sizes.tolist() == [0, 30, 0, 30, 30]
    assert result.centers[[0, 2]].tolist() == [[-500, 0], [0, 500]]
    assert result.converged


def test_drop_renumbers_the_rest_in_order():
    result = fits.lloyd(X, TWO_STRAYS, empty="drop")
    assert result.n_clusters == 3
    assert_array_equal(result.labels, np.array([1, 2, 0])[GROUPS])
    assert_means(result.centers, X, result.labels)


def test_relocate_fills_every_cluster():
    result = fits.lloyd(X, TWO_STRAYS)
    assert result.n_clusters == 5
    assert result.sizes.min() > 0
    assert_means(result.centers, X, result.labels)


def test_relocate_chooses_the_worst_served_row():
    result = fits.lloyd([[0], [1], [2], [30]], [[1], [-99]], max_iter=1)
    assert result.centers[1].tolist() == [30]


def test_relocate_parts_centers_that_start_together():
    result = fits.lloyd(X, np.zeros((3, 2)))
    assert result.sizes.min() > 0
    assert_means(result.centers, X, result.labels)


def test_relocate_looks_past_many_copies_of_the_farthest_row():
    X = np.repeat([[0.0], [1], [2], [3], [100]], [9000, 5, 5, 5, 3000], axis=0)
    assert fits.lloyd(X, np.zeros((5, 1))).inertia == 0


def test_relocate_ends_when_the_rounding_of_a_mean_outweighs_the_spread():
    X = np.array([[offset, 1e-21 * step] for offset in (0, 0.1) for step in range(30)])
    result = kentron.fit(X, 3, effort=0)
    assert result.converged
    assert result.sizes.min() > 0


def test_a_loose_tol_does_not_leave_a_cluster_empty():
    assert fits.lloyd(SQUEEZED, SQUEEZING_START, tol=1).sizes.min() > 0


@pytest.mark.parametrize(
    ("empty", "centers"), [("keep", [[2.5], [5], [7.5]]), ("drop", [[2.5], [7.5]])]
)
def test_a_cluster_can_empty_midway(empty, centers):
    result = fits.lloyd(SQUEEZED, SQUEEZING_START, empty=empty)
    assert result.centers.tolist() == centers
    assert_exact(result, SQUEEZED)


def test_drop_applies_on_the_last_iteration_too():
    result = fits.lloyd(SQUEEZED, SQUEEZING_START, empty="drop", max_iter=1)
    assert result.labels.tolist() == [0, 0, 1, 1]


@pytest.mark.parametrize("empty", inputs.EMPTY_RULES)
@pytest.mark.parametrize("max_iter", [1, 2, 1000])
def test_labels_are_never_stale(empty, max_iter):
    rng = np.random.default_rng(0)
    for _ in range(40):
        X = np.repeat(rng.permutation(30)[:6, None], rng.integers(1, 5, 6), axis=0)
        assert_exact(fits.lloyd(X, rng.normal(15, 40, (5, 1)), empty=empty, max_iter=max_iter), X)


@pytest.mark.parametrize("empty", inputs.EMPTY_RULES)
@pytest.mark.parametrize("init", [*inputs.NAMED_STARTS, np.eye(6, 2)], ids=lambda v: str(v)[:9])
def test_too_few_distinct_rows_end_the_fit_at_once_with_a_warning(init, empty):
    X = np.tile([[0.1, 0.7], [0.3, -0.2], [5.0, 0.9]], (25, 1))
    with pytest.warns(UserWarning, match="only 3 distinct rows") as caught:
        result = kentron.fit(X, 6, init=init, empty=empty, n_init=3)
    assert [warning.filename for warning in caught] == [__file__]
    assert (result.n_iter, result.converged, result.inertia) == (1, True, 0)
    assert result.n_clusters == (3 if empty == "drop" else 6)
    assert_exact(result, X)


def test_minus_zero_is_not_a_distinct_value():
    with pytest.warns(UserWarning, match="only 2 distinct rows"):
        kentron.fit([[0.0], [-0.0], [1.0]], 3)


def test_rows_without_weight_do_not_count_as_distinct():
    rows, weights = [[9], [0], [1], [2]], [0, 1, 0, 1]
    with pytest.warns(UserWarning, match="only 2 distinct rows"):
        result = kentron.fit(rows, 3, weights)
    assert set(result.centers.ravel()) == {0, 2}
    assert_exact(result, rows, weights)


def test_a_search_copes_with_a_single_survivor():
    X = inputs.make("normal", 200, 3)
    assert kentron.fit(X, 2, init=[[0] * 3, [99] * 3], empty="drop", effort=12).n_clusters == 1


def test_too_few_values_in_one_column_are_still_numbered_in_ascending_order():
    with pytest.warns(UserWarning, match="only 2 distinct rows"):
        assert kentron.fit([[3], [1], [3], [1]], 3).labels.tolist() == [1, 0, 1, 0]


def test_a_much_repeated_row_is_relocated_to_as_one_with_its_weight():
    X = inputs.make("normal", 40, 2)
    start = np.vstack([X[:2], X[:4] + 100])
    weighted = fits.lloyd(X, start, np.full(40, 500), max_iter=1)
    repeated = fits.lloyd(X.repeat(500, axis=0), start, max_iter=1)
    np.testing.assert_allclose(repeated.centers, weighted.centers, rtol=1e-9)
