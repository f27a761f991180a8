"""Prints the benchmarks' tables."""

from itertools import chain

import numpy as np


def print_table(title, header, lines):
    print(f"\n### {title}\n")
    for line in chain([header, ["---"] * len(header)], lines):
        print("|", " | ".join(map(str, line)), "|", flush=True)


def duration(seconds):
    unit, factor = ("s", 1) if seconds >= 1 else ("ms", 1e3) if seconds >= 1e-3 else ("µs", 1e6)
    return f"{three_digits(seconds * factor)} {unit}"


def times(ratio):
    return f"{ratio:.1f}x" if ratio < 20 else f"{ratio:,.0f}x"


def three_digits(value):
    return f"{value:.0f}" if value >= 99.95 else f"{value:#.3g}"


def excess(value, base):
    return f"{value / base - 1:+.2%}".replace("-0.00", "+0.00")


def geometric_mean(values):
    return float(np.exp(np.mean(np.log(values))))
