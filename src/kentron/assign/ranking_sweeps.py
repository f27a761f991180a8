"""Screens tiles of rows, and measures in float64 only the pairs that may make a shortlist."""

import numpy as np

from kentron.assign.screen import (
    NOT_FINITE,
    RECHECKED,
    Desk,
    Screen,
    Tolerance,
    highest_score,
    tolerance_for,
)
from kentron.assign.shortlists import Shortlists, enlist
from kentron.assign.sweep import prepare_codes, screen_tile
from kentron.assign.tiles import BEST, SUMMARY
from kentron.kernels.arrays import Doubles, Floats, Ints
from kentron.kernels.jit import helper, invoke, kernel
from kentron.kernels.lanes import (
    Lanes,
    lane_bits,
    lane_numbers,
    load,
    lowest_bit,
    maximum,
    minimum,
    splat,
    store,
    where,
)
from kentron.kernels.memory import skip, stack
from kentron.kernels.processor import LANES
from kentron.rows.exact import distance, in_range, is_finite, measure_four, squared_distance
from kentron.rows.source import read_batch

BUCKETS_PER_PLACE = 4
WORD = 31  # bits, so that none is a sign


@helper
def _score(screen: Screen, desk: Desk, start: int, last: int) -> Tolerance:
    """Score the tile of rows from `start` against all the centres."""
    summary = stack(np.float32, SUMMARY)
    for lane in range(2 * LANES):  # the next tile is prefetched
        desk.active[lane] = min(start + lane, last - 1)
    codes = prepare_codes(screen, desk, start, min(LANES, last - start), False)
    screen_tile(screen, desk, desk.active, codes, start, 0, summary)
    return tolerance_for(screen, desk, 0, load(summary, BEST))


@helper
def _cutoff(scores: Floats, k: int, m: int, lowest: Floats) -> Lanes:
    """A score that m centres reach, and seldom many more: the m-th lowest of some buckets' best."""
    buckets = min(BUCKETS_PER_PLACE * m, k)
    for place in range(m):
        store(lowest, place * LANES, splat(np.float32(np.inf)))
    for bucket in range(buckets):
        best = splat(np.float32(np.inf))
        for j in range(bucket * k // buckets, (bucket + 1) * k // buckets):
            best = minimum(load(scores, j * LANES), best)
        for place in range(min(m, bucket + 1)):
            held = load(lowest, place * LANES)
            store(lowest, place * LANES, minimum(best, held))
            best = maximum(best, held)
    return load(lowest, (m - 1) * LANES)


@helper
def _pick(desk: Desk, k: int, floor: Lanes, ceiling: Lanes, everything_below: bool) -> None:
    """List in entries[lane * k:] the centres that score above the floor, but not the ceiling."""
    store(desk.waiting, 0, splat(np.int32(0)))
    ignore_floor = -1 if everything_below else 0
    for first in range(0, k, WORD):
        # Each row gets a word with a bit for each centre, so the loop over scores has no branch.
        words = none = splat(np.int32(0))
        bit = splat(np.int32(1))
        for j in range(min(WORD, k - first)):
            score = load(desk.scores, (first + j) * LANES)
            above = where(score > floor, bit, none) | (bit & ignore_floor)
            words, bit = words | where(score > ceiling, none, above), bit + bit
        store(desk.listed, 0, words)
        lanes = lane_bits(~(words == 0))
        while lanes:
            lane, lanes = lowest_bit(lanes), lanes & (lanes - 1)
            word, at = int(desk.listed[lane]), lane * k + desk.waiting[lane]
            while word:
                desk.entries[at], word, at = first + lowest_bit(word), word & (word - 1), at + 1
            desk.waiting[lane] = at - lane * k


@helper
def _offer(
    points: Doubles, lists: Shortlists, lane: int, row: Doubles, picked: Ints, count: int
) -> bool:
    """Measure the picked points for a row's list, and trim it. False if the row is not finite."""
    four, found = stack(np.int32, 4), stack(np.float64, 4)
    width, scale = lists.anchors.width, lists.scale
    for done in range(0, count, 4):
        store(four, 0, where(lane_numbers(4) < count - done, load(picked, done, 4), picked[done]))
        measure_four(row, points, four, width, width, found)
        for place in range(min(4, count - done)):
            squared = found[place] * scale * scale
            if not in_range(found[place]):
                if not is_finite(row, width):
                    return False
                squared = squared_distance(row, skip(points, four[place] * width), width, scale)
            enlist(lists, lane, row, four[place], squared)
    if count:
        invoke(lists.trim, lists, lane, row)
    return True


@helper
def _report(
    points: Doubles, lists: Shortlists, lane: int, row: Doubles, indices: Ints, distances: Doubles
) -> None:
    """Write a row's finished list to its line of the results."""
    width, unscale = lists.anchors.width, 1 / lists.scale
    for place in range(lists.m):
        at, out = lane * lists.room + place, np.int64(lists.owners[lane]) * lists.m + place
        indices[out], distances[out] = lists.items[at], np.sqrt(lists.squared[at]) * unscale
        if not in_range(lists.squared[at]):
            distances[out] = distance(row, skip(points, indices[out] * width), width)


@kernel
def rank_directly(
    lists: Shortlists,
    row: Doubles,
    count: int,
    points: Doubles,
    every: Ints,
    n_points: int,
    indices: Ints,
    distances: Doubles,
) -> bool:
    """Rank every point for each anchor, with no set-up. Returns whether the anchors are finite."""
    for i in range(count):
        read_batch(lists.anchors, lists.points.plain, i, i + 1, row)
        lists.owners[0], lists.sizes[0], lists.reach[0] = i, 0, np.inf
        if not _offer(points, lists, 0, row, every, n_points):
            return False
        _report(points, lists, 0, row, indices, distances)
    return True


@kernel
def rank_centers(
    screen: Screen,
    desk: Desk,
    lists: Shortlists,
    rows: Doubles,
    first: int,
    last: int,
    indices: Ints,
    distances: Doubles,
) -> None:
    """Fill in the m nearest centres of rows first to last. A tile has a list for each lane.

    The best scorers are measured first. Their m-th distance then rules out most of the others.
    `rows` is scratch space for one tile.
    """
    centers, source, k, m = screen.panel.centers, screen.table.source, screen.panel.k, lists.m
    for start in range(first, last, LANES):
        count, tolerance = min(LANES, last - start), _score(screen, desk, start, last)
        for lane in range(0, count, source.batch):
            place = skip(rows, lane * source.pitch)
            read_batch(source, screen.table.plain, start + lane, start + count, place)
        store(lists.owners, 0, lane_numbers() + start)
        store(lists.sizes, 0, splat(np.int32(0)))
        store(lists.reach, 0, splat(np.float32(np.inf)))
        ceiling = cutoff = _cutoff(desk.scores, k, m, desk.lows)
        for turn in range(2):
            _pick(desk, k, cutoff, ceiling, turn == 0)
            for lane in range(count):
                row = skip(rows, lane * source.pitch)
                picked = skip(desk.entries, lane * k)
                if not _offer(centers, lists, lane, row, picked, desk.waiting[lane]):
                    desk.counters[NOT_FINITE] = 1
                    return
                desk.counters[RECHECKED] += desk.waiting[lane]
            ceiling = highest_score(screen, tolerance, load(lists.reach, 0))
        for lane in range(count):
            _report(centers, lists, lane, skip(rows, lane * source.pitch), indices, distances)


@kernel
def rank_rows(screen: Screen, desk: Desk, lists: Shortlists, first: int, last: int) -> None:
    """Offer rows first to last to the centres, which have a list each."""
    panel, source, row = screen.panel, screen.table.source, desk.batch
    width = panel.width
    for start in range(first, last, LANES):
        tolerance = _score(screen, desk, start, last)
        real = (1 << min(LANES, last - start)) - 1
        for j in range(panel.k):
            ceiling = highest_score(screen, tolerance, splat(lists.reach[j]))
            lanes = real & ~lane_bits(load(desk.scores, j * LANES) > ceiling)
            while lanes:
                i, lanes = start + lowest_bit(lanes), lanes & (lanes - 1)
                center = skip(panel.centers, j * width)
                read_batch(source, screen.table.plain, i, i + 1, row)
                squared = squared_distance(row, center, width, panel.frame.scale)
                if not squared < np.inf and not is_finite(row, width):
                    desk.counters[NOT_FINITE] = 1
                    return
                enlist(lists, j, center, i, squared)
                desk.counters[RECHECKED] += 1
