"""The search for a better optimum."""

import itertools

import inputs
import numpy as np
import pytest
import reference
from checks import assert_exact, assert_means, assert_same_bits, same_groups
from hypothesis import given
from hypothesis import strategies as st

import kentron
from kentron.refine.improve import BREEDING_EFFORT, SMALL_ROWS

EFFORTS = [1, 3, BREEDING_EFFORT]


def grid(side, rows_each, seed=0):
    return inputs.blobs(list(itertools.product(range(side), repeat=2)), rows_each, 0.2, seed)


def least_inertia(X, k, weights):
    """Over every partition of a few rows."""
    members = np.eye(k)[list(itertools.product(range(k), repeat=len(X)))] * weights[:, None]
    sums = np.einsum("pic,if->pcf", members, X)
    between = ((sums**2).sum(axis=2) / np.maximum(members.sum(axis=1), 1e-9)).sum(axis=1)
    return weights @ (X**2).sum(axis=1) - between.max()


@pytest.mark.filterwarnings("ignore:X has only")
@given(
    problem=inputs.problems(n_rows=st.integers(2, 300), width=st.integers(2, 17)),
    effort=st.sampled_from(EFFORTS),
    decades=st.sampled_from([None, 1, 60]),
)
def test_it_is_exact_and_never_worse_than_lloyd_from_the_same_start(problem, effort, decades):
    X, start = problem.rows(), problem.start()
    rng, weights = np.random.default_rng(problem.seed), None
    if decades:
        weights = 10 ** rng.uniform(-decades, 0, len(X))
        weights[1::5] = 0
    plain = kentron.fit(X, problem.k, weights, init=start, effort=0)
    searched = kentron.fit(X, problem.k, weights, init=start, effort=effort)
    assert searched.inertia <= plain.inertia
    assert_exact(searched, X, weights)


@pytest.mark.parametrize("seed", range(5))
def test_every_blob_of_a_grid_gets_its_own_centre(seed):
    X, groups = grid(7, 40, seed)
    result = kentron.fit(X, 49, random_state=seed)
    assert same_groups(result.labels, groups)
    assert_means(result.centers, X, result.labels)


@pytest.mark.parametrize(("scale", "offset"), [(1, 0), (1, 1e12), (1e200, 0), (1e-200, 0)])
@pytest.mark.parametrize("effort", EFFORTS)
def test_it_mends_a_start_that_lloyd_cannot_at_any_scale(effort, scale, offset):
    X, groups = grid(5, 30)
    X = X * scale + offset
    start = X[groups == 0][:25]
    assert not same_groups(kentron.fit(X, 25, init=start, effort=0).labels, groups)
    assert same_groups(kentron.fit(X, 25, init=start, effort=effort).labels, groups)


@pytest.mark.parametrize("seed", range(8))
def test_a_few_weighted_rows_get_their_best_partition(seed):
    rng = np.random.default_rng(seed)
    X, weights = rng.random((9, 2)), 10 ** rng.uniform(-1, 1, 9)
    found = kentron.fit(X, 3, weights, effort=BREEDING_EFFORT).inertia
    assert found == pytest.approx(least_inertia(X, 3, weights), rel=1e-9)


@pytest.mark.parametrize("light", [1e-6, 1e-20, 1e-100])
@pytest.mark.parametrize("effort", EFFORTS)
def test_centres_go_where_the_weight_is(effort, light):
    X, groups = grid(6, 30)
    heavy = groups % 2 == 0
    result = kentron.fit(X, 18, np.where(heavy, 1, light), init=X[~heavy][:18], effort=effort)
    assert same_groups(result.labels[heavy], groups[heavy])


def test_rows_without_weight_attract_no_centre():
    X, groups = grid(4, 30)
    X, weights = np.vstack([X, X + 100]), np.repeat([1, 0], len(X))
    result = kentron.fit(X, 16, weights, init=X[:480][groups == 0][:16], effort=1)
    assert same_groups(result.labels[:480], groups)


def test_more_effort_finds_lower_inertia():
    X = np.random.default_rng(0).random((600, 2))
    plain, default, high = (
        np.mean([kentron.fit(X, 40, effort=effort, random_state=s).inertia for s in range(3)])
        for effort in (0, 1, 40)
    )
    assert default < 0.97 * plain
    assert high < 0.999 * default


@pytest.mark.parametrize("weighted", [False, True])
def test_a_large_input_is_mended_on_a_sample_that_keeps_a_rare_far_group(weighted):
    centers = [*itertools.product(range(4), repeat=2), (300, 300)]
    X, groups = inputs.blobs(centers, [SMALL_ROWS // 4] * 16 + [3], 0.2)
    weights = np.random.default_rng(0).random(len(X)) if weighted else None
    start = X[groups == 0][:17]
    assert not same_groups(kentron.fit(X, 17, weights, init=start, effort=0).labels, groups)
    result = kentron.fit(X, 17, weights, init=start, effort=1)
    assert same_groups(result.labels, groups)
    assert_exact(result, X, weights)


def test_the_search_goes_on_while_it_gains_much():
    X, groups = inputs.blobs(list(itertools.product(range(30), repeat=2)), 10, 0.02)
    start = X[groups < 150][:900]  # six centres in each of a sixth of the blobs
    result = kentron.fit(X, 900, init=start, effort=1)
    assert same_groups(result.labels, groups)


def test_a_large_input_without_clusters_ends_no_worse_than_lloyd():
    X = inputs.make("normal", 3 * SMALL_ROWS, 3)
    plain, searched = (kentron.fit(X, 10, init=X[:10], effort=effort) for effort in (0, 1))
    assert reference.inertia(X, searched.centers) <= plain.inertia * (1 + 1e-12)


@pytest.mark.parametrize(("n_rows", "effort"), [(100_000, 1), (15_000, 12)])
def test_one_seed_gives_the_same_bits_on_any_number_of_threads(n_rows, effort):
    X = inputs.make("clustered", n_rows, 6)
    alone, *others = (kentron.fit(X, 30, effort=effort, n_threads=n) for n in (1, 2, 3))
    for other in others:
        assert_same_bits(other, alone)


def test_each_run_has_the_same_start_at_every_effort(monkeypatch):
    X, starts, seed = inputs.make("normal", 300, 3), [], kentron.stages.seed
    monkeypatch.setattr("kentron.stages.seed", lambda *a: starts.append(seed(*a)) or starts[-1])
    for effort in (0, 1):
        kentron.fit(X, 6, n_init=3, effort=effort)
    assert np.array_equal(starts[:3], starts[3:])
    assert not np.array_equal(starts[1], starts[2])
