"""The commands on files that are streamed."""

from pathlib import Path

import inputs
import numpy as np
import pandas as pd
import pytest
from checks import same_groups
from numpy.testing import assert_allclose, assert_array_equal

X, GROUPS = inputs.blobs(30 * np.eye(3), 400, 1)


@pytest.fixture(autouse=True)
def files(command):
    for name, piece in ("a", X[:500]), ("b", X[500:]):
        np.save(f"{name}.npy", piece)
        pd.DataFrame(piece, columns=list("xyz")).to_parquet(f"{name}.parquet")


@pytest.mark.parametrize("files_given", ["a.npy b.npy", "?.parquet"])
def test_shards_are_fitted_and_scored_as_one(command, files_given):
    found = command.json(f"fit {files_given} -o labels.npy --model m --checkpoint 12")
    labels = np.load("labels.npy")
    assert same_groups(labels, GROUPS)
    assert (found["n_rows"], found["k"], found["sizes"]) == (1200, 3, [400] * 3)
    assert_allclose(found["centers"], [X[labels == j].mean(axis=0) for j in range(3)])
    assert_allclose([column["mean"] for column in found["columns"]], X.mean(axis=0))
    assert Path("12").exists()
    assert command.json(f"predict m {files_given} -o again.npy")["sizes"] == [400] * 3
    assert_array_equal(np.load("again.npy"), labels)


def test_the_summary_says_that_nothing_is_scaled(command):
    summary = command.output("fit a.parquet b.parquet -k 2 --max-memory 1GB --columns y,x")
    assert "1,200 rows" in summary
    assert "no scaling" in summary
    assert "2 clusters, of 400 to 800 rows" in summary


@pytest.mark.parametrize("suffix", ["npy", "parquet"])
def test_a_model_of_one_table_scores_shards(command, suffix):
    command.output(f"fit b.{suffix} -k 2 --scale none --model m -o one.npy")
    command.output(f"predict m a.{suffix} b.{suffix} -o both.npy")
    assert_array_equal(np.load("both.npy")[500:], np.load("one.npy"))


def test_a_model_that_scales_refuses_shards(command):
    command.output("fit a.parquet -k 2 --model m")
    assert "The model scales its columns" in command.refusal("predict m a.parquet b.parquet")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("a.npy in.csv", "in.csv is neither .npy nor Parquet"),
        ("a.npy c.npy", "c.npy: No such .npy or Parquet file"),
        ("*.npy -o b.npy", "would overwrite the input"),
        ("*.npy --checkpoint b.npy", "would overwrite the input"),
        ("*.npy -o out.csv", "End the name in .npy"),
        ("*.npy --report r.html", "--report needs one table in memory"),
        ("*.npy --skip 2", "A flag for reading needs one table"),
        ("*.npy --max-memory lots", "--max-memory must be a size"),
        ("*.parquet --columns w", "a.parquet lacks the column 'w'"),
        ("", "Name the file"),
    ],
)
def test_bad_input_is_refused(command, line, message):
    assert message in command.refusal(f"fit {line} -k 2")
