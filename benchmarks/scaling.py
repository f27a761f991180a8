"""Measures how Kentron's time grows with rows, threads and k, and what a new process costs.

python benchmarks/scaling.py [SECTION ...]
"""

import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import datasets
import numpy as np
from markdown import duration, print_table, times
from measure import distinct_start, timed
from shapes import GRID, HEADLINE
from speed import label

import kentron
from kentron.rows.open import open_rows
from kentron.seed import seed

ITERATIONS = 10


def seconds_for(call):
    call()
    return timed(call)[0]["seconds"]


def lloyd_seconds(X, start, **options):
    options |= {"init": start, "max_iter": ITERATIONS, "tol": 0}
    return seconds_for(partial(kentron.fit, X, len(start), **options))


def rows():
    lines = []
    for count, width, k in [(10**6, 2, 8), (500_000, 32, 64), (100_000, 384, 256)]:
        X = datasets.normal(10 * count, width)
        small, large = (
            lloyd_seconds(part, distinct_start(X[:count], k)) for part in (X[:count], X)
        )
        lines.append(
            [
                f"normal, {count:,} x {width}, k = {k}",
                duration(small),
                duration(large),
                times(large / small),
            ]
        )
    print_table(
        f"{ITERATIONS} iterations on ten times the rows",
        ["shape", "as given", "ten times", "ratio"],
        lines,
    )


def bandwidth():
    """Bytes a second that two threads read."""
    halves = np.ones((2, 2**27), np.float32)
    with ThreadPoolExecutor(2) as pool:
        return halves.nbytes / seconds_for(lambda: list(pool.map(np.max, halves)))


def threads():
    lines, limit = [], bandwidth()
    for shape in [*HEADLINE, GRID[-2]]:
        X = datasets.load(shape.data, shape.dtype)
        one, two = (lloyd_seconds(X, distinct_start(X, shape.k), n_threads=n) for n in (1, 2))
        share = (
            X.nbytes * (ITERATIONS + 2) / two / limit
        )  # with the first labelling and the inertia
        lines.append(
            [label(shape), duration(one), duration(two), f"{one / two:.2f}x", f"{share:.0%}"]
        )
    header = [
        "shape",
        "one thread",
        "two",
        "ratio",
        f"input a second, as a share of {limit / 1e9:.0f} GB/s",
    ]
    print_table(f"{ITERATIONS} iterations on two threads", header, lines)


def seeding():
    lines = []
    for X, k in [
        (datasets.load("pixels", "float32"), 64),
        (datasets.load("sentences", "float32"), 1024),
        (datasets.blobs(10**6, 32, 5000), 65_536),
    ]:
        kentron.fit(X[:50_000], min(k, 1024))
        fitting = timed(partial(kentron.fit, X, k))[0]["seconds"]
        starting = timed(partial(seed, "k-means++", open_rows(X), k, np.random.default_rng(0)))[0][
            "seconds"
        ]
        lines.append(
            [
                f"{len(X):,} x {X.shape[1]}, k = {k:,}",
                duration(fitting),
                f"{starting / fitting:.0%}",
            ]
        )
    print_table("Seeding", ["shape", "default fit", "seeding's share"], lines)


def startup():
    small_fit = "import numpy; {}.fit(numpy.random.default_rng(0).normal(size=(1000, 4)){})"
    ours = "import kentron; " + small_fit.format("kentron", ", 8")
    theirs = "from sklearn.cluster import KMeans; " + small_fit.format("KMeans(8)", "")
    with tempfile.TemporaryDirectory() as cache:

        def process(code, repeats=3):
            def once():
                start = time.perf_counter()
                subprocess.run(
                    [sys.executable, "-c", code],
                    env=os.environ | {"NUMBA_CACHE_DIR": cache},
                    check=True,
                )
                return time.perf_counter() - start

            return duration(min(once() for _ in range(repeats)))

        lines = [
            ["import", process("import kentron"), process("import sklearn.cluster")],
            ["the very first fit, which compiles", process(ours, 1), ""],
            ["import, and fit 1,000 x 4", process(ours), process(theirs)],
        ]
    print_table("A new process", ["work", "Kentron", "scikit-learn"], lines)


SECTIONS = {section.__name__: section for section in (rows, threads, seeding, startup)}

if __name__ == "__main__":
    for name in sys.argv[1:] or SECTIONS:
        SECTIONS[name]()
