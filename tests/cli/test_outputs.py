import errno
import io
import os
from pathlib import Path

import numpy as np
import pytest

import kentron
from kentron.atomic import atomic_write

ROWS = [[0, 0], [0, 2], [10, 10], [10, 12]]
posix = pytest.mark.skipif(os.name != "posix", reason="needs links, pipes and file modes")


@pytest.fixture
def no_fit(monkeypatch):
    monkeypatch.setattr(
        "kentron.tables.segmenting.fit", lambda *_, **__: pytest.fail("the fit started")
    )


def test_every_kind_of_output_has_the_labels(command):
    np.save("in.npy", np.array(ROWS, float))
    labels = kentron.segment(ROWS, 2).labels.tolist()
    for source, output in ("csv", "a.csv"), ("csv", "b.npy"), ("npy", "c.npy"), ("npy", "d.txt"):
        command.output(f"fit in.{source} -k 2 --scale none -o {output}")
    assert np.loadtxt("a.csv", delimiter=",", skiprows=1)[:, 2].tolist() == labels
    assert np.load("b.npy").tolist() == np.load("c.npy").tolist() == labels
    assert np.loadtxt("d.txt").tolist() == labels


@pytest.mark.parametrize(
    ("suffix", "start"), [("png", b"\x89PNG"), ("svg", b"<?xml"), ("PDF", b"%PDF")]
)
def test_the_plot_is_saved_in_the_named_format(command, suffix, start):
    Path("in.csv").write_bytes("年齢,$_$\n1,2\n3,5\n".encode())
    command.output(f"fit in.csv -k 2 --plot out.{suffix}")
    assert Path(f"out.{suffix}").read_bytes().startswith(start)


@posix
@pytest.mark.usefixtures("no_fit")
@pytest.mark.parametrize(
    "flag",
    [
        "-o in.csv",
        "-o absent/../in.csv",
        "-o soft.csv",
        "-o hard.csv",
        "--model in.csv",
        "--plot soft.png",
    ],
)
def test_the_input_is_never_overwritten(command, flag):
    Path("soft.csv").symlink_to("in.csv")
    Path("soft.png").symlink_to("in.csv")
    Path("hard.csv").hardlink_to("in.csv")
    assert "would overwrite the input" in command.refusal(f"fit in.csv -k 2 {flag}")


@posix
@pytest.mark.usefixtures("no_fit")
@pytest.mark.parametrize(
    ("flag", "message"),
    [
        ("-o absent/out.csv", "its folder does not exist"),
        ("--plot absent/out.png", "its folder does not exist"),
        ("-o in.csv/out.csv", "not a directory"),
        ("-o folder.csv", "not a regular file"),
        ("-o pipe.csv", "not a regular file"),
        ("-o out.doc", ".xlsx, .parquet or .npy"),
        ("-o out.csv --model out.csv", "both -o and --model name it"),
        ("--model absent/m", "its folder does not exist"),
        ("--plot out.bmp", ".png, .svg or .pdf"),
    ],
)
def test_an_unwritable_output_is_found_before_the_fit(command, flag, message):
    Path("folder.csv").mkdir()
    os.mkfifo("pipe.csv")
    assert message in command.refusal(f"fit in.csv -k 2 {flag}")


@pytest.mark.parametrize("rows", [3, 5])
def test_an_input_that_changes_during_the_fit_is_not_mislabelled(command, monkeypatch, rows):
    def fit_and_edit(*arguments, **options):
        Path("in.csv").write_text("x,y\n" + "1,2\n" * rows)
        return kentron.fit(*arguments, **options)

    monkeypatch.setattr("kentron.tables.segmenting.fit", fit_and_edit)
    assert "changed after it was read" in command.refusal("fit in.csv -k 2 -o out.csv")


@posix
@pytest.mark.parametrize("name", ["out.csv", "out.xlsx", "out.parquet", "out.npy"])
def test_a_full_disk_is_a_message_and_leaves_nothing(command, monkeypatch, name):
    def open_full_disk(path, mode="r", *arguments, **options):
        if mode != "xb":
            return real_open(path, mode, *arguments, **options)
        return FullDisk()

    class FullDisk(io.BytesIO):
        def write(self, _):
            raise OSError(errno.ENOSPC, "No space left on device")

    real_open = Path.open
    monkeypatch.setattr(Path, "open", open_full_disk)
    assert "no space left" in command.refusal(f"fit in.csv -k 2 -o {name}")


def test_ctrl_c_while_writing_leaves_the_old_output(command, monkeypatch):
    def interrupt(_):
        raise KeyboardInterrupt

    Path("out.csv").write_text("old")
    monkeypatch.setattr(os, "fsync", interrupt)
    assert command.run("fit in.csv -k 2 -o out.csv") == (130, "", "kentron: interrupted.\n")
    assert Path("out.csv").read_text() == "old"
    assert sorted(path.name for path in Path().iterdir()) == ["in.csv", "out.csv"]


@posix
def test_replacing_a_file_keeps_its_mode_and_the_link_to_it(tmp_path):
    target, link = tmp_path / "target", tmp_path / "link"
    target.touch(0o600)
    link.symlink_to(target)
    with atomic_write(link) as file:
        file.write(b"new")
        assert target.read_bytes() == b""
    assert link.is_symlink()
    assert (target.read_bytes(), target.stat().st_mode & 0o777) == (b"new", 0o600)
