"""Times Kentron beside scikit-learn, intelex, faiss and superkmeans, and checks the answers.

    python benchmarks/speed.py [--headline] [SECTION ...]

It prints a Markdown table for each section, and `lloyd` on the whole grid draws
docs/images/speed.png. Each library runs in a process of its own.
"""

import argparse
from pathlib import Path

import datasets
from markdown import duration, excess, geometric_mean, print_table, times
from measure import Shape, in_own_process
from shapes import GRID, HEADLINE

CHART = Path(__file__).parents[1] / "docs" / "images" / "speed.png"
LLOYD_PEERS = ["scikit-learn", "elkan", "intelex", "faiss", "faiss super", "superkmeans"]
PREDICT_PEERS = ["scikit-learn", "intelex", "faiss", "superkmeans"]
MATCHED = {"faiss": "kentron quick", "superkmeans": "kentron rough"}  # peers that subsample
LARGE = 50_000  # rows
MIB = 2**20


def label(shape):
    count, width = datasets.load(shape.data).shape
    return f"{shape.data}, {count:,} x {width:,} {shape.dtype}, k = {shape.k:,}"


def large(shapes):
    return [shape for shape in shapes if datasets.load(shape.data).shape[0] >= LARGE]


def compared(task, shapes, libraries):
    """Each shape, and the results of the libraries that can run it.

    They take turns on each shape, so that a slow spell of the machine weighs on all alike.
    """
    for shape in shapes:
        results = {library: in_own_process(library, task, shape) for library in libraries}
        yield shape, {name: found for name, found in results.items() if found}


def against_fastest(results):
    """The fastest peer's name, and its time as a multiple of ours."""
    name = min(results.keys() - {"kentron"}, key=lambda peer: results[peer]["seconds"])
    return name, results[name]["seconds"] / results["kentron"]["seconds"]


def memory_use(shape, result):
    X = datasets.load(shape.data, shape.dtype)
    allowed = max(X.nbytes / 2 + 32 * len(X), 16 * MIB)
    return f"{result['peak'] / MIB:.0f} of {allowed / MIB:.0f}"


def lloyd(shapes):
    lines, ratios = [], []
    for shape, results in compared("lloyd", shapes, ["kentron", *LLOYD_PEERS]):
        ours, scikit = results["kentron"], results["scikit-learn"]
        name, ratio = against_fastest(results)
        ratios.append(ratio)
        lines.append([
            label(shape), duration(ours["seconds"]), name, f"**{times(ratio)}**",
            times(scikit["seconds"] / ours["seconds"]), excess(scikit["sse"], ours["sse"]),
            memory_use(shape, ours),
        ])  # fmt: skip
    lines.append(["geometric mean", "", "", f"**{times(geometric_mean(ratios))}**", "", "", ""])
    header = ["shape", "Kentron", "fastest peer", "its time", "scikit-learn's time"]
    print_table("25 Lloyd iterations", [*header, "its sum of squares", "peak MiB"], lines)
    if shapes == GRID:
        draw_chart(list(map(label, shapes)), ratios)


def draw_chart(labels, ratios):
    from matplotlib.figure import Figure

    figure = Figure(figsize=(9, 6.5), layout="constrained")
    ax = figure.add_subplot()
    ratios, labels = zip(*sorted(zip(ratios, labels, strict=True)), strict=True)
    bars = ax.barh(labels, [ratio - 1 for ratio in ratios], left=1, color="#0072b2")
    ax.bar_label(bars, list(map(times, ratios)), padding=3)
    ax.set(xscale="log", xlim=(0.8, 1.5 * max(ratios)), ylim=(-0.7, len(ratios) - 0.3))
    ax.set_xticks([1, 3, 10, 30], ["1x", "3x", "10x", "30x"])
    ax.set_xlabel("the fastest peer's time, as a multiple of Kentron's")
    ax.spines[["top", "right"]].set_visible(False)
    figure.suptitle("25 Lloyd iterations from one start")
    figure.savefig(CHART, dpi=100)


def default(shapes):
    peers = ["scikit-learn", *MATCHED]
    lines, quick_lines, ratios = [], [], []
    for shape, results in compared(
        "default", large(shapes), ["kentron", *MATCHED.values(), *peers]
    ):
        ours = results["kentron"]
        ratios.append(results["scikit-learn"]["seconds"] / ours["seconds"])
        squares = [
            excess(results[peer]["sse"], ours["sse"]) if peer in results else "" for peer in peers
        ]
        figures = duration(ours["seconds"]), f"**{times(ratios[-1])}**", *squares
        lines.append([label(shape), *figures, memory_use(shape, ours)])
        quick_lines.append([label(shape)])
        for peer, setting in MATCHED.items():
            own, theirs = results[setting], results.get(peer)
            if theirs:
                ratio = times(theirs["seconds"] / own["seconds"])
            verdict = f"**{ratio}**, {excess(theirs['sse'], own['sse'])}" if theirs else ""
            quick_lines[-1] += duration(own["seconds"]), verdict
    lines.append(["geometric mean", "", f"**{times(geometric_mean(ratios))}**", "", "", "", ""])
    header = ["shape", "Kentron", "scikit-learn's time", "its sum of squares", "faiss's"]
    print_table("The default fit", [*header, "superkmeans's", "peak MiB"], lines)
    header = ["shape", "quick", "faiss's time and sum of squares", "rough", "superkmeans's"]
    print_table("Quicker settings", header, quick_lines)


def predict(shapes):
    shapes, lines = large(shapes), []
    single = dict(compared("one", shapes, ["kentron", "scikit-learn"]))
    for shape, results in compared("predict", shapes, ["kentron", *PREDICT_PEERS]):
        ours, one = results["kentron"], single[shape]
        assert ours["wrong"] == one["kentron"]["wrong"] == 0, f"wrong labels on {shape}"
        name, ratio = against_fastest(results)
        lines.append([
            label(shape), duration(ours["seconds"]), name, f"**{times(ratio)}**",
            duration(one["kentron"]["seconds"]), times(against_fastest(one)[1]),
        ])  # fmt: skip
    header = ["shape", "all rows", "fastest peer", "its time", "one row", "scikit-learn's time"]
    print_table("predict", header, lines)


def features(_):
    sentences = [Shape("sentences", "float32", k) for k in (100, 1024)]
    streamed = [*HEADLINE[:4], HEADLINE[5], sentences[0]]
    work = [
        ("cosine", "cosine, 25 iterations", sentences, "faiss"),
        (
            "lloyd",
            "sparse, 25 iterations",
            [Shape("tf-idf", "float64", k) for k in (20, 500)],
            "scikit-learn",
        ),
        ("minibatch", "`MiniBatchKMeans.fit`", streamed, "scikit-learn"),
        ("stream", "`partial_fit`, 100 batches of 1,024", streamed, "scikit-learn"),
    ]
    lines = []
    for task, title, shapes, peer in work:
        for shape, results in compared(task, shapes, ["kentron", peer]):
            ours = results["kentron"]
            figures = (
                f"**{times(against_fastest(results)[1])}**",
                excess(results[peer]["sse"], ours["sse"]),
            )
            lines.append([title, label(shape), duration(ours["seconds"]), peer, *figures])
    for shape, results in compared("lloyd", sentences, ["kentron"]):
        seconds = duration(results["kentron"]["seconds"])
        lines.append(["Euclidean, 25 iterations", label(shape), seconds, "", "", ""])
    print_table(
        "Features", ["work", "shape", "Kentron", "peer", "its time", "its sum of squares"], lines
    )


def avx2(_):
    lines = []
    for shape, results in compared("lloyd", HEADLINE, ["kentron", "kentron avx2"]):
        lines.append([label(shape), *(duration(found["seconds"]) for found in results.values())])
    print_table(
        "25 Lloyd iterations on narrower kernels", ["shape", "this processor", "AVX2"], lines
    )


SECTIONS = {section.__name__: section for section in (lloyd, default, predict, features, avx2)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("sections", nargs="*", help=f"among {', '.join(SECTIONS)}; all by default")
    parser.add_argument("--headline", action="store_true", help="seven shapes, not the whole grid")
    arguments = parser.parse_args()
    for name in arguments.sections or SECTIONS:
        SECTIONS[name](HEADLINE if arguments.headline else GRID)
