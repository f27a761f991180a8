from pathlib import Path

import numpy as np
import pytest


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
    assert "No such .npy or Parquet file" in command.refusal("fit . -k 1")


def test_a_point_that_other_columns_make_a_thousands_mark_is_pointed_out(command):
    Path("in.csv").write_text("price;stock\n1,50;48.100\n2,50;48.300\n")
    result = command.json("fit in.csv -k 1")
    assert result["centers"] == [[2, 48_200]]
    assert any('"48.100" in "stock" as 48100' in line for line in result["decisions"])


@pytest.mark.parametrize("name", ["-a.csv", "a[1].csv"])
def test_a_name_is_taken_as_it_is(command, name):
    Path("in.csv").rename(name)
    assert command.json(f"fit ./{name} -k 2")["sizes"] == [2, 2]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("in.csv --exclude x y", "y: no such file. Put quotation marks"),
        ("my table.csv", "my: no such file. Put quotation marks"),
        ("in.csv in.csv", "Give one table at a time"),
        ("absent[1].csv", "absent[1].csv: cannot read it"),
    ],
)
def test_a_slip_is_not_taken_for_files_to_stream(command, line, message):
    assert message in command.refusal(f"fit {line}")
