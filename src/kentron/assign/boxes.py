"""Lays narrow rows out along a space-filling curve, and puts nested boxes round runs of them."""

from typing import NamedTuple

import numpy as np

from kentron.assign.screen import UP
from kentron.kernels.arrays import Floats, Ints, Longs, aligned, round_up
from kentron.kernels.jit import helper, invoke, kernel
from kentron.kernels.lanes import (
    absolute,
    lane_max,
    lane_min,
    lane_numbers,
    lane_sum,
    load,
    maximum,
    minimum,
    splat,
    store,
    to_ints,
    where,
)
from kentron.kernels.memory import skip, stack
from kentron.kernels.processor import LANES
from kentron.kernels.structs import struct
from kentron.kernels.threads import share
from kentron.rows.dense import DenseRows
from kentron.rows.passes import Table
from kentron.rows.source import NARROW, Frame

# The rows in a box of each level are ROOT >> FAN_BITS * level, down to LEAF.
LEVELS, FAN_BITS, LEAF = 3, 3, 64
ROOT = LEAF << FAN_BITS * (LEVELS - 1)
# A box is its middle, its half-widths, and then the lengths of those and of its far corner.
MIDDLE, HALF, SPREAD, REACH, BOX = 0, NARROW, 2 * NARROW, 2 * NARROW + 1, 2 * NARROW + 2
TILE = NARROW * LANES
# Rows are sorted in blocks. Longer ones give smaller boxes, and shorter ones occupy more threads.
FEWEST_SORTED, MOST_SORTED = 2**17, 2**20


@struct
class Tree(NamedTuple):
    table: Table
    frame: Frame
    size: int  # the rows, with the last repeated to fill its leaf
    order: Ints  # the row at each place
    tiles: Floats  # in the frame
    boxes: Floats


def tree_bytes(width: int) -> int:
    """For each row."""
    return 4 + 4 * max(width, 2) + 1


def plant(rows: DenseRows, threads: int) -> Tree:
    size, words = round_up(rows.count, LEAF), max(rows.width, 2)
    tree = Tree(
        rows.table,
        rows.scoring_frame,
        size,
        np.empty(size, np.int32),
        aligned(size * words, np.float32, np.empty),
        np.empty(round_up(size, ROOT) // ROOT * _boxes_before(LEVELS) * BOX, np.float32),
    )
    block = round_up(min(max(size // threads + 1, FEWEST_SORTED), MOST_SORTED), ROOT)

    def arrange(number: int, _: int) -> None:
        first, last = number * block, min((number + 1) * block, size)
        keys = tree.tiles[first * words :][: 2 * (last - first)].view(np.int64)
        _find_keys(tree, first, last, rows.count, keys)
        keys.sort()
        tree.order[first:last] = keys
        _fill(tree, first, last)

    share(arrange, -(-size // block), threads)
    return tree


@helper
def _boxes_before(level: int) -> int:
    """In each root's share of the boxes."""
    return ((1 << FAN_BITS * level) - 1) // ((1 << FAN_BITS) - 1)


@helper
def box_at(tree: Tree, level: int, place: int) -> Floats:
    within = _boxes_before(level) + place % ROOT // LEAF // (1 << FAN_BITS * (LEVELS - 1 - level))
    return skip(tree.boxes, (place // ROOT * _boxes_before(LEVELS) + within) * BOX)


@helper
def tile_at(tree: Tree, place: int) -> Floats:
    return skip(tree.tiles, place * max(tree.table.source.width, 2))


@kernel
def _find_keys(tree: Tree, first: int, last: int, count: int, keys: Longs) -> None:
    """Each key holds a row's number, below its position on Morton's curve."""
    source, tile = tree.table.source, stack(np.float32, TILE)
    rows, positions = stack(np.int32, LANES), stack(np.int32, LANES)
    bits = min(31 // source.width, 22)
    for start in range(first, last, LANES):
        store(rows, 0, where(lane_numbers() < count - start, lane_numbers() + start, count - 1))
        invoke(source.read_tile, 0, source, tree.frame, rows, tile)
        position = splat(np.int32(0))
        for f in range(source.width):
            x = load(tile, f * LANES)
            squashed = maximum(x / (absolute(x) + 1) + 1, 0)  # so outliers cost no resolution
            cell = to_ints(minimum(squashed * (1 << bits - 1), (1 << bits) - 1))
            for bit in range(bits):
                is_clear = (cell & 1 << bit) == 0
                position = where(is_clear, position, position | 1 << bit * source.width + f)
        store(positions, 0, position)
        for lane in range(LANES):
            keys[start - first + lane] = int(positions[lane]) << 32 | rows[lane]


@helper
def _enclose(tree: Tree, first: int, last: int, box: Floats) -> None:
    """A value that is not finite makes the box's lengths NaN."""
    spread = reach = 0.0
    for f in range(tree.table.source.width):
        lows = highs = load(tile_at(tree, first), f * LANES)
        faults = splat(np.float32(0))
        for place in range(first, last, LANES):
            x = load(tile_at(tree, place), f * LANES)
            lows, highs, faults = minimum(x, lows), maximum(x, highs), faults + (x - x)
        low, high = np.float64(lane_min(lows)), np.float64(lane_max(highs))
        box[MIDDLE + f] = (low + high) / 2
        half = max(high - box[MIDDLE + f], box[MIDDLE + f] - low) * UP + lane_sum(faults)
        box[HALF + f], corner = half, abs(box[MIDDLE + f]) + half
        spread, reach = spread + half * half, reach + corner * corner
    box[SPREAD], box[REACH] = np.sqrt(spread), np.sqrt(reach)


@kernel
def _fill(tree: Tree, first: int, last: int) -> None:
    source = tree.table.source
    for place in range(first, last, LANES):
        invoke(
            source.read_tile, 0, source, tree.frame, skip(tree.order, place), tile_at(tree, place)
        )
    for level in range(LEVELS):
        size = ROOT >> FAN_BITS * level
        for place in range(first, last, size):
            _enclose(tree, place, min(place + size, last), box_at(tree, level, place))
