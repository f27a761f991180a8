"""Each refusal names the place."""

import inputs
import numpy as np
import pytest

import kentron

X = inputs.make("clustered", 40, 3)
NOT_FINITE = [(np.nan, "NaN"), (np.inf, "infinity"), (-np.inf, "infinity")]


def spoiled(value, n_rows, width, row, column, dtype=np.float64):
    rows = inputs.make("clustered", n_rows, width).astype(dtype)
    rows[row, column] = value
    return rows


@pytest.mark.parametrize("init", [*inputs.NAMED_STARTS, X[:4]], ids=lambda v: str(v)[:9])
@pytest.mark.parametrize(("value", "word"), NOT_FINITE)
@pytest.mark.parametrize(("n_rows", "row"), [(9, 0), (5003, 1234), (300_003, 300_002)])
def test_fit_names_a_value_that_is_not_finite(init, value, word, n_rows, row):
    with pytest.raises(ValueError, match=f"{word} at row {row}, column 2"):
        kentron.fit(spoiled(value, n_rows, 3, row, 2), 4, init=init)


@pytest.mark.parametrize("dtype", ["float16", "float32", ">f8"])
@pytest.mark.parametrize(("value", "word"), NOT_FINITE)
@pytest.mark.parametrize("k", [1, 40])
def test_wide_rows_of_any_float_type_are_checked(dtype, value, word, k):
    with pytest.raises(ValueError, match=f"{word} at row 777, column 130"):
        kentron.fit(spoiled(value, 1001, 131, 777, 130, dtype), k)


@pytest.mark.parametrize("method", ["predict", "distances"])
@pytest.mark.parametrize(("value", "word"), NOT_FINITE)
@pytest.mark.parametrize(("n_rows", "width", "k"), [(3, 3, 1), (20_003, 3, 4), (1003, 131, 40)])
def test_new_rows_are_checked(method, value, word, n_rows, width, k):
    result = kentron.fit(inputs.make("clustered", 50, width), k, effort=0)
    with pytest.raises(ValueError, match=f"{word} at row {n_rows - 2}, column 1"):
        getattr(result, method)(spoiled(value, n_rows, width, -2, 1))


def test_the_first_bad_value_is_the_one_named():
    rows = spoiled(np.nan, 5000, 3, 101, 1)
    rows[102:] = np.inf
    with pytest.raises(ValueError, match="NaN at row 101, column 1"):
        kentron.fit(rows, 3)


def test_a_row_without_weight_is_checked_too():
    with pytest.raises(ValueError, match="NaN at row 501, column 0"):
        kentron.fit(spoiled(np.nan, 1000, 3, 501, 0), 3, np.arange(1000) != 501)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([], "no rows"),
        (np.empty((0, 3)), "no rows"),
        (np.empty((3, 0)), "no columns"),
        ([1, 2, 3], r"1-D.*reshape\(-1, 1\)"),
        (np.zeros((2, 2, 2)), "3-D"),
        (None, "not 2-D"),
        ([[1, 2], [3, 4], [5]], "row 2 has 1 value"),
        ([[1, 2], [3, "12k"]], "row 1, column 1 is not a number"),
        ([[1, 2], [None, 4]], "row 1, column 0"),
        ([[1, 2], [3, 10**400]], "row 1, column 1"),
        (np.ma.masked_equal([[1, 2], [3, 4]], 3), "masked value at row 1, column 0"),
        (list(np.ma.masked_equal([[1, 2], [3, 4]], 3)), "masked value at row 1, column 0"),
        ([[1j, 2]], "real numbers"),
        (np.zeros((2, 2), "datetime64[D]"), "real numbers"),
    ],
)
def test_what_is_not_a_table_of_numbers_is_refused(rows, message):
    with pytest.raises((ValueError, TypeError), match=message):
        kentron.fit(rows, 1)


@pytest.mark.parametrize("k", [0, -1, 2.5, "3", None, True])
def test_k_must_be_a_positive_whole_number(k):
    with pytest.raises(ValueError, match="n_clusters must be"):
        kentron.fit(X, k)


def test_k_may_not_exceed_the_rows():
    with pytest.raises(ValueError, match=r"n_clusters is 41.*only 40"):
        kentron.fit(X, 41)


@pytest.mark.parametrize(
    ("weights", "message"),
    [
        ([1, 1, -0.5], "negative at row 2"),
        ([0, 0, 0], "zero for every row"),
        ([1, np.nan, 1], "NaN at row 1"),
        ([1, 1, np.inf], "infinity at row 2"),
        ([1, "heavy", 1], "row 1 is not a number"),
        ([1, 1], r"shape \(2,\).*3 rows"),
        ([[1], [1], [1]], r"shape \(3, 1\)"),
    ],
)
def test_bad_weights_are_refused(weights, message):
    with pytest.raises(ValueError, match=f"sample_weight.*{message}"):
        kentron.fit(X[:3], 2, weights)


@pytest.mark.parametrize(
    ("start", "message"),
    [
        (np.eye(3), r"shape \(3, 3\)"),
        (np.eye(2), r"shape \(2, 2\)"),
        ([[0, 0, 0], [1, 1, np.nan]], "NaN at row 1, column 2"),
        ([[0, 0, 0], [1, 1]], "row 1 has 2 values"),
    ],
)
def test_a_bad_start_is_refused(start, message):
    with pytest.raises(ValueError, match=f"init.*{message}"):
        kentron.fit(X, 2, init=start)


@pytest.mark.parametrize("method", ["predict", "distances"])
@pytest.mark.parametrize("width", [2, 4])
def test_new_rows_must_have_the_fitted_width(method, width):
    with pytest.raises(ValueError, match=rf"{width} columns.*have 3"):
        getattr(kentron.fit(X, 2), method)(np.zeros((5, width)))


def test_a_wrong_kind_of_object_is_named():
    X = np.eye(3)
    with pytest.raises(ValueError, match="X is a dict, and not 2-D"):
        kentron.fit({"a": [1, 2]}, 2)
    with pytest.raises(ValueError, match=r"init is a Clustering, .* Pass its `centers`"):
        kentron.fit(X, 2, init=kentron.fit(X, 2))
    with pytest.raises(ValueError, match="sample_weight is not a number"):
        kentron.fit(X, 2, "weight")
