"""The kernels of greedy k-means++, which works on tiles of a weighted sample."""

from typing import NamedTuple

import numpy as np

from kentron.assign.screen import BASE, BLUR, FACTS, FAR, TOGETHER
from kentron.assign.tiles import BEST, POSITION, SUMMARY
from kentron.kernels.arrays import Doubles, Floats, Ints
from kentron.kernels.jit import helper, invoke, kernel
from kentron.kernels.lanes import (
    Lanes,
    fma,
    lane_numbers,
    lane_sum,
    load,
    maximum,
    minimum,
    splat,
    store,
)
from kentron.kernels.memory import skip, stack
from kentron.kernels.processor import LANES
from kentron.kernels.structs import struct
from kentron.rows.source import Frame, Source

MAX_TRIALS = 16
TRIAL_LANES = MAX_TRIALS * LANES


@struct
class Field(NamedTuple):
    """Rows in tiles, and each one's squared distance to the nearest centre so far."""

    source: Source
    frame: Frame
    depth: int
    load: int  # Routines, as in a Screen
    score: int
    encode: int
    pack: int
    n_rows: int
    rows: Ints
    weights: Floats
    tile_size: int  # 0 if the tiles are not kept, and `rows` is then all of them in order
    tiles: Floats
    closest: Floats


@struct
class Bench(NamedTuple):
    """One thread's scratch space."""

    tile: Floats
    staging: Floats
    codes: Floats
    records: Floats
    scores: Floats


@helper
def _load(field: Field, bench: Bench, number: int, tile: Floats) -> None:
    source, rows, places = field.source, stack(np.int32, LANES), stack(np.int32, LANES)
    store(places, 0, lane_numbers())
    for lane in range(LANES):
        place = min(number * LANES + lane, field.n_rows - 1)
        rows[lane] = field.rows[place] if field.tile_size else place
    if field.encode:
        invoke(
            field.encode, 0, source, field.frame, rows, LANES, bench.staging, bench.codes, places
        )
        invoke(field.load, 0, source, field.frame, places, bench.codes, 0, tile)
        return
    invoke(field.load, 0, source, field.frame, rows, bench.codes, 0, tile)
    for f in range(field.depth if field.tile_size else 0):
        store(tile, f * LANES, minimum(maximum(load(tile, f * LANES), -FAR), FAR))


@kernel
def load_tiles(field: Field, bench: Bench, first: int, last: int) -> float:
    """Fill the kept tiles. Returns the weighted sum of the rows' squared rounding errors."""
    noise = 0.0
    for number in range(first, last):
        tile = skip(field.tiles, number * field.tile_size)
        _load(field, bench, number, tile)
        blur = load(tile, (field.depth + BLUR) * LANES)
        noise += lane_sum(blur * blur * load(field.weights, number * LANES))
    return noise


@helper
def _pack(field: Field, bench: Bench, rows: Ints, count: int) -> None:
    """Make records of rows[:count]. The last is repeated to fill its set."""
    source, values = field.source, bench.staging
    for place in range((count + TOGETHER - 1) // TOGETHER * TOGETHER):
        row = skip(rows, min(place, count - 1))
        invoke(source.read_floats, 0, source, field.frame, row, 1, values)
        for f in range(source.width):
            values[f] = min(max(values[f], np.float32(-FAR)), np.float32(FAR))
        record = skip(bench.records, place * (field.depth + FACTS))
        invoke(field.pack, 0, values, source.width, record)


@helper
def _squared(field: Field, tile: Floats, score: Lanes) -> Lanes:
    return maximum(minimum(score + load(tile, (field.depth + BASE) * LANES), FAR * FAR), 0)


@kernel
def cover(
    field: Field, bench: Bench, first: int, last: int, chosen: Ints, count: int, nearest: Ints
) -> None:
    """Lower `closest` in tiles first to last for new centres, the rows chosen[:count].

    Where tiles are kept, `nearest` gets each row's nearest among these.
    """
    summary = stack(np.float32, SUMMARY)
    _pack(field, bench, chosen, count)
    for number in range(first, last):
        tile, at = skip(field.tiles, number * field.tile_size), number * LANES
        if not field.tile_size:
            tile = bench.tile
            _load(field, bench, number, tile)
        invoke(
            field.score,
            0,
            0,
            tile,
            field.depth,
            bench.records,
            0,
            count,
            bench.scores,
            summary,
            field.rows,
            0,
            0,
            0,
        )
        squared = _squared(field, tile, load(summary, BEST))
        store(field.closest, at, minimum(squared, load(field.closest, at)))
        if field.tile_size:
            store(nearest, at, load(summary, POSITION))


@helper
def _draw(field: Field, first: int, last: int, line: Doubles, position: float) -> int:
    """The row at a position along the line of weighted squared distances."""
    target, low, high = position * line[last - 1], first, last - 1
    while low < high:
        middle = (low + high) // 2
        low, high = (low, middle) if line[middle] > target else (middle + 1, high)
    target -= line[low - 1] if low > first else 0.0
    found = low * LANES
    for place in range(found, found + LANES):
        mass = field.closest[place] * field.weights[place]
        if target >= 0 and mass > 0:
            found, target = place, target - mass
    return field.rows[found]


@kernel
def grow(
    field: Field,
    bench: Bench,
    first: int,
    last: int,
    trials: int,
    positions: Doubles,
    line: Doubles,
    tried: Floats,
    chosen: Ints,
    count: int,
) -> None:
    """Choose `count` more centres among tiles first to last, each the best of some trials.

    All of a centre's trials are scored in one pass, and kept in `tried` until one has won.
    """
    summary, gains = stack(np.float32, SUMMARY), stack(np.float32, TRIAL_LANES)
    candidates, best = stack(np.int32, MAX_TRIALS), -1
    for step in range(count + 1):
        total = 0.0
        for number in range(first, last):
            closest = load(field.closest, number * LANES)
            if best >= 0:
                closest = minimum(load(tried, (number * trials + best) * LANES), closest)
                store(field.closest, number * LANES, closest)
            total += lane_sum(closest * load(field.weights, number * LANES))
            line[number] = total
        if step == count:
            break
        for trial in range(trials):
            candidates[trial] = _draw(field, first, last, line, positions[step * trials + trial])
            store(gains, trial * LANES, splat(np.float32(0)))
        _pack(field, bench, candidates, trials)
        for number in range(first, last):
            tile, scores = (
                skip(field.tiles, number * field.tile_size),
                skip(tried, number * trials * LANES),
            )
            invoke(
                field.score,
                0,
                0,
                tile,
                field.depth,
                bench.records,
                0,
                trials,
                scores,
                summary,
                field.rows,
                0,
                0,
                0,
            )
            closest, weights = (
                load(field.closest, number * LANES),
                load(field.weights, number * LANES),
            )
            for at in range(0, trials * LANES, LANES):
                squared = _squared(field, tile, load(scores, at))
                store(scores, at, squared)
                store(gains, at, fma(maximum(closest - squared, 0), weights, load(gains, at)))
        best, most = 0, np.float32(0)
        for trial in range(trials):
            gain = lane_sum(load(gains, trial * LANES))
            if gain > most:
                best, most = trial, gain
        chosen[step] = candidates[best]
