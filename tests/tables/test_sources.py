import datetime
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import xlsxwriter

import kentron
from kentron.tables.read import workbook

PEOPLE = {
    "name": ["a", "b", None, "d", "e"],
    "joined": [datetime.datetime(2024, 1, day) for day in (1, 5, 9, 2, 3)],
    "age": [21, 23, None, 61, 64],
    "member": [True, True, True, False, False],
    "spend": ["$1,200.50", "$900", "$1,000", "$20", "$35"],
}


def book(sheets):
    with xlsxwriter.Workbook("in.xlsx", {"default_date_format": "yyyy-mm-dd"}) as file:
        for name, rows in sheets.items():
            sheet = file.add_worksheet(name)
            for at, row in enumerate(rows):
                sheet.write_row(at, 0, row)
    return Path("in.xlsx")


def saved(write, name):
    write(name)
    return name


@pytest.mark.parametrize(
    "make",
    [
        lambda: PEOPLE,
        lambda: pd.DataFrame(PEOPLE),
        lambda: pd.DataFrame(PEOPLE).convert_dtypes(),
        lambda: pd.DataFrame(PEOPLE).set_index("name"),
        lambda: pl.DataFrame(PEOPLE),
        lambda: pl.LazyFrame(PEOPLE),
        lambda: pa.table(PEOPLE),
        lambda: saved(pl.DataFrame(PEOPLE).write_parquet, "in [1].parquet"),
        lambda: saved(pl.DataFrame(PEOPLE).write_csv, "in.csv"),
        lambda: book({"people": [list(PEOPLE), *zip(*PEOPLE.values(), strict=True)]}),
    ],
)
def test_every_source_gives_the_same_segments(make):
    segments = kentron.segment(make(), 2)
    assert segments.labels.tolist() == [0, 0, 0, 1, 1]
    assert [(left.name, left.reason) for left in segments.skipped] == [
        ("name", "text"),
        ("joined", "dates"),
    ]
    np.testing.assert_allclose(segments.profile.means, [[22, 1, 1033.5], [62.5, 0, 27.5]])
    assert segments.cells([4, 2])[0]["spend"] == "$35"


def test_a_data_frame_is_not_changed():
    frame = pd.DataFrame({"x": [1.0, np.nan, -200, 4], "y": pd.Categorical([1, 2, 1, 2])})
    before = frame.copy()
    assert [c.name for c in kentron.segment(frame, 2, missing=-200).columns] == ["x"]
    pd.testing.assert_frame_equal(frame, before)


def test_the_sheet_with_the_data_is_found(read):
    path = book({"Notes": [["Made in", 2024]], "Data": [["Title"], [], ["x"], [1], [2], [3]]})
    assert read(path) == {"x": [1, 2, 3]}
    assert read(book({"A": [["x"], [1]], "B": [["y"], [2]]}), sheet="b") == {"y": [2]}
    with pytest.raises(ValueError, match='Pass --sheet with "A" or "B"'):
        read(path, sheet="C")


def test_a_workbooks_numbers_keep_every_digit_beside_text_with_commas(read):
    path = book({"A": [["x", "y", "z"], [1.234, "1,5", 1e-20], [2.345, "2,5", 1 / 3]]})
    assert read(path) == {"x": [1.234, 2.345], "y": [1.5, 2.5], "z": [1e-20, 1 / 3]}


def test_an_oversized_workbook_is_refused_unread(read, monkeypatch):
    with xlsxwriter.Workbook("far.xlsx") as file:
        file.add_worksheet().write("XFD1000000", 1)
    with pytest.raises(ValueError, match="reaches row 1,000,000 and column 16,384"):
        read(Path("far.xlsx"))
    monkeypatch.setattr(workbook, "load_workbook", lambda _: pytest.fail("it was read"))
    monkeypatch.setattr(workbook, "MAX_UNPACKED", 10**5)
    with zipfile.ZipFile(path := book({"A": [[1]]}), "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("padding", " " * 10**5)
    with pytest.raises(ValueError, match="it unpacks to"):
        read(path)


def test_an_array_is_neither_copied_nor_scaled():
    X = np.random.default_rng(0).normal(size=(50, 3)).astype(np.float32) * np.float32([1, 100, 0])
    segments = kentron.segment(X, 3)
    assert segments.matrix is X
    assert segments.clustering.inertia == kentron.fit(X, 3).inertia
    np.testing.assert_allclose(
        kentron.segment(X, 3, scale="standard").matrix.std(axis=0), [1, 1, 0]
    )


def test_part_of_an_array_is_prepared_as_a_table_is():
    X = np.array([[1, np.nan, 1], [np.nan, np.nan, 2], [5, np.nan, np.inf]])
    assert kentron.segment(X, 1, columns=[0]).matrix.tolist() == [[1], [3], [5]]
    for name in "12":
        with pytest.raises(ValueError, match=f"column {name} has an infinity, or nothing but NaN"):
            kentron.segment(X, 1, columns=[name])


@pytest.mark.parametrize("form", ["lists", "arrays", "text", "columns"])
def test_an_embedding_is_used_whole_and_unscaled(form):
    X = np.random.default_rng(0).normal(size=(20, 40)) * np.linspace(1, 3, 40)
    frame = {
        "lists": pl.DataFrame({"likes": X[:, 0] * 7, "vector": X.tolist()}),
        "arrays": pd.DataFrame({"vector": list(X)}),
        "text": {"vector": list(map(str, X.tolist()))},
        "columns": pd.DataFrame(X).add_prefix("dim_"),
    }[form]
    np.testing.assert_array_equal(kentron.segment(frame, 2).matrix, X)


def test_a_row_without_its_embedding_is_named():
    with pytest.raises(ValueError, match='row 20, column "v": not a list of 2 numbers'):
        kentron.segment({"v": [[1.0, 2.0]] * 20 + [None]}, 1)


@pytest.mark.parametrize(
    "cells",
    [
        [1, 2.5, float("nan"), 7],
        [np.int64(1), np.float32(2.5), None, np.float64(7)],
        [1, 2.5, pd.NA, 7],
        (1, "2.5", "NA", 7),
        np.array([1, 2.5, None, 7], object),
        pd.Series([1, 2.5, None, 7], dtype=object),
    ],
)
def test_mixed_cells_in_a_dict_keep_their_values(cells):
    segments = kentron.segment({2024: cells}, 2)
    segments.write("out.parquet")
    assert segments.columns[0].name == "2024"
    np.testing.assert_array_equal(segments.columns[0].values, [1, 2.5, np.nan, 7])


def test_a_first_row_without_its_long_embedding_is_named():
    frame = pd.DataFrame({"vector": [None, *np.eye(20, 1536)]})
    with pytest.raises(ValueError, match=r"row 0, .* 1536 numbers"):
        kentron.segment(frame, 2)


def test_repeated_names_in_an_arrow_table_are_refused():
    with pytest.raises(ValueError, match="the same name"):
        kentron.segment(pa.table([[1, 2], [3, 4]], names=["a", "a"]), 2)
