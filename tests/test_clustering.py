import pickle

import fits
import inputs
import numpy as np
import pytest
from checks import assert_same_bits
from numpy.testing import assert_array_equal
from scipy import sparse

import kentron

ROWS = [[0], [10], [1], [11], [12]]


@pytest.fixture
def result():
    """Its last cluster is empty."""
    return fits.lloyd(ROWS, [[0], [10], [99]], empty="keep")


def test_it_describes_the_fit(result):
    assert isinstance(result, kentron.Clustering)
    assert result.centers.tolist() == [[0.5], [11], [99]]
    assert result.labels.tolist() == [0, 1, 0, 1, 1]
    assert result.sizes.tolist() == [2, 3, 0]
    assert (result.n_clusters, result.inertia, result.n_iter) == (3, 2.5, 1)
    assert result.converged is True


def test_predict_labels_new_rows(result):
    assert result.predict([[-4], [5.75], [5.76], [60]]).tolist() == [0, 0, 1, 2]


def test_a_row_gets_the_same_label_alone_as_among_many():
    X = inputs.make("decimal_lattice", 3000, 4)
    result = fits.with_centers(np.unique(X, axis=0)[::17])
    alone = [result.predict(row[None])[0] for row in X[:200]]
    assert_array_equal(alone, result.predict(X)[:200])


def test_distances_are_not_squared(result):
    assert result.distances([[3]]).tolist() == [[2.5, 8, 96]]


def test_memberships_are_sparse_and_one_hot(result):
    memberships = result.memberships()
    assert sparse.issparse(memberships)
    assert_array_equal(memberships.toarray(), np.eye(3)[[0, 1, 0, 1, 1]])


def test_editing_the_memberships_leaves_the_labels_alone(result):
    result.memberships().indices[:] = 2
    assert result.labels.tolist() == [0, 1, 0, 1, 1]


def test_it_survives_pickling(result):
    restored = pickle.loads(pickle.dumps(result))
    assert_same_bits(restored, result)
    assert_array_equal(restored.predict(ROWS), result.labels)


def test_repr_gives_the_figures(result):
    for part in ("Clustering", "inertia 2.5", "[2, 3, 0]", "converged"):
        assert part in repr(result)


def test_repr_admits_an_early_stop():
    assert "converged" not in repr(fits.lloyd(*inputs.slow_to_settle(), max_iter=1))


def test_repr_stays_short_with_many_clusters():
    assert len(repr(fits.with_centers(inputs.make("normal", 500, 2)))) < 200


def test_nearest_and_representatives_come_nearest_first():
    result = fits.with_centers(np.array([[0.0], [10], [4]]))
    indices, distances = result.nearest([[3], [9]], 2)
    assert (indices.tolist(), distances.tolist()) == ([[2, 0], [1, 2]], [[1, 3], [1, 5]])
    assert result.representatives([[3], [9], [-1]], 2).tolist() == [[2, 0], [1, 0], [0, 1]]


def test_distances_that_cannot_fit_in_memory_are_refused_at_once():
    result = fits.with_centers(np.arange(2000.0)[:, None])
    with pytest.raises(MemoryError, match="1,000,000,000 x 2,000 distances need 14,901"):
        result.distances(np.broadcast_to(0.0, (10**9, 1)))
