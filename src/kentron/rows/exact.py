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
def rescued_distance(a: Doubles, b: Doubles, width: int) -> tuple[float, float]:
    """`squared_distance` at a scale that keeps it in range, and that scale."""
    squared = scale = 1.0
    for attempt in range(2):
        squared = squared_distance(a, b, width, scale)
        if attempt or SMALLEST < squared < LARGEST:
            break
        scale = RESCUE if squared < 1 else 1 / RESCUE
    return squared, scale


@helper
def reference_distance(a: Doubles, b: Doubles, width: int) -> tuple[int, float]:
    """The reference's sum: in column order, with no fused multiply-add.

    It comes after a rank, -1 if it had to be scaled up and 1 if down, so that pairs compare.
    """
    rank, before, after, total = 0, 1.0, 1.0, 0.0
    for attempt in range(2):
        total = 0.0
        for f in range(width):
            gap = (a[f] * before - b[f] * before) * after
            total += gap * gap
        if attempt or SMALLEST < total < LARGEST:
            break
        rank, before, after = (-1, 1.0, RESCUE) if total < 1 else (1, 1 / RESCUE, 1.0)
    return rank, total


@helper
def compare(row: Doubles, a: Doubles, b: Doubles, width: int, to_a: float, to_b: float) -> int:
    """-1 if the reference finds centre a nearer to the row, 1 if centre b, and 0 for a tie.

    to_a and to_b come from `squared_distance`, and decide all but the closest calls.
    """
    low, high = min(to_a, to_b), max(to_a, to_b)
    if not (SMALLEST < high < LARGEST and low < high * (1 - (width + 8) * 2.0**-50)):
        rank_a, to_a = reference_distance(row, a, width)
        rank_b, to_b = reference_distance(row, b, width)
        if rank_a != rank_b:
            return -1 if rank_a < rank_b else 1
    return -1 if to_a < to_b else 1 if to_a > to_b else 0


@helper
def is_finite(row: Doubles, width: int) -> bool:
    f = 0
    while f < width and -np.inf < row[f] < np.inf:
        f += 1
    return f == width
