"""The sum of squares of any run within a piece of a sorted column.

Running sums give it at once, but lose light values beside a very heavy one. There, a tree of
merged runs gives it with no subtraction.
"""

from typing import NamedTuple

from kentron.kernels.arrays import Doubles
from kentron.kernels.jit import helper
from kentron.kernels.structs import struct

# Sums serve while the heaviest value, moved across the piece, costs at most this many prices.
SUMMED_RANGE = 2.0**30
HOPELESS = 2.0**900  # above any real cost

# A run's weight, a value in it, its mean less that value, and its sum of squares.
Run = tuple[float, float, float, float]


@struct
class Column(NamedTuple):
    """Distinct ascending values, with their weights."""

    size: int
    values: Doubles
    weights: Doubles


@helper
def heaviest_in(column: Column, first: int, last: int) -> int:
    """The middle place, among equals."""
    place = (first + last) // 2
    most = column.weights[place]
    for i in range(first, last):
        if column.weights[i] > most:
            place, most = i, column.weights[i]
    return place


@helper
def fill_sums(column: Column, sums: Doubles, first: int, last: int) -> None:
    """sums[2 * cut:] gets the weight and the weighted sum of the piece's values before the cut."""
    origin = (column.values[(first + last - 1) // 2] + column.values[(first + last) // 2]) / 2
    weight = total = sums[2 * first] = sums[2 * first + 1] = 0.0
    for i in range(first, last):
        grown = weight + column.weights[i]
        total += (grown - weight) * (column.values[i] - origin)  # rounded as the weight was
        weight = sums[2 * i + 2] = grown
        sums[2 * i + 3] = total


@helper
def summed_cost(sums: Doubles, start: int, end: int) -> float:
    """Less the run's squared values, which come to the same however the piece is cut."""
    total = sums[2 * end + 1] - sums[2 * start + 1]
    return -total * (total / max(sums[2 * end] - sums[2 * start], 1e-300))


@helper
def _merged(column: Column, tree: Doubles, first: int, count: int, node: int, run: Run) -> Run:
    """The run, once the node has joined it."""
    if node >= count:
        leaf = first + node - count
        other = column.weights[leaf], column.values[leaf], 0.0, 0.0
    else:
        other = tree[4 * node], tree[4 * node + 1], tree[4 * node + 2], tree[4 * node + 3]
    heavy, light = (run, other) if run[0] > other[0] else (other, run)
    share = light[0] / (heavy[0] + light[0])
    gap = (light[1] - heavy[1]) + (light[2] - heavy[2])
    squares = heavy[3] + light[3] + gap * gap * share * heavy[0]
    return heavy[0] + light[0], heavy[1], heavy[2] + gap * share, squares


@helper
def fill_tree(column: Column, tree: Doubles, first: int, last: int) -> None:
    count = last - first
    for node in range(count - 1, 0, -1):
        run = _merged(column, tree, first, count, 2 * node, (0.0, 0.0, 0.0, 0.0))
        run = _merged(column, tree, first, count, 2 * node + 1, run)
        tree[4 * node], tree[4 * node + 1], tree[4 * node + 2], tree[4 * node + 3] = run


@helper
def tree_cost(
    column: Column, tree: Doubles, first: int, last: int, start: int, end: int, price: float
) -> float:
    """Of two runs that are dearer than single values, the later start is the better: rounding
    could hide that."""
    count, run = last - first, (0.0, 0.0, 0.0, 0.0)
    low, high = start - first + count, end - first + count
    while low < high:
        if low & 1:
            run = _merged(column, tree, first, count, low, run)
        if high & 1:
            run = _merged(column, tree, first, count, high - 1, run)
        low, high = (low + 1) >> 1, high >> 1
    return run[3] if run[3] <= count * price else HOPELESS * (last - start)
