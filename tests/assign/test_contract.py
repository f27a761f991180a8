"""Every plan gives the reference's labels at every step, however the centres move."""

import inputs
import numpy as np
import pytest
import reference
from checks import assert_means
from numpy.testing import assert_array_equal
from scipy.sparse import csr_array

from kentron.assign.assigner import Assigner
from kentron.assign.labeller import Labeller, Plan
from kentron.assign.screen import BYTES, DIFFERENCES, PRODUCTS, SHORTS
from kentron.kernels.processor import HAS_INTEGER_PRODUCTS
from kentron.rows.open import open_rows
from kentron.rows.totals import new_labels

K = 29
ARITHMETICS = [DIFFERENCES, PRODUCTS, *[SHORTS, BYTES] * HAS_INTEGER_PRODUCTS]
PLANS = [
    Plan(arithmetic, group_size, 128, True, keeps_codes)
    for arithmetic in ARITHMETICS
    for group_size in (K, 8)
    for keeps_codes in {False, arithmetic == BYTES}
] + [Plan(arithmetic, K, 128, True, False, 192, 9) for arithmetic in ARITHMETICS[:3]]


def journey(X, metric):
    """Centres that start on rows, creep, stand still, jump, coincide and leave the data."""
    rng, points = np.random.default_rng(0), reference.as_float64(X)
    nearest = reference.nearest
    if metric == "cosine":
        points, nearest = reference.unit(X), reference.nearest_by_cosine
    centers = inputs.some_rows(points, K)
    for step in range(9):
        if metric == "cosine":
            centers = reference.unit(inputs.with_directions(centers))
        labels = nearest(X, centers)
        yield centers, labels
        centers = centers.copy()
        if step in (0, 1, 7):
            means = [points[labels == j] / np.sum(labels == j) for j in range(K)]
            centers = np.array(
                [m.sum(0) if len(m) else c for m, c in zip(means, centers, strict=True)]
            )
        elif step == 3:
            centers[rng.integers(K)] = points[np.abs(points).max(axis=1).argmax()]
        elif step == 4:
            centers[[0, K - 1]] = centers[K // 2]
        elif step == 5:
            centers[0] = np.nextafter(centers[0], 0)
        elif step == 6:
            centers[3] = 1e100


def assert_every_plan_follows(X, metric):
    rows, steps = open_rows(X, metric=metric), list(journey(X, metric))
    for plan in PLANS:
        labels = new_labels(rows.count)
        labeller = Labeller(rows, plan, steps[0][0], labels, 1)
        for step, (centers, expected) in enumerate(steps):
            if step:
                labeller.move_to(centers)
            labeller.relabel(0, rows.count, 0)
            labeller.work_done()
            assert_array_equal(labels[: rows.count], expected, f"{plan}, step {step}")


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize("width", [3, 37])
@pytest.mark.parametrize("kind", inputs.MAKERS)
def test_every_plan_follows_the_reference(kind, width, metric):
    assert_every_plan_follows(inputs.with_directions(inputs.make(kind, 333, width)), metric)


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize("dtype", ["uint8", "float32"])
def test_every_plan_is_exact_on_whole_numbers(dtype, metric):
    X = inputs.of_dtype("uint8", 333, 70) // 64 * 85
    assert_every_plan_follows(X.astype(dtype), metric)


@pytest.mark.parametrize("stored", [np.asarray, csr_array], ids=["dense", "sparse"])
@pytest.mark.parametrize("kind", inputs.MAKERS)
def test_an_assigner_reports_the_change_in_the_totals(kind, stored):
    X, weights = inputs.make(kind, 333, 9), np.arange(333) % 4
    assigner, totals = Assigner(open_rows(stored(X), weights)), None
    for centers, labels in journey(X, "euclidean"):
        if totals is None:
            totals = assigner.start(centers)
        else:
            totals.add(assigner.step(centers))
        if totals.eroded:
            totals = assigner.recount()
        assert_array_equal(assigner.labels, labels)
        assert_means(totals.means(centers), X, labels, weights, rtol=1e-9)


@pytest.mark.parametrize("plan", PLANS, ids=str)
def test_bounds_skip_most_rows_once_the_centers_rest(plan):
    X, groups = inputs.blobs(9 * inputs.make("normal", K, 37), 20, 0.5)
    rows, centers = open_rows(X), reference.means(X, groups, K)
    labeller = Labeller(rows, plan, centers, new_labels(len(X)), 1)
    labeller.relabel(0, len(X), 0)
    assert labeller.work_done()[0] == len(X) * K
    labeller.move_to(centers + 0.01)
    labeller.relabel(0, len(X), 0)
    assert labeller.work_done()[0] == 0
