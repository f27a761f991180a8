"""Which k wins, and when the structure is called weak."""

import itertools
from pathlib import Path

import inputs
import numpy as np
import pytest
from scipy import sparse
from sklearn.datasets import make_blobs

import kentron

SHARED = Path(__file__).parents[3] / "shared" / "data"
needs_shared = pytest.mark.skipif(not SHARED.exists(), reason="the public data sets are absent")
KS = range(2, 9)
PUBLISHED = {"s4": 15, "unbalance": 8, "ruspini": 4}


def verdict(*args, **options):
    choice = kentron.choose_k(*args, **options)
    return choice.best, choice.weak_structure


@pytest.mark.parametrize(
    ("n_rows", "width", "k"), [(40, 10, 4), (100, 5, 2), (150, 2, 3), (300, 3, 5), (140, 70, 7)]
)
def test_clear_clusters_are_counted(n_rows, width, k):
    X, _ = make_blobs(n_rows, width, centers=k, cluster_std=0.5, random_state=8)
    assert verdict(X, KS) == (k, False)


def test_one_column_of_groups_is_counted():
    X, _ = inputs.blobs([[0], [5], [11], [20]], 60, 1)
    assert verdict(X) == (4, False)


def test_a_grid_is_counted_though_it_is_uniform_from_afar():
    X, _ = inputs.blobs(list(itertools.product(range(5), repeat=2)), 20, 0.2)
    assert verdict(X, range(2, 29)) == (25, False)


@pytest.mark.parametrize(("k", "spread", "seed"), [(8, 5, 3), (6, 6, 6)])
def test_overlapping_blobs_are_counted_where_calinski_harabasz_fails(k, spread, seed):
    X, _ = make_blobs(2000, 10, centers=k, cluster_std=spread, random_state=seed)
    choice = kentron.choose_k(X, range(2, 11))
    assert (choice.best, choice.weak_structure) == (k, False)
    assert max(choice.scores, key=lambda score: score.calinski_harabasz).k < k - 1


@pytest.mark.parametrize("kind", ["standard_normal", "random"])
@pytest.mark.parametrize("shape", [(60, 3), (200, 1), (200, 2), (100, 70), (600, 8), (30_000, 2)])
def test_noise_is_weak(kind, shape):
    X = getattr(np.random.default_rng(1), kind)(shape)
    assert kentron.choose_k(X, KS).weak_structure


def test_wide_noise_is_weak_though_a_long_range_searches_it_more_than_the_reference():
    assert kentron.choose_k(inputs.make("normal", 1500, 100), range(2, 51)).weak_structure


def test_stretched_and_turned_noise_is_weak():
    rng = np.random.default_rng(0)
    assert kentron.choose_k(rng.normal(size=(500, 4)) @ rng.normal(size=(4, 6)), KS).weak_structure


def test_one_cluster_wins_only_on_noise():
    assert verdict(inputs.make("normal", 300, 3), range(1, 8)) == (1, True)
    assert verdict(inputs.blobs(np.eye(3), 50, 0.1)[0], range(1, 8)) == (3, False)


@pytest.mark.parametrize("ks", [range(6, 10), range(2, 7), [6], [12, 3, 6, 9, 6], np.arange(4, 9)])
def test_the_true_k_wins_from_any_place_in_any_list(ks):
    choice = kentron.choose_k(inputs.blobs(np.eye(6), 30, 0.1)[0], ks)
    assert [score.k for score in choice.scores] == sorted(set(ks))
    assert choice.best == 6
    assert len({6, *choice.runners_up}) == min(len(choice.scores), 4)


def test_groups_of_groups_give_both_counts():
    centers = [(x + 8 * side, y) for side in (0, 1) for x, y in ((0, 0), (1, 0), (0.5, 1))]
    choice = kentron.choose_k(inputs.blobs(centers, 50, 0.1)[0], KS)
    assert {choice.best, choice.runners_up[0]} == {2, 6}


def test_a_rare_far_group_survives_the_sample():
    X, groups = inputs.blobs([[0, 0], [1, 0], [0, 1], [60, 60]], [70_000] * 3 + [4], 0.1)
    choice = kentron.choose_k(X, range(2, 8), train_size=2000)
    assert choice.best == 4
    assert sorted(choice.clustering().sizes) == sorted(np.bincount(groups))


def test_weights_decide_which_groups_count():
    X, groups = inputs.blobs(np.eye(6), 50, 0.1)
    assert verdict(X, range(2, 9), np.where(groups < 3, 1, 1e-6)) == (3, False)


@pytest.mark.parametrize("width", [2, 20])
def test_cosine_counts_directions_whatever_the_lengths(width):
    rng = np.random.default_rng(0)
    axes = np.eye(2, width)
    X, _ = inputs.blobs([*axes, *-axes], 60, 0.1)
    assert verdict(X * 10 ** rng.uniform(-2, 2, (240, 1)), KS, metric="cosine") == (4, False)


@pytest.mark.parametrize("offset", [0, 5])
@pytest.mark.parametrize("width", [2, 20])
def test_random_directions_are_weak(width, offset):
    X = inputs.make("normal", 300, width) + offset
    assert kentron.choose_k(X, KS, metric="cosine").weak_structure


@pytest.mark.parametrize("topics", [1, 5])
def test_the_topics_of_wide_sparse_rows_are_counted(topics):
    rng = np.random.default_rng(0)
    rows = np.arange(600).repeat(30)
    topical = rows % topics * 200 + rng.integers(200, size=len(rows))
    words = np.where(rng.random(len(rows)) < 0.5, topical, rng.integers(20_000, size=len(rows)))
    X = sparse.csr_array((np.ones(len(rows)), (rows, words)), shape=(600, 20_000))
    weak = topics == 1
    assert verdict(X, range(1, 7), metric="cosine") == (topics, weak)


@needs_shared
@pytest.mark.parametrize("name", PUBLISHED)
def test_published_sets_get_their_true_k(name):
    X = np.load(SHARED / "quality" / f"{name}.npz")["X"]
    assert verdict(X, range(2, 21)) == (PUBLISHED[name], False)


@needs_shared
@pytest.mark.parametrize(("columns", "k"), [((2, 3, 4), 6), ((3, 4), 5)])
def test_the_mall_customers_get_their_usual_segments(columns, k):
    path = SHARED / "tables" / "Mall_Customers.csv"
    X = np.loadtxt(path, delimiter=",", skiprows=1, usecols=columns)
    assert verdict((X - X.mean(axis=0)) / X.std(axis=0)) == (k, False)
