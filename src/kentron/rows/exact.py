"""The float64 distances that define which centre is nearest."""

import numpy as np

from kentron.kernels.arrays import Doubles, Ints
from kentron.kernels.jit import helper
from kentron.kernels.lanes import fma, lane_sum, load, splat, store
from kentron.kernels.memory import skip, stack
from kentron.kernels.primitive import keep_rolled
from kentron.kernels.processor import DOUBLES

# Squared distances between these have lost nothing that matters to underflow or overflow.
SMALLEST, LARGEST = 2.0**-900, 2.0**1000
# Brings differences that fell outside that range back into it.
RESCUE = 2.0**600
LEAST_KEPT, MOST_KEPT = 2.0**-120, 2.0**90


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
def measure_four(
    point: Doubles, others: Doubles, listed: Ints, pitch: int, width: int, out: Doubles
) -> None:
    """out[:4] = the squared distances to four listed others. They count only where `in_range`."""
    a, b = skip(others, listed[0] * pitch), skip(others, listed[1] * pitch)
    c, d = skip(others, listed[2] * pitch), skip(others, listed[3] * pitch)
    to_a = to_b = to_c = to_d = 0.0
    f = 0
    if width >= DOUBLES:
        w = x = y = z = splat(0.0, DOUBLES)
        while f + DOUBLES <= width:
            own = load(point, f, DOUBLES)
            p, q = own - load(a, f, DOUBLES), own - load(b, f, DOUBLES)
            r, s = own - load(c, f, DOUBLES), own - load(d, f, DOUBLES)
            w, x, y, z, f = fma(p, p, w), fma(q, q, x), fma(r, r, y), fma(s, s, z), f + DOUBLES
        to_a, to_b, to_c, to_d = lane_sum(w), lane_sum(x), lane_sum(y), lane_sum(z)
    while f < width:
        keep_rolled()
        to_a, to_b = to_a + (point[f] - a[f]) ** 2, to_b + (point[f] - b[f]) ** 2
        to_c, to_d = to_c + (point[f] - c[f]) ** 2, to_d + (point[f] - d[f]) ** 2
        f += 1
    four = stack(np.float64, 4)
    four[0], four[1], four[2], four[3] = to_a, to_b, to_c, to_d
    store(out, 0, load(four, 0, 4))  # in one piece, or reading it so would stall


@helper
def in_range(squared: float) -> bool:
    return (squared > SMALLEST) & (squared < LARGEST)


@helper
def is_clearly_less(low: float, high: float, width: int) -> bool:
    """Whether squared distances, summed in any order, rank as the reference's would."""
    return in_range(high) & (low < high * (1 - (width + 8) * 2.0**-50))


@helper
def rescued_distance(a: Doubles, b: Doubles, width: int) -> tuple[float, float]:
    """`squared_distance` at a scale that keeps it in range, and that scale."""
    squared = scale = 1.0
    for attempt in range(2):
        squared = squared_distance(a, b, width, scale)
        if attempt or in_range(squared):
            break
        scale = RESCUE if squared < 1 else 1 / RESCUE
    return squared, scale


@helper
def distance(a: Doubles, b: Doubles, width: int) -> float:
    squared, scale = rescued_distance(a, b, width)
    return np.sqrt(squared) / scale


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
        if attempt or in_range(total):
            break
        rank, before, after = (-1, 1.0, RESCUE) if total < 1 else (1, 1 / RESCUE, 1.0)
    return rank, total


@helper
def compare(row: Doubles, a: Doubles, b: Doubles, width: int, to_a: float, to_b: float) -> int:
    """-1 if the reference finds centre a nearer to the row, 1 if centre b, and 0 for a tie.

    to_a and to_b come from `squared_distance`, and decide all but the closest calls.
    """
    if not is_clearly_less(min(to_a, to_b), max(to_a, to_b), width):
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


@helper
def kept_term(squared: float, slack: float) -> float:
    """A squared distance drawn into float32's range, and 0 only for a row on its centre."""
    return min(max(squared, LEAST_KEPT), MOST_KEPT) if squared > slack else 0.0
