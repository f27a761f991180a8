"""Times size limits and `nearest`, and prints Markdown.

python benchmarks/limits.py [equal] [capped] [nearest]
"""

import argparse
import json
import subprocess

import datasets
import numpy as np
from markdown import print_table
from measure import distinct_start, environment, interpreter, timed

EQUAL_ROWS, EQUAL_WIDTH, EQUAL_K = 20_000, 16, 50
EQUAL = {"kentron, default": None, "kentron, same start, effort=1": 1, "kentron, same start": 0}
CAPPED_ROWS, CAPPED_WIDTH, CAPPED_K = 1_000_000, 32, 1000
CAPPED = [("blobs", "default"), ("normal", "lloyd"), ("blobs", "lloyd")]
NEAREST = [("normal-32", 1000), ("sift", 100), ("sentences", 1024), ("fashion-mnist", 256)]
NEIGHBOURS, ITERATIONS = 10, 25


def sum_about_means(X, labels):
    parts = (X[labels == cluster].astype(np.float64) for cluster in np.unique(labels))
    return float(sum(((part - part.mean(axis=0)) ** 2).sum() for part in parts))


def equal(library):
    X = datasets.normal(EQUAL_ROWS, EQUAL_WIDTH).astype(np.float64)
    start, size = distinct_start(X, EQUAL_K), EQUAL_ROWS // EQUAL_K
    if library == "k-means-constrained":
        from k_means_constrained import KMeansConstrained

        model = KMeansConstrained(EQUAL_K, size, size, init=start, n_init=1)
    else:
        from kentron import KMeans

        options = {} if EQUAL[library] is None else {"init": start, "effort": EQUAL[library]}
        model = KMeans(EQUAL_K, min_size=size, max_size=size, **options)
        model.fit(X)  # compiles
    result, labels = timed(lambda: model.fit(X).labels_)
    assert (np.bincount(labels) == size).all()
    return result | {"sse": sum_about_means(X, labels)}


def capped(library, data, task):
    import kentron

    shape = CAPPED_ROWS, CAPPED_WIDTH
    X = datasets.normal(*shape) if data == "normal" else datasets.blobs(*shape, 200)
    options = {}
    if task == "lloyd":
        options = {"init": distinct_start(X, CAPPED_K), "max_iter": ITERATIONS, "tol": 0}
    kentron.fit(X[:30_000], CAPPED_K, max_size=31, **options | {"max_iter": 4})  # compiles
    most = CAPPED_ROWS // CAPPED_K * 5 // 4
    free, _ = timed(lambda: kentron.fit(X, CAPPED_K, **options))
    limited, held = timed(lambda: kentron.fit(X, CAPPED_K, max_size=most, **options))
    assert held.sizes.max() <= most
    return free["seconds"], limited["seconds"], int((held.sizes == most).sum())


def nearest(library, data, k):
    import kentron

    X = datasets.load(data, "float32")
    result = kentron.fit(X, k, init=distinct_start(X, k), max_iter=3)
    if library == "faiss":
        import faiss

        index = faiss.IndexFlatL2(X.shape[1])
        index.add(np.float32(result.centers))
        return timed(lambda: index.search(X, NEIGHBOURS))[0]["seconds"]
    result.nearest(X, NEIGHBOURS)  # compiles
    return timed(lambda: result.nearest(X, NEIGHBOURS))[0]["seconds"]


def apart(task, library, *args):
    """The result of task(library, *args), from a process of its own."""
    command = [interpreter(library), __file__, "--run", json.dumps([task.__name__, library, *args])]
    done = subprocess.run(command, env=environment(library), stdout=subprocess.PIPE, check=True)
    return json.loads(done.stdout.splitlines()[-1])


def equal_lines():
    peer = apart(equal, "k-means-constrained")
    ours = {name: apart(equal, name) for name in EQUAL}
    for name, found in ({"k-means-constrained": peer} | ours).items():
        speed = f"{peer['seconds'] / found['seconds']:.0f}x"
        yield name, f"{found['seconds']:.2f}", speed, f"{found['sse']:,.1f}"


def capped_lines():
    for data, task in CAPPED:
        free, limited, full = apart(capped, "kentron", data, task)
        fit = "default" if task == "default" else f"{ITERATIONS} iterations from random rows"
        yield data, fit, f"{free:.2f}", f"{limited:.2f}", f"{limited / free:.2f}", full


def nearest_lines():
    for data, k in NEAREST:
        ours, theirs = (apart(nearest, library, data, k) for library in ("kentron", "faiss"))
        yield data, k, f"{ours:.4f}", f"{theirs:.4f}", f"{theirs / ours:.1f}x"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", default=["equal", "capped", "nearest"])
    parser.add_argument("--run", type=json.loads, help=argparse.SUPPRESS)
    given = parser.parse_args()
    if given.run:
        task, *args = given.run
        print(json.dumps(globals()[task](*args)))
        return
    if "equal" in given.tables:
        title = f"Equal sizes: normal {EQUAL_ROWS:,} x {EQUAL_WIDTH}, k = {EQUAL_K}"
        header = "library", "seconds", "speed", "sum of squares"
        print_table(title, header, equal_lines())
    if "capped" in given.tables:
        title = f"max_size at 1.25 times the mean: {CAPPED_ROWS:,} x {CAPPED_WIDTH}, k = {CAPPED_K}"
        header = "data", "fit", "free, seconds", "limited, seconds", "ratio", "full clusters"
        print_table(title, header, capped_lines())
    if "nearest" in given.tables:
        header = "data", "k", "kentron, seconds", "faiss flat, seconds", "speed"
        print_table(f"The {NEIGHBOURS} nearest centres", header, nearest_lines())


if __name__ == "__main__":
    main()
