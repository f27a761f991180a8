"""A fit that was killed resumes to the same bits."""

import shutil
import subprocess
import sys

import dask.array as da
import fits
import inputs
import numpy as np
import pytest
from checks import assert_same_bits
from processes import TESTS
from scipy.sparse import csr_array

import kentron
from kentron.checkpoint import Checkpoint

X = inputs.make("normal", 12_000, 4)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "fit.checkpoint"


@pytest.fixture
def every_state(path, monkeypatch):
    """The contents of the checkpoint after each time that it is written."""
    states, write = [], Checkpoint._write
    monkeypatch.setattr("kentron.checkpoint.WRITING_SECONDS", np.inf)
    monkeypatch.setattr(
        Checkpoint, "_write", lambda c: write(c) or states.append(path.read_bytes())
    )
    return states


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"n_init": 2, "metric": "cosine"},
        {"train_size": 2000},
        {"init": np.vstack([X[:5], X[:2] + 99]), "empty": "drop"},
        {"init": "box", "random_state": None},
    ],
    ids=lambda options: "-".join(options),
)
@pytest.mark.parametrize("form", ["array", "sparse", "file", "dask"])
def test_a_fit_resumes_from_any_point(form, options, path, every_state, tmp_path):
    np.save(tmp_path / "rows.npy", X)
    forms = {"array": X, "sparse": csr_array(X), "file": tmp_path / "rows.npy"}
    given = forms.get(form, da.from_array(X, 5000))
    options = options | {"max_iter": 4, "max_memory": "1MiB"}
    expected = kentron.fit(given, 7, checkpoint=path, **options)
    if "random_state" not in options:
        assert_same_bits(expected, kentron.fit(given, 7, **options))
    for state in every_state[:: len(every_state) // 4]:
        path.write_bytes(state)
        assert_same_bits(kentron.fit(given, 7, checkpoint=path, **options), expected)


def test_a_fit_resumes_from_around_its_momentum(path, every_state, monkeypatch):
    monkeypatch.setattr("kentron.stages.improve", lambda *_: None)
    expected = kentron.fit(X, 30, checkpoint=path)
    assert "hastening centers" in np.load(path)
    for state in every_state[-6:]:
        path.write_bytes(state)
        assert_same_bits(kentron.fit(X, 30, checkpoint=path), expected)


def test_a_killed_process_resumes_where_it_was(path, tmp_path):
    np.save(rows := tmp_path / "rows.npy", X)
    code = """if 1:
        import os, sys, numpy, kentron
        die = lambda iteration, *_: iteration == 5 and os.kill(os.getpid(), 9)
        start = numpy.load(sys.argv[1])[:9]
        kentron.fit(sys.argv[1], 9, init=start, effort=0, tol=0, checkpoint=sys.argv[2],
                    callback=die)
    """
    assert subprocess.run([sys.executable, "-c", code, rows, path]).returncode != 0
    result, reports = fits.watched_lloyd(rows, X[:9], checkpoint=path)
    assert reports[0].iteration == 6
    assert_same_bits(result, fits.lloyd(rows, X[:9]))


def test_a_checkpoint_of_version_1_resumes(path):
    shutil.copy(TESTS / "data" / "version_1.checkpoint", path)
    rows = np.arange(100.0)[:, None] ** [1, 2]
    result, reports = fits.watched_lloyd(rows, rows[:3], checkpoint=path)
    assert reports[0].iteration == 3
    assert_same_bits(result, fits.lloyd(rows, rows[:3]))


@pytest.mark.parametrize("in_file", [False, True])
@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"X": np.where(np.arange(4) + np.arange(12_000)[:, None] == 7777, 0, X)}, "other data"),
        ({"sample_weight": np.arange(12_000)}, "other data"),
        ({"n_clusters": 6}, "other options: n_clusters was 5, and is now 6"),
        ({"random_state": 1}, "other options: random_state was the default, and is now 1"),
        ({"init": X[:5]}, "other options: init"),
        ({"metric": "cosine"}, "other options: metric"),
    ],
)
def test_a_checkpoint_of_another_fit_is_refused(change, message, in_file, path, tmp_path):
    def fit(X, **arguments):
        np.save(tmp_path / "rows.npy", X)
        kentron.fit(
            tmp_path / "rows.npy" if in_file else X, checkpoint=path, max_iter=2, **arguments
        )

    fit(X, n_clusters=5)
    before = path.read_bytes()
    with pytest.raises(ValueError, match=message):
        fit(**{"X": X, "n_clusters": 5} | change)
    assert path.read_bytes() == before


def test_another_kind_of_file_is_left_alone(path):
    kentron.fit(X, 2).save(path)
    with pytest.raises(ValueError, match="not a Kentron checkpoint"):
        kentron.fit(X, 2, checkpoint=path)
    assert kentron.load(path).n_clusters == 2


def test_a_damaged_checkpoint_is_refused(path):
    kentron.fit(X, 2, checkpoint=path)
    path.write_bytes(path.read_bytes()[:-50])
    with pytest.raises(ValueError, match="cut short or damaged"):
        kentron.fit(X, 2, checkpoint=path)


def test_size_limits_are_refused(path):
    with pytest.raises(ValueError, match="checkpoint does not combine with min_size"):
        kentron.fit(X, 2, checkpoint=path, max_size=7000)


@pytest.mark.parametrize("generator", [np.random.default_rng, np.random.RandomState])
def test_a_generator_counts_as_a_seed(generator, path):
    expected = kentron.fit(X[:500], 8, random_state=generator(1))
    for n_init in (1, "auto"):
        result = kentron.fit(X[:500], 8, random_state=generator(1), n_init=n_init, checkpoint=path)
        assert_same_bits(result, expected)
    with pytest.raises(ValueError, match="other options: random_state"):
        kentron.fit(X[:500], 8, random_state=generator(2), checkpoint=path)
