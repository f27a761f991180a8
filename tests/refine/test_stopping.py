import fits
import inputs
import numpy as np
import pytest
import reference
from checks import assert_exact, assert_same_bits
from numpy.testing import assert_allclose, assert_array_equal

X, START = inputs.slow_to_settle()
STEPS = reference.lloyd(X, START)


def first_within(tol, steps):
    return next(number for number, step in enumerate(steps, 1) if step.changed <= tol)


@pytest.mark.parametrize("max_iter", [1, 2, 7])
def test_max_iter_stops_with_labels_for_the_returned_centers(max_iter):
    result = fits.lloyd(X, START, max_iter=max_iter)
    assert (result.n_iter, result.converged) == (max_iter, False)
    assert_allclose(result.centers, STEPS[max_iter - 1].centers, rtol=1e-12)
    assert_exact(result, X)


def test_settling_on_the_last_iteration_counts_as_converged():
    assert fits.lloyd(X, START, max_iter=len(STEPS)).converged
    assert not fits.lloyd(X, START, max_iter=len(STEPS) - 1).converged


@pytest.mark.parametrize("tol", [0, 0.01, 0.05, 1, STEPS[9].changed])
def test_tol_stops_once_at_most_that_share_changes(tol):
    result = fits.lloyd(X, START, tol=tol)
    assert (result.n_iter, result.converged) == (first_within(tol, STEPS), True)
    assert_exact(result, X)


def test_tol_is_a_share_of_the_weight():
    weights = np.where(X[:, 0] < 3, 50, 1)
    steps = reference.lloyd(X, START, weights)
    _, reports = fits.watched_lloyd(X, START, weights, tol=0.02)
    expected = [step.changed for step in steps[: first_within(0.02, steps)]]
    assert [report.changed for report in reports] == pytest.approx(expected, rel=1e-12)


def test_automatic_tol_runs_ten_thousand_rows_to_a_standstill():
    X, start = inputs.slow_to_settle(10_000)
    assert_same_bits(fits.lloyd(X, start, tol="auto"), fits.lloyd(X, start, tol=0))


def test_automatic_tol_spares_a_large_fit_its_last_iterations():
    X, start = inputs.slow_to_settle(100_000)
    early, settled = fits.lloyd(X, start, tol="auto"), fits.lloyd(X, start, tol=0)
    assert early.converged
    assert early.n_iter < settled.n_iter
    assert early.inertia == pytest.approx(settled.inertia, rel=1e-3)


def test_a_far_outlier_does_not_hasten_the_end():
    outlier = [[-1e9, 1e9]]
    result = fits.lloyd(np.vstack([X, outlier]), np.vstack([START, outlier]), tol="auto")
    assert result.n_iter == len(STEPS)
    assert_array_equal(result.labels[:-1], STEPS[-1].labels)


def test_a_settled_start_takes_one_iteration():
    result = fits.lloyd(X, STEPS[-1].centers)
    assert (result.n_iter, result.converged) == (1, True)
