"""Measures the quality of Kentron's clusters, and its time, beside other libraries.

    python benchmarks/quality.py [SECTION ...]

It prints a Markdown table for each section, and `chart` writes docs/images/quality.png.
Each library runs in a process of its own, and every sum of squares is recomputed in float64.
"""

import argparse
import csv
import functools
import json
import subprocess
import sys
import time
import warnings
from pathlib import Path

import datasets
import numpy as np
from markdown import print_table
from measure import environment, sum_of_squares
from scipy.spatial.distance import cdist

CHART = Path(__file__).parents[1] / "docs" / "images" / "quality.png"
SEEDS, BLOB_SEEDS = 5, 20
OPTIMAL = 1e-4
BLOB_SETS = ["s1", "s2", "s3", "s4", "a1", "a2", "a3", "unbalance", "d31"]
REAL_SETS = [("quality", "pendigits"), ("quality", "letter"), ("speed", "sift10k")]
KS = range(2, 61)
# Silhouettes take quadratic time, so scikit-learn's loop gets only some of the smaller sets.
LOOPED_SETS = ["s1", "s4", "a1", "d31", "ruspini"]
NOISES = [(200, 2), (200, 10), (5000, 2), (5000, 10), (5000, 50)]

# A method is a library and its options.
KENTRON = "kentron", {}
SCIKIT = "scikit-learn", {}
RESTARTS = "scikit-learn", {"n_init": 10}
BREATHING = "bkmeans", {}


def name_of(method):
    library, options = method
    return library + "".join(f", {name}={value}" for name, value in options.items())


# What runs in each library's own process.


def fitter(library, options):
    """A function of (X, k, seed) that gives the centres."""
    if library == "kentron":
        import kentron

        return lambda X, k, seed: kentron.fit(X, k, random_state=seed, **options).centers
    if library == "ckmeans":
        from ckmeans import ckmeans

        return lambda X, k, seed: np.array([[run.mean()] for run in ckmeans(X[:, 0], k)])
    if library == "bkmeans":
        from bkmeans import BKMeans as Model
    else:
        from sklearn.cluster import KMeans as Model
    return lambda X, k, seed: (
        Model(n_clusters=k, random_state=seed, **options).fit(X).cluster_centers_
    )


@functools.cache
def rows_of(folder, name):
    X = datasets.published(folder, name) if folder else datasets.load(name, "float64")
    return X.astype(np.float64)


def clocked(call, *args):
    start = time.perf_counter()
    answer = call(*args)
    return time.perf_counter() - start, answer


def fits(library, options, problems, seeds):
    """For each problem, each seed's seconds, sum of squares and centres."""
    fit, results = fitter(library, options), []
    for folder, name, k in problems:
        X = rows_of(folder, name)
        # Kentron loads each kernel when a fit first needs it, so all its fits are warmed up.
        for seed in range(seeds if library == "kentron" else int(not results)):
            fit(X, k, seed)
        seconds, centers = zip(*(clocked(fit, X, k, seed) for seed in range(seeds)), strict=True)
        sums = [sum_of_squares(X, found) for found in centers]
        results.append({"seconds": seconds, "sse": sums, "centers": np.array(centers).tolist()})
    return results


def best_silhouette(X, ks):
    from sklearn.cluster import KMeans
    from sklearn.metrics import silhouette_score

    return max(ks, key=lambda k: silhouette_score(X, KMeans(k, random_state=0).fit_predict(X)))


def best_merit(X, ks):
    import kentron

    return kentron.choose_k(X, ks).best


def choices(library, names):
    """For each set, the seconds and the chosen k."""
    choose = best_merit if library == "kentron" else best_silhouette
    for name in names if library == "kentron" else names[-1:]:  # to warm up
        choose(rows_of("quality", name), KS)
    return [clocked(choose, rows_of("quality", name), KS) for name in names]


def apart(task, library, *args):
    """task(library, *args) in a new process."""
    command = [sys.executable, __file__, "--task", json.dumps([task.__name__, library, *args])]
    done = subprocess.run(command, env=environment(library), stdout=subprocess.PIPE, check=True)
    return json.loads(done.stdout.splitlines()[-1])


# The sections.


def best_known(wanted):
    with (datasets.DATA / "quality" / "best_known.csv").open(encoding="utf-8") as file:
        return [row for row in csv.DictReader(file) if wanted(row)]


def gaps(method, known):
    """Each problem's excess over the best known, averaged over seeds; and the seconds for all."""
    problems = [("quality", row["dataset"], int(row["k"])) for row in known]
    results = apart(fits, *method, problems, SEEDS)
    found = np.array([np.mean(result["sse"]) for result in results])
    excess = found / [float(row["sse"]) for row in known] - 1
    return np.maximum(excess, 0), sum(np.mean(result["seconds"]) for result in results)


def chart():
    known = best_known(lambda row: int(row["k"]) >= 10 and row["dataset"] != "pla85900")
    methods = [("kentron", {"effort": 0}), KENTRON, ("kentron", {"effort": 4})]
    methods += [SCIKIT, RESTARTS, BREATHING]
    results = [(method, *gaps(method, known)) for method in methods]
    print_table(
        f"Gap above the best known sum of squares, on {len(known)} problems",
        ["method", "mean gap", "worst", "seconds for all"],
        [
            [name_of(method), f"{gap.mean():.2%}", f"{gap.max():.1%}", f"{seconds:.2f}"]
            for method, gap, seconds in results
        ],
    )
    draw(results, len(known))


def draw(results, count):
    from matplotlib.figure import Figure

    figure = Figure((7.5, 4.5), layout="constrained")
    ax = figure.add_subplot(xscale="log")
    colors = {"kentron": "#0072B2", "scikit-learn": "#D55E00", "bkmeans": "#009E73"}
    for library, color in colors.items():
        own = [(m, seconds, 100 * gap.mean()) for m, gap, seconds in results if m[0] == library]
        ax.plot(*list(zip(*own, strict=True))[1:], "o-", color=color, linewidth=1)
        for method, *point in own:
            text = name_of(method).replace(", ", "\n") + "\ndefault" * (not method[1])
            ax.annotate(text, point, (5, 5), textcoords="offset points", color=color)
    ax.margins(x=0.2, y=0.15)
    ax.set(xlabel=f"seconds for all {count} problems", ylabel="mean gap above the best known")
    ax.set(ylim=(0, None), title="Lower is better, and left is faster")
    ax.xaxis.set_major_formatter("{x:g}")
    ax.yaxis.set_major_formatter("{x:g}%")
    ax.spines[["top", "right"]].set_visible(False)
    figure.savefig(CHART, dpi=110)


def proven():
    known, rows = best_known(lambda row: row["proven"] == "yes"), []
    for method in ("kentron", {"effort": 100}), KENTRON, RESTARTS, BREATHING:
        gap, seconds = gaps(method, known)
        rows.append([name_of(method), (gap <= OPTIMAL).sum(), f"{gap.max():.2%}", f"{seconds:.2f}"])
    headings = ["method", "optimal", "worst gap", "seconds for all"]
    print_table(f"The {len(known)} problems with a proven optimum", headings, rows)


def true_centers(name):
    return np.load(datasets.DATA / "quality" / f"{name}.npz")["centers"]


def matches(centers, truth):
    """Whether the centroid index is 0: each centre of either set is the nearest to some other."""
    distances = cdist(centers, truth)
    return all(len(set(distances.argmin(axis=axis))) == len(truth) for axis in (0, 1))


def blobs():
    names, methods = [*BLOB_SETS, "birch1", "birch2"], [KENTRON, SCIKIT]
    truths = [true_centers(name) for name in names]
    problems = [("quality", name, len(truth)) for name, truth in zip(names, truths, strict=True)]
    rows = [[name, k] for _, name, k in problems]
    for method in methods:
        results = apart(fits, *method, problems, BLOB_SEEDS)
        for row, result, truth in zip(rows, results, truths, strict=True):
            row.append(sum(matches(centers, truth) for centers in result["centers"]))
    title = f"Seeds, of {BLOB_SEEDS}, in which every true cluster has its own centre"
    print_table(title, ["data", "k", *map(name_of, methods)], rows)


def against(peer, problems, title):
    """A table of Kentron's mean sum of squares and time, as ratios to the peer's."""
    ours, theirs = (apart(fits, *method, problems, SEEDS) for method in (KENTRON, peer))
    rows, ratios, times = [], [], []
    for (_, name, k), our, their in zip(problems, ours, theirs, strict=True):
        ratios.append(np.mean(our["sse"]) / np.mean(their["sse"]))
        times.append([np.mean(our["seconds"]), np.mean(their["seconds"])])
        rows.append([name, k, f"{ratios[-1]:.6f}", *speed_cells(*times[-1])])
    if len(rows) > 1:
        rows.append(["all", "", f"{np.mean(ratios):.6f}", *speed_cells(*np.sum(times, axis=0))])
    headings = ["data", "k", "ratio of sums of squares", "kentron, s", f"{name_of(peer)}, s"]
    print_table(title, [*headings, "speed-up"], rows)


def speed_cells(ours, theirs):
    return f"{ours:.3f}", f"{theirs:.3f}", f"{theirs / ours:.1f}x"


def real():
    problems = [(*place, k) for place in REAL_SETS for k in (10, 100)]
    against(RESTARTS, problems, "Real data, against ten restarts")


def column():
    against(("ckmeans", {}), [(None, "normal-1", 16)], "One column of a million rows")


def choosing():
    truths = {name: len(true_centers(name)) for name in BLOB_SETS} | {"ruspini": 4}
    ours = dict(zip(truths, apart(choices, "kentron", list(truths)), strict=True))
    theirs = dict(zip(LOOPED_SETS, apart(choices, "scikit-learn", LOOPED_SETS), strict=True))
    rows = []
    for name, (seconds, best) in ours.items():
        cells = [f"{seconds:.3f}", "", "", ""]
        if name in theirs:
            cells = [*speed_cells(seconds, theirs[name][0]), theirs[name][1]]
        rows.append([name, truths[name], best, *cells])
    totals = [sum(results[name][0] for name in theirs) for results in (ours, theirs)]
    rows.append([f"the {len(theirs)} compared", "", "", *speed_cells(*totals), ""])
    headings = ["data", "true k", "choose_k", "kentron, s", "scikit-learn, s", "speed-up"]
    print_table(f"Choosing k from {KS[0]} to {KS[-1]}", [*headings, "best silhouette"], rows)


def noise():
    import kentron

    rng = np.random.default_rng(0)
    makers = rng.standard_normal, rng.random
    rows = [
        [*shape, *(kentron.choose_k(make(shape), KS).weak_structure for make in makers)]
        for shape in NOISES
    ]
    print_table("`weak_structure` on noise", ["rows", "columns", "normal", "uniform"], rows)


SECTIONS = {run.__name__: run for run in (chart, proven, blobs, real, column, choosing, noise)}
TASKS = {task.__name__: task for task in (fits, choices)}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("sections", nargs="*", help=f"any of: {', '.join(SECTIONS)} (default: all)")
    parser.add_argument("--task", type=json.loads, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.task:
        warnings.simplefilter("ignore")
        name, *args = arguments.task
        print(f"\n{json.dumps(TASKS[name](*args))}")
        return
    if unknown := set(arguments.sections) - set(SECTIONS):
        parser.error(f"no section is called {unknown.pop()!r}. Use: {', '.join(SECTIONS)}")
    for name in arguments.sections or SECTIONS:
        SECTIONS[name]()


if __name__ == "__main__":
    main()
