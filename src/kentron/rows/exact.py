"""The float64 distances that define which centre is nearest."""

import numpy as np

from kentron.kernels.arrays import Doubles
from kentron.kernels.jit import helper
from kentron.kernels.lanes import fma, lane_sum, load, splat

# Squared distances between these have lost nothing that matters to underflow or overflow.
SMALLEST, LARGEST = 2.0**-900, 2.0**1000
# Brings differences that fell outside that range back into it.
RESCUE = 2.0**600


@helper
def squared_distance(a: Doubles, b: Doubles, width: int, scale: float) -> float:
    """|scale * (a - b)| squared, summed in whatever order is fast."""
    before, after = min(scale, 1.0), max(scale, 1.0)  # so that neither step overflows
    total, f = 0.0, 0
    if width >= 8:
        even = odd = splat(0.0, 8)
        while f + 8 <= width:
            gap = fma(load(a, f, 8), before, load(b, f, 8) * -before) * after
            even, odd = odd, fma(gap, gap, even)
            f += 8
        total = lane_sum(even + odd)
    for tail in range(width & 7):
        gap_at = (a[f + tail] * before - b[f + tail] * before) * after
        total += gap_at * gap_at
    return total


@helper
def _ordered_distance(a: Doubles, b: Doubles, width: int, scale: float) -> float:
    """The reference's sum: in column order, with no fused multiply-add."""
    before, after, total = min(scale, 1.0), max(scale, 1.0), 0.0
    for f in range(width):
        gap = (a[f] * before - b[f] * before) * after
        total += gap * gap
    return total


@helper
def compare(row: Doubles, a: Doubles, b: Doubles, width: int, to_a: float, to_b: float) -> int:
    """-1 if the reference finds centre a nearer to the row, 1 if centre b, and 0 for a tie.

    to_a and to_b come from `squared_distance`, and decide all but the closest calls.
    """
    low, high = min(to_a, to_b), max(to_a, to_b)
    if not (SMALLEST < high < LARGEST and low < high * (1 - (width + 8) * 2.0**-50)):
        scale = 1.0
        for _ in range(2):
            to_a = _ordered_distance(row, a, width, scale)
            to_b = _ordered_distance(row, b, width, scale)
            low = min(to_a, to_b)
            if SMALLEST < low < LARGEST:
                break
            scale = RESCUE if low < 1 else 1 / RESCUE
    return -1 if to_a < to_b else 1 if to_a > to_b else 0


@helper
def is_finite(row: Doubles, width: int) -> bool:
    f = 0
    while f < width and -np.inf < row[f] < np.inf:
        f += 1
    return f == width
