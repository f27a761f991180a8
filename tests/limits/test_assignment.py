"""Each assignment under limits, against SciPy's exact solvers."""

import tracemalloc
from itertools import pairwise

import inputs
import numpy as np
import pytest
import reference
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import csr_array
from transport import assert_cheapest, assert_no_cheaper_cycle

from kentron.assign import blockwise
from kentron.limits import paths
from kentron.limits.assigner import LimitedAssigner
from kentron.limits.sizes import SizeLimits
from kentron.rows.open import open_rows

SLACK = st.sampled_from([0, 0, 1, 3, 1000])
SMALL = inputs.problems(st.integers(1, 90), inputs.NARROW) | inputs.problems(
    st.integers(100, 200), inputs.NARROW | inputs.WIDE, st.integers(96, 130)
)


@pytest.fixture(autouse=True)
def screen_even_few_rows(monkeypatch):
    monkeypatch.setattr("kentron.limits.surveys.FEW_TERMS", 0)


def limits_with(slack_below, slack_above, count, k):
    return SizeLimits(
        max(count // k - slack_below, 0), min(-(-count // k) + min(slack_above, 8), count)
    )


def steps(rows, centers, limits, count=3):
    """The centres and labels of some iterations."""
    assigner = LimitedAssigner(rows, limits)
    totals = assigner.start(centers)
    for _ in range(count):
        yield centers, assigner.labels.copy()
        centers = totals.means(centers)
        if rows.cosine:
            centers = reference.unit(centers)
        totals.add(assigner.step(centers))


@pytest.mark.parametrize("kind", inputs.MAKERS)
def test_wide_rows_with_few_centers_get_the_cheapest_labels(kind):
    X, limits = inputs.make(kind, 150, 515), limits_with(1, 1, 150, 3)
    for centers, labels in steps(open_rows(X), X[:3].copy(), limits):
        assert_cheapest(X, centers, None, labels, limits)


@given(SMALL, SLACK, SLACK, st.booleans())
def test_the_cost_is_that_of_the_exact_solver(problem, below, above, weighted):
    X, weights = problem.rows(), None
    if weighted:
        weights = np.random.default_rng(problem.seed).choice([0, 0.01, 1, 7], len(X))
        weights[0] = 1
    limits = limits_with(below, above, len(X), problem.k)
    for centers, labels in steps(open_rows(X, weights), problem.start(), limits):
        assert_cheapest(X, centers, weights, labels, limits)


def test_sparse_rows_may_lie_further_apart_than_float64_can_say():
    X, limits = inputs.make("full_range", 30, 3), limits_with(0, 0, 30, 3)
    for centers, labels in steps(open_rows(csr_array(X)), X[:3].copy(), limits):
        assert_cheapest(X, centers, None, labels, limits)


@pytest.mark.parametrize(("form", "metric"), [
    (np.asarray, "cosine"), (csr_array, "cosine"), (csr_array, "euclidean"),
])  # fmt: skip
@pytest.mark.parametrize("distances_at_once", [300, 10**6])
def test_cosine_and_sparse_rows_are_assigned_exactly(form, metric, distances_at_once, monkeypatch):
    monkeypatch.setattr(blockwise, "DISTANCES_AT_ONCE", distances_at_once)
    X = np.abs(inputs.make("mostly_zero", 150, 20))
    X = X[X.any(axis=1)]
    weights, limits = 1.0 + np.arange(len(X)) % 3, limits_with(1, 1, len(X), 7)
    points = reference.unit(X) if metric == "cosine" else X
    rows = open_rows(form(X), weights, metric=metric)
    for centers, labels in steps(rows, inputs.some_rows(points, 7), limits):
        assert_cheapest(points, centers, weights, labels, limits)


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(("kind", "width", "least", "most"), [
    ("normal", 2, 64, 64), ("clustered", 12, 0, 80), ("lattice", 3, 50, 6400),
    ("duplicates", 4, 60, 70),
])  # fmt: skip
def test_many_rows_are_assigned_exactly(kind, width, least, most, weighted):
    X, limits = inputs.make(kind, 6400, width), SizeLimits(least, most)
    weights = np.random.default_rng(0).choice([0, 0.1, 1, 3], len(X)) if weighted else None
    for centers, labels in steps(open_rows(X, weights), inputs.some_rows(X, 100), limits):
        assert_no_cheaper_cycle(X, centers, weights, labels, limits)


def test_the_labels_do_not_depend_on_the_threads():
    X, limits = inputs.make("lattice", 20_000, 5), SizeLimits(150, 220)
    start = inputs.some_rows(X, 100)
    one, three = (list(steps(open_rows(X, None, n), start, limits)) for n in (1, 3))
    for (centers, labels), (same_centers, same_labels) in zip(one, three, strict=True):
        assert_array_equal(labels, same_labels)
        assert_array_equal(centers, same_centers)


def test_the_totals_follow_the_labels():
    X = inputs.make("clustered", 500, 3)
    *_, (_, labels), (centers, _) = steps(open_rows(X), X[:10].copy(), SizeLimits(50, 50), 4)
    assert_allclose(centers, reference.means(X, labels, 10), rtol=1e-12)


def test_equal_rows_in_several_clusters_stay_put_when_the_centres_barely_move():
    X = np.repeat([[0.1], [0.7]], [90, 10], axis=0)
    centers = np.array([[0.0], [0.1], [0.2], [0.6]])
    assigner = LimitedAssigner(open_rows(X), SizeLimits(25, 25))
    assigner.start(centers)
    labels = assigner.labels.copy()
    assigner.step(np.nextafter(centers, 1))
    assert_array_equal(assigner.labels, labels)


def test_rows_without_weight_go_to_the_nearest_centre_with_room():
    X = np.array([[0.0], [1], [2], [9], [10], [11]])
    assigner = LimitedAssigner(open_rows(X, [1, 0, 0, 0, 0, 1]), SizeLimits(0, 4))
    assigner.start(np.array([[10.0], [0]]))
    assigner.step(np.array([[0.0], [11]]))
    assert assigner.labels.tolist() == [0, 0, 0, 1, 1, 1]


@pytest.mark.parametrize("share", [16, 4])
def test_a_network_that_runs_out_of_room_starts_again_with_more(share, monkeypatch):
    rooms, roomy = [], paths.new_network

    def cramped(offers, labels, sizes, prices, room):
        rooms.append(room)
        return roomy(offers, labels, sizes, prices, room // share)

    monkeypatch.setattr(paths, "new_network", cramped)
    X, limits = inputs.make("normal", 200, 2), SizeLimits(10, 10)
    for centers, labels in steps(open_rows(X), X[:20] + 1, limits):
        assert_cheapest(X, centers, None, labels, limits)
    assert any(later == 2 * room for room, later in pairwise(rooms))


def test_memory_does_not_grow_with_rows_times_clusters():
    X, k = inputs.make("normal", 20_000, 2), 2000
    rows, limits = open_rows(X, None, 2), SizeLimits(0, 20)
    LimitedAssigner(rows, limits).start(X[:k])  # compiles
    tracemalloc.start()
    LimitedAssigner(rows, limits).start(X[:k])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < len(X) * k  # bytes
