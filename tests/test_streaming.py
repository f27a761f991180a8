import pickle

import inputs
import numpy as np
import pandas as pd
import pytest
import reference
from checks import assert_exact, same_groups
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import csr_array
from sklearn.utils.estimator_checks import parametrize_with_checks

from kentron import KMeans, MiniBatchKMeans, load

PLACES = 30 * np.eye(6)
X, GROUPS = inputs.blobs(PLACES, 5000, 1.0)
SHUFFLED = "It shuffles the weighted rows, so the same seed draws other starting centres."


def streamed(model, rows, size=500):
    for first in range(0, rows.shape[0], size):
        model.partial_fit(rows[first : first + size])
    return model


@pytest.mark.filterwarnings("ignore:.*distinct rows")
@parametrize_with_checks(
    [MiniBatchKMeans()],
    expected_failed_checks=lambda _: {
        f"check_sample_weight_equivalence_on_{kind}_data": SHUFFLED for kind in ("dense", "sparse")
    },
)
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


@pytest.mark.parametrize("stored", [np.asarray, csr_array], ids=["dense", "sparse"])
@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_fit_and_partial_fit_come_close_to_the_full_fit(stored, metric):
    best = KMeans(6, metric=metric).fit(X).inertia_
    drawn = MiniBatchKMeans(6, metric=metric).fit(stored(X))
    fed = streamed(MiniBatchKMeans(6, metric=metric), stored(X))
    assert_exact(drawn.clustering_, X)
    assert_exact(fed.clustering_, X[-500:])
    assert best <= drawn.inertia_ < 1.001 * best
    assert best <= -fed.score(X) < 1.001 * best


@pytest.mark.parametrize("scale", [1e-200, 1.0, 1e200])
def test_dead_centers_are_revived(scale):
    start = np.vstack([PLACES[:2], np.full((4, 6), 1000)]) * scale
    model = streamed(MiniBatchKMeans(6, init=start), X * scale)
    assert same_groups(model.predict(X * scale), GROUPS)


@pytest.mark.parametrize("seed", range(8))
def test_a_stream_sorted_by_group_keeps_every_group(seed):
    model = streamed(MiniBatchKMeans(6, random_state=seed), X[np.argsort(GROUPS)])
    assert same_groups(model.predict(X), GROUPS)


@pytest.mark.parametrize("size", [16, 48])
@pytest.mark.parametrize("seed", range(4))
def test_small_sorted_batches_drag_no_center_between_groups(seed, size):
    rng = np.random.default_rng(seed)
    rows = rng.uniform(0, 100, (10, 4)).repeat(500, axis=0) + rng.normal(size=(5000, 4))
    model = streamed(MiniBatchKMeans(10, random_state=seed), rows, size)
    assert -model.score(rows) < 1.1 * rows.size


def test_a_rare_far_group_keeps_its_center():
    far = np.full((3, 6), 500.0)
    model = streamed(MiniBatchKMeans(7).partial_fit(np.vstack([far, X[:500]])), X)
    assert_array_equal(model.cluster_centers_[model.predict(far)], far)


def test_weights_count_across_batches_of_any_scale():
    model = MiniBatchKMeans(1).partial_fit([[0.0]], sample_weight=[1e9])
    assert model.partial_fit([[1.0]]).cluster_centers_[0, 0] < 1e-8
    assert model.partial_fit([[5.0]], sample_weight=[1e30]).cluster_centers_[0, 0] == pytest.approx(
        5
    )


def test_fit_draws_rows_by_their_weight():
    weights = (X[:, 0] > 30.5) | (GROUPS == 1)
    model = MiniBatchKMeans(2).fit(X, sample_weight=weights)
    assert_allclose(
        model.cluster_centers_, reference.means(X, model.labels_, 2, weights), atol=0.03
    )


def test_partial_fit_carries_on_from_fit():
    model = MiniBatchKMeans(6).fit(X[:6000])
    before = model.cluster_centers_.copy()
    assert 0 < np.abs(model.partial_fit(X[-1:]).cluster_centers_ - before).max() < 0.01


def test_a_pickled_stream_carries_on_to_the_same_bits():
    model = streamed(MiniBatchKMeans(9, n_threads=1), X[:2000])
    copy = pickle.loads(pickle.dumps(model)).set_params(n_threads=2)
    assert_array_equal(streamed(copy, X).cluster_centers_, streamed(model, X).cluster_centers_)


def test_a_bad_batch_changes_nothing():
    model, twin = (MiniBatchKMeans(6, random_state=0).partial_fit(X[:500]) for _ in range(2))
    with pytest.raises(ValueError, match="NaN at row 0"):
        model.partial_fit([[np.nan] * 6], sample_weight=[1e300])
    assert_array_equal(*(each.partial_fit(X[500:900]).cluster_centers_ for each in (model, twin)))


@pytest.mark.parametrize("count", [2, 9])
def test_a_stream_refuses_another_number_of_centers(count):
    model = MiniBatchKMeans(6).partial_fit(X[:500])
    model.cluster_centers_ = X[:count]
    with pytest.raises(ValueError, match=f"has {count} centres, but the stream has 6"):
        model.partial_fit(X)


def test_given_centers_need_no_row_for_each():
    assert MiniBatchKMeans(6, init=PLACES).partial_fit(X[:1]).labels_.tolist() == [GROUPS[0]]
    with pytest.raises(ValueError, match="n_clusters is 6, but X has only 1"):
        MiniBatchKMeans(6).partial_fit(X[:1])


def test_later_frames_are_matched_by_name():
    frame = pd.DataFrame(X[:500], columns=list("abcdef"))
    model = MiniBatchKMeans(6).partial_fit(frame)
    before = model.cluster_centers_.copy()
    assert_allclose(model.partial_fit(frame[list("fedcba")]).cluster_centers_, before, atol=1e-12)


def test_a_wrong_batch_size_is_named():
    with pytest.raises(ValueError, match="batch_size must be"):
        MiniBatchKMeans(batch_size=0).fit(X)


def test_a_bad_first_batch_leaves_the_model_unfitted():
    model = MiniBatchKMeans(6, init=PLACES)
    with pytest.raises(ValueError, match="NaN"):
        model.partial_fit([[np.nan] * 6])
    assert model.partial_fit(X[:500]).n_steps_ == 1


def test_a_stream_without_labels_can_be_saved(tmp_path):
    model = MiniBatchKMeans(6, compute_labels=False).partial_fit(X[:500])
    model.clustering_.save(tmp_path / "model")
    assert_array_equal(load(tmp_path / "model").centers, model.cluster_centers_)
    assert same_groups(model.fit_predict(X), GROUPS)


def test_fit_finds_a_rare_far_group():
    rows = np.vstack([X, np.full((3, 6), 1e4)])
    assert same_groups(MiniBatchKMeans(7).fit(rows).labels_, np.r_[GROUPS, 6, 6, 6])


@pytest.mark.parametrize("model", [MiniBatchKMeans(6), KMeans(6, train_size=600)], ids=repr)
def test_one_very_heavy_row_does_not_crowd_the_others_out_of_a_sample(model):
    weights = np.r_[1e9, np.ones(len(X) - 1)]
    assert same_groups(model.fit(X, sample_weight=weights).labels_, GROUPS)


def test_fit_warns_of_too_few_distinct_rows():
    with pytest.warns(UserWarning, match="only 1 distinct"):
        MiniBatchKMeans(3).fit(np.ones((50_000, 2)))


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize("kind", inputs.MAKERS)
@pytest.mark.parametrize("width", [5, 70, 130])
def test_batches_are_labelled_exactly_under_bounds(kind, metric, width):
    rows = inputs.with_directions(inputs.make(kind, 900, width))
    model, unlabelled = (
        MiniBatchKMeans(37, init=rows[:37], metric=metric, compute_labels=labelled)
        for labelled in (True, False)
    )
    streamed(model, rows, 300)
    assert_exact(model.clustering_, rows[600:])
    assert_array_equal(model.cluster_centers_, streamed(unlabelled, rows, 300).cluster_centers_)


def test_a_bad_value_in_a_wide_batch_is_named():
    rows = inputs.make("normal", 600, 130)
    model = MiniBatchKMeans(37, init=rows[:37]).partial_fit(rows[:300])
    rows[301, 5] = np.nan
    with pytest.raises(ValueError, match="NaN at row 1, column 5"):
        model.partial_fit(rows[300:])
