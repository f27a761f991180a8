"""Properties that hold on any input. test_widths.py reruns them at each narrower SIMD width."""

import fits
import inputs
import numpy as np
import pytest
import reference
from checks import assert_exact, assert_means
from hypothesis import given
from hypothesis import strategies as st
from inputs import FEW_ROWS, MANY_ROWS, NARROW, WIDE, Problem, problems
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import csr_array

import kentron

pytestmark = pytest.mark.filterwarnings("ignore:.*distinct rows")

each_shape = pytest.mark.parametrize(
    ("n_rows", "width"),
    [(FEW_ROWS, NARROW), (FEW_ROWS, WIDE), (MANY_ROWS, NARROW), (MANY_ROWS, WIDE)],
    ids=["few-narrow", "few-wide", "many-narrow", "many-wide"],
)
STARTS = st.sampled_from(inputs.NAMED_STARTS)
EMPTY_RULES = st.sampled_from(inputs.EMPTY_RULES)


@pytest.fixture(autouse=True)
def screen_even_few_rows(monkeypatch):
    monkeypatch.setattr("kentron.assign.nearest.USUAL_PASSES", 10**9)


@each_shape
@given(data=st.data(), init=STARTS, empty=EMPTY_RULES, max_iter=st.sampled_from([1, 2, 5, 40]))
def test_labels_equal_the_reference_and_predict(n_rows, width, data, init, empty, max_iter):
    problem = data.draw(problems(n_rows, width))
    X = problem.rows()
    assert_exact(kentron.fit(X, problem.k, init=init, empty=empty, max_iter=max_iter, effort=0), X)


@pytest.mark.parametrize(
    ("stored", "metric"), [(np.asarray, "cosine"), (csr_array, "euclidean"), (csr_array, "cosine")]
)
@given(problem=problems(FEW_ROWS | inputs.around(1024), NARROW | WIDE), init=STARTS)
def test_cosine_and_sparse_labels_equal_the_reference(stored, metric, problem, init):
    X = stored(inputs.with_directions(problem.rows()))
    assert_exact(kentron.fit(X, problem.k, init=init, metric=metric, max_iter=5), X)


@given(problems(FEW_ROWS | inputs.around(400), NARROW | inputs.around(64)))
def test_a_default_fit_ends_at_a_fixed_point(problem):
    X = problem.rows()
    result = kentron.fit(X, problem.k)
    assert result.converged
    assert_exact(result, X)
    assert_means(result.centers, X, result.labels, rtol=1e-9)


@each_shape
@given(data=st.data())
def test_predict_settles_ties_between_rows_used_as_centers(n_rows, width, data):
    problem = data.draw(problems(n_rows, width))
    X, result = problem.rows(), fits.with_centers(problem.start())
    assert_array_equal(result.predict(X), reference.nearest(X, result.centers))


@given(
    problems(FEW_ROWS | MANY_ROWS, NARROW | inputs.around(64)), st.sampled_from([*inputs.MAKERS])
)
def test_predict_is_exact_on_rows_unlike_the_centers(problem, other_kind):
    result = fits.with_centers(problem.start())
    X = inputs.make(other_kind, problem.n_rows, problem.width, problem.seed + 1)
    assert_array_equal(result.predict(X), reference.nearest(X, result.centers))


@given(problems(FEW_ROWS, NARROW | WIDE))
def test_distances_equal_the_reference(problem):
    X, result = problem.rows(), fits.with_centers(problem.start())
    assert_allclose(result.distances(X), reference.distances(X, result.centers), rtol=1e-13)


# In the other kinds, the last digit of a mean can decide a label, and the paths may part.
@given(
    problems(
        FEW_ROWS | inputs.around(400),
        NARROW | inputs.around(64),
        kinds=["normal", "clustered", "huge_scale", "tiny_scale", "giant_row"],
    )
)
def test_lloyd_follows_the_reference_path(problem):
    X, start = problem.rows(), problem.start()
    result, reports = fits.watched_lloyd(X, start, empty="keep", max_iter=12)
    steps = reference.lloyd(X, start, max_iter=12)
    assert [report.changed for report in reports] == [step.changed for step in steps]
    assert_array_equal(result.labels, steps[-1].labels)
    for report, step in zip(reports, steps, strict=True):
        sizes = np.abs(step.centers).max(axis=1, keepdims=True)
        assert_allclose(report.centers / sizes, step.centers / sizes, rtol=0, atol=1e-9)


@pytest.mark.parametrize("kind", inputs.MAKERS)
@pytest.mark.parametrize(("n_rows", "width", "k"), [(1501, 3, 13), (703, 21, 9), (401, 67, 35)])
def test_each_iteration_moves_the_centers_to_the_means(kind, n_rows, width, k):
    problem = Problem(kind, n_rows, width, k)
    X, start = problem.rows(), problem.start()
    result, reports = fits.watched_lloyd(X, start, empty="keep", max_iter=5)
    labels = reference.nearest(X, start)
    for report in reports:
        assert_means(report.centers, X, labels, rtol=1e-9)
        previous, labels = labels, reference.nearest(X, report.centers)
        assert report.changed == np.mean(labels != previous)
    assert len(reports) == result.n_iter
    assert_exact(result, X)


@pytest.mark.parametrize("kind", ["clustered", "shaken_lattice", "heavy_tails"])
@pytest.mark.parametrize(("n_rows", "width", "k"), [(8001, 2, 201), (3001, 131, 67)])
def test_a_long_run_with_many_clusters_is_exact(kind, n_rows, width, k):
    problem = Problem(kind, n_rows, width, k, single=True)
    X = problem.rows()
    assert_exact(fits.lloyd(X, problem.start(), max_iter=30), X)


@pytest.mark.parametrize("dtype", ["uint8", "float16"])
@pytest.mark.parametrize("width", [3, 83])
def test_small_dtypes_are_exact(dtype, width):
    X = inputs.of_dtype(dtype, 1001, width)
    assert_exact(kentron.fit(X, 37, effort=0), X)
