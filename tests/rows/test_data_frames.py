from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from checks import assert_same_bits
from numpy.testing import assert_array_equal

import kentron

each_library = pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame, pa.table])
COLUMNS = {
    "age": [21, 25, 60, 64, 40, 41],
    "income": [1.5, 2.5, 3.0, 4.0, 90.0, 80.0],
    "member": [True, False, True, True, False, False],
}
VALUES = np.column_stack(list(COLUMNS.values()))


@each_library
def test_a_frame_gives_the_result_of_its_values_and_keeps_its_names(frame):
    result = kentron.fit(frame(COLUMNS), 3)
    assert_same_bits(result, kentron.fit(VALUES, 3))
    assert result.columns == ("age", "income", "member")


@each_library
def test_predict_matches_columns_by_name(frame):
    shuffled = frame({"note": list("abcdef")} | dict(reversed(COLUMNS.items())))
    result, model = kentron.fit(frame(COLUMNS), 3), kentron.KMeans(3).fit(frame(COLUMNS))
    assert_array_equal(result.predict(shuffled), result.labels)
    assert_array_equal(model.predict(shuffled), model.labels_)
    assert_array_equal(result.distances(shuffled), result.distances(VALUES))
    assert model.feature_names_in_.tolist() == list(COLUMNS)
    with pytest.raises(ValueError, match="lacks the columns 'income', 'member'"):
        result.predict(frame({"age": [1], "Income": [2], "other": [3]}))


@each_library
def test_a_start_is_matched_by_name(frame):
    start = frame({name: values[::2] for name, values in reversed(COLUMNS.items())})
    assert kentron.fit(frame(COLUMNS), 3, init=start).labels.tolist() == [0, 0, 1, 1, 2, 2]


@each_library
def test_a_text_column_is_named(frame):
    with pytest.raises(TypeError, match="column 'city'"):
        kentron.fit(frame(COLUMNS | {"city": list("123456")}), 2)


@each_library
@pytest.mark.parametrize("present", [1, 1.5, True, Decimal(1)], ids=repr)
def test_a_missing_value_is_named(frame, present):
    with pytest.raises(ValueError, match="NaN at row 4, column 'debt'"):
        kentron.fit(frame(COLUMNS | {"debt": [*[present] * 4, None, present]}), 2)


@each_library
def test_decimals_are_numbers(frame):
    prices = frame({"price": [Decimal("1.25"), Decimal("1.75")], "count": [2, 4]})
    assert kentron.fit(prices, 1).centers.tolist() == [[1.5, 3]]


def test_the_nullable_types_of_pandas_are_numbers():
    frame = pd.DataFrame(COLUMNS).convert_dtypes()
    assert_same_bits(kentron.fit(frame, 3), kentron.fit(VALUES, 3))
    frame.loc[2, "age"] = pd.NA
    with pytest.raises(ValueError, match="NaN at row 2, column 'age'"):
        kentron.fit(frame, 3)


def test_numbered_columns_go_by_position():
    assert kentron.fit(pd.DataFrame(VALUES), 3).columns is None


def test_repeated_names_are_refused():
    with pytest.raises(ValueError, match="'age'"):
        kentron.fit(pd.DataFrame(VALUES, columns=["age", "age", "member"]), 3)


def test_a_lazy_frame_is_refused():
    with pytest.raises(TypeError, match="Collect it first"):
        kentron.fit(pl.LazyFrame(COLUMNS), 3)


@pytest.mark.parametrize("names", [[2018, 2019, 2020], ["a", "b", 2020], [2, 0, 1]])
def test_names_that_are_not_text_are_matched_too(names):
    frame = pd.DataFrame(VALUES, columns=names)
    result = kentron.fit(frame, 3)
    assert_array_equal(result.distances(frame[names[::-1]]), result.distances(VALUES))


@pytest.mark.parametrize("kind", [pa.Table, pa.RecordBatch])
def test_the_index_that_arrow_keeps_is_no_column(kind):
    frame = pd.DataFrame(COLUMNS, index=[5, 900, 3, 70, 8000, 1])
    result = kentron.fit(kind.from_pandas(frame), 3)
    assert result.columns == tuple(COLUMNS)
    assert_same_bits(result, kentron.fit(VALUES, 3))


def test_a_complex_column_is_named():
    with pytest.raises(TypeError, match="column 'z'"):
        kentron.fit(pd.DataFrame({"x": [1, 2], "z": [1j, 2]}), 1)


def test_the_fitted_columns_are_matched_by_name_in_whatever_order_they_are_asked_for():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(200, 4)), columns=list("abcd"))
    result = kentron.fit(frame, 3)
    assert (result.predict(frame, columns=list("dcba")) == result.labels).all()
