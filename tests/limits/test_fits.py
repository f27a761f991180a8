"""Whole fits under size limits."""

import inputs
import numpy as np
import pytest
from checks import assert_means, assert_same_bits, assert_true_inertia
from hypothesis import given
from hypothesis import strategies as st
from transport import assert_cheapest, assert_no_cheaper_cycle

import kentron
from kentron.limits.sizes import SizeLimits

X = inputs.make("clustered", 200, 5)
EQUAL = {"min_size": 25, "max_size": 25}


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"effort": 0},
        {"effort": 3, "n_init": 2},
        {"max_iter": 1},
        {"empty": "keep"},
        {"train_size": 50},
        {"callback": lambda *_: True},
        {"init": X[:8] + 100},
        *({"init": name} for name in inputs.NAMED_STARTS[1:]),
    ],
    ids=lambda options: "-".join(options),
)
@pytest.mark.parametrize("limits", [(25, 25), (None, 28), (20, None)], ids=str)
def test_the_labels_are_the_cheapest_however_the_fit_ends(limits, options):
    result = kentron.fit(X, 8, min_size=limits[0], max_size=limits[1], **options)
    assert_cheapest(X, result.centers, None, result.labels, SizeLimits.checked(*limits, 200, 8))
    assert_true_inertia(result, X)


@given(inputs.problems(st.integers(1, 60), k=st.integers(1, 12)), st.integers(0, 2), st.booleans())
def test_hard_inputs_get_the_cheapest_labels(problem, slack, weighted):
    X, weights = problem.rows(), None
    k = min(problem.k, len(X))
    if weighted:
        weights = np.resize([1, 0, 7, 0.01], len(X))
    limits = SizeLimits(0, min(-(-len(X) // k) + slack, len(X)))
    result = kentron.fit(X, k, weights, max_size=limits.most)
    assert result.converged
    assert_cheapest(X, result.centers, weights, result.labels, limits)


def test_the_centers_are_their_clusters_means():
    result = kentron.fit(X, 40, min_size=5, max_size=5)
    assert_means(result.centers, X, result.labels)


def test_the_search_finds_better_teams_than_lloyd_alone():
    searched, plain = (kentron.fit(X, 40, max_size=5, effort=effort) for effort in (1, 0))
    assert searched.inertia < plain.inertia


@pytest.mark.parametrize("shakes", [True, False])
@pytest.mark.parametrize("kind", ["clustered", "normal", "heavy_tails", "giant_column"])
def test_the_search_never_ends_worse_than_lloyd_alone(kind, shakes, monkeypatch):
    if not shakes:
        monkeypatch.setattr("kentron.refine.limited.CYCLES", 0)
    rows = inputs.make(kind, 200, 2)
    for seed in range(8):
        options = {"max_size": 40 + seed, "max_iter": (4, 100)[seed % 2], "random_state": seed}
        searched, plain = (kentron.fit(rows, 5, effort=effort, **options) for effort in (1, 0))
        assert searched.inertia <= plain.inertia


def test_limits_that_are_met_anyway_change_nothing():
    assert_same_bits(kentron.fit(X, 8, min_size=1, max_size=199), kentron.fit(X, 8))


def test_many_rows_get_the_cheapest_labels():
    X = inputs.make("clustered", 60_000, 8)
    result = kentron.fit(X, 30, max_size=2200)
    assert_no_cheaper_cycle(X, result.centers, None, result.labels, SizeLimits(0, 2200))


def test_one_column_is_cut_into_equal_runs():
    column = np.random.default_rng(0).exponential(size=(90, 1))
    labels = kentron.fit(column, 3, max_size=30).labels[np.argsort(column[:, 0])]
    assert (labels.reshape(3, 30) == labels[::30, None]).all()


@pytest.mark.parametrize("effort", [0, 1])
def test_equal_rows_are_shared_among_clusters(effort):
    result = kentron.fit([[0, 0]] * 90 + [[5, 5]] * 10, 10, max_size=10, effort=effort)
    assert (result.sizes.tolist(), result.inertia) == ([10] * 10, 0)


def test_predict_ignores_the_limits():
    rows = [[0], [1], [2], [10]]
    model = kentron.KMeans(2, init=[[0], [10]], max_size=2).fit(rows)
    assert model.labels_.tolist() == [0, 0, 1, 1]
    assert model.predict(rows).tolist() == [0, 0, 0, 1]


def test_the_callback_follows_one_run_under_the_limits():
    told = []
    result = kentron.fit(X, 8, callback=lambda *args: told.append(args), **EQUAL)
    assert [number for number, *_ in told] == list(range(1, result.n_iter + 1))
    assert (told[-1][1] == result.centers).all()


@pytest.mark.parametrize("max_size", [42, 200])
@pytest.mark.parametrize("effort", [0, 1])
def test_a_callback_does_not_change_the_result(max_size, effort):
    rows = np.random.default_rng(0).normal(size=(200, 10))
    options = {"max_size": max_size, "effort": effort, "max_iter": 1}
    watched = kentron.fit(rows, 5, callback=lambda *_: None, **options)
    assert (watched.centers == kentron.fit(rows, 5, **options).centers).all()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"max_size": 24}, "8 x 24 = 192 rows, but X has 200. Raise max_size to 25"),
        ({"min_size": 26}, "8 x 26 = 208 rows, but X has 200. Lower min_size to 25"),
        ({"min_size": 30, "max_size": 20}, "min_size is 30, which is above max_size, 20"),
        ({"max_size": 2.5}, "max_size must be a whole number"),
        ({"min_size": -1}, "min_size must be a whole number"),
        ({"max_size": 50, "empty": "drop"}, "empty='drop' does not combine with min_size"),
    ],
)
def test_impossible_limits_are_refused(options, message):
    with pytest.raises(ValueError, match=message):
        kentron.fit(X, 8, **options)


def test_choose_k_tries_only_what_can_meet_the_limits():
    choice = kentron.choose_k(X, range(2, 12), min_size=25, max_size=40)
    assert [score.k for score in choice.scores] == [5, 6, 7, 8]
    assert SizeLimits(25, 40).allow(choice.clustering().sizes)
    with pytest.raises(ValueError, match="11 x 10 = 110 rows"):
        kentron.choose_k(X, range(2, 12), max_size=10)


def test_segments_keep_the_limits():
    assert kentron.segment(X, 8, **EQUAL).clustering.sizes.tolist() == [25] * 8


@pytest.mark.parametrize("seed", range(5))
def test_each_repeated_row_gets_the_centres_that_it_needs(seed):
    rows = np.random.default_rng(seed).integers(5, size=(1000, 1))
    assert kentron.fit(rows, 10, max_size=130, random_state=seed).inertia == 0
