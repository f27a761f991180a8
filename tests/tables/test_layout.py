import io
import sys

import pytest

import kentron
from kentron.tables.read import delimited

CLEAN = {"name": "text", "x": [1.5, 3, 5], "y": [20, 40, 70]}
ROWS = "Zoë,1.5,20\nB b,3,40\nC,5,70\n"
TABLE = f"name,x,y\n{ROWS}"


@pytest.mark.parametrize(
    "content",
    [
        TABLE.rstrip(),
        TABLE.replace("\n", "\r\n").encode("utf-8-sig"),
        TABLE.replace("\n", "\r"),
        TABLE.encode("cp1252"),
        TABLE.replace(",", "\t").encode("utf-16"),
        TABLE.replace("Zoë", "東京の会社").encode("cp932"),
        TABLE.replace("Zoë", "€₹✅\x1b[31m"),
        TABLE.replace(",", ";").replace(".", ","),
        TABLE.replace(",", "|"),
        TABLE.replace(",", " , "),
        TABLE.replace("B b", '"B, b"').replace(",", ", "),
        TABLE.replace("B b", '"B\nb"'),
        TABLE.replace("B b", '5" pipe'),
        TABLE.replace("B b", '"B" b').replace(",", "\t"),
        '  name    x   y\n     A  1.5  20\n "B b"    3  40\n     C\t\t5  70\n',
        "sep=;\n" + TABLE.replace(",", ";"),
        f"Sales, by person\n\n{TABLE}",
        f"Sales,,\n,,\n{TABLE},,\n,,\n",
        f"Report,Sales\nRows,3\n{TABLE}",
        f"# made by a script\n{TABLE}# the end\n",
        f"who,what,what\n{TABLE}",
        f"A1,B1,B2\n{TABLE}",
        f"name,x,y\n,(kg),(cm)\n{ROWS}",
        f"name,x,y\n-,-,-\n{ROWS}",
        TABLE.replace("\nC", "\n\n  \n,,\nC"),
        TABLE.replace("\nC", "\nname,x,y\nC"),
        TABLE.replace("\nC", "\n\ufeffname,x,y\nC"),
        f"{TABLE}Total,9.5,130\nConfidential\n",
        f"{TABLE}\nPrinted,2024-01-02,Page 1 of 1\n",
        f"{TABLE}Mean,3.2,43\nStd Dev,1.8,25\nMin,1.5,20\nMax,5,70\nCount,3,3\n",
        f"{TABLE}Total,9.5,130\nAverage,3.2,43\n",
        f"{TABLE}\nSource: a survey, in May, of three, by post\n",
        f"{TABLE}(3 rows)\n",
        f"{TABLE}\nMean,3.2,43\nHighest,5,70\nLowest,1.5,20\n",
        TABLE.replace("\nZ", "\nNorth\nZ").replace("\nC", "\n\nSouth,,\nC"),
        f"{TABLE}\nColumn,Meaning\n" + "x,What it is\n" * 15,
    ],
)
def test_a_table_reads_alike_however_it_was_saved(read, content):
    assert read(content) == CLEAN


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("1,2.5\n3,4\n", {"1": [1, 3], "2": [2.5, 4]}),
        ("5.1,a\n4.9,b\n", {"1": [5.1, 4.9], "2": "text"}),
        ("# x y\n1e0 2e0\n3e0 4e0\n", {"x": [1, 3], "y": [2, 4]}),
        ('"x" "y"\n"a" 1 2\n"b" 3 4\n', {"column 1": "text", "x": [1, 3], "y": [2, 4]}),
        (",0,1\n0,5,2\n1,3,1\n", {"column 1": [0, 1], "0": [5, 3], "1": [2, 1]}),
        (",sales\nA,5\nB,7\n", {"column 1": "text", "sales": [5, 7]}),
        ("#,score\n1,5\n2,7\n", {"#": [1, 2], "score": [5, 7]}),
        ("0,1\n.5,.2\n.3,.1\n", {"0": [0.5, 0.3], "1": [0.2, 0.1]}),
        ("land,2019,2020\nA,1,2\nB,3,4\n", {"land": "text", "2019": [1, 3], "2020": [2, 4]}),
        ("a,2019,2020\nA,1,2\na,2019,2020\nB,3,4\n", {"a": "text", "2019": [1, 3], "2020": [2, 4]}),
        ("born,died\n1890,1950\n1700,1760\n", {"born": [1890, 1700], "died": [1950, 1760]}),
        ("100m,400m\n11,50\n10,49\n", {"100m": [11, 10], "400m": [50, 49]}),
        ("x\n1,5\n2\n", {"x": [1.5, 2]}),
        ("a,A,a\n1,2,3\n", {"a": [1], "A (2)": [2], "a (3)": [3]}),
        ("street,n\n1234 Oak St,5\n2345 Elm St,6\n", {"street": "text", "n": [5, 6]}),
    ],
)
def test_the_header_is_told_from_the_data(read, content, expected):
    assert read(content) == expected


def test_rows_with_gaps_at_either_end_are_data(read):
    columns = read("n,a,b\nx,NA,NA\ny,2\nz,3,1\nNew York,,\n")
    assert columns == {"n": "text", "a": [None, 2, 3, None], "b": [None, None, 1, None]}
    assert read("a,b\n1,2\nNA,\n,\nnan,nan\n3,4\n")["b"] == [2, None, None, 4]


def test_an_unlabelled_row_of_sums_is_not_data(read):
    rows = "".join(f"{n * n},{n % 4}\n" for n in range(1, 8))
    assert len(read(f"a,b\n{rows}140,12\n")["a"]) == 7
    assert len(read(f"a,b\n{rows}140,11\n")["a"]) == 8


def test_a_last_row_of_single_digits_is_data_though_it_holds_the_sums(read):
    assert read("a,b\n1,0\n0,1\n0,0\n1,0\n0,0\n2,1\n")["a"] == [1, 0, 0, 1, 0, 2]


def test_total_as_a_category_is_data(read):
    assert read("sex,n\nTotal,1\nTotal,2\nMale,7\nTotal,4\n")["n"] == [1, 2, 7, 4]
    assert read("firm,n\nShell,1\nTotal,2\nBP,7\n")["n"] == [1, 2, 7]
    assert read("firm,n\nShell,1\nBP,7\nTotal,2\n", keep_totals=True)["n"] == [1, 7, 2]


def test_subtotals_are_not_data(read):
    rows = "a,1\nb,2\nSubtotal,3\nc,4\nd,5\ne,6\nf,7\nSubtotal,22\nGrand Total,25\n"
    assert read(f"name,n\n{rows}")["n"] == [1, 2, 4, 5, 6, 7]


@pytest.mark.parametrize("label", ["{} Total", "Total for {}", "{} Ergebnis", "{} 集計"])
def test_subtotals_named_for_their_groups_are_not_data(read, label):
    rows = (
        f"a,$1,10\nb,$2,30\n{label.format('Leeds')},$3,40\n"
        f"c,$4,5\n{label.format('York')},$4,5\n{label.format('North')},$7,45\n"
        f"d,$8,1\ne,$9,2\n{label.format('Kent')},$17,3\n{label.format('UK')},$24,48\n"
    )
    assert read(f"name,x,y\n{rows}")["x"] == [1, 2, 4, 8, 9]


def test_names_that_sound_like_totals_are_data(read):
    assert read("name,x,y\na,1,7\nb,2,8\nColgate Total,3,9\nMax,4,1\n")["x"] == [1, 2, 3, 4]
    rows = "a,1,7\nb,2,8\nc Total,3,15\n" + "d,1,1\ne Total,5,4\n" * 3
    assert len(read(f"name,x,y\n{rows}f,2,2\n")["x"]) == 10


def test_a_first_or_last_row_of_rounded_sums_and_an_average_is_not_data(read):
    rows = "".join(f"shop,{n * 100},{n % 4},{n}%\n" for n in range(1, 8))
    for body in f"World,2801,12,4%\n{rows}", f"{rows},2801,12,4%\n":
        assert read(f"name,a,b,c\n{body}")["c"] == [1, 2, 3, 4, 5, 6, 7]


def test_rows_of_lists_below_an_empty_row_are_data(read):
    assert read('name,v\na,"[1, 2]"\n\nb,"[3, 4]"\nc,"[5, 6]"\n')["v[0]"] == [1, 3, 5]


def test_years_below_merged_names_are_not_data(read):
    columns = read("Shop,Sales,,Staff,\n,2023,2024,2023,2024\na,1,2,3,4\nb,5,6,7,8\nc,9,8,7,6\n")
    assert list(columns.values()) == ["text", [1, 5, 9], [2, 6, 8], [3, 7, 7], [4, 8, 6]]


@pytest.mark.parametrize("first", ["0,1", "age,2024"])
def test_an_unclear_first_row_needs_a_flag(read, first):
    with pytest.raises(ValueError, match=r"line 1: .* Pass --header or --no-header"):
        read(f"{first}\n3,4\n")
    assert list(read(f"{first}\n3,4\n", header=True)) == first.split(",")


def test_flags_settle_the_reading(read):
    assert read("0,1\n3,4\n", header=False) == {"1": [0, 3], "2": [1, 4]}
    assert read("a,b\n7,8\nx,y\n1,2\n", skip=2) == {"x": [1], "y": [2]}
    assert read("x:y\n1:2\n", delimiter=":") == {"x": [1], "y": [2]}
    assert read("Доход\n1\n".encode("cp1251"), encoding="cp1251") == {"Доход": [1]}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "in.csv: it is empty"),
        ("x,y\n", "a header with no rows"),
        ("x,y\n1,2\n1,234,5\n3,4\n", "line 3: 3 cells, but the table has 2 columns"),
        ("x,y\n1,5,2,5\n3,5,6,1\n", "line 2: 4 cells"),
        ("x y z\n1 2 3\n4 5\n6 7 8\n", "line 3: 2 cells"),
        ('x,y\n1,2\n3,"4\n5,6\n', "line 3: a quotation mark is not closed"),
        ("Sales\n1,2\n3,4\n", "one column with decimal commas, or two"),
        ("Возраст;Доход\n1;2\n".encode("cp1251"), "--encoding"),
        (b"\x89PNG\r\n\x1a\n", "it is a picture"),
        (b"%PDF-1.4", "it is a PDF"),
        (b"\x1f\x8b\x08", "it is compressed"),
        ('[{"x": 1}]', "it is JSON"),
        ("<html><table>", "it is HTML"),
        (b"PAR1 cut short", "a damaged Parquet file"),
        (b"PK\x03\x04 cut short", "not a workbook"),
        ("1," * 20_000 + "1\n", "20,001 columns, and the limit is 20,000"),
    ],
    ids=lambda value: ascii(value[:20]),
)
def test_an_unusable_file_is_refused_with_the_cause(read, content, message):
    with pytest.raises(ValueError, match=message):
        read(content)


def test_standard_input_is_read(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(TABLE.encode())))
    assert kentron.segment("-", 1).profile.overall.tolist() == [9.5 / 3, 130 / 3]


@pytest.mark.parametrize(
    "ending",
    [
        b"",
        b"\n,,\nTotal,1,2\n",
        b'"two\nlines",NA,\n',
        b'5" pipe,1,2\n',
        b"Zo\xeb,1,2\n",
        b"a,1,2\rb,3,4\r",
        b"a,1,2,,\n",
        b"a,,NaN\nb, 1,+2e0\n",
        b",NaN,\n",
    ],
)
def test_a_large_file_reads_as_a_small_one_does(read, monkeypatch, ending):
    rows = "".join(f"n{at},{at / 8},{at % 7}\n" for at in range(2500))
    content = f'"A\ntitle"\n\nname,x,y\n{rows}'.encode() + ending
    small = read(content)
    monkeypatch.setattr(delimited, "HEAD_BYTES", 8000)
    assert read(content) == small
    assert small["x"][:2500] == [at / 8 for at in range(2500)]


def test_a_large_clean_file_is_never_split_in_python(read, monkeypatch):
    monkeypatch.setattr(delimited, "HEAD_BYTES", 100)
    monkeypatch.delattr(delimited, "body_of")
    assert read("x,y\n" + "1,2\n" * 100) == {"x": [1] * 100, "y": [2] * 100}


def test_a_title_with_more_commas_than_the_table_is_not_the_header(read):
    assert read("Sales, by shop, in May\nx,y\n1,2\n3,4\n5,6\n") == {"x": [1, 3, 5], "y": [2, 4, 6]}


@pytest.mark.parametrize(
    "rows",
    [
        "a,12,31\nb,25,47\n,37,78\nc,41,15\nd,18,22\n,59,37\n,96,115\n",
        "a,12,31\nb,25,47\n,37,78\n\nc,41,15\nd,18,22\n,59,37\n\nTotal,96,115\n",
        "1,12,31\n2,25,47\n,37,78\n3,41,15\n,41,15\n,78,93\n4,18,22\n,18,22\n,18,22\n,96,115\n",
        "a,12,$31\n,25,$47\nc,41,$15\n,78,$93\n,18,$22\n",
        "a,12,31\nb,25,47\nc,41,15\nd,18,22\n,96,115\n",
    ],
)
def test_subtotals_with_no_label_are_not_data(read, rows):
    assert read(f"name,x,y\n{rows}")["x"] == [12, 25, 41, 18]


def test_subtotals_with_no_label_are_found_throughout_a_long_table(read):
    groups = (f"East,a,{n}.25\nEast,b,7\nEast,,{n + 7}.25\n" for n in range(1000))
    assert read("area,shop,x\n" + "".join(groups))["x"][-4:] == [998.25, 7, 999.25, 7]


@pytest.mark.parametrize(
    "rows",
    [
        "a,1,2\nb,2,1\n,3,3\nc,1,1\nd,3,1\n,4,2\ne,5,5\n",
        "a,100,20\nb,200,30\n,300,50\nc,400,10\n",
        "a,123.45,678\n,123.45,678\nb,3,4\n",
        "a,9.99,4.95\nb,9.99,4.95\n,19.98,9.9\n" + "c,19.98,9.9\n" * 3,
    ],
)
def test_unnamed_rows_that_are_sums_by_chance_are_data(read, rows):
    assert len(read(f"name,x,y\n{rows}")["x"]) == rows.count("\n")


PEOPLE = "name,city,x,y\n" + "".join(f"n{n},Leeds,{n},{n % 3}\n" for n in range(12))


@pytest.mark.parametrize(
    "below",
    [
        "\ncity,shops\nLeeds,4\nYork,7\n",
        "Total,,66,12\n\n\nShops by city\n\ncity,shops\nLeeds,4\nYork,7\n",
        ",,,\nShops,,,\ncity,2023,2024,\nLeeds,4,5,\nYork,7,6,\n",
        "\ncity,shops\nLeeds,4\n\nyear,rate,note\n2024,0.5,low\n",
        "\na,b,c,d\n" + "1,2,p,q\n" * 9,
        "\nSummary\nCustomers,,12\nRevenue,,4500\n",
    ],
)
def test_a_second_table_is_passed_over(read, save, below):
    assert read(PEOPLE + below) == read(PEOPLE)
    assert "a second table" in kentron.segment(save(PEOPLE + below), 1).decisions[0]


@pytest.mark.parametrize(
    ("below", "first"),
    [("shop,town,a,b\ns,York,40,50\n", "shop"), ("city,shops\n" + "York,7\n" * 50, "city")],
)
def test_a_second_table_that_may_be_the_one_wanted_needs_a_flag(read, below, first):
    content = PEOPLE + "m,York,1,2\n" * 28 + f"\n{below}"
    with pytest.raises(ValueError, match=r"line 43: .* second table\. Pass --skip 42 "):
        read(content)
    assert next(iter(read(content, skip=42))) == first


@pytest.mark.parametrize(
    ("between", "values"),
    [
        ("South\nname,city,x,y", []),
        ("Bob,York,,", [None]),
        ("Bob,York,absent,ill", [None]),
        ("Bob,York,1900,2100", [1900]),
    ],
)
def test_a_table_goes_on_below_an_empty_row(read, between, values):
    columns = read(f"{PEOPLE}\n{between}\nAl,York,20,5\n", missing=["absent", "ill"])
    assert columns["x"] == [*range(12), *values, 20]
