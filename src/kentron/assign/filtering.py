"""Labels narrow rows box by box. Each box hands on only the centres that could win a point in it.

This is the filtering of Kanungo and others, with vectors and with room for rounding.
"""

from typing import NamedTuple

import numpy as np

from kentron.assign.boxes import (
    FAN_BITS,
    HALF,
    LEAF,
    LEVELS,
    MIDDLE,
    REACH,
    ROOT,
    SPREAD,
    Tree,
    box_at,
    plant,
    tile_at,
)
from kentron.assign.screen import ROUNDOFF, TINY
from kentron.kernels.arrays import Doubles, Floats, Ints, Longs, round_up
from kentron.kernels.jit import Routine, helper, invoke, kernel
from kentron.kernels.lanes import (
    absolute,
    fma,
    lane_bits,
    lane_min,
    lane_numbers,
    load,
    lowest_bit,
    maximum,
    minimum,
    splat,
    sqrt,
    store,
    where,
)
from kentron.kernels.memory import skip, stack
from kentron.kernels.processor import LANES, WIDTH
from kentron.kernels.structs import struct
from kentron.kernels.threads import over_spans
from kentron.rows.dense import DenseRows
from kentron.rows.exact import is_finite
from kentron.rows.pairs import nearest_listed
from kentron.rows.source import read_batch
from kentron.rows.stored import RUN

# Rounding to float32 changes the gap between two distances of a row by less than RELATIVE of the
# shorter and ABSOLUTE of the row's length.
RELATIVE, ABSOLUTE = 32 * ROUNDOFF, 5 * ROUNDOFF
LISTS = LEVELS + 1


@struct
class Candidates(NamedTuple):
    """An ascending list of all the centres, and a shorter one for each level of boxes."""

    centers: Doubles
    room: int  # of each list
    counts: Longs  # of each list. A row that is not finite empties the first.
    numbers: Ints
    points: Floats  # in the frame, column by column
    squares: Floats  # scratch space
    labels: Ints
    placed: Ints  # the same, in the tree's order


class BoxLabeller:
    """It works in an order of its own, so all the rows are labelled as the centres move."""

    def __init__(self, rows: DenseRows, centers: Doubles, labels: Ints, workers: int) -> None:
        self.rows, self.labels, self.workers = rows, labels, workers
        self.tree = plant(rows, workers)
        self.placed = np.full(self.tree.size, -1, np.int32)
        self.move_to(centers)

    def move_to(self, centers: Doubles) -> None:
        k, width = centers.shape
        room, size = round_up(k, WIDTH), self.tree.size

        def label(first: int, last: int) -> bool:
            lists = Candidates(
                centers,
                room,
                np.full(LISTS, k),
                np.empty(LISTS * room, np.int32),
                np.zeros(LISTS * room * width, np.float32),
                np.empty(room, np.float32),
                self.labels,
                self.placed,
            )
            first, last = round_up(first, ROOT), min(round_up(last, ROOT), size)
            return _run(_descend.address(width=width), self.tree, lists, first, last)

        self.rows.require(all(over_spans(label, size, 2 * width + k / 64, self.workers)))

    def relabel(self, first: int, last: int, worker: int) -> None:
        pass

    def finish(self) -> None:
        pass


@helper
def _narrow(lists: Candidates, level: int, box: Floats, width: int) -> int:
    """List the centres that the one nearest the box's middle does not beat all over the box."""
    room, count, lane = lists.room, lists.counts[level], lane_numbers(WIDTH)
    numbers, points = skip(lists.numbers, level * room), skip(lists.points, level * room * width)
    if count == 1:
        numbers[room] = numbers[0]
        return 1
    lowest = beyond = splat(np.float32(np.inf), WIDTH)
    for j in range(0, count, WIDTH):
        squared = where(lane < count - j, 0, beyond)
        for f in range(width):
            gap = load(points, f * room + j, WIDTH) - box[MIDDLE + f]
            squared = fma(gap, gap, squared)
        store(lists.squares, j, squared)
        lowest = minimum(squared, lowest)
    least, nearest = lane_min(lowest), 0
    for j in range(0, count, WIDTH):
        ties = lane_bits(load(lists.squares, j, WIDTH) <= least)
        if ties:
            nearest = j + lowest_bit(ties)
    farthest = np.sqrt(least) + box[SPREAD]
    doubt = RELATIVE * farthest + ABSOLUTE * box[REACH] + TINY
    slack, kept = doubt * (2 * farthest + doubt), 0
    for j in range(0, count, WIDTH):
        limit = splat(least, WIDTH)
        for f in range(width):
            gap = load(points, f * room + j, WIDTH) - points[f * room + nearest]
            limit = fma(absolute(gap), 2 * box[HALF + f], limit)
        beaten = load(lists.squares, j, WIDTH) > fma(limit, 1 + RELATIVE, slack)
        bits = lane_bits(~beaten & (lane < count - j))
        while bits:
            at, bits = j + lowest_bit(bits), bits & (bits - 1)
            numbers[room + kept] = numbers[at]
            for f in range(width):
                points[(width + f) * room + kept] = points[f * room + at]
            kept += 1
    return kept


@helper
def _contest(
    tree: Tree, lists: Candidates, place: int, reach: float, width: int, found: Ints
) -> bool:
    """Find a tile's nearest centres in the last list. Returns whether its rows are finite."""
    source, room, tile = tree.table.source, lists.room, tile_at(tree, place)
    numbers, values = skip(lists.numbers, LEVELS * room), stack(np.float64, RUN)
    points = skip(lists.points, LEVELS * room * width)
    count = lists.counts[LEVELS]
    best = second = splat(np.float32(np.inf))
    label = splat(numbers[0])
    for j in range(count):
        squared = splat(np.float32(0))
        for f in range(width):
            gap = load(tile, f * LANES) - points[f * room + j]
            squared = fma(gap, gap, squared)
        label = where(squared < best, numbers[j], label)
        second, best = minimum(maximum(squared, best), second), minimum(squared, best)
    store(found, 0, label)
    limit = fma(sqrt(best), 1 + RELATIVE, ABSOLUTE * reach + TINY)
    close = lane_bits(~(second > limit * limit))
    while close:
        lane, close = lowest_bit(close), close & (close - 1)
        row = tree.order[place + lane]
        read_batch(source, tree.table.plain, row, row + 1, values)
        if not is_finite(values, width):
            return False
        found[lane] = nearest_listed(source, row, values, lists.centers, numbers, count)
    return True


@Routine
def _descend(width: int, tree: Tree, lists: Candidates, first: int, last: int) -> None:
    """Label the rows at places first to last, or stop at one that is not finite."""
    frame, room, counts, found = tree.frame, lists.room, lists.counts, stack(np.int32, LANES)
    for j in range(counts[0]):
        lists.numbers[j], center = j, skip(lists.centers, j * width)
        for f in range(width):
            lists.points[f * room + j] = center[f] * frame.scale + frame.offset[f]
    for leaf in range(first, last, LEAF):
        for level in range(LEVELS):
            if leaf & (ROOT >> FAN_BITS * level) - 1 == 0:
                counts[level + 1] = _narrow(lists, level, box_at(tree, level, leaf), width)
        reach = float(box_at(tree, LEVELS - 1, leaf)[REACH])
        for place in range(leaf, leaf + LEAF, LANES):
            store(found, 0, splat(lists.numbers[LEVELS * room]))
            is_open = counts[LEVELS] > 1 or not reach < np.inf
            if is_open and not _contest(tree, lists, place, reach, width, found):
                counts[0] = 0
                return
            changed = lane_bits(~(load(found, 0) == load(lists.placed, place)))
            while changed:
                lane, changed = lowest_bit(changed), changed & (changed - 1)
                lists.placed[place + lane] = lists.labels[tree.order[place + lane]] = found[lane]


@kernel
def _run(descend: int, tree: Tree, lists: Candidates, first: int, last: int) -> bool:
    """Returns whether the rows are finite."""
    invoke(descend, 0, tree, lists, first, last)
    return lists.counts[0] > 0
