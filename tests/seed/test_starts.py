"""A start is not public, so these tests use rows on which one iteration still shows it."""

import inputs
import numpy as np
import pytest
import reference
from checks import assert_exact, same_groups
from numpy.testing import assert_array_equal
from scipy.sparse import csr_array
from sklearn.cluster import kmeans_plusplus

import kentron
from kentron.rows.dense import DenseRows
from kentron.rows.open import open_rows
from kentron.seed.sample import draw_about_middle
from kentron.seed.seeder import Seeder


def after_one_step(X, k, init, seed=0, weights=None):
    options = {"effort": 0, "max_iter": 1, "empty": "keep", "random_state": seed}
    return kentron.fit(X, k, weights, init=init, **options)


@pytest.mark.parametrize("init", inputs.NAMED_STARTS)
@pytest.mark.parametrize("kind", ["clustered", "duplicates", "full_range", "tiny_scale"])
def test_every_start_leads_to_k_occupied_clusters(init, kind):
    X = inputs.make(kind, 257, 5)
    result = kentron.fit(X, 9, init=init)
    assert result.converged
    assert np.count_nonzero(result.sizes) == 9
    assert_exact(result, X)


@pytest.mark.parametrize("init", ["k-means++", "random"])
@pytest.mark.parametrize("seed", range(3))
def test_the_starting_rows_are_distinct(init, seed):
    X = np.repeat([[0], [1], [2], [3], [4]], [1, 1, 20_000, 1, 1], axis=0)
    assert after_one_step(X, 5, init, seed).inertia == 0


@pytest.mark.parametrize("init", ["k-means++", "random"])
def test_the_starting_rows_are_drawn_by_weight(init):
    # Row 1 stays alone only if rows 0 and 1 are the two that were drawn.
    X, weights = [[0], [1], [-10], [-11]], [1e9, 1e9, 1, 1]
    for seed in range(10):
        result = after_one_step(X, 2, init, seed, weights)
        assert same_groups(result.labels, [0, 1, 0, 0])


def test_random_ignores_distance_and_plus_plus_does_not():
    X, groups = inputs.blobs([[0], [100], [200], [300]], 25, 0.1)

    def successes(init):
        return sum(same_groups(after_one_step(X, 4, init, s).labels, groups) for s in range(20))

    assert successes("k-means++") == 20
    assert 0 < successes("random") < 20


@pytest.mark.parametrize("effort", [0, "auto"])
@pytest.mark.parametrize("seed", range(3))
def test_plus_plus_finds_three_far_rows_among_very_many(effort, seed):
    X, groups = inputs.blobs([[0, 0], [50, 50], [-3e5, 0]], [90_000, 60_000, 3], 1.0, seed)
    result = kentron.fit(X, 3, effort=effort, random_state=seed)
    assert sorted(result.sizes) == [3, 60_000, 90_000]
    assert same_groups(result.labels, groups)


@pytest.mark.parametrize("weighted", [False, True])
def test_plus_plus_on_a_sample_finds_outliers_of_every_size(weighted):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(60_000, 4)) / rng.normal(size=(60_000, 1))
    weights = rng.random(len(X)) if weighted else None
    on_all_rows = kmeans_plusplus(X, 250, sample_weight=weights, random_state=0)[0]
    sampled, whole = (
        after_one_step(X, 250, init, 0, weights) for init in ("k-means++", on_all_rows)
    )
    assert sampled.inertia < 1.05 * whole.inertia


@pytest.mark.parametrize("k", [240, 300])
def test_plus_plus_on_a_sample_finds_lone_rows_among_many_groups(k):
    centers = np.random.default_rng(0).normal(size=(k, 20))
    X, groups = inputs.blobs(centers, [500] * 120 + [1] * (k - 120), 0.002)
    labels = after_one_step(X, k, "k-means++").labels
    assert np.count_nonzero(np.bincount(labels)[labels[groups >= 120]] == 1) > 0.9 * (k - 120)


def test_partition_deals_the_rows_evenly_and_at_random():
    X = np.eye(23)  # every partition of these rows is at rest
    first, second = (after_one_step(X, 5, "partition", seed) for seed in (0, 1))
    assert sorted(first.sizes) == sorted(second.sizes) == [4, 4, 5, 5, 5]
    assert not same_groups(first.labels, second.labels)


def test_box_spreads_its_points_over_the_bounding_box():
    low, high = np.array([10, -300]), np.array([12, 500])
    X = np.vstack([low + 1e-6 * np.random.default_rng(0).random((399, 2)), [high]])
    result = after_one_step(X, 400, "box")
    unmoved = result.centers[result.sizes == 0]
    shares = (unmoved - low) / (high - low)
    per_ninth = np.histogram2d(*shares.T, bins=3, range=[[0, 1], [0, 1]])[0]
    assert per_ninth.sum() == len(unmoved) > 390
    assert 20 < per_ninth.min() <= per_ninth.max() < 70


@pytest.mark.parametrize(
    "form", [np.ndarray.tolist, np.float32, np.asfortranarray, inputs.read_only]
)
def test_given_centers_number_the_clusters(form):
    centers = np.array([[20, 0], [0, 0], [10, 5]])
    X, groups = inputs.blobs(centers, 10, 1.0)
    assert kentron.fit(X, 3, init=form(centers)).labels.tolist() == groups.tolist()


@pytest.mark.parametrize("far", [1e30, 1e300])
def test_given_centers_may_lie_far_from_the_rows(far):
    X = inputs.make("normal", 2000, 3).astype(np.float32)
    result = kentron.fit(X, 3, init=far * np.eye(3))
    assert result.sizes.min() > 0
    assert_exact(result, X)


def test_a_row_with_several_nearest_seeds_joins_one_of_them():
    X = np.random.default_rng(0).integers(2, size=(640, 16)).astype(np.float64)
    seeder = Seeder(DenseRows(X), np.arange(640, dtype=np.int32), np.ones(640))
    seeder.cover(np.arange(30, dtype=np.int32))
    assert_array_equal(seeder.nearest, reference.nearest(X, X[:30]))


@pytest.mark.parametrize("form", [np.asarray, csr_array], ids=["dense", "sparse"])
def test_outliers_do_not_hide_a_rare_group_from_a_sample(form):
    rows = inputs.make("normal", 50_000, 4) + 1000
    rows[:8, 0] += 150
    rows[8:50, 1] += 1e6
    for seed in range(5):
        drawn = draw_about_middle(open_rows(form(rows)), 2000, np.random.default_rng(seed)).rows
        assert {*range(8)} <= {*drawn}
