"""Chooses the coordinates in which rows are scored and summed."""

import functools
import math
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from kentron.kernels.arrays import Doubles, round_up
from kentron.rows.source import Frame
from kentron.rows.stored import RUN


@functools.lru_cache(maxsize=16)
def plain_frame(pitch: int, scale: float = 1.0) -> Frame:
    return Frame(scale, np.zeros(pitch), np.zeros(pitch, np.float32))


def frame_at(origin: Doubles, scale: float, in_float32: bool = False) -> Frame:
    pitch = round_up(len(origin), RUN)
    offset, offset32 = np.zeros(pitch), np.zeros(pitch, np.float32)
    np.multiply(origin, -scale, out=offset[: len(origin)])
    if in_float32:  # so that rows and centres are shifted by exactly the same
        offset32[:] = offset
        offset[:] = offset32
    return Frame(scale, offset, offset32)


def spread_over(count: int, size: int) -> slice:
    """Selects about `size` of `count` rows, evenly."""
    return slice(None, None, count // (size + 1) + 1)


def scoring_frame(sample: Doubles, in_float32: bool, more: Iterable[Doubles] | None) -> Frame:
    """Centre and scale typical rows, so that float32 holds them well.

    Only speed depends on it: a row that fits badly gets wide error bounds and is rechecked.
    Integer codes gain from short centres, and so from `more` rows, which place the middle better.
    """
    ordered = np.sort(sample, axis=0)
    middle, quarter = ordered[len(ordered) // 2], len(ordered) // 4
    quartered = ordered * 0.25  # so that no difference overflows
    spread = (quartered[-1 - quarter] - quartered[quarter]).max()
    spread = spread or (quartered[-1] - quartered[0]).max()
    size, limit = float(np.abs(middle).max()), 100 if in_float32 else 1000
    exponent = math.frexp(max(float(spread) or size, size * 2.0**-limit) or 1.0)[1] + 2
    if more is not None and abs(exponent) < 90 and size < 2.0**900:
        middle = _clipped_mean(more, ordered[1], ordered[-2], middle)
    return frame_at(middle, 2.0 ** -min(max(exponent, -limit - 20), limit + 20), in_float32)


def _clipped_mean(
    blocks: Iterable[Doubles], low: Doubles, high: Doubles, middle: Doubles
) -> Doubles:
    """The mean of the rows, with far-off values drawn in."""
    reach = 2 * np.maximum(high - middle, middle - low)
    sums, count = np.zeros(len(middle)), 0
    for block in blocks:
        sums += block.clip(middle - reach, middle + reach, out=block).sum(axis=0)
        count += len(block)
    return sums / count


def roomiest_scale(largest: float) -> float:
    """Lifts values as far from underflow as their sums allow."""
    return 2.0 ** min(900 - math.frexp(largest)[1], 900)


def far_columns(sample: Doubles) -> NDArray[np.bool_]:
    """Columns so far from zero that sums would lose their few changing digits."""
    return np.abs(sample * 0.5 - sample[0] * 0.5).max(axis=0) < np.abs(sample[0]) * 2.0**-20


def frame_within(low: Doubles, high: Doubles) -> Frame:
    """For summing any rows of this extent, with any weights."""
    bounds = np.array([low, high])
    origin = far_columns(bounds) * exact_origin(low, low, high)
    return frame_at(origin, roomiest_scale(float(np.abs(bounds).max())))


def exact_origin(row: Doubles, low: Doubles, high: Doubles) -> Doubles:
    """The row's value in the columns where subtracting it from any other is exact, else 0."""
    return row * (high * 0.5 - low * 0.5 < np.abs(row) * 0.125)
