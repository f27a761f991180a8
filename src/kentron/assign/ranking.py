"""The few nearest centres of each row, and the few nearest rows of each centre."""

from numbers import Integral
from typing import TYPE_CHECKING, cast

import numpy as np

from kentron.assign.adaptive import PROBE, AdaptiveLabeller
from kentron.assign.blockwise import nearest_by_blocks, representatives_by_blocks
from kentron.assign.choice import cycles_per_row, finer_plan, first_plan
from kentron.assign.labeller import Labeller, Plan
from kentron.assign.nearest import is_quicker_directly
from kentron.assign.ranking_sweeps import rank_centers, rank_directly, rank_rows
from kentron.assign.shortlists import merge, new_shortlists
from kentron.kernels.arrays import Doubles, Ints, aligned
from kentron.kernels.processor import LANES
from kentron.kernels.threads import share, split, thread_count
from kentron.rows.base import Rows
from kentron.rows.dense import DenseRows
from kentron.rows.totals import new_labels

if TYPE_CHECKING:
    from kentron.rows.sparse import SparseRows

SORTING = 12  # with no screen, each place in a row's list costs as much as this many centres


def nearest_several(rows: Rows, centers: Doubles, m: int) -> tuple[Ints, Doubles]:
    """The m nearest centres of each row, nearest first, and its `rows.distances` to them."""
    k, m = len(centers), _checked(m, len(centers), "centres")
    if not isinstance(rows, DenseRows):
        return nearest_by_blocks(cast("SparseRows", rows), centers, m)
    if is_quicker_directly(rows, k + SORTING * m, 1):
        return _directly(rows, DenseRows(centers), centers, m)
    indices, distances = np.empty((rows.count, m), np.int32), np.empty((rows.count, m))
    spans = split(rows.count, cycles_per_row(rows.width, k) + m * (60 + rows.width / 2 + m / 8))
    threads = thread_count(rows.n_threads, len(spans))
    tiles = [aligned(LANES * rows.source.pitch, np.float64) for _ in range(threads)]

    def rank(first: int, last: int, worker: int) -> None:
        scratch = labeller.desks[worker], lists[worker], tiles[worker]
        rank_centers(labeller.screen, *scratch, first, last, indices, distances)

    plan: Plan | None = first_plan(rows, k, iterating=False)
    while plan:
        labeller = Labeller(rows, plan, centers, new_labels(1), threads)
        scale = labeller.screen.panel.frame.scale
        lists = [new_shortlists(rows, DenseRows(centers), scale, LANES, m) for _ in range(threads)]
        if rows.count < 8 * PROBE:
            break
        rank(0, PROBE, 0)
        needless = labeller.finish()[1] - 1.2 * m * PROBE
        plan = finer_plan(rows, k, plan, PROBE, k * PROBE, needless)
    share(lambda number, worker: rank(*spans[number], worker), len(spans), threads)
    labeller.finish()
    return indices, distances


def representatives(rows: Rows, centers: Doubles, m: int) -> Ints:
    """The positions of the m rows nearest to each centre, nearest first."""
    k, m = len(centers), _checked(m, rows.count, "rows")
    if not isinstance(rows, DenseRows):
        return representatives_by_blocks(cast("SparseRows", rows), centers, m)
    if is_quicker_directly(rows, k, 1):
        return _directly(DenseRows(centers), rows, rows.take(slice(None)), m)[0]
    spans = split(rows.count, cycles_per_row(rows.width, k) + k * m / rows.count * 2000)
    threads = thread_count(rows.n_threads, len(spans))
    labeller = AdaptiveLabeller(rows, centers, new_labels(PROBE), threads, iterating=False).current
    scale = labeller.screen.panel.frame.scale
    best, *lists = (
        new_shortlists(DenseRows(centers), rows, scale, k, m) for _ in range(threads + 1)
    )

    def rank(number: int, worker: int) -> None:
        rank_rows(labeller.screen, labeller.desks[worker], lists[worker], *spans[number])

    share(rank, len(spans), threads)
    labeller.finish()
    for found in lists:
        merge(best, found, centers, k)
    return best.items[:, :m].copy()


def _directly(
    anchors: DenseRows, points: DenseRows, values: Doubles, m: int
) -> tuple[Ints, Doubles]:
    """`values` are the points in float64."""
    indices, distances = np.empty((anchors.count, m), np.int32), np.empty((anchors.count, m))
    lists = new_shortlists(anchors, points, 1.0, 1, m)
    every = np.arange(points.count + 3, dtype=np.int32)  # which is read in fours
    given = anchors.new_batch(), anchors.count, values, every, points.count
    anchors.require(rank_directly(lists, *given, indices, distances))
    return indices, distances


def _checked(m: int, available: int, what: str) -> int:
    if isinstance(m, bool) or not isinstance(m, Integral) or not 1 <= m <= available:
        raise ValueError(f"m must be a whole number from 1 to the {available:,} {what}, not {m!r}.")
    return int(m)
