"""The best cuts of sorted values into runs, at a price for each run. It takes one pass."""

from functools import partial
from typing import NamedTuple

import numpy as np

from kentron.kernels.arrays import NO_DOUBLES, Doubles, Ints
from kentron.kernels.jit import helper, kernel
from kentron.kernels.structs import struct
from kentron.kernels.threads import interruptibly
from kentron.refine.run_costs import (
    SUMMED_RANGE,
    Column,
    fill_sums,
    fill_tree,
    heaviest_in,
    summed_cost,
    tree_cost,
)

CYCLES_EACH = 250  # to sort a value, or to pass over it
ROUNDING = 1e-11  # of a cost that is summed over a long column


@struct
class Room(NamedTuple):
    price: float
    sums: Doubles  # or the tree
    best: Doubles  # the cost up to each cut, within its piece
    previous: Ints
    queue: Ints  # pairs of a cut and the first end for which it is the best start
    keeps_costs: bool
    costs: Doubles  # `best`, less half that of the whole piece


# A piece's first and last place, and whether it has a tree.
Piece = tuple[int, int, bool]


@helper
def _cost(column: Column, room: Room, piece: Piece, start: int, end: int) -> float:
    first, last, by_tree = piece
    if by_tree:
        return room.best[start] + tree_cost(column, room.sums, first, last, start, end, room.price)
    return room.best[start] + summed_cost(room.sums, start, end)


@helper
def _beats(column: Column, room: Room, piece: Piece, start: int, rival: int, end: int) -> bool:
    return _cost(column, room, piece, start, end) < _cost(column, room, piece, rival, end)


@helper
def _cut_piece(column: Column, room: Room, piece: Piece) -> None:
    """Fill `best` and `previous` for the piece's ends.

    A later start that once beats an earlier one does so for all later ends, so the starts that
    may yet win form a queue.
    """
    first, last, queue = piece[0], piece[1], room.queue
    head = tail = 0
    room.best[first], queue[0], queue[1] = 0, first, first + 1
    for cut in range(first + 1, last + 1):
        while head < tail and queue[2 * head + 3] <= cut:
            head += 1
        room.previous[cut] = queue[2 * head]
        room.best[cut] = _cost(column, room, piece, queue[2 * head], cut) + room.price
        if cut == last or not _beats(column, room, piece, cut, queue[2 * tail], last):
            continue
        high = last
        while tail >= head:
            low = max(queue[2 * tail + 1], cut + 1)
            if not _beats(column, room, piece, cut, queue[2 * tail], low):
                break
            tail, high = tail - 1, low
        step = 1
        while tail >= head and high - low > 1:  # the takeover is usually near, so gallop
            middle = min(low + step, (low + high) // 2)
            if _beats(column, room, piece, cut, queue[2 * tail], middle):
                high = middle
            else:
                low, step = middle, 2 * step
        tail += 1
        queue[2 * tail], queue[2 * tail + 1] = cut, high


@helper
def _solve_piece(column: Column, room: Room, first: int, last: int) -> None:
    span = column.values[last - 1] - column.values[first]
    largest = column.weights[heaviest_in(column, first, last)] * span * span
    by_tree = largest > SUMMED_RANGE * room.price
    if by_tree:
        fill_tree(column, room.sums, first, last)
    else:
        fill_sums(column, room.sums, first, last)
    _cut_piece(column, room, (first, last, by_tree))
    whole = room.best[last]
    rounding = ROUNDING * (abs(whole) + (0.0 if by_tree else largest))
    for cut in range(first + 1, last if room.keeps_costs else 0):
        room.costs[cut] = room.best[cut] - whole / 2 - rounding


@kernel
def _cut(column: Column, room: Room) -> int:
    """Put the best cuts in `queue`, last first, and return their number."""
    values, weights, first = column.values, column.weights, 0
    # No run spans a gap that costs more than the price. Sums restart there, and keep their digits.
    for i in range(1, column.size + 1):
        if i == column.size or (
            (values[i] - values[i - 1]) ** 2 * min(weights[i], weights[i - 1]) > 2 * room.price
        ):
            _solve_piece(column, room, first, i)
            first = i
    count, room.queue[0] = 1, column.size
    while room.queue[count - 1] > 0:
        room.queue[count] = room.previous[room.queue[count - 1]]
        count += 1
    return count


@kernel
def _describe(column: Column, places: Ints, runs: int, means: Doubles, masses: Doubles) -> float:
    """Each run's mean and weight. Returns the sum of squares."""
    squares = 0.0
    for run in range(runs):
        origin, mass, total = (
            column.values[heaviest_in(column, places[run], places[run + 1])],
            0.0,
            0.0,
        )
        for i in range(places[run], places[run + 1]):
            mass += column.weights[i]
            total += column.weights[i] * (column.values[i] - origin)
        mean = origin + total / mass
        for i in range(places[run], places[run + 1]):
            squares += column.weights[i] * (column.values[i] - mean) ** 2
        means[run], masses[run] = mean, mass
    return squares


def cut_at_price(column: Column, price: float, costs: Doubles = NO_DOUBLES) -> Ints:
    """The places of the best cuts, from 0 to the number of values."""
    ends = column.size + 1
    lists = np.empty(ends, np.int32), np.empty(2 * ends, np.int32)
    room = Room(price, np.empty(4 * ends), np.empty(ends), *lists, len(costs) > 0, costs)
    count = interruptibly(partial(_cut, column, room), column.size * CYCLES_EACH)
    return room.queue[:count][::-1].copy()


def regrets(column: Column, price: float) -> Doubles:
    """For each place, the least that it costs to insist on a cut there."""
    size, values, weights = column
    before, after = np.zeros((2, size + 1))
    cut_at_price(column, price, before)
    cut_at_price(Column(size, -values[::-1], weights[::-1].copy()), price, after)
    return before + after[::-1]


def describe_runs(column: Column, places: Ints) -> tuple[float, Column]:
    """Their sum of squares, and their means with their weights."""
    runs = len(places) - 1
    means, masses = np.empty((2, runs))
    return _describe(column, places, runs, means, masses), Column(runs, means, masses)
