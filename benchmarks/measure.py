"""Times one library in a process of its own, and checks its answers in float64."""

import ctypes
import json
import os
import subprocess
import sys
import time
import warnings
from pathlib import Path
from typing import NamedTuple

import datasets
import numpy as np
from contenders import CONTENDERS
from scipy.sparse import issparse

SEEDS = 3
PATIENCE = 3.0  # seconds; a longer run varies little, so it is not repeated
CHECKED_ROWS = 2000


class Shape(NamedTuple):
    data: str
    dtype: str
    k: int


def interpreter(library):
    """Some peers have no build for this Python. older-python.txt lists them."""
    if library in ("intelex", "superkmeans", "k-means-constrained"):
        return os.environ.get("KENTRON_OLDER_PYTHON", sys.executable)
    return sys.executable


def environment(library):
    """Give each library its best BLAS. The one in faiss misreads newer processors."""
    env = {name: value for name, value in os.environ.items() if not name.startswith("OPENBLAS_")}
    if library.startswith("faiss"):
        has_avx512 = "avx512f" in Path("/proc/cpuinfo").read_text()
        env["OPENBLAS_CORETYPE"] = "SkylakeX" if has_avx512 else "Haswell"
    if library == "kentron avx2":
        env |= {
            "NUMBA_CPU_NAME": "x86-64-v3",
            "NUMBA_CPU_FEATURES": "+avx,+avx2,+bmi,+bmi2,+f16c,+fma",
        }
    return env


def in_own_process(library, task, shape):
    """The result, or None if the library refuses the shape or crashes."""
    command = [interpreter(library), __file__, library, task, json.dumps(shape)]
    done = subprocess.run(command, env=environment(library), capture_output=True, text=True)
    for line in done.stdout.splitlines():
        if line.startswith("result "):
            return json.loads(line.removeprefix("result "))
    reason = done.stderr.strip().rpartition("\n")[2][-150:] or f"status {done.returncode}"
    print(f"{library} failed on {shape}: {reason}", file=sys.stderr)
    return None


def memory(field):
    lines = Path("/proc/self/status").read_text().splitlines()
    return next(int(line.split()[1]) * 1024 for line in lines if line.startswith(field))


def timed(call):
    """The best time of at least three runs, the first's growth in peak memory, and the answer."""
    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")  # resets the peak
    before, times, peak = memory("VmRSS"), [], 0
    while not times or (sum(times) < PATIENCE and len(times) < 3) or sum(times) < 0.2:
        start = time.perf_counter()
        answer = call()
        times.append(time.perf_counter() - start)
        peak = peak or memory("VmHWM") - before + 1
    return {"seconds": min(times), "peak": peak}, answer


def sum_of_squares(X, centers):
    """Over all rows, in float64, about the mean so that the products lose nothing."""
    if issparse(X):
        norms, columns = (centers**2).sum(axis=1), np.ascontiguousarray(-2 * centers.T)
        return X.power(2).sum() + (X @ columns + norms).min(axis=1).sum()
    mean, total = X.mean(axis=0, dtype=np.float64), 0.0
    centers = centers - mean
    norms, step = (centers**2).sum(axis=1), 2**19 // len(centers)
    for first in range(0, len(X), step):
        block = X[first : first + step] - mean
        nearest = (block @ (-2 * centers.T) + norms).argmin(axis=1)
        total += ((block - centers[nearest]) ** 2).sum()
    return total


def wrong_share(X, centers, labels):
    """The share of labels, among some rows, that miss the nearest centre."""
    rows = np.linspace(0, len(X) - 1, min(len(X), CHECKED_ROWS), dtype=int)
    squared = np.array([((centers - X[row]) ** 2).sum(axis=1) for row in rows])
    given = squared[np.arange(len(rows)), np.ravel(labels)[rows]]
    return float(np.mean(given > squared.min(axis=1) * (1 + 1e-12)))


def distinct_start(X, k):
    order = np.random.default_rng(0).permutation(X.shape[0])
    if issparse(X):
        return X[order[:k]].toarray()
    drawn = X[order[: 20 * k]]
    return drawn[np.sort(np.unique(drawn, axis=0, return_index=True)[1])[:k]].astype(np.float64)


def measure(library, contender, task, shape):
    def warm_timed(call):
        if library.startswith("kentron"):  # it loads each kernel when a fit first needs it
            call()
        return timed(call)

    X = datasets.load(shape.data, shape.dtype)
    if task in ("default", "minibatch", "stream"):
        runs = []
        while len(runs) < SEEDS and sum(run["seconds"] for run in runs) < 3 * PATIENCE:
            result, centers = warm_timed(getattr(contender, task)(X, shape.k, len(runs)))
            runs.append(result | {"sse": sum_of_squares(X, centers)})
        return {key: float(np.mean([run[key] for run in runs])) for key in runs[0]}
    start = distinct_start(X, shape.k)
    if task in ("lloyd", "cosine"):
        result, centers = warm_timed(getattr(contender, task)(X, start))
        return result | {"sse": sum_of_squares(X, centers)}
    X = X[:1] if task == "one" else X
    result, labels = warm_timed(contender.predict(X, start))
    return result | {"wrong": wrong_share(X, start, labels)}


def main(library, task, shape):
    warnings.simplefilter("ignore")
    result = measure(library, CONTENDERS[library](), task, Shape(*json.loads(shape)))
    print("\nresult", json.dumps(result), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
