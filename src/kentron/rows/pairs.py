"""Kernels that measure every row against every centre in float64, four rows at a time."""

import numpy as np

from kentron.kernels.arrays import Doubles, Ints
from kentron.kernels.jit import helper, kernel
from kentron.kernels.lanes import (
    lane_bits,
    lane_numbers,
    load,
    maximum,
    minimum,
    splat,
    sqrt,
    store,
    where,
)
from kentron.kernels.memory import skip, stack
from kentron.rows.exact import (
    LARGEST,
    SMALLEST,
    distance,
    in_range,
    is_clearly_less,
    is_finite,
    measure_four,
    squared_distance,
)
from kentron.rows.passes import Table
from kentron.rows.source import Source, compare_row, read_batch


@kernel
def all_distances(
    table: Table, batch: Doubles, first: int, last: int, centers: Doubles, k: int, out: Doubles
) -> bool:
    """out[i * k + j] = the distance from row i to centre j. Returns whether all rows are finite."""
    source, width = table.source, table.source.width
    four, found = stack(np.int32, 4), stack(np.float64, 4)
    for start in range(first, last, source.batch):
        count = read_batch(source, table.plain, start, last, batch)
        for j in range(k):
            center, r = skip(centers, j * width), 0
            while r < count:
                real, line = lane_numbers(4) < count - r, skip(out, (start + r) * k + j)
                store(four, 0, where(real, lane_numbers(4) + r, r))
                measure_four(center, batch, four, source.pitch, width, found)
                squares = load(found, 0, 4)
                if lane_bits(real & (squares > SMALLEST) & (squares < LARGEST)) == 15:
                    store(found, 0, sqrt(squares))
                    line[0], line[k], line[2 * k], line[3 * k] = (
                        found[0],
                        found[1],
                        found[2],
                        found[3],
                    )
                else:
                    for lane in range(min(4, count - r)):
                        row = skip(batch, (r + lane) * source.pitch)
                        if in_range(found[lane]):
                            line[lane * k] = np.sqrt(found[lane])
                        elif is_finite(row, width):
                            line[lane * k] = distance(row, center, width)
                        else:
                            return False
                r += 4
    return True


@helper
def _challenge(
    source: Source, i: int, row: Doubles, centers: Doubles, j: int, best: int, least: float
) -> tuple[int, float]:
    """The nearer to row i of centre j and the best so far, if any, with its squared distance."""
    center, rival = skip(centers, j * source.width), skip(centers, best * source.width)
    squared = squared_distance(row, center, source.width, 1.0)
    if best < 0 or compare_row(source, i, row, center, rival, squared, least, 1) < 0:
        return j, squared
    return best, least


@helper
def nearest_listed(
    source: Source, i: int, row: Doubles, centers: Doubles, listed: Ints, count: int
) -> int:
    """The reference's choice among centres that are listed in ascending order."""
    best, least = -1, np.inf
    for place in range(count):
        best, least = _challenge(source, i, row, centers, listed[place], best, least)
    return best


@kernel
def label_directly(
    table: Table, batch: Doubles, first: int, last: int, centers: Doubles, k: int, labels: Ints
) -> bool:
    """Label rows with no set-up, which suits a few. Returns whether they are all finite."""
    source, width = table.source, table.source.width
    four, found = stack(np.int32, 4), stack(np.float64, 4)
    lows, highs = stack(np.float64, 4), stack(np.float64, 4)
    for start in range(first, last, source.batch):
        count = read_batch(source, table.plain, start, last, batch)
        for r in range(0, count, 4):
            store(four, 0, where(lane_numbers(4) < count - r, lane_numbers(4) + r, r))
            best = second = splat(np.inf, 4)
            label, j = splat(0.0, 4), 0
            while j < k and count - r > 1:  # a row that is alone is quicker done below
                measure_four(skip(centers, j * width), batch, four, source.pitch, width, found)
                squares = load(found, 0, 4)
                label, j = where(squares < best, j, label), j + 1
                second, best = minimum(maximum(squares, best), second), minimum(squares, best)
            store(lows, 0, best + source.slack)
            store(highs, 0, second)
            store(found, 0, label)
            for lane in range(min(4, count - r)):
                i, row = start + r + lane, skip(batch, (r + lane) * source.pitch)
                if is_clearly_less(lows[lane], highs[lane], width):
                    labels[i] = int(found[lane])
                elif is_finite(row, width):
                    winner, least = -1, np.inf
                    for j in range(k):
                        winner, least = _challenge(source, i, row, centers, j, winner, least)
                    labels[i] = winner
                else:
                    return False
    return True
