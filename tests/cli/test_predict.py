from pathlib import Path

import numpy as np
import polars as pl
import pytest

import kentron
from kentron.model_file import read_model, write_model


@pytest.fixture
def fitted(command):
    """The table on which `model` was fitted, with its clusters."""
    rng = np.random.default_rng(0)
    columns = {"age": rng.integers(18, 80, 200), "spend": rng.lognormal(5, 1, 200).round(2)}
    columns["age"][:3] = [-1, -1, 900]
    pl.DataFrame(columns).write_csv("in.csv")
    command.output("fit in.csv -k 4 --missing -1 --model model -o fitted.csv")
    return pl.read_csv("fitted.csv")


def test_columns_are_matched_by_name_in_any_order_case_and_format(command, fitted):
    later = fitted.select(pl.lit("note"), pl.col("spend").alias("SPEND "), "age").tail(-1).reverse()
    later.write_csv("new.csv", separator=";", decimal_comma=True)
    text = command.output("predict model new.csv -o out.csv")
    labels = pl.read_csv("out.csv", separator=";")["cluster"]
    assert labels.to_list() == fitted["cluster"][:0:-1].to_list()
    assert "Filled 1 missing cell" in text
    assert command.json("predict model in.csv")["sizes"] == np.bincount(fitted["cluster"]).tolist()


def test_one_row_is_scored_without_a_false_alarm(command, fitted):
    fitted[7].write_csv("new.csv")
    assert command.json("predict model new.csv")["sizes"][fitted["cluster"][7]] == 1


def test_segments_predict_from_python(fitted):
    segments = kentron.segment(fitted, 4, missing=-1)
    assert segments.predict(fitted[50:]).tolist() == segments.labels[50:].tolist()


@pytest.mark.parametrize("name", ["age", "spend"])
@pytest.mark.parametrize("factor", [1000, 0.001])
def test_a_column_in_other_units_is_a_warning(command, fitted, name, factor):
    fitted[3:].with_columns(pl.col(name) * factor).write_csv("new.csv")
    status, _, err = command.run("predict model new.csv")
    assert (status, err.count("\n")) == (0, 1)
    assert f'warning: new.csv: "{name}" has drifted: its median is' in err


@pytest.mark.usefixtures("fitted")
@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("x,y\n1,2\n", 'it lacks "age" and "spend"'),
        ("age,spend,n\nold,1,1\nyoung,2,1\n", '"age" holds text'),
        ("age,spend\n1,2\n3,4k\n5,6\n", 'line 3, column "spend"'),
    ],
)
def test_an_unsuitable_table_is_refused(command, content, message):
    Path("new.csv").write_text(content)
    assert message in command.refusal("predict model new.csv -o out.csv")


@pytest.mark.usefixtures("fitted")
def test_bad_paths_are_refused(command):
    assert "not a Kentron model" in command.refusal("predict in.csv model")
    assert "no such file" in command.refusal("predict absent in.csv")
    assert "would overwrite" in command.refusal("predict model in.csv -o model")


@pytest.mark.usefixtures("fitted")
@pytest.mark.parametrize(
    ("change", "rule", "message"),
    [
        ({"version": 2}, {}, "Upgrade Kentron"),
        ({"rules": []}, {}, "damaged"),
        ({"rules": 5}, {}, "damaged"),
        ({"missing": [None]}, {}, "damaged"),
        ({}, {"name": "spend"}, "damaged"),
        ({}, {"name": 1}, "damaged"),
        ({}, {"median": "1"}, "damaged"),
        ({}, {"mean": 10**400}, "damaged"),
        ({}, {"log_unit": 0}, "damaged"),
        ({}, {"low": 2, "high": 1}, "damaged"),
    ],
)
def test_an_unsound_preparation_is_refused(command, change, rule, message):
    clustering, stored = read_model("model")
    stored["rules"][0] |= rule
    write_model("model", clustering, stored | change)
    assert message in command.refusal("predict model in.csv")


def test_arrays_are_matched_by_position(command):
    np.save("in.npy", X := np.random.default_rng(0).normal(size=(100, 2)))
    np.save("wide.npy", np.ones((5, 3)))
    command.output("fit in.npy -k 3 --model model -o fitted.npy")
    command.output("predict model in.npy -o out.npy")
    assert np.load("out.npy").tolist() == np.load("fitted.npy").tolist()
    assert "3 numeric columns, but" in command.refusal("predict model wide.npy")

    (clustering := kentron.fit(X, 3)).save("bare")
    command.output("predict bare in.csv -o out.npy")
    expected = clustering.predict([[0, 0], [0, 2], [10, 10], [10, 12]])
    assert np.load("out.npy").tolist() == expected.tolist()
