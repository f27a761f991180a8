"""Decides where the search looks and for how long. Work is counted, never timed."""

from typing import TYPE_CHECKING, cast

import numpy as np

from kentron.assign.choice import cycles_per_row, memory_budget
from kentron.assign.nearest import nearest_centers
from kentron.kernels.arrays import Doubles, Ints
from kentron.refine.lloyd import Run
from kentron.refine.mending import mend
from kentron.refine.pieces import carried_to_all, carried_to_sample, cut, repays_cutting
from kentron.refine.projection import project, projection_for
from kentron.refine.rounds import breed, spend
from kentron.refine.search import Search
from kentron.refine.span import repays_spanning, spanned
from kentron.rows.base import SKETCH_WIDTH, Rows
from kentron.rows.cosine import directions
from kentron.rows.dense import DenseRows
from kentron.seed.sample import sample_by_distance
lazy from kentron.refine.sparse_moves import move_rows

if TYPE_CHECKING:
    from kentron.rows.sparse import SparseRows

# Inputs up to this size are searched whole, and are granted more cycles: less so for few clusters.
SMALL_ROWS, SMALL_BUDGET = 25_000, 2e7
SWAPS_WIDTH = 24  # wider rows gain less from more swaps, and most from single moves
LEAST_BUDGET, MOST_GRANTED = 3e6, 4e8
SAMPLE_ROWS, SAMPLE_ROWS_PER_CENTER, FEWEST_PER_CENTER = 2048, 256, 32
LIGHT_BYTES = 2**21  # a search this small fits in the budget beside Lloyd's bounds
# Below this share, a gain on a sample is likelier chance than a better optimum.
REAL_GAIN = 2e-3
# From this effort on, several searches share the work and their results are recombined.
BREEDING_EFFORT = 12
PROJECTED_SHARE = 1 / 3  # of the budget, since a projection's swaps are cheap
PIECES_EFFORT = 2  # their swaps are so cheap that they get more tries from the same budget
# The cycles for each value that it takes to try a swap of every cluster. With fewer, mend first.
ALL_SWAPS = 50


def improve(
    rows: Rows, run: Run, labels: Ints, effort: int, rng: np.random.Generator, rough: bool
) -> Doubles | None:
    """Centres that promise to beat the run's, if the search finds any."""
    if len(run.centers) == 1:  # the others were dropped
        return None
    k = len(run.centers)
    if repays_spanning(rows):
        span = spanned(rows)
        run = run._replace(centers=span.means(labels, k))
        centers = _search_sketch(span, run, labels, effort, rng, rough)
        return None if centers is None else rows.means(nearest_centers(span, centers), k)
    centers = _search_sketch(rows, run, labels, effort, rng, rough)
    if isinstance(rows, DenseRows) or rows.width <= SKETCH_WIDTH:
        return centers
    # A sketch shows which clusters are missing or doubled, but not where each row belongs.
    if centers is not None:
        if rows.cosine:
            centers = directions(centers, run.centers)
        labels = nearest_centers(rows, centers)
    return rows.means(move_rows(cast("SparseRows", rows), labels, k, effort), k)


def is_light(rows: Rows, k: int, effort: int) -> bool:
    """Whether the search takes so little memory that Lloyd's run may wait for it."""
    size = _sample_size(k, effort)
    searched = size if _repays_sampling(rows, size) else rows.count
    row_bytes = 64 + (8 + 4) * rows.width  # its places in the lists, its copy and its tile
    return isinstance(rows, DenseRows) and searched * row_bytes < LIGHT_BYTES


def _repays_sampling(rows: Rows, size: int) -> bool:
    return rows.count > max(SMALL_ROWS, 3 * size)


def _sample_size(k: int, effort: int) -> int:
    return max(SAMPLE_ROWS, SAMPLE_ROWS_PER_CENTER * k) * effort


def _budget(rows: Rows, run: Run, rough: bool, projected: bool) -> float:
    """The cycles for each unit of effort, in step with what Lloyd's run took."""
    k = len(run.centers)
    scan = rows.count * cycles_per_row(min(rows.width, max(rows.values_per_row, SKETCH_WIDTH)), k)
    scan *= PROJECTED_SHARE if projected else 1
    budget = LEAST_BUDGET + scan * (0.4 + min(run.n_iter, 100) / 50)
    if rows.count <= SMALL_ROWS:
        granted = SMALL_BUDGET * min(k / 10, 1) ** 3 * np.clip(SWAPS_WIDTH / rows.width, 0.2, 1)
        budget += max(float(granted), 0 if rough else min(8 * scan, MOST_GRANTED))
    return budget


def _search_sketch(
    rows: Rows, run: Run, labels: Ints, effort: int, rng: np.random.Generator, rough: bool
) -> Doubles | None:
    k = len(run.centers)
    size, searched = _sample_size(k, effort), rows
    room = int(memory_budget(rows) / 2 / rows.sketch_row_bytes)
    if isinstance(rows, DenseRows):  # which need no copy to be searched whole
        sampled = _repays_sampling(rows, size) and size < room
    else:
        room += 2 * run.centers.nbytes // rows.sketch_row_bytes  # which Lloyd's sums have left
        size, sampled = min(size, room), rows.count > room
    if sampled and size < FEWEST_PER_CENTER * k:
        return None
    if sampled:
        sample = sample_by_distance(
            rows, rows.own_distances(run.centers, labels), labels, run.weights, size, rng
        )
        searched, labels = rows.subset(*sample), labels[sample.rows]
    sketch, projection = searched.sketch(), projection_for(rows, searched.count, effort)
    budget = _budget(rows, run, rough, projection is not None)
    if projection:
        sketch = project(sketch, run.centers, projection, rng)
    if sketch is not rows:
        sketch.share_allowance(rows)
    chance = REAL_GAIN / effort if sampled else 0
    search_by = _search_pieces_first if repays_cutting(sketch, k, budget) else _search
    centers = search_by(sketch, labels, k, effort, budget, chance, rng)
    if sketch.width == rows.width:
        return centers
    if centers is not None:
        labels = nearest_centers(sketch, centers)
    del sketch
    if projection and rows.count <= SMALL_ROWS:
        # With few rows to a cluster, moving them singly in their own space gains much.
        search = Search(rows.sketch(), labels, k)
        search.polish(10, budget)
        return _found(search, np.inf)
    return None if centers is None else searched.means(labels, k)


def _search_pieces_first(
    rows: DenseRows,
    labels: Ints,
    k: int,
    effort: int,
    budget: float,
    chance: float,
    rng: np.random.Generator,
) -> Doubles | None:
    """Beyond the least effort, the search then goes on among the rows themselves."""
    totals = rows.totals(labels, k)
    present = totals.means(np.zeros((k, rows.width)), rows.cosine)
    pieces = cut(rows, present, labels, totals.weights, rng)
    del totals
    start = nearest_centers(pieces, present)
    centers = _search(pieces, start, k, PIECES_EFFORT, budget / PIECES_EFFORT, chance, rng)
    del pieces
    if centers is not None:
        if chance:
            better = carried_to_sample(rows, centers, present, chance)
        else:
            better = carried_to_all(rows, centers, rows.inertia(present, labels))
        centers, labels = better or (None, labels)
    finer = _search(rows, labels, k, effort, budget, chance, rng) if effort > 1 else None
    return centers if finer is None else finer


def _search(
    rows: DenseRows,
    labels: Ints,
    k: int,
    effort: int,
    budget: float,
    chance: float,
    rng: np.random.Generator,
) -> Doubles | None:
    """On a sample, single moves gain nothing real, and the rest must gain more than `chance`."""
    mended = 0.0  # in the search's own units
    if ALL_SWAPS * rows.count * (rows.width + 10) > budget:
        labels, mended = mend(rows, labels, k)
    search = Search(rows, labels, k)
    start = search.squares
    search.polish(2, budget / 4)
    if chance:
        start = search.squares * (1 - chance)
    if effort < BREEDING_EFFORT:
        spend(search, effort, budget, rng)
    else:
        breed(search, effort, budget, rng)
    return _found(search, start + mended)


def _found(search: Search, to_beat: float) -> Doubles | None:
    centers = search.centers()
    return centers if search.squares < to_beat and np.isfinite(centers).all() else None
