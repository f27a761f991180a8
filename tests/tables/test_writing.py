import datetime
import zipfile
from pathlib import Path

import openpyxl
import pandas as pd
import polars as pl
import pytest

import kentron
from kentron.tables.read import body, delimited
from kentron.tables.write import workbook

FORMULAS = ["=1+1", "+A1", "-2+3", "@SUM(A1)", " =x", "{=1}", "<r><t>x</t></r>", "http://a.example"]


def rows_of(path, sheet="data"):
    return [list(row) for row in openpyxl.load_workbook(path)[sheet].values]


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ("id,x\r\n0001,2.50\r\n0002, 1e1", "id,x,cluster\r\n0001,2.50,0\r\n0002, 1e1,0\r\n"),
        ('n;x\n"a;""b";-1,5\nc;NA\nd;2\n', 'n;x;cluster\n"a;""b";-1,5;0\nc;NA;0\nd;2;0\n'),
        ("1\t\t5\n3\t4\n6\t7\n", "1\t5\t0\n3\t4\t0\n6\t7\t0\n"),
        ('"two\nlines",y\n1,2\n', '"two\nlines",y,cluster\n1,2,0\n'),
        ("x,Cluster\n1,2\n", "x,Cluster,cluster_2\n1,2,0\n"),
        ("n,x\nZoë,1\n".encode("cp1252"), "\ufeffn,x,cluster\nZoë,1,0\n"),
        ("ID,x\na,1\n", "\ufeffID,x,cluster\na,1,0\n"),
        (
            "Title\nn,x\na,1\n\nb,2\nTotal,3\n,\n",
            "Title\nn,x,cluster\na,1,0\nb,2,0\nTotal,3,\n",
        ),
    ],
)
def test_text_comes_back_as_typed_with_one_more_column(save, given, expected):
    kentron.segment(save(given), 1).write("out.csv")
    assert Path("out.csv").read_bytes() == expected.encode()


def test_labels_stay_with_their_rows_across_blocks(save, monkeypatch):
    monkeypatch.setattr(delimited, "HEAD_BYTES", 100)
    monkeypatch.setattr(body, "BLOCK_CELLS", 1)
    rows = "".join(f"n{at},{at % 3 // 2}.5\n" + "\n" * (at % 700 == 9) for at in range(3000))
    segments = kentron.segment(save(f"name,x\n{rows}"), 2)
    for name in "out.csv", "out.xlsx", "out.parquet":
        segments.write(name)
    expected = [(f"n{at}", at % 3 // 2 + 0.5, at % 3 // 2) for at in range(3000)]
    assert pl.read_csv("out.csv").rows() == pl.read_parquet("out.parquet").rows() == expected
    assert list(map(tuple, rows_of("out.xlsx")[1:])) == expected
    assert segments.cells([2999]) == [{"name": "n2999", "x": "1.5"}]


def test_a_formula_in_text_gains_an_apostrophe_and_is_counted():
    harmless = ["-5", "+3.5%", "-$1,200.00", "-", "a=b"]
    table = {"=name": [*FORMULAS, *harmless], "x": [-1.5] * 12 + [2]}
    notes = kentron.segment(table, 1).write("out.csv")
    assert notes == ["Put an apostrophe before 6 cells that would run as a formula."]
    guarded = [f"'{cell}" for cell in FORMULAS[:5]]
    assert pl.read_csv("out.csv")["'=name"].to_list() == [*guarded, *FORMULAS[5:], *harmless]


def test_text_in_a_workbook_is_never_a_formula_or_markup():
    table = {"name": FORMULAS, "=A1": range(8), "<r>y</r>": [1, 1, 1, 2, 7, 8, 8, 9]}
    kentron.segment(table, 2).write("out.xlsx")
    rows = rows_of("out.xlsx")
    assert rows[0] == [*table, "cluster"]
    assert [row[0] for row in rows[1:]] == FORMULAS
    with zipfile.ZipFile("out.xlsx") as archive:
        sheets = [archive.read(name) for name in archive.namelist() if "worksheets/sheet" in name]
        chart = archive.read("xl/charts/chart1.xml")
    assert not any(b"<f>" in sheet or b"<f " in sheet or b"<hyperlink" in sheet for sheet in sheets)
    assert b"<c:f>A1" not in chart


def test_a_workbook_has_numbers_as_numbers_and_codes_as_typed(save):
    text = "id;x;price;card\n0001;1,5;5 €;1234567890123456789\n0002;NA;7 €;1234567890123456780\n"
    kentron.segment(save(text), 1).write("out.xlsx")
    assert rows_of("out.xlsx")[1:] == [
        ["0001", 1.5, "5 €", "1234567890123456789", 0],
        ["0002", "NA", "7 €", "1234567890123456780", 0],
    ]


def test_a_workbook_comes_back_with_its_types_a_summary_and_a_chart():
    day = datetime.datetime(2024, 1, 31, 9, 30)
    rows = [["code", "day", "ok", "x"], *(["007", day, True, x] for x in (1.5, 2.5, 9))]
    given = openpyxl.Workbook()
    for row in rows:
        given.active.append(row)
    given.save("in.xlsx")
    kentron.segment("in.xlsx", 2).write("out.xlsx")
    labels = ["cluster", 0, 0, 1]
    assert rows_of("out.xlsx") == [[*row, label] for row, label in zip(rows, labels, strict=True)]
    assert rows_of("out.xlsx", "segments")[2] == [1, 1, 1 / 3, "x 9, against 4.3 overall", 9]
    (chart,) = openpyxl.load_workbook("out.xlsx")["segments"]._charts
    assert (chart.tagname, len(chart.series)) == ("scatterChart", 2)
    assert kentron.segment("out.xlsx", 2).labels.tolist() == labels[1:]


def test_lists_and_categories_are_spelled_out_in_text():
    frame = pl.DataFrame({"v": [[1.0, 2.5]], "c": pl.Series(["=é"], dtype=pl.Categorical)})
    kentron.segment(frame, 1).write("out.tsv")
    assert Path("out.tsv").read_bytes() == "\ufeffv\tc\tcluster\n[1.0, 2.5]\t'=é\t0\n".encode()


def test_a_date_beyond_the_calendar_is_refused_and_nothing_is_left():
    days = pl.Series([0, 1, 50_000_000], dtype=pl.Int32).cast(pl.Date)
    with pytest.raises(ValueError, match="a cell is damaged or out of range"):
        kentron.segment(pl.DataFrame({"x": [1.5, 2.5, 9], "day": days}), 1).write("out.xlsx")
    assert not list(Path().iterdir())


def test_what_a_workbook_cannot_hold_is_refused_and_nothing_is_left(monkeypatch):
    with pytest.raises(ValueError, match="40,000 characters"):
        kentron.segment({"t": ["a" * 40_000], "x": [1]}, 1).write("out.xlsx")
    monkeypatch.setattr(workbook, "MAX_ROWS", 2)
    with pytest.raises(ValueError, match=r"too large for \.xlsx"):
        kentron.segment({"x": [1, 5]}, 1).write("out.xlsx")
    assert list(Path().iterdir()) == []


@pytest.mark.parametrize("method", ["write", "save", "report"])
def test_the_input_is_never_overwritten(save, method):
    segments = kentron.segment(save("x\n1\n"), 1)
    with pytest.raises(ValueError, match="would overwrite the input"):
        getattr(segments, method)("in.csv")
    assert Path("in.csv").read_text() == "x\n1\n"


def test_a_workbooks_title_and_header_keep_their_types():
    top = [("Sales at", datetime.datetime(2024, 5, 1), None), ("shop", 2023, 2024)]
    book = openpyxl.Workbook()
    for row in [*top, ("a", 1.5, 2), ("b", 3.5, 4), ("c", 8.5, 9), ("d", 7.5, 7)]:
        book.active.append(row)
    book.save("in.xlsx")
    kentron.segment("in.xlsx", 2).write("out.xlsx")
    rows = list(openpyxl.load_workbook("out.xlsx")["data"].values)
    assert rows[:2] == [(*top[0], None), (*top[1], "cluster")]


@pytest.mark.parametrize("code", ["02134", "+447700900123", "12E3"])
def test_a_code_far_down_keeps_its_spelling(save, code):
    rows = "".join(f"{code if n == 2501 else 90000 - 3 * n},{n % 7}\n" for n in range(9000))
    segments = kentron.segment(save(f"zip,n\n{rows}"), 2)
    segments.write("out.parquet")
    segments.write("out.xlsx")
    assert pl.read_parquet("out.parquet").row(2501)[:2] == (code, 2)
    assert kentron.segment("out.xlsx", 2).cells([2501])[0]["zip"] == code


def test_pandas_nullable_columns_and_index_levels_are_kept():
    frame = pd.DataFrame(
        {
            "land": ["UK", "UK"],
            "town": ["York", "Hull"],
            "id": pd.array([2**60 + 1, None], "Int64"),
            "paid": pd.array([None, True], "boolean"),
            "x": pd.array([1.5, 2.5], "Float64"),
        }
    )
    kentron.segment(frame.set_index(["land", "town"]), 1).write("out.csv")
    assert Path("out.csv").read_text().splitlines() == [
        "land,town,id,paid,x,cluster",
        f"UK,York,{2**60 + 1},,1.5,0",
        "UK,Hull,,true,2.5,0",
    ]


def test_an_output_with_a_guarded_name_can_be_scored(save):
    segments = kentron.segment(save("+/-,goals\n-4,1\n-5,2\n-3,1\n9,30\n"), 2)
    segments.write("out.csv")
    assert segments.predict("out.csv").tolist() == [0, 0, 0, 1]


def test_a_report_quotes_no_hidden_sheet_or_excluded_total():
    book = openpyxl.Workbook()
    for row in ["name", "age", "pay"], ["a", 30, 41_111], ["b", 50, 52_222], ["Total", 80, 93_333]:
        book.active.append(row)
    book.create_sheet("Layoffs").sheet_state = "hidden"
    book.save("in.xlsx")
    kentron.segment("in.xlsx", 2, exclude="pay").report("out.html")
    page = Path("out.html").read_text()
    assert "1 row of totals" in page
    assert "Layoffs" not in page
    assert "93333" not in page
