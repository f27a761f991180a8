"""Fits on a cluster of real worker processes, on loopback."""

import json
import os
import signal
import time

import dask
import dask.array as da
import dask.dataframe as dd
import fits
import inputs
import numpy as np
import pandas as pd
import pytest
from checks import assert_exact, assert_same_bits, assert_same_fit, same_groups
from distributed import Client, Event, LocalCluster
from numpy.testing import assert_array_equal

import kentron
from kentron.cli import main
from kentron.parts.workers import ClusterRows

pytestmark = pytest.mark.xdist_group("dask")

X = inputs.make("normal", 20_000, 8)
ROWS = da.from_array(X, chunks=((3000, 0, 2000, 5000, 10_000), (5, 3)))
WEIGHTS = np.concatenate([np.zeros(3000), np.resize([1, 0, 2.5, 700], 17_000)])


@pytest.fixture(scope="module")
def cluster():
    settings = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": 60}
    with (
        # or the other worker may do the work that is to queue behind a doomed task
        dask.config.set({"distributed.scheduler.work-stealing": False}),
        LocalCluster(n_workers=2, threads_per_worker=1, **settings) as cluster,
    ):
        yield cluster


@pytest.fixture
def client(cluster):
    with Client(cluster) as client:
        client.wait_for_workers(2)
        yield client


@pytest.mark.parametrize("weights", [None, WEIGHTS], ids=["even", "weighted"])
@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_one_start_gives_the_result_in_memory(client, metric, weights):
    lazy_weights = weights if weights is None else da.from_array(weights, 7000)
    start, options = np.vstack([X[:8], X[:1]]), {"metric": metric, "max_iter": 4}
    result = fits.lloyd(ROWS, start, lazy_weights, **options)
    assert isinstance(result.labels, da.Array)
    assert_same_fit(result, fits.lloyd(X, start, weights, **options))
    assert_array_equal(result.predict(ROWS).compute(), result.labels)


def test_the_default_fit_seeds_and_searches_on_a_sample(client):
    X, groups = inputs.blobs(30 * np.eye(8), 4000, 1)
    result = kentron.fit(da.from_array(X, 5000), 8, np.arange(len(X)) % 3 + 1, max_memory="1MiB")
    assert same_groups(result.labels.compute(), groups)


def test_a_data_frame_keeps_its_names(client, tmp_path):
    frame = pd.DataFrame(X[:, :3], columns=list("abc")).assign(name="x")
    lazy = dd.from_pandas(frame, npartitions=3)
    with pytest.raises(TypeError, match="not numbers in column 'name'"):
        kentron.fit(lazy, 4)
    result = kentron.fit(lazy[lazy.a > 0], 4, lazy.a[lazy.a > 0], columns=["a", "b", "c"])
    assert result.columns == ("a", "b", "c")
    assert_exact(result, X[X[:, 0] > 0, :3], X[X[:, 0] > 0, 0])
    expected = result.predict(frame)
    assert_array_equal(result.predict(lazy[["c", "b", "a"]]).compute(), expected)
    assert_array_equal(result.predict(lazy, labels_file=tmp_path / "labels.npy"), expected)


def test_a_bad_value_is_named_by_its_row(client):
    with pytest.raises(ValueError, match="X has NaN at row 12345, column 0"):
        kentron.fit(da.where(da.arange(len(X))[:, None] == 12_345, np.nan, ROWS), 3)


def test_no_client_gives_the_same_bits(cluster):
    alone = kentron.fit(ROWS, 9, max_memory="1MiB")
    with Client(cluster):
        assert_same_bits(kentron.fit(ROWS, 9, max_memory="1MiB"), alone)


def test_rows_may_come_in_another_order_each_time():
    shuffled = ROWS.rechunk((5000, 8)).map_blocks(
        lambda block: np.random.default_rng().permutation(block)
    )
    result = fits.lloyd(shuffled, X[:4], max_iter=3, max_memory="1MiB")
    assert result.inertia == pytest.approx(fits.lloyd(X, X[:4], max_iter=3).inertia)


def test_a_result_is_saved_with_its_labels(tmp_path):
    result = kentron.fit(ROWS, 3)
    result.save(tmp_path / "model")
    assert_array_equal(kentron.load(tmp_path / "model").labels, result.predict(X))


def test_labels_never_overwrite_rows(tmp_path):
    np.save(path := tmp_path / "rows.npy", X)
    with pytest.raises(ValueError, match="would overwrite"):
        kentron.fit(da.from_array(np.load(path, mmap_mode="r")), 3, labels_file=path)


def test_tasks_that_run_twice_change_nothing(client, monkeypatch):
    expected, once = fits.lloyd(ROWS, X[:9], max_iter=4), ClusterRows.map
    monkeypatch.setattr(ClusterRows, "map", lambda *args: once(*args) and once(*args))
    assert_same_bits(fits.lloyd(ROWS, X[:9], max_iter=4), expected)


@pytest.mark.parametrize("mid_task", [False, True])
def test_a_killed_worker_changes_nothing(client, mid_task):
    processes, victims = client.run(os.getpid), []

    def die_soon():
        Event("dying").set()
        time.sleep(0.3)
        os.kill(os.getpid(), signal.SIGKILL)

    def strike(iteration, *_):
        if iteration != 2:
            return
        held = client.has_what()
        victims.append(victim := max(held, key=lambda worker: len(held[worker])))
        if mid_task:  # the next pass queues behind this task
            strike.task = client.submit(die_soon, workers=victim, pure=False)
            assert Event("dying").wait(timeout=30)
        else:
            os.kill(processes[victim], signal.SIGKILL)

    result = fits.lloyd(ROWS, X[:9], max_iter=5, callback=strike)
    assert victims[0] not in client.nthreads()
    assert_same_bits(result, fits.lloyd(ROWS, X[:9], max_iter=5))


def test_the_workers_forget_a_finished_fit(client):
    result = kentron.fit(ROWS, 3)
    deadline = time.monotonic() + 30
    while any(client.has_what().values()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    assert len(result.labels.compute()) == len(X)


@pytest.mark.parametrize("form", ["npy", "columns", "lists"])
def test_the_command_fits_files_on_a_scheduler(cluster, shards, form, tmp_path, capsys):
    X, groups = inputs.blobs(30 * np.eye(4), 3000, 1)
    line = f"-k 4 --json -o {tmp_path}/out.npy --scheduler {cluster.scheduler_address}"
    assert main(["fit", *map(str, getattr(shards, form)(X)), *line.split()]) == 0
    assert json.loads(capsys.readouterr().out)["sizes"] == [3000] * 4
    assert same_groups(np.load(tmp_path / "out.npy"), groups)
