from pathlib import Path

import numpy as np
import pytest


def means(result):
    return {column["name"]: column["mean"] for column in result["columns"]}


@pytest.mark.parametrize(
    "text",
    [
        "x,y\n1,20\n3,40",
        "\ufeffx,y\r\n1,20\r\n3,40\r\n",
        "x,y\r1,20\r3,40\r",
        '\ufeff"x","y"\n"1","20"\n"3","40"\n',
        '"x", "y"\n 1 , "20"\n+3.,4e1\n',
        "\ufeff\n,\nx,y\n\n1,20\n,\n  \n3,40\n\n",
    ],
)
def test_spellings_of_a_clean_table_read_alike(command, text):
    Path("in.csv").write_bytes(text.encode())
    result = command.json("fit in.csv -k 1")
    assert (result["n_rows"], means(result)) == (2, {"x": 2, "y": 30})


def test_a_first_row_of_numbers_is_data(command):
    Path("in.csv").write_bytes("\ufeff1,2\n3,4\n".encode())
    assert means(command.json("fit in.csv -k 1")) == {"column 1": 2, "column 2": 3}
    assert "no header" in command.output("fit in.csv -k 1")


@pytest.mark.parametrize("first", ["0,1", "2023,2024", "age,2024", "1.5,NA", "5%,6%"])
def test_an_unclear_first_row_needs_a_flag(command, first):
    Path("in.csv").write_text(f"{first}\n3,4\n")
    assert "Pass --header or --no-header" in command.refusal("fit in.csv -k 1")
    assert list(means(command.json("fit in.csv -k 1 --header"))) == first.split(",")


def test_no_header_keeps_the_first_row(command):
    Path("in.csv").write_text("0,1\n2,3\n")
    assert command.json("fit in.csv -k 1 --no-header")["centers"] == [[1, 2]]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "in.csv: the file is empty"),
        (b"x,y\n", "line 1: a header with no rows"),
        (b"x,y\n1,2\n\n3,12k\n", 'line 4, column "y": "12k" is not a number'),
        (b"1,2\n3,\n", "line 2, column 2: the cell is empty"),
        (b"x,y\n1,nan\n", 'line 2, column "y": "nan" is not a finite number'),
        (b"x,y\n1e999,1\n", '"1e999" is not a finite number'),
        (b"x,y\n1,2024_01\n", '"2024_01" is not a number'),
        (b'x,y\n"1,234",2\n', '"1,234" is not a number'),
        (b"x,y\n1,2\n#3,4\n", '"#3" is not a number'),
        (b"x,y\n1,\x1b[2J\n", r'"\x1b[2J" is not a number'),
        (b"x,y\n1,2\n3\n", "line 3: 1 cell, but the first row has 2"),
        (b"x\n1,5\n2,5\n", "line 2: 2 cells, but the first row has 1"),
        (b"Sales\nx,y\n1,2\n", "no title above them"),
        (b'x,y\n1,"2\n3,4\n', "line 2: a quotation mark is not closed"),
        (b",x,y\n0,1,2\n", "line 1: column 1 has no name"),
        (b"x;y\n1,5;2,5\n", "line 2: the cells are separated by semicolons"),
        (b"1e+00 2e+00\n3e+00 4e+00\n", "the cells are separated by spaces"),
        (b"# Source\n# Date\nx\n1\n", "line 2: a comment"),
        (b"1,2,\n3,4,\n", "line 1, column 3: the cell is empty"),
        (b"1\t2\n3\t4\n", "line 1: the cells are separated by tabs"),
        ("é,y\n1,2\n".encode("latin-1"), "not a CSV file in UTF-8"),
        ("x,y\n1,2\n".encode("utf-16"), "not a CSV file in UTF-8"),
    ],
)
def test_an_unclean_table_is_refused_with_its_place(command, content, message):
    Path("in.csv").write_bytes(content)
    assert message in command.refusal("fit in.csv -k 1")


def test_a_long_file_is_read_exactly_and_its_lines_are_counted(command):
    X = np.random.default_rng(1).normal(size=(20_000, 2))
    np.save("in.npy", X)
    np.savetxt("in.csv", X, delimiter=",")
    assert command.json("fit in.csv -k 1")["centers"] == command.json("fit in.npy -k 1")["centers"]
    with Path("in.csv").open("a") as file:
        file.write("1,oops\n")
    assert "line 20001, column 2" in command.refusal("fit in.csv -k 1")


@pytest.mark.parametrize(
    ("array", "centre"),
    [
        (np.array([[1, 2], [3, 4]], np.uint8), [2, 3]),
        (np.array([[1, 2], [3, 4]], np.float64, order="F"), [2, 3]),
        (np.array([1.0, 3.0]), [2]),
    ],
)
def test_arrays_are_read_as_rows(command, array, centre):
    np.save("in.npy", array)
    assert command.json("fit in.npy -k 1")["centers"] == [centre]


@pytest.mark.parametrize(
    ("array", "message"),
    [
        (np.array([[1, 2], [3, np.nan]]), "in.npy: it has NaN at row 1, column 1"),
        (np.zeros((2, 3, 3)), "reshape"),
        (np.zeros((0, 3)), "the shape is (0, 3)"),
        (np.array([["1"]]), "the dtype is <U1"),
        (np.array([[1j]]), "the dtype is complex128"),
    ],
)
def test_an_unusable_array_is_refused(command, array, message):
    np.save("in.npy", array)
    assert message in command.refusal("fit in.npy -k 1")


def test_an_array_of_objects_is_never_unpickled(command):
    class LeavesAFile:
        def __reduce__(self):
            return Path.touch, (Path("unpickled"),)

    np.save("in.npy", np.array([LeavesAFile()]))
    assert "not a complete .npy array of numbers" in command.refusal("fit in.npy -k 1")
    assert not Path("unpickled").exists()


@pytest.mark.parametrize("kept", [0, 4, 40, -8])
def test_a_truncated_array_is_refused(command, kept):
    np.save("in.npy", np.ones((4, 2)))
    Path("in.npy").write_bytes(Path("in.npy").read_bytes()[:kept])
    assert "not a complete .npy array" in command.refusal("fit in.npy -k 1")


def test_a_missing_file_or_a_folder_is_refused(command):
    assert "absent.csv: cannot read it (no such file" in command.refusal("fit absent.csv -k 1")
    assert "not a regular file" in command.refusal("fit . -k 1")
