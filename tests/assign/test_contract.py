"""Every plan gives the reference's labels at every step, however the centres move."""

import dask.array as da
import inputs
import numpy as np
import pytest
import reference
from contract import K, assert_assigner_follows, journey
from numpy.testing import assert_array_equal
from scipy.sparse import csr_array

from kentron.assign.assigner import Assigner
from kentron.assign.filtering import BoxLabeller
from kentron.assign.labeller import Labeller, Plan
from kentron.assign.screen import BYTES, DIFFERENCES, IN_PLACE, PRODUCTS, SHORTS
from kentron.inputs import open_input
from kentron.kernels.processor import HAS_INTEGER_PRODUCTS, LANES
from kentron.options import Options
from kentron.rows.open import open_rows
from kentron.rows.totals import new_labels

ARITHMETICS = [DIFFERENCES, PRODUCTS, *[SHORTS, BYTES] * HAS_INTEGER_PRODUCTS]
PLANS = [
    Plan(arithmetic, group_size, 128, True, keeps_codes, 0, whole_groups * LANES)
    for arithmetic in ARITHMETICS
    for group_size, whole_groups in [(K, 1), (8, 2), (8, K)]
    for keeps_codes in {False, arithmetic == BYTES}
] + [Plan(arithmetic, K, 128, True, False, 192, 9) for arithmetic in ARITHMETICS[:3]]
IN_PLACE_PLAN = Plan(IN_PLACE, K, 128, True, False)


def assert_every_plan_follows(X, metric, plans=PLANS):
    rows, steps = open_rows(X, metric=metric), list(journey(X, metric))
    for plan in plans:
        labels = new_labels(rows.count)
        labeller = Labeller(rows, plan, steps[0][0], labels, 1)
        for step, (centers, expected) in enumerate(steps):
            if step:
                labeller.move_to(centers)
            labeller.relabel(0, rows.count, 0)
            labeller.finish()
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


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize("width", [64, 303])
@pytest.mark.parametrize("kind", inputs.MAKERS)
def test_rows_scored_in_place_follow_the_reference(kind, width, metric):
    X = inputs.with_directions(inputs.make(kind, 133, width))
    assert_every_plan_follows(X, metric, [IN_PLACE_PLAN])


@pytest.mark.parametrize("dtype", ["uint8", "float16", "float32", ">i8"])
def test_rows_of_any_dtype_and_stride_are_scored_in_place(dtype):
    X = inputs.of_dtype("uint8", 333, 70) // 64 * 85
    assert_every_plan_follows(X.astype(dtype)[::-2, 3:], "euclidean", [IN_PLACE_PLAN])


@pytest.mark.parametrize("width", [1, 2, 3, 4])
@pytest.mark.parametrize("kind", inputs.MAKERS)
def test_boxes_follow_the_reference(kind, width, monkeypatch):
    monkeypatch.setattr("kentron.assign.boxes.FEWEST_SORTED", 1)
    X = inputs.make(kind, 4500, width)
    labeller, labels = None, new_labels(len(X))
    for centers, expected in journey(X, "euclidean"):
        if labeller:
            labeller.move_to(centers)
        else:
            labeller = BoxLabeller(open_rows(X), centers, labels, 2)
        assert_array_equal(labels[: len(X)], expected)


@pytest.mark.parametrize("k", [1, K])
@pytest.mark.parametrize("fault", [np.nan, np.inf, -np.inf])
def test_no_box_hides_a_value_that_is_not_finite(fault, k):
    X = inputs.make("normal", 4500, 2)
    X[1234, 1] = fault
    with pytest.raises(ValueError, match="at row 1234, column 1"):
        BoxLabeller(open_rows(X), X[:k], new_labels(len(X)), 1)


@pytest.mark.parametrize("run", [1, 2, 8])
def test_runs_of_extreme_values_overflow_no_sum_of_byte_products(run):
    signs = np.sign(inputs.make("normal", 333, 40 // run)).repeat(run, axis=1)
    assert_every_plan_follows(signs + inputs.make("normal", 333, 40, seed=1) / 100, "euclidean")


@pytest.mark.parametrize("stored", [np.asarray, csr_array], ids=["dense", "sparse"])
@pytest.mark.parametrize("kind", inputs.MAKERS)
def test_an_assigner_reports_the_change_in_the_totals(kind, stored):
    X, weights = inputs.make(kind, 333, 9), np.arange(333) % 4
    assert_assigner_follows(Assigner(open_rows(stored(X), weights)), X, weights)


@pytest.mark.parametrize("kind", inputs.MAKERS)
def test_an_assigner_of_very_few_rows_does_too(kind):
    X = inputs.make(kind, 40, 9)
    assert_assigner_follows(Assigner(open_rows(X)), X, None, k=5)


@pytest.mark.parametrize("kind", inputs.MAKERS)
def test_an_assigner_of_parts_does_too(kind):
    X, weights = inputs.make(kind, 333, 9), np.arange(333) % 4
    rows = open_input(da.from_array(X, (100, 9)), weights, Options())
    assert_assigner_follows(rows.assigner(rows.survey(0, None).frame), X, weights)


@pytest.mark.parametrize("plan", [*PLANS, IN_PLACE_PLAN], ids=str)
def test_bounds_skip_most_rows_once_the_centers_rest(plan):
    X, groups = inputs.blobs(9 * inputs.make("normal", K, 37), 20, 0.5)
    rows, centers = open_rows(X), reference.means(X, groups, K)
    labeller = Labeller(rows, plan, centers, new_labels(len(X)), 1)
    labeller.relabel(0, len(X), 0)
    assert labeller.finish()[0] == len(X) * K
    labeller.move_to(centers + 0.01)
    labeller.relabel(0, len(X), 0)
    assert labeller.finish()[0] == 0
