"""Draws rows at random, in proportion to a mass."""

import numpy as np

from kentron.kernels.arrays import Doubles, Floats, Ints
from kentron.kernels.jit import kernel
from kentron.rows.base import Measurable

MOST_CAPS = 32  # passes over the rows
LOWEST_CAP = 2.0**-100  # which float32 still holds


def evenly(count: int, rng: np.random.Generator) -> Doubles:
    """One random position in each of `count` equal parts of 0 to 1: steadier than free draws."""
    return np.minimum((np.arange(count) + rng.random(count)) / count, 1 - 2.0**-50)


def draw(masses: Doubles, positions: Doubles) -> Ints:
    """The items that lie at `positions`, from 0 to below 1, along the line of all the masses."""
    return draw_along(np.cumsum(masses), positions)


def draw_along(line: Doubles, positions: Doubles) -> Ints:
    return np.searchsorted(line, positions * line[-1], side="right").astype(np.int32)


def draw_by_weight(rows: Measurable, count: int, rng: np.random.Generator) -> Ints:
    if rows.weights is None:
        return rng.integers(rows.count, size=count, dtype=np.int32)
    return draw(rows.weights, rng.random(count))


@kernel
def cap_masses(
    weighted: bool, weights: Doubles, count: int, squared: Floats, share: float
) -> float:
    """Lower the highest of `squared`, until no weight * squared is far above this share of their
    total, which is returned."""
    cap, total = np.inf, 0.0
    for passes in range(MOST_CAPS):
        below, capped, highest = 0.0, 0, 0.0
        for i in range(count):
            mass = (weights[i] if weighted else 1.0) * squared[i]
            below += mass if mass < cap else 0.0
            capped, highest = capped + (mass >= cap), max(mass, highest)
        total, lower = below + capped * min(cap, highest), share * below / (1 - share * capped)
        if passes == MOST_CAPS - 1 or not LOWEST_CAP < lower < min(cap, highest) / 2:
            break
        cap = lower
    for i in range(count if cap < np.inf else 0):
        weight = weights[i] if weighted else 1.0
        if weight * squared[i] > cap:
            squared[i] = cap / weight
    return total


@kernel
def draw_by_distance(
    weighted: bool,
    weights: Doubles,
    count: int,
    squared: Floats,
    labels: Ints,
    floors: Doubles,
    positions: Doubles,
    size: int,
    drawn: Ints,
) -> None:
    """Like `draw`, for ascending positions along the masses weight * (squared + floors[label])."""
    line, found, last = 0.0, 0, 0
    for i in range(count):
        mass = (weights[i] if weighted else 1.0) * (squared[i] + floors[labels[i]])
        line, last = line + mass, i if mass > 0 else last
        while found < size and positions[found] < line:
            drawn[found], found = i, found + 1
    for rest in range(found, size):  # which rounding left beyond the end
        drawn[rest] = last
