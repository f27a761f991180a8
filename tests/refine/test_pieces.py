"""The search among the means of small pieces of the rows."""

import itertools
from fractions import Fraction

import inputs
import numpy as np
import pytest
from checks import assert_exact, assert_same_bits, same_groups

import kentron
from kentron.refine.pieces import carried_to_all, carried_to_sample, cut
from kentron.rows.dense import DenseRows


def pieces_of(X, k, weights=None):
    plain, rows = kentron.fit(X, k, weights, effort=0), DenseRows(X, weights)
    cluster_weights = rows.totals(plain.labels, k).weights
    return cut(rows, plain.centers, plain.labels, cluster_weights, np.random.default_rng(0))


@pytest.mark.parametrize("weighted", [False, True])
def test_the_pieces_keep_the_mean_and_nearly_all_the_spread(weighted):
    X = inputs.make("normal", 6000, 2)
    weights = np.exp(X[:, 0]) * (X[:, 1] > -1) if weighted else None
    pieces = pieces_of(X, 8, weights)
    means = pieces.array
    assert pieces.count <= 256
    assert np.average(means, 0, pieces.weights) == pytest.approx(np.average(X, 0, weights))
    kept, whole = (
        np.cov(rows.T, aweights=w, ddof=0).trace()
        for rows, w in ((means, pieces.weights), (X, weights))
    )
    assert 0.97 * whole < kept < whole


def test_far_rows_are_pieces_of_their_own():
    far = np.array([[100.0, 0], [0, 150], [-200, 0], [0, -250], [300, 300]])
    means = pieces_of(np.vstack([inputs.make("normal", 6000, 2), far]), 3).array
    assert all(np.isclose(means, row).all(axis=1).any() for row in far)


@pytest.mark.parametrize("sampled", [False, True])
def test_only_better_centres_are_carried_over(sampled):
    X, groups = inputs.blobs([(0, 0), (5, 0), (10, 0)], 200, 0.1)
    good = kentron.fit(X, 3, init=[[0, 0], [5, 0], [10, 0]])
    bad = kentron.fit(X, 3, init=[[0, -1], [0, 1], [7, 0]])

    def carried(found, present):
        if sampled:
            return carried_to_sample(DenseRows(X), found, present.centers, 0.002)
        return carried_to_all(DenseRows(X), found, Fraction(present.inertia))

    assert carried(bad.centers, good) is None
    centers, labels = carried(good.centers + 1, bad)
    assert same_groups(labels, groups)
    assert centers == pytest.approx(good.centers)


@pytest.mark.parametrize(("scale", "offset"), [(1, 0), (1, 1e12), (1e200, 0), (1e-200, 0)])
@pytest.mark.parametrize("effort", [1, 2])
def test_they_mend_a_start_that_lloyd_cannot_at_any_scale(effort, scale, offset):
    X, groups = inputs.blobs(list(itertools.product(range(5), repeat=2)), 200, 0.1)
    X = X * scale + offset
    start = X[groups == 0][:25]
    assert not same_groups(kentron.fit(X, 25, init=start, effort=0).labels, groups)
    assert same_groups(kentron.fit(X, 25, init=start, effort=effort).labels, groups)


@pytest.mark.parametrize(
    ("kind", "k", "metric"),
    [("tails", 12, "euclidean"), ("blobs", 10, "cosine"), ("wide noise", 60, "euclidean")],
)
def test_the_result_matches_that_of_a_search_among_the_rows(monkeypatch, kind, k, metric):
    rng = np.random.default_rng(0)
    X = {
        "tails": rng.standard_t(3, size=(8000, 4)),
        "blobs": 3 * rng.normal(size=(20, 8)).repeat(250, axis=0) + rng.normal(size=(5000, 8)),
        "wide noise": rng.normal(size=(4200, 64)),
    }[kind]

    def inertia(effort):
        fits = (kentron.fit(X, k, effort=effort, metric=metric, random_state=s) for s in range(6))
        return sum(fit.inertia for fit in fits)

    by_pieces = inertia(1)
    assert by_pieces < 0.995 * inertia(0)
    monkeypatch.setattr("kentron.refine.pieces.LEAST_SWAP", np.inf)
    assert by_pieces < 1.002 * inertia(1)


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize("kind", inputs.MAKERS)
@pytest.mark.filterwarnings("ignore:X has only")
def test_the_guarantees_hold_with_weights_of_any_size(kind, metric):
    X = inputs.with_directions(inputs.make(kind, 6500, 3))
    weights = 10 ** np.random.default_rng(0).uniform(-60, 0, len(X))
    weights[::5] = 0
    plain, searched = (
        kentron.fit(X, 6, weights, metric=metric, effort=e, n_threads=1) for e in (0, 1)
    )
    assert searched.inertia <= plain.inertia
    assert_exact(searched, X, weights)
    assert_same_bits(searched, kentron.fit(X, 6, weights, metric=metric, n_threads=3))
