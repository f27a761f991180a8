"""The late iterations of a large default fit."""

import fits
import inputs
import numpy as np
import pytest
from checks import assert_exact, assert_same_bits
from numpy.testing import assert_array_equal
from scipy.sparse import csr_array

import kentron
from kentron.refine import momentum

X = inputs.make("normal", 30_000, 8)
START = X[:20]


@pytest.fixture(autouse=True)
def no_search(monkeypatch):
    monkeypatch.setattr("kentron.stages.improve", lambda *_: None)


@pytest.fixture
def steps(monkeypatch):
    """An entry for each step that momentum is asked for."""
    asked, step = [], momentum.Momentum.next_centers
    monkeypatch.setattr(momentum.Momentum, "next_centers", lambda *a: asked.append(1) or step(*a))
    return asked


def hastened(X, weights=None, start=START, **options):
    return kentron.fit(X, len(start), weights, init=start, effort=1, **options)


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize("form", [np.asarray, csr_array])
def test_it_gains_more_than_as_many_plain_iterations(form, metric, steps):
    weights = np.resize([0, 1e-9, 3e-9], len(X))
    result = hastened(form(X), weights, metric=metric)
    plain = fits.lloyd(X, START, weights, tol="auto", metric=metric)
    longer = fits.lloyd(X, plain.centers, weights, max_iter=len(steps) + 1, metric=metric)
    assert result.converged
    assert result.inertia < longer.inertia < plain.inertia
    assert_exact(result, X, weights)


@pytest.mark.parametrize(("scale", "weight"), [(2.0**600, 2.0**-900), (2.0**-600, 2.0**900)])
def test_units_change_nothing(scale, weight):
    usual, scaled = hastened(X), hastened(X * scale, weight, START * scale)
    assert scaled.centers / scale == pytest.approx(usual.centers)


@pytest.mark.parametrize("far", [1e9, 1e200])
def test_a_far_row_changes_nothing(far):
    outlier = np.full((1, 8), far)
    result = hastened(np.vstack([X, outlier]), start=np.vstack([outlier, START]))
    assert result.inertia == pytest.approx(hastened(X).inertia, rel=1e-9)


def test_a_callback_changes_nothing():
    assert_same_bits(hastened(X, callback=lambda *_: None), hastened(X))


def test_a_given_tol_is_all_that_runs():
    assert_array_equal(hastened(X, tol=0.01).centers, fits.lloyd(X, START, tol=0.01).centers)


@pytest.mark.parametrize("empty", inputs.EMPTY_RULES)
def test_wild_steps_never_leave_it_worse_than_lloyd(empty, monkeypatch):
    monkeypatch.setattr(momentum, "OVERSHOOT", 1e4)
    result = hastened(X, empty=empty)
    assert result.inertia <= fits.lloyd(X, START, tol="auto").inertia
    assert_exact(result, X)
