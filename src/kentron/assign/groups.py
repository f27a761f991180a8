"""Scores rows against only those groups of centres that their bounds cannot rule out (Yinyang).

upper[i] is at least row i's distance to its own centre, and lower[g * stride + i] at most its
distance to every other centre of group g. Each group's rows are gathered into full tiles. But a
tile that would meet most groups anyway is loaded once, and scored whole.
"""

import numpy as np

from kentron.assign.contest import add_entry
from kentron.assign.screen import (
    DOWN,
    ENTRIES,
    NOT_FINITE,
    SCORED,
    UP,
    Desk,
    Screen,
    lower_bound,
    tolerance_for,
    upper_bound,
)
from kentron.assign.sweep import (
    are_consecutive,
    look_up,
    pad_list,
    prepare_codes,
    score_group,
    screen_tile,
)
from kentron.assign.tiles import BEST, POSITION, SECOND, SUMMARY
from kentron.kernels.arrays import Floats, Ints
from kentron.kernels.jit import helper, invoke, kernel
from kentron.kernels.lanes import (
    fma,
    lane_bits,
    lane_numbers,
    lane_sum,
    load,
    lowest_bit,
    minimum,
    splat,
    store,
    where,
)
from kentron.kernels.memory import append_lanes, gather, skip, stack
from kentron.kernels.processor import LANES

WHOLE_TILES = -1  # the turn before those of the groups


@helper
def _loosen(screen: Screen, desk: Desk, start: int, stop: int) -> None:
    """Lower a chunk's bounds by the centres' moves. Note each row's least, and how many lie within
    its last distance, which foretells the groups that it will meet."""
    least, within = skip(desk.bounds, -start), skip(desk.bounds, screen.chunk - start)
    for i in range(start, stop, LANES):
        store(least, i, splat(np.float32(np.inf)))
        store(within, i, splat(np.float32(1)))
    for group in range(screen.panel.groups):
        lower, drift = skip(screen.lower, group * screen.stride), screen.panel.drift[group]
        for i in range(start, stop, LANES):
            bound, count = fma(load(lower, i), DOWN, -drift), load(within, i)
            store(lower, i, bound)
            store(least, i, minimum(bound, load(least, i)))
            store(within, i, where(bound < load(screen.upper, i), count + 1, count))


@helper
def _list_stale(screen: Screen, desk: Desk, start: int, stop: int, fresh: bool) -> tuple[int, int]:
    """List as active the rows that may change, and as waiting those whose tile is scored whole.

    Returns both counts. The other active rows get their own group noted, and all the rest -1.
    """
    panel, active, whole = screen.panel, 0, 0
    for i in range(start, stop, LANES):
        stale, labels, own = lane_numbers() < stop - i, skip(screen.labels, i), splat(np.int32(-1))
        upper = splat(np.float32(np.inf))
        within = where(stale, load(desk.bounds, screen.chunk + i - start), 0)
        if fresh or lane_sum(within) > screen.worth_whole:
            whole = append_lanes(desk.waiting, whole, i, lane_bits(stale))
        else:
            upper = (load(screen.upper, i) + look_up(panel.shift, panel.k, labels)) * UP
            stale = stale & (load(desk.bounds, i - start) <= upper)
            own = where(stale, gather(panel.group_of, labels), own)
        store(screen.upper, i, upper)
        store(desk.own_groups, i - start, own)
        active = append_lanes(desk.active, active, i, lane_bits(stale))
    return active, whole


@helper
def _list_for(screen: Screen, desk: Desk, start: int, stop: int, group: int, own: bool) -> int:
    """List as waiting the stale rows of this group, or else the others that it may win."""
    lower, count = skip(screen.lower, group * screen.stride), 0
    for i in range(start, stop, LANES):
        groups = load(desk.own_groups, i - start)
        wanted = groups == group
        if not own:
            wanted = (load(lower, i) <= load(screen.upper, i)) & (groups >= 0) & ~wanted
        count = append_lanes(desk.waiting, count, i, lane_bits(wanted))
    return count


@helper
def _sheet(screen: Screen, desk: Desk, number: int) -> tuple[Floats, Floats]:
    """The room for one group's scores, and for their summary."""
    size = screen.panel.group_size * LANES
    scores = skip(desk.scores, number * (size + SUMMARY))
    return scores, skip(scores, size)


@helper
def _score_whole(screen: Screen, desk: Desk, rows: Ints) -> None:
    """Score the other groups after the first, and take the upper bounds from them all."""
    upper = splat(np.float32(np.inf))
    for group in range(screen.panel.groups):
        scores, summary = _sheet(screen, desk, group)
        if group:
            score_group(screen, desk.tile, group, scores, summary, (rows, 0, 0, 0))
        best = load(summary, BEST)
        upper = minimum(upper_bound(screen, tolerance_for(screen, desk, group, best), best), upper)
    store(screen.upper, rows[0], upper)


@helper
def _merge(screen: Screen, desk: Desk, rows: Ints, count: int, group: int, sheet: int) -> None:
    """Enter the scored centres that may be nearest, and bound the rest of their group."""
    scores, summary = _sheet(screen, desk, sheet)
    limits, rest = stack(np.float32, LANES), stack(np.float32, LANES)
    lows, found = stack(np.float32, LANES), stack(np.int32, LANES)
    lower, consecutive = skip(screen.lower, group * screen.stride), are_consecutive(rows, count)
    best, real = load(summary, BEST), lane_numbers() < count
    tolerance = tolerance_for(screen, desk, group, best)
    limit = load(screen.upper, rows[0]) if consecutive else gather(screen.upper, rows)
    limit = minimum(upper_bound(screen, tolerance, best), limit)
    nearest = lower_bound(screen, tolerance, best)
    second = lower_bound(screen, tolerance, load(summary, SECOND))
    store(limits, 0, limit)
    store(lows, 0, nearest)
    store(rest, 0, where(nearest <= limit, second, nearest))
    store(found, 0, load(summary, POSITION))
    crowded = lane_bits((second <= limit) & real)
    if crowded:
        invoke(screen.enter, screen, desk, rows, crowded, group, scores, summary, limits, rest)
    alone = lane_bits((nearest <= limit) & real) & ~crowded
    while alone:
        lane, alone = lowest_bit(alone), alone & (alone - 1)
        add_entry(desk, rows[lane], found[lane], lows[lane])
    if consecutive:
        store(screen.upper, rows[0], limit)
        store(lower, rows[0], load(rest, 0))
        return
    for lane in range(min(LANES, count)):
        row = rows[lane]
        screen.upper[row], lower[row] = limits[lane], rest[lane]


@kernel
def scan_groups(
    screen: Screen, desk: Desk, first: int, last: int, fresh: bool, encoded: bool
) -> None:
    """Bring the labels of rows first to last up to the panel. Fresh rows have no bounds yet.

    Whole tiles go first. Each other row then meets its own group, which tightens its upper bound
    for the rest.
    """
    panel = screen.panel
    for start in range(first, last, screen.chunk):
        stop = min(start + screen.chunk, last)
        if not fresh:
            _loosen(screen, desk, start, stop)
        active, whole = _list_stale(screen, desk, start, stop, fresh)
        codes = prepare_codes(screen, desk, start, active, encoded)
        for turn in range(WHOLE_TILES, 2 * panel.groups if active > whole else 0):
            low, high, count = 0, panel.groups, whole
            if turn != WHOLE_TILES:
                low, high = turn % panel.groups, turn % panel.groups + 1
                count = _list_for(screen, desk, start, stop, low, turn < panel.groups)
            pad_list(desk.waiting, count)
            for done in range(0, count, LANES):
                rows = skip(desk.waiting, done)
                screen_tile(screen, desk, rows, codes, start, low, _sheet(screen, desk, 0)[1])
                if turn == WHOLE_TILES:
                    _score_whole(screen, desk, rows)
                for group in range(low, high):
                    _merge(screen, desk, rows, count - done, group, group - low)
                    if desk.counters[ENTRIES] > desk.capacity:
                        invoke(screen.settle, screen, desk, start, screen.lower, 0)
                        if desk.counters[NOT_FINITE]:
                            return
            size = min(high * panel.group_size, panel.k) - low * panel.group_size
            desk.counters[SCORED] += count * size
        invoke(screen.settle, screen, desk, start, screen.lower, 1)
        if desk.counters[NOT_FINITE]:
            return
