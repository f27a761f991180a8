"""The start of a large fit, which samples bring near its optimum."""

import inputs
import numpy as np
import pytest
from checks import assert_exact, assert_same_bits, same_groups

import kentron
from kentron.refine.warming import sampling_steps, warmed
from kentron.rows.dense import DenseRows


@pytest.fixture(autouse=True)
def small_samples(monkeypatch):
    monkeypatch.setattr("kentron.refine.warming.FEWEST_ROWS", 500)


def warm(X, start, weights=None):
    return warmed(DenseRows(X, weights), start, 100, np.random.default_rng(0))


def test_the_samples_grow_fourfold_while_each_centre_has_rows_enough():
    rows = DenseRows(np.zeros((40_000, 2)))
    assert [sampling_steps(rows, k) for k in (5, 50, 500)] == [[64, 16, 4], [16, 4], []]


@pytest.mark.parametrize("weighted", [False, True])
def test_all_the_rows_then_need_far_fewer_iterations(weighted):
    X = np.random.default_rng(0).random((40_000, 2))
    weights = np.exp(3 * X[:, 0]) if weighted else None
    cold, after = (
        kentron.fit(X, 9, weights, init=start, tol=0.004)
        for start in (X[:9], warm(X, X[:9], weights))
    )
    assert 3 * after.n_iter < cold.n_iter
    assert after.inertia < 1.01 * cold.inertia


def test_a_centre_whose_rows_the_samples_miss_stays():
    X = np.vstack([inputs.make("normal", 40_000, 2), [[1e3, 1e3]]])
    start = X[-6:]
    centers = warm(X, start)
    assert centers[-1].tolist() == [1e3, 1e3]
    assert (centers[:-1] != start[:-1]).all()


def test_rare_rows_survive_samples_of_too_few_distinct_rows():
    groups = np.append(np.arange(20_000) % 2, [2, 3, 4])
    assert same_groups(kentron.fit(np.eye(5)[groups], 5, effort=0).labels, groups)


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize("kind", inputs.MAKERS)
@pytest.mark.filterwarnings("ignore:X has only")
def test_the_guarantees_hold_after_the_samples(kind, metric):
    X = inputs.with_directions(inputs.make(kind, 10_100, 3))
    plain, searched = (kentron.fit(X, 5, metric=metric, effort=e, n_threads=1) for e in (0, 1))
    assert searched.inertia <= plain.inertia
    assert_exact(plain, X)
    assert_same_bits(searched, kentron.fit(X, 5, metric=metric, n_threads=3))


def test_heavy_tails_end_no_worse_for_the_samples(monkeypatch):
    X = np.random.default_rng(1).standard_t(2, size=(40_000, 4))

    def inertia():
        return sum(kentron.fit(X, 8, effort=0, random_state=seed).inertia for seed in range(6))

    after_samples = inertia()
    monkeypatch.setattr("kentron.refine.warming.FEWEST_ROWS", np.inf)
    assert after_samples < 1.005 * inertia()


def test_the_automatic_tolerance_eases_only_after_samples():
    X = inputs.make("normal", 20_000, 30)

    def shares(**options):
        told = []
        kentron.fit(X, 20, effort=0, callback=lambda *given: told.append(given[2]), **options)
        return told

    eased = shares()
    assert 0.005 < eased[-1] <= 0.01
    assert shares(tol=0.002)[-1] <= 0.002
    assert shares(init=X[:20])[-1] <= 0.002
