import pickle

import inputs
import joblib
import numpy as np
import pandas as pd
import pytest
import reference
from checks import assert_same_bits, same_groups
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import kentron
from kentron import KMeans

X, GROUPS = inputs.blobs([[0, 0], [10, 0], [0, 10]], 40, 1.0)
TABLE = pd.DataFrame(X, columns=["age", "income"], index=range(100, 100 + len(X)))
WEIGHTS = np.linspace(0.5, 2, len(X))
EXPECTED_FAILURES = {
    f"check_sample_weight_equivalence_on_{kind}_data": (
        "It shuffles the weighted rows, so the same seed draws other starting centres. "
        "rows/test_weights.py checks the equivalence from a given start."
    )
    for kind in ("dense", "sparse")
}
# Each differs from its default.
OPTIONS = {
    "init": "box",
    "effort": 0,
    "n_init": 3,
    "max_iter": 2,
    "tol": 0.01,
    "empty": "drop",
    "train_size": 100,
    "random_state": 5,
    "n_threads": 1,
    "verbose": True,
    "callback": max,
}


@pytest.mark.filterwarnings("ignore:.*distinct rows")
@parametrize_with_checks([KMeans()], expected_failed_checks=lambda _: EXPECTED_FAILURES)
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


def test_scikit_learns_choice_of_algorithm_changes_nothing():
    X = inputs.make("clustered", 200, 3)
    chosen = KMeans(4, algorithm="elkan", copy_x=False).fit(X)
    assert_array_equal(chosen.cluster_centers_, KMeans(4).fit(X).cluster_centers_)
    with pytest.raises(ValueError, match="algorithm must be"):
        KMeans(4, algorithm="quick").fit(X)


@pytest.mark.parametrize("options", [{}, OPTIONS | {"callback": None}], ids=["default", "set"])
def test_it_gives_what_fit_gives(options):
    model = KMeans(9, **options).fit(X, sample_weight=WEIGHTS)
    result = kentron.fit(X, 9, WEIGHTS, **options)
    assert_same_bits(model.clustering_, result)
    assert_array_equal(model.cluster_centers_, result.centers)
    assert_array_equal(model.labels_, result.labels)
    assert (model.inertia_, model.n_iter_) == (result.inertia, result.n_iter)
    assert model.n_features_in_ == 2


def test_it_passes_the_callback_on():
    model = KMeans(9, init="partition", callback=lambda *_: True).fit(X)
    assert (model.n_iter_, model.clustering_.converged) == (1, False)


def test_predict_transform_and_score_equal_the_reference():
    model, new = KMeans(3).fit(X), 5 * inputs.make("normal", len(X), 2)
    centers = model.cluster_centers_
    assert_array_equal(model.predict(new), reference.nearest(new, centers))
    assert_allclose(model.transform(new), reference.distances(new, centers), rtol=1e-14)
    score = model.score(new, sample_weight=WEIGHTS)
    assert score == pytest.approx(-reference.inertia(new, centers, WEIGHTS), rel=1e-12)


def test_fit_predict_and_fit_transform_use_the_weights():
    weights = GROUPS > 0
    model = KMeans(4).fit(X, sample_weight=weights)
    assert_array_equal(KMeans(4).fit_predict(X, sample_weight=weights), model.labels_)
    assert_array_equal(KMeans(4).fit_transform(X, sample_weight=weights), model.transform(X))


@pytest.mark.parametrize("method", ["predict", "transform", "score"])
def test_it_must_be_fitted_first(method):
    with pytest.raises(NotFittedError):
        getattr(KMeans(), method)(X)


def test_predict_follows_assigned_centers():
    model = KMeans(3).fit(X)
    model.cluster_centers_ = np.array([[0, 0], [10, 0], [0, 10]], np.float32)
    assert_array_equal(model.predict(X), GROUPS)


def test_assigned_centers_are_the_ones_saved(tmp_path):
    model = KMeans(3).fit(X)
    model.cluster_centers_ = model.cluster_centers_[[2, 0]]
    model.clustering_.save(tmp_path / "model")
    assert_array_equal(kentron.load(tmp_path / "model").predict(X), model.predict(X))


def test_a_model_from_joblib_keeps_its_labels(tmp_path):
    joblib.dump(model := KMeans(3, metric="cosine").fit(X), tmp_path / "model")
    assert_same_bits(joblib.load(tmp_path / "model").clustering_, model.clustering_)


def test_a_cosine_center_that_is_lengthened_in_place_keeps_its_rows():
    model = KMeans(3, metric="cosine").fit(X)
    distances = model.transform(X)
    model.cluster_centers_[0] *= 5
    assert_array_equal(model.predict(X), model.labels_)
    assert_allclose(model.clustering_.distances(X), distances, atol=1e-12)


def test_a_spoilt_center_does_not_replace_a_saved_model(tmp_path):
    model = KMeans(3).fit(X)
    model.clustering_.save(tmp_path / "model")
    model.cluster_centers_[1, 0] = np.nan
    with pytest.raises(ValueError, match="centers has NaN at row 1"):
        model.clustering_.save(tmp_path / "model")
    assert np.isfinite(kentron.load(tmp_path / "model").centers).all()


@pytest.mark.parametrize(
    ("model", "names"), [(KMeans(2), None), (KMeans(2, columns=["c"]), list("abcd"))]
)
def test_a_column_transformer_names_the_output(model, names):
    transformer = make_column_transformer((model, [1, 2])).set_output(transform="pandas")
    output = transformer.fit_transform(pd.DataFrame(np.hstack([X, X]), columns=names))
    assert list(output) == ["kmeans__kmeans0", "kmeans__kmeans1"]


def test_a_bad_option_is_named_at_fit():
    model = KMeans(3, tol=-1)
    with pytest.raises(ValueError, match="tol"):
        model.fit(X)


def test_clone_keeps_every_option():
    assert clone(KMeans(4, **OPTIONS)).get_params().items() >= {"n_clusters": 4, **OPTIONS}.items()


def test_it_survives_pickling():
    model = KMeans(3).fit(TABLE)
    restored = pickle.loads(pickle.dumps(model))
    assert_same_bits(restored.clustering_, model.clustering_)
    assert_array_equal(restored.predict(TABLE), model.labels_)


def test_it_ends_a_pipeline():
    stretched = X * [1, 1000]
    pipeline = make_pipeline(StandardScaler(), KMeans(3)).fit(stretched)
    assert same_groups(pipeline.predict(stretched), GROUPS)


def test_grid_search_finds_the_number_of_groups():
    search = GridSearchCV(KMeans(), {"n_clusters": [2, 3, 5]}, scoring="adjusted_rand_score", cv=3)
    assert search.fit(X, GROUPS).best_params_ == {"n_clusters": 3}


def test_set_output_gives_a_data_frame():
    distances = KMeans(3).set_output(transform="pandas").fit_transform(TABLE)
    assert distances.columns.tolist() == ["kmeans0", "kmeans1", "kmeans2"]
    assert distances.index.equals(TABLE.index)


def test_dropped_clusters_get_no_output_name():
    model = KMeans(3, init=[[0, 0], [99, 99], [9, 0]], empty="drop").fit(X)
    assert model.get_feature_names_out().tolist() == ["kmeans0", "kmeans1"]


def test_feature_names_are_kept_and_checked():
    model = KMeans(3).fit(TABLE)
    assert model.feature_names_in_.tolist() == ["age", "income"]
    with pytest.raises(ValueError, match="lacks the column 'age'"):
        model.predict(TABLE.rename(columns={"age": "years"}))
    with pytest.warns(UserWarning, match="feature names"):
        model.predict(X)


def test_refitting_on_an_array_forgets_the_feature_names():
    assert not hasattr(KMeans(3).fit(TABLE).fit(X), "feature_names_in_")
