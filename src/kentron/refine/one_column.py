"""The optimal clusters of one column, by dynamic programming.

Sorted values are cut into runs. With a price on each run the best cuts take one pass, whatever
their number; the least sum of squares is convex in that number, so some price gives k runs.
"""

import math
from typing import NamedTuple

import numpy as np

from kentron.kernels.arrays import Doubles, Ints
from kentron.kernels.jit import kernel
from kentron.kernels.threads import interruptibly
from kentron.refine.column_cuts import CYCLES_EACH, cut_at_price, describe_runs
from kentron.refine.column_grid import grid_of, possible_cuts
from kentron.refine.run_costs import Column
from kentron.rows.dense import DenseRows
from kentron.rows.frames import exact_origin

LONG_RUN = 512  # values, from which a grid stands well for them
DROWNING = 64


class Cuts(NamedTuple):
    places: Ints  # from 0 to the number of values
    squares: float
    price: float

    @property
    def runs(self) -> int:
        return len(self.places) - 1


@kernel
def _merge_repeats(values: Doubles, weights: Doubles, count: int) -> int:
    size = 0
    for i in range(count):
        if size and values[i] == values[size - 1]:
            weights[size - 1] += weights[i]
        elif weights[i] > 0:
            values[size], weights[size], size = values[i], weights[i], size + 1
    return size


def _even_places(size: int, runs: int) -> Ints:
    return (np.arange(runs + 1) * size // runs).astype(np.int32)


def _optimal_places(column: Column, k: int) -> Ints:
    if k == 1:
        return _even_places(column.size, 1)
    if column.size <= LONG_RUN * k:
        return _best_cuts(column, k, _likely_price(column, k)).places
    grid = grid_of(column)
    rough = _best_cuts(grid.column, k, _likely_price(grid.column, k))
    places = possible_cuts(grid, rough.places, rough.price)
    if len(places) > column.size / 2:  # as with many clusters, and a copy would not repay itself
        del places
        return _best_cuts(column, k, rough.price).places
    return places[_best_cuts(describe_runs(column, places)[1], k, rough.price).places]


def _likely_price(column: Column, k: int) -> float:
    if column.size <= LONG_RUN * k:
        return 2 * describe_runs(column, _even_places(column.size, k))[0] / k
    coarse = grid_of(column).column
    return _best_cuts(coarse, k, _likely_price(coarse, k)).price


def _cuts_at(column: Column, price: float) -> Cuts:
    """A price far above the sum of squares drowns it in rounding. Any price above that sum gives
    as many runs, so a lower one is then tried."""
    while True:
        places = cut_at_price(column, price)
        squares = describe_runs(column, places)[0]
        if not 0 < squares * DROWNING < price:
            return Cuts(places, squares, price)
        price = 2 * squares


def _best_cuts(column: Column, k: int, price: float) -> Cuts:
    """The search starts from `price`."""
    few = many = None
    guessing = True
    while True:
        found = _cuts_at(column, price)
        if found.runs == k:
            return found
        price = found.price
        progress = (few.runs if few else 0) < found.runs < (many.runs if many else math.inf)
        if few and many and not (progress or guessing):  # both are best at this price
            return Cuts(_splice(few.places, many.places, k), math.nan, price)
        if progress:
            few, many = (found, many) if found.runs < k else (few, found)
        # The sum of squares tends to fall as 1 / k², which makes the price go as 1 / k³.
        price *= (found.runs / k) ** 3
        if not progress:
            few = few or Cuts(
                whole := _even_places(column.size, 1), describe_runs(column, whole)[0], math.inf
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
    values = values[:size]
    if origin := exact_origin(values[0], values[0], values[-1]):
        values -= origin
    exponent = 400 - math.frexp(max(-values[0], values[-1]))[1]  # most room for the squares
    column = Column(size, np.ldexp(values, exponent, out=values), weights[:size])
    means = describe_runs(column, _optimal_places(column, k))[1].values
    return np.ldexp(means, -exponent)[:, None] + origin
