"""Times every feature and some unlucky inputs, small and large, and prints Markdown.

    python benchmarks/corners.py [--tenfold] [WORD ...]

Words choose the cases whose names hold them. `--tenfold` compares Kentron's time and memory on each
large input with those on ten times the rows. Each side runs in a process of its own.
"""

import argparse
import contextlib
import json
import resource
import signal
import subprocess
import tempfile
import time
import warnings

import numpy as np
from corner_cases import CASES, Fit, tiny_fits
from markdown import duration, excess, geometric_mean, print_table, times
from measure import environment, interpreter, sum_of_squares, timed


def longest_deafness(call):
    """The longest time for which a signal, such as Ctrl-C's, would have gone unheard."""
    heard = [time.perf_counter()]
    signal.signal(signal.SIGALRM, lambda *_: heard.append(time.perf_counter()))
    signal.setitimer(signal.ITIMER_REAL, 0.01, 0.01)
    call()
    signal.setitimer(signal.ITIMER_REAL, 0)
    return float(np.diff([*heard, time.perf_counter()]).max())


def measure(case, ours, size, checked):
    call, rows = case.prepare(ours, *size), None
    if isinstance(call, Fit):
        call, rows = call
    deafness = ours and longest_deafness(call)  # and each kernel is loaded when first needed
    result, answer = timed(call)
    if isinstance(answer, subprocess.CompletedProcess):
        result["peak"] = 1024 * resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
    else:
        result["deafness"] = deafness
    if rows is not None and checked:
        centers = getattr(answer, "clustering_", answer)
        centers = centers.centers if ours else centers.cluster_centers_
        result["sse"] = sum_of_squares(rows if hasattr(rows, "nnz") else np.asarray(rows), centers)
    return result


def work(number, ours, sizes):
    warnings.simplefilter("ignore")
    case = CASES[number]
    for size in sizes:
        checked = tuple(size) in case.sizes
        with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
            print("\nresult", json.dumps(measure(case, ours, size, checked)), flush=True)


def apart(case, ours, sizes):
    jobs = json.dumps([CASES.index(case), ours, sizes])
    library = "kentron" if ours else case.peer
    command = [interpreter(library), __file__, "--work", jobs]
    lines = subprocess.check_output(command, env=environment(library), text=True).splitlines()
    return [json.loads(line[7:]) for line in lines if line.startswith("result ")]


def shape(size):
    return "{:,} x {:,}, k = {:,}".format(*size)


def against_peers(cases):
    ratios = []
    for case in cases:
        cells = [case.name, case.peer]
        results = (apart(case, ours, case.sizes) for ours in (True, False))
        for size, own, theirs in zip(case.sizes, *results, strict=True):
            ratios.append(theirs["seconds"] / own["seconds"])
            squares = f", {excess(theirs['sse'], own['sse'])}" if "sse" in own else ""
            cells += [shape(size), duration(own["seconds"]), f"**{times(ratios[-1])}**{squares}"]
        yield cells
    means = (f"**{times(geometric_mean(ratios[first::2]))}**" for first in (0, 1))
    yield [f"geometric mean: **{times(geometric_mean(ratios))}**", "", *(
        cell for mean in means for cell in ("", "", mean)
    )]  # fmt: skip


def tenfold(cases):
    for case in (case for case in cases if case.prepare is not tiny_fits):
        count, width, k = case.sizes[1]
        usual, larger = apart(case, True, [(count, width, k), (10 * count, width, k)])
        peaks = (f"{found['peak'] / 2**20:,.0f}" for found in (usual, larger))
        ratio = times(larger["seconds"] / usual["seconds"])
        wait = duration(larger["deafness"]) if "deafness" in larger else ""
        yield case.name, duration(larger["seconds"]), ratio, *peaks, wait


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("words", nargs="*", default=[""])
    parser.add_argument("--tenfold", action="store_true")
    parser.add_argument("--work", type=json.loads, help=argparse.SUPPRESS)
    given = parser.parse_args()
    cases = [case for case in CASES if any(word in case.name for word in given.words)]
    if given.work:
        work(*given.work)
    elif given.tenfold:
        header = ["work", "time", "as a multiple", "peak MiB before", "and now", "Ctrl-C waits"]
        print_table("Ten times the rows", header, tenfold(cases))
    else:
        header = ["work", "peer", "small", "Kentron", "the peer", "large", "Kentron", "the peer"]
        print_table("Every feature", header, against_peers(cases))


if __name__ == "__main__":
    main()
