"""Rounds rows and centres to 8-bit codes, and measures what that loses."""

import numpy as np

from kentron.assign.screen import (
    BASE,
    BLUR,
    EXCESS,
    FACTS,
    FAR,
    FUZZ,
    ROUNDOFF,
    STEP,
    SUM,
    TINY,
    ZERO,
)
from kentron.kernels.arrays import Floats, Ints
from kentron.kernels.integer_products import PAIRED_LIMIT, ROUNDER, ROUNDER_BITS
from kentron.kernels.jit import Routine, helper, invoke
from kentron.kernels.lanes import (
    bits_as_ints,
    fma,
    lane_max,
    lane_min,
    lane_numbers,
    lane_sum,
    load,
    maximum,
    minimum,
    splat,
    store,
    to_bytes,
    where,
)
from kentron.kernels.memory import prefetch, skip
from kentron.kernels.primitive import keep_rolled
from kentron.rows.source import Frame, Source
from kentron.rows.stored import RUN, load_bytes

MAX_WIDTH = 2**15  # beyond it, sums of byte products could overflow 32 bits

# How rows become codes: by rounding to 256 levels; as whole numbers, which need no rounding if
# they span fewer; or verbatim, from contiguous uint8. The last two need the plain frame.
ROUNDED, WHOLE, VERBATIM = range(3)


@helper
def _describe(
    facts: Floats, width: int, zero: float, step: float, most: int, total: int, squares: int
) -> float:
    """Fill in the facts of exact codes, and return a size that bounds the terms of a score."""
    size = (abs(zero) + most * step) * np.sqrt(width)
    facts[BASE] = width * zero * zero + 2 * zero * step * total + step * step * squares
    facts[FUZZ] = (24 + width / 2048) * ROUNDOFF * size * size + TINY * TINY
    facts[STEP], facts[ZERO], facts[SUM] = step, zero, step * total
    facts[BLUR] = facts[EXCESS] = 0
    return size


@helper
def _extremes(values: Floats, width: int) -> tuple[float, float]:
    last = (width - 1) // RUN * RUN
    lows = highs = where(lane_numbers(RUN) < width - last, load(values, last, RUN), values[0])
    for f in range(0, last, 2 * RUN):
        keep_rolled()
        x, y = load(values, f, RUN), load(values, min(f + RUN, last - RUN), RUN)
        lows, highs = minimum(minimum(x, y), lows), maximum(maximum(x, y), highs)
    return float(lane_min(lows)), float(lane_max(highs))


@helper
def highest_paired_code(values: Floats, width: int, finest: float) -> int:
    """The widest range of codes, about 0, that keeps these values within PAIRED_LIMIT."""
    low, high = _extremes(values, width)
    half, lane = (high - low) / 2, lane_numbers(RUN)
    if half < 128 * finest:  # the codes would not fill their range
        return PAIRED_LIMIT // 4
    most = none = splat(np.float32(0), RUN)
    for f in range(0, width, RUN):
        above = below = none
        for byte in range(4):
            at = f + byte % 2 + byte // 2 * 4
            x = where(lane < width - at, load(values, at, RUN) - low - half, 0)
            above, below = above + maximum(x, 0), below - minimum(x, 0)
        most = maximum(where((lane & 5) == 0, maximum(above, below), 0), most)
    return int((PAIRED_LIMIT - 3) * half / lane_max(most))  # each code may round up by a half


@helper
def quantize(
    values: Floats, width: int, least: int, most: int, finest: float, record: Floats
) -> None:
    """Write the record of values[:width], with codes from `least` to `most`."""
    lowest, highest = _extremes(values, width)
    low = np.float32(lowest)
    step = np.float32(max((highest - lowest) / (most - least), finest))
    zero, inverse = np.float32(low - least * step), 1 / step
    errors = leaning = splat(np.float32(0), RUN)  # in steps
    totals = squares = splat(np.int32(0), RUN)
    for f in range(0, width, RUN):
        keep_rolled()
        x = load(values, f, RUN)
        height = x - low
        if f + RUN > width:  # the padding gets the code 0
            keep_rolled()
            inside = lane_numbers(RUN) < width - f
            x, height = where(inside, x, 0), where(inside, height, -least * step)
        rounded = fma(height, inverse, ROUNDER)
        lost, code = (
            fma(height, inverse, ROUNDER - rounded),
            bits_as_ints(rounded) + (least - ROUNDER_BITS),
        )
        errors, leaning = fma(lost, lost, errors), fma(lost, x, leaning)
        totals, squares = totals + code, squares + code * code
        store(record, f // 4, to_bytes(code))
    facts = skip(record, (width + 3) // 4)
    size = _describe(
        facts, width, float(zero), float(step), most, lane_sum(totals), lane_sum(squares)
    )
    error = np.sqrt(float(lane_sum(errors))) * step
    blur = error * (1 + (width + 8) * ROUNDOFF) + 8 * ROUNDOFF * size + TINY
    facts[BLUR] = blur if size < FAR and blur < FAR else np.inf
    facts[EXCESS] = 2.0 * step * lane_sum(leaning) - error * error


@Routine
def encode_rows(
    how: int,
    source: Source,
    frame: Frame,
    rows: Ints,
    count: int,
    staging: Floats,
    codes: Floats,
    places: Ints,
) -> None:
    """Write the records of rows[:count] into `codes`, at places[:count]."""
    width, depth = source.width, (source.width + 3) // 4
    for done in range(0, count, source.batch):
        listed, size = skip(rows, done), min(source.batch, count - done)
        if how != VERBATIM:
            invoke(source.read_floats, 0, source, frame, listed, size, staging)
        for r in range(size):
            record = skip(codes, places[done + r] * (depth + FACTS))
            if how != VERBATIM:
                finest = 1.0 if how == WHOLE else TINY * TINY
                quantize(skip(staging, r * source.pitch), width, 0, 255, finest, record)
                continue
            at = source.address + listed[r] * source.row_stride
            ahead = source.address + rows[min(done + r + 4, count - 1)] * source.row_stride
            totals = squares = splat(np.int32(0), RUN)
            for f in range(0, width, RUN):
                prefetch(ahead + f)
                code = load_bytes(at + f, width - f)
                totals, squares = totals + code, squares + code * code
                store(record, f // 4, to_bytes(code))
            _describe(skip(record, depth), width, 0, 1, 255, lane_sum(totals), lane_sum(squares))
