"""Wide rows along their principal axes, where the search is quicker and less misled by noise."""

from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from kentron.assign.choice import memory_budget
from kentron.assign.screen import TOGETHER
from kentron.kernels.arrays import Doubles
from kentron.kernels.jit import kernel
from kentron.kernels.memory import skip
from kentron.refine.products import dot, products
from kentron.rows.base import Rows
from kentron.rows.cosine import normalize
from kentron.rows.dense import DenseRows

AXES = 64  # for each unit of effort
AMPLE_AXES = 0.6  # of those. With room for fewer, more axes gain more than more digits.
FEWEST_ROWS, LEAST_REDUCTION = 300, 3
COPY_SHARE = 0.45  # of the memory, for the projected rows
FEWEST_POINTS, MOST_POINTS = 2, 8  # that each axis is chosen from
ROWS_PER_POINT = 4  # with fewer, choosing the axes outweighs the search
POINT_BYTES, AXIS_BYTES = 16, 24  # for each column, while the axes are chosen
ROUNDS = 2  # of the power method
LONGEST = 30  # times the median, so that float32 still holds the other points' share


class Projection(NamedTuple):
    axes: int
    points: int
    dtype: DTypeLike = np.float32


def projection_for(rows: Rows, searched: int, effort: int) -> Projection | None:
    """For so many of the rows. None unless they repay one, and memory allows it."""
    if not isinstance(rows, DenseRows) or rows.count <= FEWEST_ROWS:
        return None
    budget, wanted = memory_budget(rows), AXES * effort
    room = int(budget * COPY_SHARE / searched)  # bytes for each row
    dtype = np.dtype(np.float32 if room / 4 >= AMPLE_AXES * wanted else np.float16)
    axes = min(wanted, room // dtype.itemsize // TOGETHER * TOGETHER)
    points = int(budget / rows.width - AXIS_BYTES * axes) // POINT_BYTES
    if rows.width < LEAST_REDUCTION * wanted or axes < wanted / 2 or points < FEWEST_POINTS * axes:
        return None
    ample = min(MOST_POINTS * axes, max(FEWEST_POINTS * axes, rows.count // ROWS_PER_POINT))
    return Projection(axes, min(ample, points), dtype)


def project(
    rows: DenseRows, centers: Doubles, projection: Projection, rng: np.random.Generator
) -> DenseRows:
    """The centres help to choose the axes, so that rare clusters stay apart."""
    some = rng.permutation(len(centers))[: projection.points // 2]
    points = rows.take(rng.integers(rows.count, size=projection.points))
    points[: len(some)] = centers[some]
    axes = _principal_axes(rows, points, projection.axes)
    del points
    projected = products(rows, rows.scoring_frame, axes, projection.dtype)
    return DenseRows(projected, rows.weights, rows.n_threads)


def _principal_axes(rows: DenseRows, points: Doubles, count: int) -> Doubles:
    """Orthonormal rows, along which some points vary most about the middle. It overwrites them."""
    frame = rows.scoring_frame
    points *= 0.5
    points += frame.offset[: rows.width] * (0.5 / frame.scale)
    factors = normalize(points)
    with np.errstate(over="ignore", invalid="ignore"):
        points *= np.fmin((np.median(factors) / factors) ** 2, LONGEST)[:, None]
    across, down = DenseRows(points, n_threads=1), DenseRows(points.T, n_threads=1)
    axes = points[:: len(points) // count][:count]
    for _ in range(ROUNDS):
        along = products(across, across.table.plain, axes)
        axes = products(down, down.table.plain, along.T).T.astype(np.float64, order="C")
        _orthonormalize(axes, *axes.shape)
    return axes


@kernel
def _orthonormalize(axes: Doubles, count: int, width: int) -> None:
    """By Gram and Schmidt. An axis that the earlier ones span becomes zeros."""
    for j in range(count):
        axis = skip(axes, j * width)
        before = dot(axis, axis, width)
        for earlier in range(j):
            other = skip(axes, earlier * width)
            share = dot(axis, other, width)
            for f in range(width):
                axis[f] -= share * other[f]
        left = dot(axis, axis, width)
        factor = 1 / np.sqrt(left) if left > before * 2.0**-60 else 0.0
        for f in range(width):
            axis[f] *= factor
