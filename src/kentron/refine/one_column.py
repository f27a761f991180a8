"""The optimal clusters of one column, by dynamic programming.

Sorted values are cut into runs. With a price on each run the best cuts take one pass, whatever
their number; the least sum of squares is convex in that number, so some price gives k runs.
"""

import math
from functools import partial
from typing import NamedTuple

import numpy as np

from kentron.kernels.arrays import Doubles, Ints
from kentron.kernels.jit import helper, kernel
from kentron.kernels.structs import struct
from kentron.kernels.threads import interruptibly
from kentron.rows.dense import DenseRows

THINNING = 32
CYCLES_EACH = 250  # to sort a value, or to pass over it


@struct
class Column(NamedTuple):
    """Distinct ascending values with their weights, and room for one pass over them."""

    size: int
    values: Doubles
    weights: Doubles
    states: Doubles  # for each cut: the running weight and sum, and the best cost up to it
    previous: Ints
    queue: Ints  # pairs of a cut and the first end for which it is the best start


class Cuts(NamedTuple):
    places: Ints  # from 0 to the number of values
    squares: float
    price: float

    @property
    def runs(self) -> int:
        return len(self.places) - 1


@helper
def _cost(states: Doubles, start: int, end: int) -> float:
    """The best cost up to `start`, plus the run's sum of squares less its sum of squared values."""
    total = states[3 * end + 1] - states[3 * start + 1]
    return states[3 * start + 2] - total * (
        total / max(states[3 * end] - states[3 * start], 1e-300)
    )


@helper
def _cut_piece(column: Column, first: int, last: int, price: float) -> None:
    """Fill `previous` for the ends after `first`, up to `last`.

    A later start that once beats an earlier one does so for all later ends, so the starts that
    may yet win form a queue.
    """
    states, queue = column.states, column.queue
    origin, weight, total = column.values[(first + last) // 2], 0.0, 0.0
    states[3 * first] = states[3 * first + 1] = states[3 * first + 2] = 0
    for i in range(first, last):
        weight += column.weights[i]
        total += column.weights[i] * (column.values[i] - origin)
        states[3 * i + 3], states[3 * i + 4] = weight, total
    head = tail = 0
    queue[0], queue[1] = first, first + 1
    for cut in range(first + 1, last + 1):
        while head < tail and queue[2 * head + 3] <= cut:
            head += 1
        column.previous[cut] = queue[2 * head]
        states[3 * cut + 2] = _cost(states, queue[2 * head], cut) + price
        if cut == last or _cost(states, cut, last) >= _cost(states, queue[2 * tail], last):
            continue
        high = last
        while tail >= head:
            low = max(queue[2 * tail + 1], cut + 1)
            if _cost(states, cut, low) >= _cost(states, queue[2 * tail], low):
                break
            tail, high = tail - 1, low
        step = 1
        while tail >= head and high - low > 1:  # the takeover is usually near, so gallop
            middle = min(low + step, (low + high) // 2)
            if _cost(states, cut, middle) < _cost(states, queue[2 * tail], middle):
                high = middle
            else:
                low, step = middle, 2 * step
        tail += 1
        queue[2 * tail], queue[2 * tail + 1] = cut, high


@kernel
def _cut(column: Column, price: float) -> int:
    """Put the best cuts at this price in `queue`, last first, and return their number."""
    values, weights, first = column.values, column.weights, 0
    # No run spans a gap that costs more than the price. Sums restart there, and keep their digits.
    for i in range(1, column.size + 1):
        if i == column.size or (
            (values[i] - values[i - 1]) ** 2 * min(weights[i], weights[i - 1]) > 2 * price
        ):
            _cut_piece(column, first, i, price)
            first = i
    count, column.queue[0] = 1, column.size
    while column.queue[count - 1] > 0:
        column.queue[count] = column.previous[column.queue[count - 1]]
        count += 1
    return count


@kernel
def _describe(column: Column, places: Ints, runs: int, means: Doubles, masses: Doubles) -> float:
    """Each run's mean and weight. Returns the sum of squares."""
    squares = 0.0
    for run in range(runs):
        origin, mass, total = column.values[(places[run] + places[run + 1]) // 2], 0.0, 0.0
        for i in range(places[run], places[run + 1]):
            mass += column.weights[i]
            total += column.weights[i] * (column.values[i] - origin)
        mean = origin + total / mass
        for i in range(places[run], places[run + 1]):
            squares += column.weights[i] * (column.values[i] - mean) ** 2
        means[run], masses[run] = mean, mass
    return squares


@kernel
def _merge_repeats(values: Doubles, weights: Doubles, count: int) -> int:
    size = 0
    for i in range(count):
        if size and values[i] == values[size - 1]:
            weights[size - 1] += weights[i]
        elif weights[i] > 0:
            values[size], weights[size], size = values[i], weights[i], size + 1
    return size


def _column(values: Doubles, weights: Doubles) -> Column:
    ends = len(values) + 1
    room = np.empty(3 * ends), np.empty(ends, np.int32), np.empty(2 * ends, np.int32)
    return Column(len(values), values, weights, *room)


def _runs(column: Column, places: Ints) -> tuple[float, Doubles, Doubles]:
    means, masses = np.empty((2, len(places) - 1))
    return _describe(column, places, len(means), means, masses), means, masses


def _even_places(size: int, runs: int) -> Ints:
    return (np.arange(runs + 1) * size // runs).astype(np.int32)


def _best_cuts(column: Column, k: int) -> Cuts:
    if (
        column.size > 16 * THINNING * k
    ):  # a thinned column finds the price at a fraction of the cost
        thinned = _runs(column, _even_places(column.size, column.size // THINNING))[1:]
        price = _best_cuts(_column(*thinned), k).price
    else:
        price = 2 * _runs(column, _even_places(column.size, k))[0] / k
    few = many = None
    guessing = True
    while True:
        count = interruptibly(partial(_cut, column, price), column.size * CYCLES_EACH)
        places = column.queue[:count][::-1].copy()
        if len(places) == k + 1:
            return Cuts(places, math.nan, price)
        found = Cuts(places, _runs(column, places)[0], price)
        progress = (few.runs if few else 0) < found.runs < (many.runs if many else math.inf)
        if few and many and not (progress or guessing):  # both are best at this price
            return Cuts(_splice(few.places, many.places, k), math.nan, price)
        if progress:
            few, many = (found, many) if found.runs < k else (few, found)
        # The sum of squares tends to fall as 1 / k², which makes the price go as 1 / k³.
        price *= (found.runs / k) ** 3
        if not progress:
            few = few or Cuts(
                whole := _even_places(column.size, 1), _runs(column, whole)[0], math.inf
            )
            many = many or Cuts(_even_places(column.size, column.size), 0.0, 0.0)
        guessing = not (few and many) or (progress and many.price < price < few.price)
        if few and many and not guessing:
            price = (few.squares - many.squares) / (many.runs - few.runs)


def _splice(few: Ints, many: Ints, k: int) -> Ints:
    """k runs from two solutions that tie, crossing over where one's run lies within the other's."""
    lead = k - (len(few) - 1)
    run = int(np.argmax(many[lead + 1 : k + 1] <= few[1:]))
    return np.concatenate([many[: lead + run + 1], few[run + 1 :]])


def optimal_centers(rows: DenseRows, k: int) -> Doubles:
    """The best k centres, ascending. They repeat if there are fewer distinct values."""
    values = rows.array[:, 0].astype(np.float64)
    if rows.weights is None:
        interruptibly(values.sort, rows.count * CYCLES_EACH)
        weights = np.ones(rows.count)
    else:
        order = interruptibly(values.argsort, rows.count * CYCLES_EACH)
        values, weights = values[order], rows.weights[order]
    rows.require(bool(np.isfinite(values[[0, -1]]).all()))
    size = _merge_repeats(values, weights, rows.count)
    if size <= k:
        return np.pad(values[:size], (0, k - size), mode="edge")[:, None]
    exponent = 400 - math.frexp(max(-values[0], values[size - 1]))[1]  # most room for the squares
    column = _column(np.ldexp(values[:size], exponent, out=values[:size]), weights)
    places = _best_cuts(column, k).places if k > 1 else _even_places(size, 1)
    return np.ldexp(_runs(column, places)[1], -exponent)[:, None]
