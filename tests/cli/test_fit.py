import io
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from processes import run_python

import kentron
from kentron.options import DEFAULTS


def normal(*shape):
    return np.random.default_rng(1).normal(size=shape)


def test_json_describes_the_fit(command):
    result = command.json("fit in.csv -k 2 --scale none")
    assert (result["n_rows"], result["k"], result["inertia"]) == (4, 2, 4)
    assert (result["sizes"], result["skipped"]) == ([2, 2], [])
    assert sorted(result["centers"]) == [[0, 1], [10, 11]]
    assert result["columns"] == [
        {"name": "x", "mean": 5, "missing": 0},
        {"name": "y", "mean": 6, "missing": 0},
    ]


def test_json_has_null_for_infinite_inertia(command):
    np.save("in.npy", [[1.7e308], [1.7e308], [-1.7e308], [1.7e308]])
    result = command.json("fit in.npy -k 1")
    assert result["inertia"] is None
    assert result["columns"][0]["mean"] == pytest.approx(0.85e308)


def test_json_centres_are_means_even_when_the_fit_stops_early(command):
    np.save("in.npy", X := normal(300, 2))
    result = command.json("fit in.npy -k 5 --init random --max-iter 1 -o out.npy")
    labels = np.load("out.npy")
    assert not result["converged"]
    np.testing.assert_allclose(result["centers"], [X[labels == j].mean(axis=0) for j in range(5)])


@pytest.mark.parametrize(
    ("flags", "options"),
    [
        ("", {}),
        ("--seed 7 --threads 1 --effort 0", {"random_state": 7, "effort": 0}),
        ("--init box --empty keep", {"init": "box", "empty": "keep"}),
        ("--init partition --empty drop", {"init": "partition", "empty": "drop"}),
        ("--n-init 3 --tol 0.1", {"n_init": 3, "tol": 0.1}),
        ("--n-init auto --tol auto --max-iter 2", {"max_iter": 2}),
    ],
)
def test_flags_give_the_librarys_result(command, flags, options):
    np.save("in.npy", X := normal(300, 2))
    result, expected = command.json(f"fit in.npy -k 30 {flags}"), kentron.fit(X, 30, **options)
    assert result["inertia"] == expected.inertia
    assert result["sizes"] == sorted(expected.sizes, reverse=True)


def test_every_option_has_a_flag(command):
    text = command.output("fit --help")
    others = set(DEFAULTS) - {"random_state", "n_threads", "callback", "labels_file"}
    assert [name for name in others if f"--{name.replace('_', '-')} " not in text] == []


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("-k 5-3", "or a range such as 2-12"),
        ("-k two", "not 'two'"),
        ("-k 2.5", "not '2.5'"),
        ("-k 2 --max-iter 1.5", "--max-iter must be a whole number"),
        ("-k 0", "-k must be a whole number from 1"),
        ("-k 5", "in.csv: -k is 5, but it has only 4 rows."),
        ("-k 2 --tol 2", "--tol must be a share from 0 to 1"),
        ("-k 2 --n-init 0", "--n-init must be"),
        ("-k 2 --seed -1", "--seed must be a whole number from 0, not -1."),
        ("-k 2 --threads 0", "--threads must be a whole number from 1, not 0."),
        ("-k 2 --init best", "partition"),
        ("--init box", "--init needs one number of segments"),
        ("-k 2 --colour", "--colour"),
    ],
)
def test_a_bad_flag_is_named(command, flags, message):
    assert message in command.refusal(f"fit in.csv {flags}")


def test_too_few_distinct_rows_is_a_one_line_warning(command):
    np.save("in.npy", [[1], [1], [2], [2]])
    status, _, err = command.run("fit in.npy -k 3")
    assert status == 0
    assert err == "kentron: warning: in.npy: it has only 2 distinct rows, too few for 3 clusters.\n"


def test_the_summary_has_sizes_and_means(command):
    Path("in.csv").write_text("name,x,y\na,0,0\nb,0,2\nc,0,4\nd,10,10\ne,10,14\n")
    assert command.output("fit in.csv -k 2 --scale none -o out.csv").splitlines() == [
        "in.csv: 5 rows, clustered on 2 of 3 columns",
        "- Left out name: text.",
        "",
        "2 segments. Inertia 16.",
        "",
        "Segment 0: 3 rows (60.0%)",
        "    x 0, against 4 overall",
        "    y 2, against 6 overall",
        "Segment 1: 2 rows (40.0%)",
        "    x 10, against 4 overall",
        "    y 12, against 6 overall",
        "",
        "Mean in segment  0   1  all",
        "x                0  10    4",
        "y                2  12    6",
        "",
        "Wrote out.csv.",
    ]


def test_the_summary_of_a_large_fit_is_short_and_shows_the_telling_columns(command):
    X = normal(300, 200)
    X[:, 150] *= 100
    np.save("in.npy", X)
    text = command.output("fit in.npy -k 100 --effort 0")
    assert len(text.splitlines()) < 90
    assert max(map(len, text.splitlines()[:-1])) <= 80
    assert "column 150" in text


def test_names_are_neither_markup_nor_terminal_escapes(command):
    Path("in.csv").write_text("[/red]:smile:,\x1b[2Jy\n1,2\n3,4\n")
    text = command.output("fit in.csv -k 2")
    assert "[/red]:smile:" in text
    assert r"\x1b[2Jy" in text
    assert "\x1b" not in text


def test_names_that_the_output_cannot_encode_are_escaped(command, monkeypatch):
    Path("in.csv").write_bytes("é\n1\n2\n".encode())
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(raw := io.BytesIO(), "ascii"))
    command.output("fit in.csv -k 2")
    sys.stdout.flush()
    assert rb"\xe9" in raw.getvalue()


def test_progress_is_drawn_on_a_terminal(command, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    status, out, err = command.run("fit in.csv -k 2 --json")
    assert (status, out[0], out.count("\n")) == (0, "{", 1)
    assert "rows changed" in err


def test_help_and_version_import_nothing_slow():
    script = """if True:
        import runpy, sys
        for sys.argv[1:] in ["--version"], ["--help"], ["fit", "--help"]:
            try:
                runpy.run_module("kentron", run_name="__main__")
            except SystemExit as ending:
                assert ending.code == 0
        assert not {"numpy", "numba", "matplotlib"} & set(sys.modules)
    """
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout.startswith(f"{kentron.__version__}\n")


def test_without_the_extra_it_says_what_to_install():
    code = """
        import sys
        from kentron.cli import main

        sys.modules["cyclopts"] = None
        assert main(["--help"]) == 2
    """
    process = run_python(code)
    assert (process.stdout, process.stderr.count("\n")) == ("", 1)
    assert 'pip install ".[cli]"' in process.stderr


def test_the_flags_for_columns_and_reading_reach_the_table(command):
    Path("in.csv").write_text("id:a:b:c\n1:1,5:-200:5\n2:2,5:4:6\n4:9:8:7\n")
    flags = "--delimiter : --decimal , --missing -200 --include id --exclude c"
    assert command.json(f"fit in.csv -k 1 {flags}")["columns"] == [
        {"name": "id", "mean": 7 / 3, "missing": 0},
        {"name": "a", "mean": 13 / 3, "missing": 0},
        {"name": "b", "mean": 6, "missing": 1},
    ]


def test_a_range_of_k_is_chosen_from(command):
    np.save("in.npy", normal(200, 2) + 20 * np.eye(4, 2).repeat(50, axis=0))
    result = command.json("fit in.npy -k 2-5")
    assert (result["sizes"], result["weak_structure"]) == ([100, 50, 50], False)
    assert sorted(result["runners_up"]) == [2, 4, 5]


def test_the_report_and_the_notebook_show_the_segments(command):
    (phrase, *_), _ = command.json("fit in.csv -k 2 --report out.html")["traits"]
    value = phrase.partition(",")[2].strip()
    assert value in Path("out.html").read_text(encoding="utf-8")
    assert value in kentron.segment("in.csv", 2)._repr_html_()
