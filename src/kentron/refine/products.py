"""Matrix products for the search. They are the engine's own, since BLAS's last digits may vary
with its threads."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from kentron.assign.choice import cycles_per_row
from kentron.assign.screen import FACTS, FAR, PRODUCTS, TOGETHER
from kentron.assign.tiles import SUMMARY, load_tile, score_tile, tile_size
from kentron.kernels.arrays import Doubles, Floats, aligned, round_up
from kentron.kernels.jit import helper, invoke, kernel
from kentron.kernels.lanes import fma, lane_sum, load, maximum, minimum, splat, store
from kentron.kernels.memory import stack
from kentron.kernels.processor import LANES
from kentron.kernels.threads import over_spans
from kentron.rows.dense import DenseRows
from kentron.rows.source import Frame, Source

BLOCK = 2**15  # products that exist in float32 at once


def products(
    rows: DenseRows,
    frame: Frame,
    axes: NDArray[Any],
    dtype: DTypeLike = np.float32,
    lower: bool = False,
) -> NDArray[Any]:
    """Of each row, in the frame, with each axis. If `lower`, those above the diagonal may be 0."""
    count, out = round_up(len(axes), TOGETHER), np.zeros((rows.count, len(axes)), dtype)
    size, limit = BLOCK // count // LANES * LANES + LANES, min(FAR, float(np.finfo(out.dtype).max))
    records = np.zeros((count, rows.width + FACTS), np.float32)
    records[: len(axes), : rows.width] = axes
    routines = (
        load_tile.address(arithmetic=PRODUCTS),
        score_tile.address(arithmetic=PRODUCTS, summarize=1),
    )

    def task(first: int, last: int) -> None:
        tile = aligned(tile_size(PRODUCTS, rows.width), np.float32)
        scores, block = aligned(count * LANES, np.float32), np.empty(size * count, np.float32)
        for start in range(first, last, size):
            stop = min(start + size, last)
            used = round_up(stop, TOGETHER) if lower else count
            given = rows.source, frame, *routines, records, used, limit
            _multiply(*given, start, stop, tile, scores, block)
            out[start:stop, :used] = block[: size * used].reshape(size, used)[
                : stop - start, : len(axes)
            ]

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
def dot(a: Doubles, b: Doubles, width: int) -> float:
    totals, whole = splat(0.0, 16), width & -16
    for f in range(0, whole, 16):
        totals = fma(load(a, f, 16), load(b, f, 16), totals)
    total = lane_sum(totals)
    for f in range(whole, width):
        total += a[f] * b[f]
    return total
