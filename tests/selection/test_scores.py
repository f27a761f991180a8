"""The scores, against scikit-learn's and the reference."""

import inputs
import numpy as np
import pytest
import reference
from checks import assert_exact
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn import metrics

import kentron

KS = range(2, 6)


def figures(choice, *names):
    return np.array([[getattr(score, name) for name in names] for score in choice.scores])


def scikit_scores(X, labels):
    measures = metrics.calinski_harabasz_score, metrics.davies_bouldin_score
    return [measure(X, labels) for measure in (*measures, metrics.silhouette_score)]


@pytest.mark.parametrize(
    ("kind", "width"),
    [("normal", 1), ("normal", 70), ("clustered", 4), ("lattice", 4), ("heavy_tails", 4)],
)
def test_each_row_describes_the_clustering_for_its_k(kind, width):
    X = inputs.make(kind, 150, width)
    choice = kentron.choose_k(X, range(2, 5))
    for score in choice.scores:
        result = choice.clustering(score.k)
        assert_exact(result, X)
        assert score.inertia == pytest.approx(result.inertia, rel=1e-12)
        assert_allclose(score[2:5], scikit_scores(X, result.labels), rtol=1e-5, atol=1e-6)


def test_cosine_scores_are_those_of_the_unit_rows():
    X = inputs.make("normal", 150, 5) + 1
    unit = X / np.linalg.norm(X, axis=1, keepdims=True)
    choice = kentron.choose_k(X, KS, metric="cosine")
    for score in choice.scores:
        result = choice.clustering(score.k)
        silhouette = metrics.silhouette_score(X, result.labels, metric="cosine")
        assert score.inertia == pytest.approx(result.inertia, rel=1e-9)
        assert_allclose(score[2:5], [*scikit_scores(unit, result.labels)[:2], silhouette], 1e-5)


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize("width", [6, 100])
def test_sparse_rows_score_as_dense_ones_do(width, metric):
    X, _ = inputs.blobs(np.eye(4, width), 40, 0.1)
    X[np.abs(X) < 0.07] = 0
    dense, thin = (kentron.choose_k(form, [4], metric=metric) for form in (X, sparse.csr_array(X)))
    assert_allclose(thin.scores[0][:5], dense.scores[0][:5], rtol=1e-5)
    assert thin.scores[0].gap == pytest.approx(dense.scores[0].gap, abs=0.05)


def test_the_gap_compares_with_uniform_noise_of_the_same_variance():
    X = inputs.make("normal", 8000, 1)
    choice = kentron.choose_k(X, KS)
    total = X.var() * len(X)
    for score in choice.scores:  # k equal pieces of a line leave 1 / k² of its variance
        assert score.gap == pytest.approx(np.log(total / score.k**2 / score.inertia), abs=0.03)


def test_the_elbow_is_the_ratio_of_successive_savings():
    choice = kentron.choose_k(inputs.make("clustered", 200, 3), range(2, 9))
    savings = -np.diff(figures(choice, "inertia")[:, 0])
    assert_allclose(figures(choice, "elbow")[1:-1, 0], savings[:-1] / savings[1:], rtol=1e-9)


@pytest.mark.parametrize("weighted", [False, True])
def test_a_sample_estimates_the_scores_of_all_rows(weighted):
    X, _ = inputs.blobs(np.eye(4), 10_000, 0.4)
    counts = np.random.default_rng(0).integers(1, 4, len(X)) if weighted else np.ones(len(X), int)
    choice = kentron.choose_k(X, [3, 4], 1000.0 * counts if weighted else None)
    score, result = choice.scores[1], choice.clustering(4)
    assert choice.n_scored < choice.n_rows == len(X)
    assert score.inertia == pytest.approx(result.inertia, rel=0.02)
    assert score.calinski_harabasz == pytest.approx(
        metrics.calinski_harabasz_score(X, result.labels), rel=0.03
    )
    assert_allclose(score[3:5], scikit_scores(X[:3000], result.labels[:3000])[1:], rtol=0.03)


def test_weights_count_as_repeats_do():
    X, _ = inputs.blobs(np.eye(3), 200, 0.3)
    counts = np.random.default_rng(0).integers(1, 4, len(X))
    choice = kentron.choose_k(X, [3], counts)
    score, result = choice.scores[0], choice.clustering()
    _, davies, silhouette = scikit_scores(X.repeat(counts, axis=0), result.labels.repeat(counts))
    assert score.inertia == pytest.approx(reference.inertia(X, result.centers, counts))
    assert score.davies_bouldin == pytest.approx(davies, rel=1e-5)
    assert score.silhouette == pytest.approx(silhouette, abs=0.003)  # repeats lie 0 apart


def test_rows_without_weight_change_no_score():
    X, _ = inputs.blobs(np.eye(3), 30, 0.3)
    padded = kentron.choose_k(np.vstack([X, X + 50]), [3], np.repeat([1, 0], len(X)))
    assert_allclose(padded.scores[0][:5], kentron.choose_k(X, [3]).scores[0][:5], rtol=1e-6)
    assert len(padded.clustering().labels) == 2 * len(X)


@pytest.mark.parametrize(("scale", "offset"), [(1e200, 0), (1e-200, 0), (1e307, 0), (1, 1e11)])
@pytest.mark.parametrize("train_size", [None, 200])
def test_scale_and_offset_change_no_score_but_the_inertia(scale, offset, train_size):
    X, _ = inputs.blobs(np.eye(4), 100, 0.2)
    plain, moved = (
        kentron.choose_k(rows, KS, train_size=train_size) for rows in (X, X * scale + offset)
    )
    assert (moved.best, moved.weak_structure) == (4, False)
    assert_allclose(moved.scores[2][2:6], plain.scores[2][2:6], rtol=0.02)
