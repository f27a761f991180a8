import tracemalloc

import inputs
import numpy as np
import pytest
import reference
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import csr_array

from kentron.assign import blockwise
from kentron.assign.nearest import nearest_centers
from kentron.assign.ranking import nearest_several, representatives
from kentron.rows.dense import DenseRows
from kentron.rows.open import open_rows

PROBLEMS = inputs.problems() | inputs.problems(inputs.MANY_ROWS, inputs.NARROW | inputs.WIDE)


@pytest.fixture(scope="class", params=["as_chosen", "screened"])
def way(request):
    """Small inputs would otherwise never reach the screen."""
    with pytest.MonkeyPatch.context() as patch:
        if request.param == "screened":
            patch.setattr("kentron.assign.ranking.is_quicker_directly", lambda *_: False)
        yield


def order(X, centers, axis):
    """The reference's order of each row's centres (axis 1), or of each centre's rows (axis 0)."""
    return np.lexsort(reference._squared_distances(X, centers), axis=axis)


@given(PROBLEMS, st.integers(0, 60))
def test_centres_come_in_the_order_of_the_reference(way, problem, number):
    X, centers, m = problem.rows(), problem.start(), 1 + number % problem.k
    indices, distances = nearest_several(DenseRows(X), centers, m)
    assert_array_equal(indices, order(X, centers, 1)[:, :m])
    assert_array_equal(indices[:, 0], nearest_centers(DenseRows(X), centers))
    expected = np.take_along_axis(reference.distances(X, centers), indices, axis=1)
    assert_allclose(distances, expected, rtol=1e-13)


@given(PROBLEMS, st.integers(0, 20) | st.integers(0, 2500))
def test_rows_come_in_the_order_of_the_reference(way, problem, number):
    X, centers, m = problem.rows(), problem.start(), 1 + number % problem.n_rows
    assert_array_equal(representatives(DenseRows(X), centers, m), order(X, centers, 0)[:m].T)


@pytest.mark.parametrize("dtype", ["uint8", "float16", "float32"])
@pytest.mark.parametrize("n_threads", [1, 3])
def test_wide_rows_and_many_centres_are_ranked_exactly(dtype, n_threads):
    X = inputs.of_dtype(dtype, 1100, 130)
    rows, centers = DenseRows(X, None, n_threads), inputs.some_rows(X, 150)
    assert_array_equal(nearest_several(rows, centers, 7)[0], order(X, centers, 1)[:, :7])
    assert_array_equal(representatives(rows, centers, 7), order(X, centers, 0)[:7].T)


@pytest.mark.parametrize("form", [np.asarray, csr_array])
@pytest.mark.parametrize("kind", ["normal", "lattice", "duplicates"])
def test_the_first_centre_by_cosine_is_the_label(way, form, kind):
    X = inputs.make(kind, 500, 6)
    X = X[X.any(axis=1)]
    rows, centers = open_rows(form(X), metric="cosine"), reference.unit(inputs.some_rows(X, 40))
    indices, distances = nearest_several(rows, centers, 5)
    assert_array_equal(indices[:, 0], reference.nearest_by_cosine(X, centers))
    expected = reference.distances(reference.unit(X), centers)
    assert_allclose(distances, np.sort(expected)[:, :5], atol=1e-14)
    found = np.take_along_axis(expected.T, representatives(rows, centers, 5), axis=1)
    assert_allclose(found, np.sort(expected.T)[:, :5], atol=1e-14)


@pytest.mark.parametrize("kind", inputs.MAKERS)
def test_sparse_rows_rank_as_dense_ones_do(kind, monkeypatch):
    monkeypatch.setattr(blockwise, "DISTANCES_AT_ONCE", 2000)
    X = inputs.make(kind, 300, 9)
    rows, centers = open_rows(csr_array(X)), inputs.some_rows(X, 30)
    assert_array_equal(nearest_several(rows, centers, 6)[0], order(X, centers, 1)[:, :6])
    assert_array_equal(representatives(rows, centers, 80), order(X, centers, 0)[:80].T)


@pytest.mark.parametrize("rank", [nearest_several, representatives])
class TestBoth:
    @pytest.mark.parametrize("m", [0, -1, 7, 1.5, True, None])
    def test_a_count_that_cannot_be_given_is_refused(self, rank, m):
        with pytest.raises(ValueError, match="m must be a whole number from 1 to the 6 "):
            rank(DenseRows(np.eye(6)), np.eye(6), m)

    @pytest.mark.parametrize("value", [np.nan, np.inf])
    @pytest.mark.parametrize("width", [2, 20, 200])
    def test_a_row_that_is_not_finite_is_named(self, way, rank, value, width):
        X = inputs.make("normal", 3000, width)
        centers = X[:100].copy()
        X[2999, 1] = value
        with pytest.raises(ValueError, match=r"2,?999"):
            rank(DenseRows(X), centers, 3)

    def test_no_matrix_of_all_the_distances_is_made(self, rank):
        X = inputs.make("normal", 20_000, 4)
        rows, centers = DenseRows(X, None, 2), X[:1000].copy()
        rank(rows, centers, 2)  # compiles
        tracemalloc.start()
        rank(rows, centers, 2)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert peak < len(X) * len(centers)
