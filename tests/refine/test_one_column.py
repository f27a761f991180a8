"""One column is solved exactly."""

from fractions import Fraction
from itertools import accumulate
from unittest.mock import patch

import inputs
import numpy as np
import pytest
from checks import assert_exact, assert_same_bits
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import kentron
from kentron.refine import one_column


def run_costs(values, weights):
    """cost(start, end): the sum of squares of a run of the values, in exact arithmetic."""
    pairs = [(Fraction(v), Fraction(w)) for v, w in zip(values, weights, strict=True)]
    mass, total, squares = ([0, *accumulate(w * v**p for v, w in pairs)] for p in range(3))

    def cost(start, end):
        run_total = total[end] - total[start]
        return squares[end] - squares[start] - run_total**2 / (mass[end] - mass[start])

    return cost


def excess_over_optimum(X, weights, labels, k):
    """By how much the labels' sum of squares passes that of the best cuts, as a share."""
    order = [i for i in np.argsort(X[:, 0]) if weights[i] > 0]
    cost, count = run_costs(X[order, 0].tolist(), weights[order].tolist()), len(order)
    costs = {(start, end): cost(start, end) for end in range(count + 1) for start in range(end)}
    best = [0, *(costs[0, end] for end in range(1, count + 1))]
    for _ in range(k - 1):
        ends = range(1, count + 1)
        best = [0, *(min(best[cut] + costs[cut, end] for cut in range(end)) for end in ends)]
    cuts = [0, *(np.flatnonzero(np.diff(labels[order])) + 1).tolist(), count]
    found = sum(map(cost, cuts, cuts[1:], strict=False))
    return float(found / best[-1] - 1) if best[-1] else float(found > 0)


def least_inertia(values, k):
    """The textbook quadratic program in float64, for longer columns."""
    values = np.sort(values)
    costs = np.full((len(values) + 1, len(values) + 1), np.inf)
    for start in range(len(values)):
        run = values[start:] - values[start]
        lengths = np.arange(1, len(run) + 1)
        costs[start, start + 1 :] = np.cumsum(run**2) - np.cumsum(run) ** 2 / lengths
    best = costs[0]
    for _ in range(k - 1):
        best = (best[:, None] + costs).min(axis=0)
    return best[-1]


WEIGHTS = {
    "equal": lambda rng, count: np.ones(count),
    "counts": lambda rng, count: np.append(1.0, rng.integers(4, size=count - 1)),
    "uneven": lambda rng, count: 10 ** rng.uniform(-3, 3, count),
    "like likelihoods": lambda rng, count: 10 ** rng.uniform(-25, 0, count),
    "a few giants": lambda rng, count: 1e20 ** (rng.random(count) < 2 / count),
}


@pytest.mark.filterwarnings("ignore:X has only")
@settings(max_examples=150)
@given(
    kind=st.sampled_from(list(inputs.MAKERS)),
    count=st.integers(2, 28),
    k=st.integers(1, 9),
    weighting=st.sampled_from(list(WEIGHTS)),
    seed=inputs.SEEDS,
)
def test_no_other_cuts_are_better(kind, count, k, weighting, seed):
    X, k = inputs.make(kind, count, 1, seed), min(k, count)
    weights = WEIGHTS[weighting](np.random.default_rng(seed), count)
    result = kentron.fit(X, k, None if weighting == "equal" else weights)
    assert excess_over_optimum(X, weights, result.labels, k) < 1e-9
    assert_exact(result, X, weights)


@pytest.mark.parametrize("kind", ["normal", "clustered", "heavy_tails"])
@pytest.mark.parametrize("k", [3, 30])  # at 3, a grid rules out most cuts
def test_a_long_column_gets_the_least_inertia(kind, k):
    X = inputs.make(kind, 1600, 1)
    assert kentron.fit(X, k).inertia == pytest.approx(least_inertia(X[:, 0], k), rel=1e-9)


@pytest.mark.filterwarnings("ignore:X has only")
@settings(max_examples=150)
@given(
    kind=st.sampled_from(list(inputs.MAKERS)),
    count=st.integers(5000, 20_000),
    k=st.integers(2, 9),
    weighting=st.sampled_from(list(WEIGHTS)),
    seed=inputs.SEEDS,
)
def test_the_grid_rules_out_no_optimal_cut(kind, count, k, weighting, seed):
    X = inputs.make(kind, count, 1, seed)
    weights = WEIGHTS[weighting](np.random.default_rng(seed), count)
    with patch.object(one_column, "LONG_RUN", count):
        every_cut_tried = kentron.fit(X, k, weights)
    found = kentron.fit(X, k, weights)
    assert found.inertia == pytest.approx(every_cut_tried.inertia, rel=1e-10, abs=0)


@pytest.mark.parametrize("kind", ["normal", "clustered", "heavy_tails"])
def test_the_grid_rules_out_most_cuts(kind):
    with patch.object(one_column, "cut_at_price", wraps=one_column.cut_at_price) as cut:
        kentron.fit(inputs.make(kind, 200_000, 1), 8)
    assert max(call.args[0].size for call in cut.call_args_list) < 20_000


@pytest.mark.parametrize("k", range(2, 40))
def test_evenly_spaced_values_get_k_clusters_though_many_cuts_tie(k):
    values = np.arange(40.0)
    result = kentron.fit(values[:, None], k)
    assert result.sizes.min() > 0
    assert result.inertia == pytest.approx(least_inertia(values, k), rel=1e-12)


def test_weights_count_as_repeats():
    X = inputs.make("normal", 300, 1)
    counts = np.random.default_rng(1).integers(5, size=300)
    weighted, repeated = kentron.fit(X, 7, counts), kentron.fit(X.repeat(counts, axis=0), 7)
    assert_allclose(weighted.centers, repeated.centers, rtol=1e-12)
    assert weighted.inertia == pytest.approx(repeated.inertia, rel=1e-12)


@pytest.mark.parametrize(("scale", "offset"), [(1, 2.0**42), (2.0**900, 0), (2.0**-1000, 0)])
def test_scale_and_offset_change_no_label(scale, offset):
    X = np.round(inputs.make("normal", 2000, 1) * 2**20) / 2**6
    assert_array_equal(kentron.fit(X * scale + offset, 9).labels, kentron.fit(X, 9).labels)


def test_a_far_value_leaves_the_rest_optimal():
    X = inputs.make("normal", 500, 1)
    result = kentron.fit(np.vstack([X, [[1e30]]]), 6)
    assert result.inertia == pytest.approx(least_inertia(X[:, 0], 5), rel=1e-9)


@pytest.mark.parametrize("dtype", [np.float64, np.float32, np.float16, np.int16, np.uint8])
def test_clusters_are_numbered_in_ascending_order(dtype):
    X = np.random.default_rng(0).uniform(0, 250, (900, 1)).astype(dtype)
    before = X.copy()
    result = kentron.fit(X, 12)
    assert (np.diff(result.centers[:, 0]) > 0).all()
    assert_exact(result, X)
    assert_array_equal(X, before)


def test_the_seed_and_the_start_make_no_difference():
    X = inputs.make("clustered", 700, 1)
    first = kentron.fit(X, 8)
    assert_same_bits(kentron.fit(X, 8, random_state=5), first)
    assert_same_bits(kentron.fit(X, 8, init=X[:8], effort=1), first)


def test_too_few_distinct_values_each_get_a_cluster():
    with pytest.warns(UserWarning, match="only 3 distinct"):
        result = kentron.fit([[5], [1], [5], [3], [1]], 4)
    assert result.centers[result.labels, 0].tolist() == [5, 1, 5, 3, 1]
    assert result.inertia == 0


@pytest.mark.parametrize("bad", [np.nan, np.inf, -np.inf])
@pytest.mark.parametrize("weights", [None, [1, 1, 0, 1]])
def test_a_value_that_is_not_finite_is_named(bad, weights):
    with pytest.raises(ValueError, match="at row 2"):
        kentron.fit([[0], [1], [bad], [3]], 2, weights)


@pytest.mark.parametrize("repeats", [5000, 100_000])
def test_a_repeated_giant_value_is_its_own_centre_exactly(repeats):
    X = np.append(np.arange(4.0), np.full(repeats, 9.969209968386869e36 / 3))[:, None]
    result = kentron.fit(X, 3)
    assert result.centers.ravel().tolist() == [0.5, 2.5, X[-1, 0]]
    assert result.inertia == 1
