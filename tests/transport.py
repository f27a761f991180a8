"""Checks that a labelling is the cheapest under size limits, with SciPy's exact solvers."""

import numpy as np
import pytest
import reference
from scipy.optimize import linear_sum_assignment
from scipy.sparse.csgraph import bellman_ford


def costs_of(X, centers, weights, labels):
    """Scaled so that the labels' dearest is about 1, with the far dearer ones capped."""
    mantissas, exponents = reference._squared_distances(X, centers)
    if weights is not None:
        mantissas = mantissas * weights[:, None]
        exponents = np.where(mantissas > 0, exponents, reference.EXPONENT_OF_ZERO)
    return np.ldexp(
        mantissas, np.minimum(exponents - exponents[np.arange(len(X)), labels].max(), 20)
    )


def least_cost(costs, limits):
    """A cluster is `most` seats. Dummy rows fill the spare ones, but not the first `least`."""
    count, k = costs.shape
    needed = np.tile(np.arange(limits.most) < limits.least, k)
    dummies = np.tile(np.where(needed, np.inf, 0), (k * limits.most - count, 1))
    seats = np.vstack([costs.repeat(limits.most, axis=1), dummies])
    return seats[linear_sum_assignment(seats)].sum()


def assert_within(labels, k, limits):
    sizes = np.bincount(labels, minlength=k)
    assert limits.least <= sizes.min()
    assert sizes.max() <= limits.most


def assert_cheapest(X, centers, weights, labels, limits):
    assert_within(labels, len(centers), limits)
    costs = costs_of(X, centers, weights, labels)
    found = costs[np.arange(len(X)), labels].sum()
    assert found == pytest.approx(least_cost(costs, limits), rel=1e-10, abs=0)


def assert_no_cheaper_cycle(X, centers, weights, labels, limits):
    """The test of optimality for many rows. Node k stands for the room within the limits."""
    k = len(centers)
    assert_within(labels, k, limits)
    costs, sizes = costs_of(X, centers, weights, labels), np.bincount(labels, minlength=k)
    graph = np.full((k + 1, k + 1), np.inf)
    np.minimum.at(graph[:k, :k], labels, costs - costs[np.arange(len(X)), labels, None])
    graph[:k, k][sizes < limits.most] = 0
    graph[k, :k][sizes > limits.least] = 0
    bellman_ford(graph + 1e-12, indices=np.flatnonzero(sizes)[0])  # raises on a negative cycle
