"""What many tests ask of a Clustering."""

import numpy as np
import pytest
import reference
from numpy.testing import assert_array_equal
from scipy.sparse import issparse


def assert_exact(result, X, weights=None):
    """The labels, predict and the inertia all describe the returned centres."""
    assert result.centers.dtype == np.float64
    assert np.isfinite(result.centers).all()
    assert_array_equal(result.predict(X), result.labels)
    X = X.toarray() if issparse(X) else X
    nearest = reference.nearest_by_cosine if result.metric == "cosine" else reference.nearest
    assert_array_equal(result.labels, nearest(X, result.centers))
    assert_true_inertia(result, X, weights)


def assert_true_inertia(result, X, weights=None):
    if result.metric == "euclidean":
        expected = reference.inertia(X, result.centers, weights, result.labels)
        assert result.inertia == pytest.approx(expected, rel=1e-11, abs=0)
        return
    assert np.linalg.norm(result.centers, axis=1) == pytest.approx(1, abs=1e-14)
    cosines = (reference.unit(X) * result.centers[result.labels]).sum(axis=1)
    mean = np.average(1 - cosines, weights=weights)
    total = len(cosines) if weights is None else np.sum(weights)
    assert result.inertia / total == pytest.approx(mean, abs=1e-14)


def assert_means(centers, X, labels, weights=None, rtol=1e-12):
    """Each occupied cluster's centre is its mean, to within rtol of its rows' average size."""
    X, k = reference.as_float64(X), len(centers)
    expected = reference.means(X, labels, k, weights)
    sizes = reference.means(np.abs(X).max(axis=1, keepdims=True), labels, k, weights)
    wrong = np.abs(centers - expected) > rtol * sizes  # false for an empty cluster's NaN
    assert np.isfinite(centers).all()
    assert not wrong.any(), f"found {centers[wrong]}, but the means are {expected[wrong]}"


def same_groups(labels, groups):
    """Whether two labellings differ only in how they number the clusters."""
    pairs = np.unique(np.column_stack([labels, groups]), axis=0)
    return len(pairs) == len(np.unique(labels)) == len(np.unique(groups))


def assert_same_fit(result, other):
    """The same labels, and centres that are equal to rounding."""
    assert_array_equal(result.labels, other.labels)
    assert_array_equal(result.sizes, other.sizes)
    size = np.abs(other.centers).max(axis=1, keepdims=True)
    assert (np.abs(result.centers - other.centers) <= 1e-11 * size).all()
    assert result.inertia == pytest.approx(other.inertia, rel=1e-9)
    assert result.n_iter == other.n_iter


def assert_same_bits(result, other):
    assert_array_equal(result.labels, other.labels)
    assert_array_equal(result.centers.view(np.uint64), other.centers.view(np.uint64))
    assert (result.inertia, result.n_iter) == (other.inertia, other.n_iter)
