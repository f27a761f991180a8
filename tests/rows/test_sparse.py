import fits
import inputs
import numpy as np
import pytest
import reference
from checks import assert_exact, assert_means, same_groups
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import kentron

TEXTS = inputs.texts(700, 900)
START = TEXTS[:35].toarray()


@pytest.mark.parametrize("layout", ["csr", "csc", "coo", "lil", "dok", "bsr"])
@pytest.mark.parametrize("kind", ["array", "matrix"])
def test_every_format_gives_the_dense_result(layout, kind):
    result = fits.lloyd(getattr(sparse, f"{layout}_{kind}")(TEXTS.copy()), START, max_iter=1)
    dense = fits.lloyd(TEXTS.toarray(), START, max_iter=1)
    assert_allclose(result.centers, dense.centers, rtol=1e-12)
    assert_array_equal(result.labels, dense.labels)


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize("dtype", ["bool", "uint8", "int64", "float32", "float64"])
@pytest.mark.parametrize("index", [np.int32, np.int64])
@pytest.mark.filterwarnings("ignore:.*distinct rows")
def test_texts_that_share_no_word_with_any_center_are_labelled_exactly(metric, dtype, index):
    values = (TEXTS.data * (9 if "int" in dtype else 1)).astype(dtype)
    X = sparse.csr_array((values, TEXTS.indices, TEXTS.indptr), TEXTS.shape)
    X.indices, X.indptr = X.indices.astype(index), X.indptr.astype(index)
    model = fits.lloyd(X[:35], X[:35].toarray(), metric=metric, empty="keep")
    nearest = reference.nearest_by_cosine if metric == "cosine" else reference.nearest
    assert_array_equal(model.predict(X), nearest(X.toarray(), model.centers))
    assert_exact(kentron.fit(X, 35, metric=metric), X)


def test_a_fit_ends_at_the_weighted_means():
    weights = np.arange(TEXTS.shape[0]) % 3
    result = kentron.fit(TEXTS, 9, weights)
    assert_means(result.centers, TEXTS.toarray(), result.labels, weights, rtol=1e-9)
    assert_exact(result, TEXTS, weights)


@pytest.mark.parametrize("kind", inputs.MAKERS)
def test_distances_equal_the_reference(kind):
    X = inputs.make(kind, 40, 7)
    result = fits.with_centers(np.unique(X[:6], axis=0))
    expected = reference.distances(X, result.centers)
    assert_allclose(result.distances(sparse.csr_array(X)), expected, rtol=1e-12)


@pytest.mark.parametrize("init", inputs.NAMED_STARTS)
def test_the_matrix_is_left_as_it_was(init):
    X = TEXTS.copy()
    for part in (X.data, X.indices, X.indptr):
        part.flags.writeable = False
    assert_exact(kentron.fit(X, 5, init=init, metric="cosine"), X.copy())
    assert_array_equal(X.indices, TEXTS.indices)


def test_repeated_entries_add_up():
    X = sparse.csr_array(([1.0, 2, 4, -4, 5], [1, 1, 0, 0, 1], [0, 2, 5]), shape=(2, 2))
    result = kentron.fit(X, 1)
    assert (result.centers.tolist(), result.inertia, X.nnz) == ([[0, 4]], 2, 5)


def test_a_matrix_of_zeros_has_one_distinct_row():
    with pytest.warns(UserWarning, match="only 1 distinct"):
        assert kentron.fit(sparse.csr_array((9, 400)), 2).inertia == 0


def test_many_topics_are_still_searched():
    rng, k = np.random.default_rng(0), 150
    topics = np.arange(12_000) % k
    words = 20 * topics[:, None] + rng.integers(20, size=(len(topics), 20))
    places = np.arange(len(topics)).repeat(20), words.ravel()
    X = sparse.csr_array((np.ones(words.size), places), (len(topics), 20 * k))
    true = np.vstack([X[topics == topic].mean(axis=0) for topic in range(k)])
    start = np.vstack([1.01 * true[:10], true[:-10]])  # ten topics doubled, and ten missed
    best, plain = (kentron.fit(X, k, init=each).inertia for each in (true, start))
    assert kentron.fit(X, k, init=start, effort=1).inertia - best < (plain - best) / 4


def test_one_column_is_solved_exactly():
    X = inputs.make("mostly_zero", 900, 1)
    assert_allclose(kentron.fit(sparse.csr_array(X), 7).centers, kentron.fit(X, 7).centers)


def test_the_default_finds_every_topic_among_many_rows_and_columns():
    rng, count, topics = np.random.default_rng(0), 40_000, 12
    groups = rng.integers(topics, size=count)
    words = np.column_stack([groups, groups + topics, rng.integers(100, 200_000, count)])
    parts = np.ones(words.size), words.ravel(), np.arange(count + 1) * 3
    result = kentron.fit(sparse.csr_array(parts, shape=(count, 200_000)), topics)
    assert same_groups(result.labels, groups)


@pytest.mark.parametrize(("value", "name"), [(np.nan, "NaN"), (-np.inf, "infinity")])
def test_a_value_that_is_not_finite_is_named(value, name):
    X = sparse.coo_array(([1, value, 2], ([0, 3, 4], [1, 6, 0])))
    with pytest.raises(ValueError, match=f"{name} at row 3, column 6"):
        kentron.fit(X, 2)


def test_an_index_outside_the_matrix_is_refused():
    X = TEXTS.copy()
    X.indices[5] = 10**6
    with pytest.raises(ValueError, match="must be < 900"):
        kentron.fit(X, 2)


def test_a_huge_constant_column_does_not_blind_the_seeding():
    groups = np.arange(600) % 20
    X = np.eye(20, 400, 1)[groups]
    X[:, 0] = 1.7e9
    assert same_groups(kentron.fit(sparse.csr_array(X), 20, effort=0).labels, groups)
