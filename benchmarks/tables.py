"""Times `kentron fit` against the pandas and scikit-learn script for the same steps.

    python benchmarks/tables.py [--rows 5000000] [--mall ../shared/data/tables/Mall_Customers.csv]

Each run is a whole process. Both sides read the file, keep the numeric columns, fill gaps with
the median, take logarithms of skewed amounts, standardise, cluster and print each segment's
means. In the "labelled" rows they also write the file back with a cluster column.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

MALL = Path(__file__).parents[2] / "shared/data/tables/Mall_Customers.csv"
PATIENCE = 6.0  # seconds; a longer run varies little, so it is not repeated

KINDS = {"csv": "csv", "xlsx": "excel", "parquet": "parquet"}  # as pandas names them

STEPS = """
import numpy as np
import pandas as pd
from sklearn.cluster import KMeans
from sklearn.preprocessing import StandardScaler

def segment(frame, k):
    numbers = frame.select_dtypes("number").drop(columns="CustomerID", errors="ignore")
    X = numbers.fillna(numbers.median())
    skewed = X.columns[(X.skew() > 1) & (X.min() >= 0)]
    X[skewed] = np.log1p(X[skewed])
    X = StandardScaler().fit_transform(X)
    frame["cluster"] = KMeans(k, random_state=0).fit_predict(X)
    return frame["cluster"].value_counts(), numbers.groupby(frame["cluster"]).mean()
"""
SCRIPT = f"""{STEPS}
import sys

path, k, *output = sys.argv[1:]
kind = {KINDS}[path.rpartition(".")[2]]
frame = getattr(pd, "read_" + kind)(path)
print(*segment(frame, int(k)))
if output:
    getattr(frame, "to_" + kind)(output[0], index=False)
"""

# Eight groups in 20 columns, of which five are skewed amounts and one has gaps.
GENERATOR = """
import sys
import numpy as np
import polars as pl

path, count = sys.argv[1], int(sys.argv[2])
rng = np.random.default_rng(0)
X = 2 * rng.normal(size=(8, 20))[rng.integers(8, size=count)] + rng.normal(size=(count, 20))
X[:, :5] = 100 * np.exp(X[:, :5] / 2)
X[rng.random(count) < 0.01, 7] = np.nan
pl.DataFrame(X.round(4), list("abcdefghijklmnopqrst")).fill_nan(None).write_csv(path)
"""


def run(arguments, environment):
    """The seconds and the peak memory, in bytes, of one process."""
    start = time.perf_counter()
    command = [sys.executable, *map(str, arguments)]
    process = subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"failed: {command}")
    return time.perf_counter() - start, usage.ru_maxrss * 1024


def best(arguments, environment):
    runs = []
    while len(runs) < 3 and sum(seconds for seconds, _ in runs) < PATIENCE:
        runs.append(run(arguments, environment))
    return min(runs)


def commands(path, k, output):
    ours = ["-m", "kentron", "fit", path, "-k", k, *(["-o", output] if output else [])]
    return ours, ["-c", SCRIPT, path, k, *([output] if output else [])]


def compare(name, path, k, output, environment):
    (ours, our_peak), (theirs, their_peak) = (
        best(command, environment) for command in commands(path, k, output)
    )
    print(
        f"| {name} | {ours:.2f} s, {our_peak / 1e6:,.0f} MB "
        f"| {theirs:.2f} s, {their_peak / 1e6:,.0f} MB | {theirs / ours:.1f}x |",
        flush=True,
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--rows", type=int, default=5_000_000)
    parser.add_argument("--mall", type=Path, default=MALL)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        small, large, output = folder / "small.csv", folder / "large.csv", folder / "out.csv"
        # Both sides get their best BLAS, and compiled bytecode as pip would leave it.
        unwanted = "OPENBLAS_", "PYTHONDONTWRITEBYTECODE"
        environment = {key: v for key, v in os.environ.items() if not key.startswith(unwanted)}
        environment.setdefault("PYTHONPYCACHEPREFIX", str(folder / "bytecode"))
        run(["-c", GENERATOR, small, 200_000], environment)
        run(["-c", GENERATOR, large, given.rows], environment)
        for command in commands(small, 8, output):  # compiles the kernels and the bytecode
            run(command, environment)

        print("| work | kentron | pandas and scikit-learn | ratio |\n|---|---|---|---|")
        if given.mall.exists():
            run(commands(given.mall, 5, output)[0], environment)
            compare("Mall_Customers, k = 5, labelled", given.mall, 5, output, environment)
        size = f"{given.rows:,} x 20, k = 8"
        compare(size, large, 8, None, environment)
        compare(f"{size}, labelled", large, 8, output, environment)
        print(f"\nkentron --help: {best(['-m', 'kentron', '--help'], environment)[0]:.2f} s")


if __name__ == "__main__":
    main()
