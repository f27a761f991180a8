"""Scores rows against only those groups of centres that their bounds cannot rule out (Yinyang).

upper[i] is at least row i's distance to its own centre, and lower[g * stride + i] at most its
distance to every other centre of group g. Each group's rows are gathered into full tiles.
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
from kentron.assign.sweep import are_consecutive, look_up, pad_list, prepare_codes, screen_tile
from kentron.assign.tiles import BEST, POSITION, SECOND, SUMMARY
from kentron.kernels.arrays import Floats, Ints
from kentron.kernels.jit import helper, invoke, kernel
from kentron.kernels.lanes import (
    fma,
    lane_bits,
    lane_numbers,
    load,
    lowest_bit,
    minimum,
    splat,
    store,
    where,
)
from kentron.kernels.memory import append_lanes, gather, skip, stack
from kentron.kernels.processor import LANES


@helper
def _loosen(screen: Screen, desk: Desk, start: int, stop: int, fresh: bool) -> int:
    """Widen a chunk's bounds by the centres' moves, and list the rows that may now change.

    Those rows get their own group noted in the desk, and the others -1.
    """
    panel, least, count = screen.panel, skip(desk.bounds, -start), 0
    for group in range(panel.groups):
        lower, drift = skip(screen.lower, group * screen.stride), panel.drift[group]
        for i in range(start, stop, LANES):
            bound = splat(np.float32(0)) if fresh else fma(load(lower, i), DOWN, -drift)
            store(lower, i, bound)
            store(least, i, minimum(bound, load(least, i)) if group else bound)
    for i in range(start, stop, LANES):
        upper, labels = splat(np.float32(np.inf)), skip(screen.labels, i)
        if not fresh:
            upper = (load(screen.upper, i) + look_up(panel.shift, panel.k, labels)) * UP
        store(screen.upper, i, upper)
        stale = (load(least, i) <= upper) & (lane_numbers() < stop - i)
        store(desk.own_groups, i - start, where(stale, gather(panel.group_of, labels), -1))
        count = append_lanes(desk.active, count, i, lane_bits(stale))
    return count


@helper
def _merge(screen: Screen, desk: Desk, rows: Ints, count: int, group: int, summary: Floats) -> None:
    """Enter the centres just scored that may be nearest, and bound the rest of their group."""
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
        invoke(screen.enter, screen, desk, rows, crowded, group, summary, limits, rest)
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

    Each row meets its own group first, which tightens its upper bound for the others.
    """
    panel, summary = screen.panel, stack(np.float32, SUMMARY)
    for start in range(first, last, screen.chunk):
        stop = min(start + screen.chunk, last)
        active = _loosen(screen, desk, start, stop, fresh)
        codes = prepare_codes(screen, desk, start, active, encoded)
        for turn in range(2 * panel.groups if active else 0):
            group = turn % panel.groups
            lower, count = skip(screen.lower, group * screen.stride), 0
            for i in range(start, stop, LANES):
                own = load(desk.own_groups, i - start)
                wanted = own == group
                if turn >= panel.groups:
                    wanted = (load(lower, i) <= load(screen.upper, i)) & (own >= 0) & ~wanted
                count = append_lanes(desk.waiting, count, i, lane_bits(wanted))
            pad_list(desk.waiting, count)
            for done in range(0, count, LANES):
                rows = skip(desk.waiting, done)
                screen_tile(screen, desk, rows, codes, start, group, summary)
                _merge(screen, desk, rows, count - done, group, summary)
                if desk.counters[ENTRIES] > desk.capacity:
                    invoke(screen.settle, screen, desk, start, screen.lower, 0)
                    if desk.counters[NOT_FINITE]:
                        return
            desk.counters[SCORED] += count * min(
                panel.group_size, panel.k - group * panel.group_size
            )
        invoke(screen.settle, screen, desk, start, screen.lower, 1)
        if desk.counters[NOT_FINITE]:
            return
