"""Greedy k-means++ on a weighted sample."""

import math
from typing import TYPE_CHECKING, cast

import numpy as np

from kentron.assign.choice import memory_budget, suits_bytes
from kentron.assign.screen import BYTES, DIFFERENCES
from kentron.assign.tiles import depth_of
from kentron.kernels.arrays import Doubles, Ints
from kentron.kernels.processor import LANES
from kentron.rows.base import SKETCH_WIDTH, Rows
from kentron.rows.dense import DenseRows
from kentron.seed.draws import draw, draw_by_weight, evenly
from kentron.seed.greedy import MAX_TRIALS
from kentron.seed.sample import Sample, all_rows, sample_about_middle, sample_by_distance
from kentron.seed.seeder import MOST_AT_ONCE, Seeder
lazy from kentron.seed.sparse import greedy_sparse

if TYPE_CHECKING:
    from kentron.rows.sparse import SparseRows

SAMPLE_ROWS, SAMPLE_ROWS_PER_CENTER = 8192, 32
LANDMARKS = 8
# From this k on, the sample is drawn again midway, to catch rare groups that still lack a centre.
FEWEST_REDRAWN = 80
# Up to twice this many centres, every trial is scored against the whole sample.
GLOBAL_CENTERS = 128
CENTERS_PER_CELL = 64
# Codes are too coarse once their rounding errors pass this share of the sum of squares.
NOISE_LIMIT = 0.02


def plus_plus(rows: Rows, k: int, rng: np.random.Generator) -> Doubles:
    if not isinstance(rows, DenseRows):
        # The dense centres are yet to be made, so the sample may use their room.
        room = int(memory_budget(rows) + 32 * k * rows.width) // rows.sketch_row_bytes
        size = max(min(2 * max(SAMPLE_ROWS, SAMPLE_ROWS_PER_CENTER * k), room), 4 * k)
        if rows.count > size:
            rows = sample_about_middle(rows, size, rng)
        if rows.width > SKETCH_WIDTH:
            return rows.take(greedy_sparse(cast("SparseRows", rows), k, trials_for(k), rng))
    dense, chosen = rows.sketch(), None
    if suits_bytes(dense, k):
        chosen = _greedy(dense, k, BYTES, rng)
    return rows.take(_greedy(dense, k, DIFFERENCES, rng) if chosen is None else chosen)


def trials_for(k: int) -> int:
    return min(2 + int(math.log(k)), MAX_TRIALS)


def _sample_size(rows: DenseRows, k: int, arithmetic: int) -> int | None:
    """None where all the rows cost little more."""
    room = memory_budget(rows) * 0.8 / (4 * depth_of(arithmetic, rows.width) + 200)
    size = max(int(min(max(SAMPLE_ROWS, SAMPLE_ROWS_PER_CENTER * k), room)), 4 * k)
    return size if rows.count > max(size, min(2 * size, room)) else None


def _sample_about(rows: DenseRows, centers: Ints, size: int, rng: np.random.Generator) -> Sample:
    """Drawn by distance from these rows."""
    survey = Seeder(rows)
    survey.cover(centers)
    one_cluster = np.zeros(rows.count, np.int32), np.array([rows.total_weight])
    return sample_by_distance(rows, survey.closest, *one_cluster, size, rng)


def _greedy(rows: DenseRows, k: int, arithmetic: int, rng: np.random.Generator) -> Ints | None:
    """The chosen rows, or None if the arithmetic proved too coarse for them."""
    size, trials = _sample_size(rows, k, arithmetic), trials_for(k)
    if size:
        sample = _sample_about(rows, draw_by_weight(rows, LANDMARKS, rng), size, rng)
    else:
        sample = all_rows(rows)
    seeder = Seeder(rows, *sample, arithmetic)
    chosen = sample.rows[draw(sample.weights, rng.random(1))]
    seeder.cover(chosen)
    in_cells = k > 2 * GLOBAL_CENTERS
    if size and k >= FEWEST_REDRAWN:
        chosen = _grow_to(seeder, chosen, min(k // 2, GLOBAL_CENTERS), trials, rng)
        del seeder
        sample = _sample_about(rows, chosen, size, rng)
        seeder = Seeder(rows, *sample, arithmetic)
        if not in_cells:
            seeder.cover(chosen)
    chosen = _grow_to(seeder, chosen, GLOBAL_CENTERS if in_cells else k, trials, rng)
    if in_cells:
        seeder.cover(chosen[: min(k // CENTERS_PER_CELL, MOST_AT_ONCE)])
        sample, starts = _by_cell(sample, seeder.nearest[: seeder.count])
        del seeder
        seeder = Seeder(rows, *sample, arithmetic)
        chosen = _grow_cells(seeder, starts, chosen, k, trials, rng)
    if (
        arithmetic == BYTES
        and not seeder.noise <= NOISE_LIMIT * seeder.potentials(np.zeros(1, np.int32))[0]
    ):
        return None
    return chosen


def _grow_to(seeder: Seeder, chosen: Ints, k: int, trials: int, rng: np.random.Generator) -> Ints:
    more = np.array([k - len(chosen)])
    return np.append(chosen, seeder.grow([(0, seeder.n_tiles)], more, trials, rng))


def _by_cell(sample: Sample, cell_of: Ints) -> tuple[Sample, Ints]:
    """The sample sorted into cells of whole tiles, and each cell's first tile."""
    order, sizes = np.argsort(cell_of, kind="stable"), np.bincount(cell_of)
    sizes = sizes[sizes > 0]
    tiles, ends = -(-sizes // LANES), np.cumsum(sizes)
    gaps = np.repeat(ends, tiles * LANES - sizes)
    listed = sample.rows[order]
    padded = Sample(
        np.insert(listed, gaps, listed[gaps - 1]), np.insert(sample.weights[order], gaps, 0)
    )
    return padded, np.cumsum(tiles) - tiles


def _grow_cells(
    seeder: Seeder, starts: Ints, chosen: Ints, k: int, trials: int, rng: np.random.Generator
) -> Ints:
    """Score each trial against its own cell alone, which keeps the cost near one pass over the
    sample for each centre. All cells learn of all new centres after each round."""
    cells = list(zip(starts.tolist(), [*starts[1:].tolist(), seeder.n_tiles], strict=True))
    new = chosen
    while len(chosen) < k:
        seeder.cover(new)
        drawn = draw(
            seeder.potentials(starts) + 1e-300, evenly(min(len(chosen) // 4, k - len(chosen)), rng)
        )
        new = seeder.grow(cells, np.bincount(drawn, minlength=len(cells)), trials, rng)
        chosen = np.append(chosen, new)
    return chosen
