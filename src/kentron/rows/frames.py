"""Chooses the coordinates in which rows are scored and summed."""

import math
from collections.abc import Callable

import numpy as np

from kentron.kernels.arrays import Doubles, round_up
from kentron.rows.source import RUN, Frame

SAMPLE_SIZE = 31


def frame_at(origin: Doubles, scale: float) -> Frame:
    offset = np.zeros(round_up(len(origin), RUN))
    np.multiply(origin, -scale, out=offset[: len(origin)])
    return Frame(scale, offset)


def spread_over(count: int) -> slice:
    """Selects about SAMPLE_SIZE of `count` rows, evenly."""
    return slice(None, None, count // (SAMPLE_SIZE + 1) + 1)


def scoring_frame(sample: Doubles) -> Frame:
    """Centre and scale typical rows, so that float32 holds them well.

    Only speed depends on it: a row that fits badly gets wide error bounds and is rechecked.
    """
    ordered = np.sort(sample, axis=0)
    ordered *= 0.25  # so that no difference overflows
    median, quarter = ordered[len(ordered) // 2], len(ordered) // 4
    spread = (ordered[-1 - quarter] - ordered[quarter]).max() or (ordered[-1] - ordered[0]).max()
    size = max(median.max(), -median.min())
    exponent = math.frexp(max(spread or size, size * 2.0**-900) or 1.0)[1] + 2
    return frame_at(4 * median, 2.0 ** -min(max(exponent, -1000), 1000))


def summing_frame(sample: Doubles, extent: Callable[[], tuple[Doubles, Doubles]]) -> Frame:
    """Keep sums from overflowing, and from losing a far-off column's few changing digits.

    A column is shifted only if that is exact for all rows, so `extent` has the last word.
    """
    sizes = np.abs(sample[0])
    scale = 1.0 if 0 < np.abs(sample).max() < 2.0**-500 else 2.0**-32
    far = np.abs(sample * 0.5 - sample[0] * 0.5).max(axis=0) < sizes * 2.0**-20
    if far.any():
        low, high = extent()
        far &= high * 0.5 - low * 0.5 < sizes * 0.125
    return frame_at(sample[0] * far, scale)
