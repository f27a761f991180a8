"""Splitting and merging many clusters at once."""

import inputs
import numpy as np
import pytest
from checks import same_groups
from hypothesis import given
from hypothesis import strategies as st

import kentron
from kentron.refine.mending import mend
from kentron.rows.dense import DenseRows


def squares(rows, labels, k):
    return rows.inertia(rows.means(labels, k), labels)


@pytest.mark.parametrize("weighted", [False, True])
def test_the_gain_is_what_the_sum_of_squares_loses(weighted):
    X, groups = inputs.blobs(9 * inputs.make("normal", 24, 10), 50, 1)
    weights = np.where(groups < 12, 1e-2, 1) * np.resize([0, 1, 3], len(X)) if weighted else None
    rows = DenseRows(X, weights)
    # The first twelve groups share four clusters, and the next four have three each.
    labels = np.where(groups < 12, groups // 3, groups)
    cut = (groups >= 12) & (groups < 16) & (np.arange(len(X)) % 5 < 2)
    labels[cut] = (2 * (groups - 10) + np.arange(len(X)) % 5)[cut]
    mended, gain = mend(rows, labels.astype(np.int32), 24)
    lost = squares(rows, labels.astype(np.int32), 24) - squares(rows, mended, 24)
    assert gain > 0
    assert gain * 2.0**rows.weight_exponent / rows.scale**2 == pytest.approx(float(lost))
    assert weighted or same_groups(mended, groups)


@given(problem=inputs.problems(n_rows=st.integers(8, 200), width=st.integers(1, 9)))
def test_any_labels_stay_valid(problem):
    X, k = problem.rows(), max(problem.k, 2)
    labels = np.random.default_rng(problem.seed).integers(k, size=len(X), dtype=np.int32)
    mended, gain = mend(DenseRows(X), labels, k)
    assert 0 <= mended.min() <= mended.max() < k
    assert (gain > 0) == (mended != labels).any()


def test_the_default_fit_finds_many_uneven_blobs_that_lloyd_settles_on_at_once():
    rng = np.random.default_rng(0)
    centers = rng.normal(size=(100, 100))
    X = centers[rng.choice(100, 30_000, p=rng.dirichlet(np.full(100, 3.0)))]
    X += rng.normal(size=X.shape)
    true = kentron.fit(X, 100, init=centers).inertia
    assert kentron.fit(X, 100, effort=0).inertia > 1.02 * true
    assert kentron.fit(X, 100).inertia < 1.003 * true
