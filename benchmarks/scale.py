"""Times fits over files and on Dask, and checks their answers.

    python benchmarks/scale.py [--folder FOLDER] [files] [dask]

`files` writes 8 GB of shards into the folder, unless they are there.
"""

import argparse
import logging
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import datasets
import numpy as np
from markdown import duration, excess, print_table, times
from measure import distinct_start, memory, wrong_share

import kentron

SHARDS, SHARD_ROWS, WIDTH, GROUPS, K = 32, 976_563, 64, 1000, 256
BUDGET, BATCH, DASK_ROWS, PARTITIONS = "1GB", 2**14, 5_000_000, 16


def shard(number, count=SHARD_ROWS):
    centers, rng = datasets.normal(GROUPS, WIDTH), np.random.default_rng([1, number])
    return centers[rng.integers(GROUPS, size=count)] + rng.standard_normal((count, WIDTH), "f")


def written(folder):
    folder.mkdir(parents=True, exist_ok=True)
    paths = [folder / f"part-{number:02}.npy" for number in range(SHARDS)]
    for number, path in enumerate(paths):
        if not path.exists():
            np.save(path, shard(number))
    return paths


def clocked(call, *args, **keywords):
    start = time.perf_counter()
    answer = call(*args, **keywords)
    return time.perf_counter() - start, answer


def apart(call, *args):
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        return process.submit(call, *args).result()


def our_default(paths):
    kentron.fit(paths[0], K, max_memory="200MB")  # loads the kernels
    seconds, result = clocked(kentron.fit, paths, K, max_memory=BUDGET)
    peak, last = memory("VmHWM"), result.labels[-SHARD_ROWS:]
    assert wrong_share(np.load(paths[-1]), result.centers, last) == 0
    return seconds, result, peak


def their_three_passes(paths):
    from sklearn.cluster import MiniBatchKMeans

    model = MiniBatchKMeans(K, random_state=0, compute_labels=False)
    start = time.perf_counter()
    for path in paths * 3:
        X = np.load(path, mmap_mode="r")
        for first in range(0, len(X), BATCH):
            model.partial_fit(X[first : first + BATCH])
    return time.perf_counter() - start, model.cluster_centers_


def scan_and_iteration(paths, model):
    """The median seconds of each, timed by turns."""
    X, ticks = np.concatenate([np.load(path, mmap_mode="r") for path in paths]), []

    def scan(*_):
        ticks.append(time.perf_counter())
        model.predict(X)
        ticks.append(time.perf_counter())

    options = {"init": distinct_start(X[:SHARD_ROWS], K), "tol": 0, "max_iter": 10}
    kentron.fit(paths, K, callback=scan, max_memory=BUDGET, **options)
    gaps = np.diff(ticks)
    return np.median(gaps[::2]), np.median(gaps[1::2])


def files(folder):
    paths = written(folder)
    seconds, result, peak = apart(our_default, paths)
    their_seconds, their_centers = apart(their_three_passes, paths)
    scorer = kentron.KMeans(K, init=their_centers, max_iter=1).fit(their_centers)
    lines = [
        [f"the default fit, {result.n_iter} iterations", duration(seconds), ""],
        [f"its peak resident memory, with max_memory={BUDGET}", f"{peak / 1e6:.0f} MB", ""],
        [
            "three passes of scikit-learn's `partial_fit`",
            duration(their_seconds),
            f"{times(their_seconds / seconds)} the time, "
            f"{excess(-scorer.score(paths), result.inertia)} in the sum of squares",
        ],
    ]
    scan, streamed = scan_and_iteration(paths, result)
    lines += [
        ["a plain scan in memory (`predict`)", duration(scan), ""],
        ["an iteration over the files", duration(streamed), f"{streamed / scan:.2f}x the scan"],
    ]
    title = f"{SHARDS} files, {SHARDS * SHARD_ROWS:,} x {WIDTH} float32, k = {K}"
    print_table(title, ["work", "measured", "comparison"], lines)


def dask(_):
    import dask.array as da
    from dask import delayed
    from dask_ml.cluster import KMeans
    from distributed import Client, wait

    size = DASK_ROWS // PARTITIONS
    X = np.concatenate([shard(number, size) for number in range(PARTITIONS)])
    start = distinct_start(X[:size], K)

    def ours(rows):
        runs = [clocked(kentron.fit, rows, K, init=start, max_iter=25, tol=0) for _ in range(3)]
        return min(runs, key=lambda run: run[0])

    local, expected = ours(X)
    del X
    cluster = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1"}
    with Client(dashboard_address="127.0.0.1:0", silence_logs=logging.ERROR, **cluster):
        blocks = (delayed(shard)(number, size) for number in range(PARTITIONS))
        rows = da.concatenate([da.from_delayed(b, (size, WIDTH), "f") for b in blocks]).persist()
        wait(rows)
        spread, result = ours(rows)
        assert (result.labels.compute() == expected.labels).all()
        theirs, _ = clocked(KMeans(K, init=np.float32(start), max_iter=25, tol=0).fit, rows)
    lines = [
        ["Kentron on 2 workers", duration(spread), ""],
        ["Kentron in one process, 2 threads", duration(local), times(local / spread)],
        ["dask-ml on 2 workers", duration(theirs), times(theirs / spread)],
    ]
    title = f"25 iterations, {DASK_ROWS:,} x {WIDTH} float32 in {PARTITIONS} partitions, k = {K}"
    print_table(title, ["library", "time", "as a multiple"], lines)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("sections", nargs="*", default=["files", "dask"])
    parser.add_argument("--folder", type=Path, default=datasets.CACHE / "shards")
    arguments = parser.parse_args()
    for name in arguments.sections:
        {"files": files, "dask": dask}[name](arguments.folder)
