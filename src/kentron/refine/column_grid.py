"""A coarse grid for a long column, which proves that most places hold no optimal cut.

Each value's weight is shared between the grid points on either side, so that its mean stays.
The cost of a value under any centres, less its square, is concave. So by Jensen's inequality
the grid's cost is a lower bound, and it is exact but for the cells that hold a border.
"""

from typing import NamedTuple

import numpy as np

from kentron.kernels.arrays import Doubles, Ints
from kentron.kernels.jit import kernel
from kentron.refine.column_cuts import describe_runs, regrets
from kentron.refine.run_costs import Column

LONGEST_CELL = 64  # values


class Grid(NamedTuple):
    column: Column
    positions: Ints  # of its points, in the long column
    looseness: Doubles  # of the cell that ends at each point: its shared weight times its span


@kernel
def _share_out(
    column: Column, reach: float, positions: Ints, shares: Doubles, looseness: Doubles
) -> int:
    values, weights = column.values, column.weights
    start, size, positions[0], shares[0] = 0, 1, 0, weights[0]
    while start < column.size - 1:
        end, last, inner, moment = start + 1, min(start + LONGEST_CELL, column.size - 1), 0.0, 0.0
        while end < last and values[end + 1] - values[start] <= reach:
            inner += weights[end]
            moment += weights[end] * (values[end] - values[start])
            end += 1
        span = values[end] - values[start]
        upper = min(moment / span, inner) if span > 0 else 0.0
        shares[size - 1] += inner - upper
        positions[size], shares[size], looseness[size] = end, weights[end] + upper, inner * span
        start, size = end, size + 1
    return size


def grid_of(column: Column) -> Grid:
    """Cells are short in value too, so that the few values of a heavy tail are all kept."""
    cells = column.size // LONGEST_CELL + 1
    reach = 2 * (column.values[-1] - column.values[0]) / cells
    room = 2 * cells + 3  # each cell is full, or passes the reach with the next one
    positions, (shares, looseness) = np.empty(room, np.int32), np.empty((2, room))
    size = _share_out(column, reach, positions, shares, looseness)
    positions = positions[:size]
    return Grid(Column(size, column.values[positions], shares[:size]), positions, looseness)


def possible_cuts(grid: Grid, best: Ints, price: float) -> Ints:
    """Places in the long column that include its optimal cuts into as many runs as `best` makes.

    Those are the grid's own best cuts at this price.
    """
    centers = describe_runs(grid.column, best)[1].values
    # The most that these centres can cost on the long column, beyond the grid's bound.
    slack = (grid.looseness[best[1:-1]] * np.diff(centers)).sum() / 2
    regret = regrets(grid.column, price)
    is_open = ~(regret[1:-1] > slack + 2 * regret[best].max())  # which only rounding lifts above 0
    places = np.concatenate([[True], is_open.repeat(np.diff(grid.positions)), [True]])
    return np.flatnonzero(places).astype(np.int32)
