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
from kentron.kernels.arrays import Doubles, Floats, Ints, round_up
from kentron.kernels.jit import helper, kernel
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

# In float32, a row x's distance r is off by under 2**-20 r + 2**-22 |x|. So one centre is truly the
# farther if its square passes the other's by RELATIVE of that, and by ABSOLUTE of |x| squared.
RELATIVE, ABSOLUTE = 2.0**-11, 2.0**-28
# Covers RELATIVE for any point of a box, from the squares of its middle's distance and its spread.
BOX_RELATIVE = 4 * RELATIVE
LIST_SIZES = LEVELS + 1


@struct
class Candidates(NamedTuple):
    """An ascending list of all the centres, and a shorter one for each level of boxes."""

    centers: Doubles
    k: int
    room: int  # of each list
    numbers: Ints
    points: Floats  # in the frame, column by column
    squares: Floats  # scratch space


class BoxLabeller:
    """It works in an order of its own, so all the rows are labelled as the centres move."""

    def __init__(self, rows: DenseRows, centers: Doubles, labels: Ints, workers: int) -> None:
        self.rows, self.labels, self.workers = rows, labels, workers
        self.tree = plant(rows, len(centers), workers)
        self.placed = np.full(self.tree.size, -1, np.int32)  # the labels, in the tree's order
        self.move_to(centers)

    def move_to(self, centers: Doubles) -> None:
        k, width = centers.shape
        room, size = round_up(k, WIDTH), self.tree.size

        def label(first: int, last: int) -> bool:
            lists = Candidates(
                centers,
                k,
                room,
                np.empty(LIST_SIZES * room, np.int32),
                np.zeros(LIST_SIZES * room * width, np.float32),
                np.empty(room, np.float32),
            )
            first, last = round_up(first, ROOT), min(round_up(last, ROOT), size)
            return _label_boxes(self.tree, lists, first, last, self.placed, self.labels)

        self.rows.require(all(over_spans(label, size, 2 * width + k / 512, self.workers)))

    def relabel(self, first: int, last: int, worker: int) -> None:
        pass

    def finish(self) -> None:
        pass


@helper
def _narrow(lists: Candidates, level: int, count: int, box: Floats, width: int) -> int:
    """List the centres that the one nearest the box's middle does not beat all over the box."""
    room, lane = lists.room, lane_numbers(WIDTH)
    numbers, points = skip(lists.numbers, level * room), skip(lists.points, level * room * width)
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
    slack, kept = BOX_RELATIVE * box[SPREAD] + ABSOLUTE * box[REACH], 0
    for j in range(0, count, WIDTH):
        limit = splat(least, WIDTH)
        for f in range(width):
            gap = load(points, f * room + j, WIDTH) - points[f * room + nearest]
            limit = fma(absolute(gap), 2 * box[HALF + f], limit)
        beaten = load(lists.squares, j, WIDTH) > fma(limit, 1 + BOX_RELATIVE, slack)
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
    tree: Tree, lists: Candidates, count: int, place: int, box: Floats, found: Ints
) -> bool:
    """Find a tile's nearest centres in the last list. Returns whether its rows are finite."""
    source, room, tile = tree.table.source, lists.room, tile_at(tree, place)
    numbers, values = skip(lists.numbers, LEVELS * room), stack(np.float64, RUN)
    points = skip(lists.points, LEVELS * room * source.width)
    best = second = splat(np.float32(np.inf))
    label = splat(numbers[0])
    for j in range(count):
        squared = splat(np.float32(0))
        for f in range(source.width):
            gap = load(tile, f * LANES) - points[f * room + j]
            squared = fma(gap, gap, squared)
        label = where(squared < best, numbers[j], label)
        second, best = minimum(maximum(squared, best), second), minimum(squared, best)
    store(found, 0, label)
    close = lane_bits(~(second > fma(best, 1 + RELATIVE, ABSOLUTE * box[REACH])))
    while close:
        lane, close = lowest_bit(close), close & (close - 1)
        row = tree.order[place + lane]
        read_batch(source, tree.table.plain, row, row + 1, values)
        if not is_finite(values, source.width):
            return False
        found[lane] = nearest_listed(source, row, values, lists.centers, numbers, count, True)
    return True


@kernel
def _label_boxes(
    tree: Tree, lists: Candidates, first: int, last: int, placed: Ints, labels: Ints
) -> bool:
    """Label the rows at places first to last. Returns whether they are all finite."""
    width, frame, room = tree.table.source.width, tree.frame, lists.room
    counts, found = stack(np.int64, LIST_SIZES), stack(np.int32, LANES)
    counts[0] = lists.k
    for j in range(lists.k):
        lists.numbers[j] = j
        for f in range(width):
            lists.points[f * room + j] = (
                lists.centers[j * width + f] * frame.scale + frame.offset[f]
            )
    for leaf in range(first, last, LEAF):
        for level in range(LEVELS):
            if leaf & (ROOT >> FAN_BITS * level) - 1:
                continue
            if counts[level] == 1:
                counts[level + 1], lists.numbers[(level + 1) * room] = (
                    1,
                    lists.numbers[level * room],
                )
            else:
                counts[level + 1] = _narrow(
                    lists, level, counts[level], box_at(tree, level, leaf), width
                )
        box = box_at(tree, LEVELS - 1, leaf)
        for place in range(leaf, leaf + LEAF, LANES):
            store(found, 0, splat(lists.numbers[LEVELS * room]))
            is_open = counts[LEVELS] > 1 or not box[REACH] < np.inf
            if is_open and not _contest(tree, lists, counts[LEVELS], place, box, found):
                return False
            changed = lane_bits(~(load(found, 0) == load(placed, place)))
            while changed:
                lane, changed = lowest_bit(changed), changed & (changed - 1)
                placed[place + lane] = labels[tree.order[place + lane]] = found[lane]
    return True
