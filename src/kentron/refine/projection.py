"""Wide rows along their principal axes, where the search is quicker and less misled by noise.

The products are the engine's own, since BLAS's last digits may vary with its threads.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

from kentron.assign.choice import cycles_per_row, memory_budget
from kentron.assign.screen import FACTS, FAR, PRODUCTS, TOGETHER
from kentron.assign.tiles import SUMMARY, load_tile, score_tile, tile_size
from kentron.kernels.arrays import Doubles, Floats, aligned
from kentron.kernels.jit import helper, invoke, kernel
from kentron.kernels.lanes import load, maximum, minimum, store
from kentron.kernels.memory import skip, stack
from kentron.kernels.processor import LANES
from kentron.kernels.threads import over_spans
from kentron.rows.base import Rows
from kentron.rows.cosine import normalize
from kentron.rows.dense import DenseRows
from kentron.rows.source import Frame, Source

AXES = 64  # for each unit of effort
AMPLE_AXES = 0.6  # of those. With room for fewer, more axes gain more than more digits.
FEWEST_ROWS, LEAST_REDUCTION = 2000, 3
COPY_SHARE = 0.45  # of the memory, for the projected rows
FEWEST_POINTS, MOST_POINTS = 2, 8  # that each axis is chosen from
POINT_BYTES, AXIS_BYTES = 16, 24  # for each column, while the axes are chosen
BLOCK = 512  # rows whose products exist in float32 at once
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
    return Projection(axes, min(MOST_POINTS * axes, points), dtype)


def project(
    rows: DenseRows, centers: Doubles, projection: Projection, rng: np.random.Generator
) -> DenseRows:
    """The centres help to choose the axes, so that rare clusters stay apart."""
    some = rng.permutation(len(centers))[: projection.points // 2]
    points = rows.take(rng.integers(rows.count, size=projection.points))
    points[: len(some)] = centers[some]
    axes = _principal_axes(rows, points, projection.axes)
    del points
    projected = _products(rows, rows.scoring_frame, axes, projection.dtype)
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
        along = _products(across, across.table.plain, axes)
        axes = _products(down, down.table.plain, along.T).T.astype(np.float64, order="C")
        _orthonormalize(axes, *axes.shape)
    return axes


def _products(
    rows: DenseRows, frame: Frame, axes: NDArray[Any], dtype: DTypeLike = np.float32
) -> NDArray[Any]:
    count, out = len(axes), np.empty((rows.count, len(axes)), dtype)
    limit = min(FAR, float(np.finfo(out.dtype).max))
    records = np.zeros((count, rows.width + FACTS), np.float32)
    records[:, : rows.width] = axes
    routines = (
        load_tile.address(arithmetic=PRODUCTS),
        score_tile.address(arithmetic=PRODUCTS, summarize=1),
    )

    def task(first: int, last: int) -> None:
        tile = aligned(tile_size(PRODUCTS, rows.width), np.float32)
        scores, block = aligned(count * LANES, np.float32), np.empty((BLOCK, count), np.float32)
        for start in range(first, last, BLOCK):
            stop = min(start + BLOCK, last)
            given = rows.source, frame, *routines, records, count, limit
            _multiply(*given, start, stop, tile, scores, block)
            out[start:stop] = block[: stop - start]

    over_spans(task, rows.count, cycles_per_row(rows.width, count), rows.n_threads)
    return out


@kernel
def _multiply(
    source: Source,
    frame: Frame,
    read: int,
    score: int,
    records: Floats,
    count: int,
    limit: float,
    first: int,
    last: int,
    tile: Floats,
    scores: Floats,
    out: Floats,
) -> None:
    listed, summary = stack(np.int32, LANES), stack(np.float32, SUMMARY)
    for start in range(first, last, LANES):
        for lane in range(LANES):
            listed[lane] = min(start + lane, last - 1)
        invoke(read, 0, source, frame, listed, tile, 0, tile)
        invoke(score, 0, 0, tile, source.width, records, 0, count, scores, summary, listed, 0, 0, 0)
        for j in range(count):
            store(scores, j * LANES, minimum(maximum(load(scores, j * LANES), -limit), limit))
            for lane in range(min(LANES, last - start)):
                out[(start - first + lane) * count + j] = scores[j * LANES + lane]


@helper
def _dot(a: Doubles, b: Doubles, width: int) -> float:
    total = 0.0
    for f in range(width):
        total += a[f] * b[f]
    return total


@kernel
def _orthonormalize(axes: Doubles, count: int, width: int) -> None:
    """By Gram and Schmidt. An axis that the earlier ones span becomes zeros."""
    for j in range(count):
        axis = skip(axes, j * width)
        before = _dot(axis, axis, width)
        for earlier in range(j):
            other = skip(axes, earlier * width)
            share = _dot(axis, other, width)
            for f in range(width):
                axis[f] -= share * other[f]
        left = _dot(axis, axis, width)
        factor = 1 / np.sqrt(left) if left > before * 2.0**-60 else 0.0
        for f in range(width):
            axis[f] *= factor
