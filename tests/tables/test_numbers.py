import pytest

import kentron


def column(cells, delimiter="\t"):
    return f"x{delimiter}n\n" + "".join(f'"{cell}"{delimiter}1\n' for cell in cells)


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["-.30", "+3.", "4e1", " 7 "], [-0.3, 3, 40, 7]),
        (["1,234.5", "1,234"], [1234.5, 1234]),
        (["1,234,567", "1,234"], [1234567, 1234]),
        (["0,232", "1,234", "5"], [0.232, 1.234, 5]),
        (["1.234,5", "1.234"], [1234.5, 1234]),
        (["1\xa0234,5", "1\u202f234"], [1234.5, 1234]),
        (["1'234.50", "2"], [1234.5, 2]),
        (["₹1,23,456", "₹12,000"], [123456, 12000]),
        (["$ 1,200.50 ", " $ -  ", "$ (3.00)", "-$4", "5"], [1200.5, 0, -3, -4, 5]),
        (["12,5 €", "7 €"], [12.5, 7]),
        (["58.10%", "0", "3%"], [58.1, 0, 3]),
        (["(12)", "3-", "\u22124", "\uff11\uff12"], [-12, -3, -4, 12]),
        (["CHF 1'234.\u2013", "12.-", "3.50"], [1234, 12, 3.5]),
        (["12,- €", "- €", "(3,5) €"], [12, 0, -3.5]),
        (["(5.2)%", "(1.5%)", "3%"], [-5.2, -1.5, 3]),
        (["AED 1,200.50", "AED 7"], [1200.5, 7]),
        (["\u200e12", "7\u200b"], [12, 7]),
        (["5-Mar", "17-Mar"], "dates"),
        (["5 March", "1 April"], "dates"),
        (["03.2024", "04.2024", "10.2024"], "dates"),
        (["9 AM", "10 AM", "11 AM"], "dates"),
        (["9am", "9.30 p.m.", "12 PM"], "dates"),
        (["9 Uhr", "14.30 Uhr"], "dates"),
        (["154 pm", "120 pm"], [154, 120]),
        (["10.2024", "11.2024"], [10.2024, 11.2024]),
        (["5 kg", "7.5 kg", "0"], [5, 7.5, 0]),
        (["1", "NA", "n/a", "***", "#DIV/0!", "?", "", "nan", "-"], [1, *[None] * 8]),
        (["TRUE", "false", ""], [1, 0, None]),
        (["10/03/2004", "11/03/2004"], "dates"),
        (["18.00.00", "19.00.00"], "dates"),
        (["31 Jan 2024", "1 Feb 2024"], "dates"),
        (["C10001", "C10002"], "text"),
        (["2024_01", "2024_02"], "text"),
        (["NA", ""], "empty"),
    ],
)
def test_cells_are_read_as_people_mean_them(read, cells, values):
    assert read(column(cells))["x"] == values


def test_other_columns_settle_an_unclear_mark(read):
    assert read("a;b\n1.234;0,5\n2.345;1\n")["a"] == [1234, 2345]
    assert read("a;b\n1.234;0.5\n2.345;1\n")["a"] == [1.234, 2.345]


@pytest.mark.parametrize(("cell", "delimiter"), [("1.234", ";"), ("1,234", ";"), ("1,234", "\t")])
def test_an_unclear_mark_needs_a_flag(read, save, cell, delimiter):
    content = column([cell, "5"], delimiter)
    with pytest.raises(ValueError, match=r"could be 1234 or 1\.234\. Pass --decimal"):
        kentron.segment(save(content), 1)
    other = ".,".replace(cell[1], "")
    assert read(content, decimal=cell[1])["x"] == [1.234, 5]
    assert read(content, decimal=other)["x"] == [1234, 5]


def test_points_beside_whole_hundreds_need_a_flag_between_tabs(read, save):
    cells = ["1.595", "987", "2.040", "12.300"]
    with pytest.raises(ValueError, match=r"could be 1595 or 1\.595\. Pass --decimal"):
        kentron.segment(save(column(cells)), 1)
    assert read(column(cells), decimal=",")["x"] == [1595, 987, 2040, 12300]
    assert read(column([*cells, "0.5"]))["x"] == [1.595, 987, 2.04, 12.3, 0.5]
    assert read(column(["1.595", "987.000", "2.040", "0"]))["x"] == [1.595, 987, 2.04, 0]


def test_a_month_is_no_sign_of_a_decimal_point(read):
    assert read("month;a;b\n03.2024;1.234;0,5\n04.2024;987;1\n")["a"] == [1234, 987]


def test_a_day_is_no_sign_of_a_decimal_point(read):
    assert read("day;a;b\n01.10;1.234;0,5\n15.10;987;1\n")["a"] == [1234, 987]


@pytest.mark.parametrize(
    ("name", "cells", "reasons"),
    [
        ("x", ["01.10", "15.10", "NA", "02.11"], ["dates"]),
        ("x", ["09.30", "14.45", "23.00"], ["dates"]),
        ("x", ["11.2024", "12.2024", "01.2025"], ["dates"]),
        ("x", ["2024.09", "2024.10"], ["dates"]),
        ("x", ["2024.09", "2024.13"], []),
        ("App version", ["1.9", "1.10", "2.0"], ["category codes"]),
        ("x", ["11.10", "15.10", "12.11"], []),
        ("x", ["0.10", "1.10", "15.10"], []),
        ("x", ["01.10", "15.10", "02.75"], []),
    ],
)
def test_days_times_and_versions_are_told_from_amounts(save, name, cells, reasons):
    path = save(f"{name},n\n" + "".join(f"{cell},{n}\n" for n, cell in enumerate(cells)))
    assert [left.reason for left in kentron.segment(path, 1).skipped] == reasons
    assert kentron.segment(path, 1, include=name).columns[0].values[0] == float(cells[0])


def test_months_and_telephone_numbers_are_not_measurements(save):
    rows = "".join(f"{202401 + n},+4477009001{n * 7:02},{n % 3}\n" for n in range(9))
    skipped = kentron.segment(save(f"period,contact,n\n{rows}"), 2).skipped
    assert [left.reason for left in skipped] == ["dates", "an identifier"]


def test_commas_in_a_comma_separated_file_are_thousands_and_it_says_so(save):
    segments = kentron.segment(save(column(["1,234", "6"], ",")), 1)
    assert segments.profile.overall.tolist() == [620]
    assert "Read commas within numbers as thousands marks (--decimal)." in segments.decisions


@pytest.mark.parametrize("cell", ["12k", "<5", "about 3", "inf", "1e200", "2,25", "5%"])
def test_a_bad_cell_is_named_with_its_line_and_cures(save, cell):
    path = save(f'Title\nname,x,y\n"two\nlines",1.5,2\n\nb,2.5,3\nc,"{cell}",5\nd,3.5,9\n')
    with pytest.raises(ValueError, match=r'line 7, column "x": .* --missing .* or --exclude "x"'):
        kentron.segment(path, 1)
    assert [c.name for c in kentron.segment(path, 1, exclude="x").columns] == ["y"]
    assert kentron.segment(path, 1, missing=cell).profile.missing.tolist() == [1, 0]


def test_a_bad_cell_far_down_is_found(save):
    path = save("x,y\n" + "1,2\n3,5\n" * 1500 + "4,oops\n1,2\n")
    with pytest.raises(ValueError, match='line 3002, column "y": "oops"'):
        kentron.segment(path, 1)


def test_a_column_with_many_other_cells_is_left_out_with_a_warning(save):
    rows = "".join(f"{'A/5' if n % 4 == 3 else n * n},{n % 5}\n" for n in range(20))
    with pytest.warns(UserWarning, match='"ticket" is taken for text, since 5 of its 20 cells'):
        assert kentron.segment(save(f"ticket,n\n{rows}"), 2).skipped[0].name == "ticket"


def test_a_number_can_stand_for_missing(read):
    assert read("a;b\n-200;1\n-200,0;2\n1,5;3\n", missing=-200)["a"] == [None, None, 1.5]


@pytest.mark.parametrize(
    ("cells", "mark", "values"),
    [
        (["1", "1,000", "1000", "2.5"], "1,000", [1, None, None, 2.5]),
        (["1", "1000", "2"], "1,000", [1, None, 2]),
        (["1", "1.000", "1000", "2,5"], "1.000", [1, None, None, 2.5]),
        (["1", "1000", "2,5"], "1,000", [None, 1000, 2.5]),
        (["$9,999", "$9.999", "$2.50"], "9,999", [None, 9.999, 2.5]),
        (["-99,9", "2,5"], "-99.9", [None, 2.5]),
        (["12", "12k", "3"], "12k", [12, None, 3]),
    ],
)
def test_a_number_for_missing_is_read_as_the_cells_are(read, cells, mark, values):
    assert read(column(cells), missing=mark)["x"] == values


def test_the_offered_number_for_missing_works_beside_decimal_commas(read, save):
    content = column([*(f"{n},5" for n in range(9)), "99,999", "99,999"])
    with pytest.warns(UserWarning, match="stand-in") as caught:
        kentron.segment(save(content), 1)
    offered = str(caught[0].message).split()[-1].removesuffix(".")
    assert read(content, missing=offered)["x"][-3:] == [8.5, None, None]
