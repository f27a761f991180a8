"""The cosine metric is the Euclidean one on unit rows and centres, but for the closest calls."""

import numpy as np

from kentron.kernels.arrays import Doubles
from kentron.kernels.jit import helper, kernel
from kentron.kernels.memory import skip
from kentron.rows.exact import RESCUE, rescued_distance, squared_distance

ROUNDING = 2.0**-90  # a squared distance between two forms of one direction
# Adding this and taking it away rounds a unit row, so that parallel rows become equal.
DIRECTION_GRID = 1.5 * 2**24


def cosine_slack(width: int) -> float:
    """Covers the rounding in the lengths of a row and two centres, and in their dot products."""
    return (width + 16) * 2.0**-48


@helper
def unit_factor(values: Doubles, zeros: Doubles, count: int) -> float:
    """The root of 1 / length, which unlike 1 / length is in range for every row.

    It is infinite for a row of zeros, and 0 or NaN for one that is not finite.
    """
    squared, scale = rescued_distance(values, zeros, count)
    return np.sqrt(scale) / np.sqrt(np.sqrt(squared))


@helper
def dot_scale(factor: float) -> float:
    """A power of two that keeps a row's products with a unit centre in range."""
    return RESCUE if factor > 2.0**200 else 1 / RESCUE if factor < 2.0**-200 else 1.0


@kernel
def _normalize(centers: Doubles, k: int, width: int, zeros: Doubles, factors: Doubles) -> None:
    for j in range(k):
        center = skip(centers, j * width)
        factors[j] = factor = unit_factor(center, zeros, width)
        if 2.0**-51 < abs(factor - 1) < np.inf:  # a unit centre keeps its very bits
            for f in range(width):
                center[f] = center[f] * factor * factor


def normalize(centers: Doubles) -> Doubles:
    """Bring centres to unit length, in place, and return the factors. Zeros stay zeros."""
    (k, width), factors = centers.shape, np.empty(len(centers))
    _normalize(centers, k, width, np.zeros(width), factors)
    return factors


def all_unit(centers: Doubles) -> bool:
    with np.errstate(over="ignore", invalid="ignore"):
        return bool(np.abs(np.vecdot(centers, centers) - 1).max() < cosine_slack(centers.shape[1]))


@kernel
def _fall_back(centers: Doubles, previous: Doubles, k: int, width: int, factors: Doubles) -> None:
    for j in range(k):
        new, old = skip(centers, j * width), skip(previous, j * width)
        if factors[j] == np.inf or squared_distance(new, old, width, 1.0) < ROUNDING:
            for f in range(width):
                new[f] = old[f]


def directions(points: Doubles, previous: Doubles) -> Doubles:
    """The points at unit length, in place.

    One at the origin keeps its previous direction. So does one that only rounding has turned, or
    parallel rows would pass between such centres for ever.
    """
    _fall_back(points, previous, len(points), points.shape[1], normalize(points))
    return points
