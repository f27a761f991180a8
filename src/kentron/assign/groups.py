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
    upper_bound,
)
from kentron.assign.sweep import look_up, pad_list, prepare_codes
from kentron.assign.tiles import BEST, POSITION, SECOND, SUMMARY
from kentron.kernels.arrays import Ints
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
    """Widen a chunk's bounds by the centres' moves, and list the rows that may now change."""
    panel, least, count = screen.panel, skip(desk.bounds, -start), 0
    for group in range(panel.groups):
        lower, drift = skip(screen.lower, group * screen.stride), panel.drift[group]
        for i in range(start, stop, LANES):
            bound = splat(np.float32(0)) if fresh else fma(load(lower, i), DOWN, -drift)
            store(lower, i, bound)
            store(least, i, minimum(bound, load(least, i)) if group else bound)
    for i in range(start, stop, LANES):
        upper = splat(np.float32(np.inf))
        if not fresh:
            own = look_up(panel.shift, panel.count, skip(screen.labels, i))
            upper = (load(screen.upper, i) + own) * UP
        store(screen.upper, i, upper)
        stale = (load(least, i) <= upper) & (lane_numbers() < stop - i)
        count = append_lanes(desk.active, count, i, lane_bits(stale))
    return count


@kernel
def scan_groups(
    screen: Screen, desk: Desk, first: int, last: int, fresh: bool, group_of: Ints, waiting: Ints
) -> None:
    """Bring the labels of rows first to last up to the panel. Fresh rows have no bounds yet."""
    panel, source = screen.panel, screen.table.source
    facts, summary = skip(desk.tile, panel.depth * LANES), stack(np.float32, SUMMARY)
    limits, rest = stack(np.float32, LANES), stack(np.float32, LANES)
    lows, found = stack(np.float32, LANES), stack(np.int32, LANES)
    for start in range(first, last, screen.chunk):
        stop = min(start + screen.chunk, last)
        count = _loosen(screen, desk, start, stop, fresh)
        codes = prepare_codes(screen, desk, start, count, fresh)
        for r in range(0 if fresh else count):  # the own centre has to defend its place
            row = desk.active[r]
            screen.lower[group_of[screen.labels[row]] * screen.stride + row] = 0
        for group in range(panel.groups if count else 0):
            lower, count = skip(screen.lower, group * screen.stride), 0
            for i in range(start, stop, LANES):
                stale = (load(lower, i) <= load(screen.upper, i)) & (lane_numbers() < stop - i)
                count = append_lanes(waiting, count, i, lane_bits(stale))
            pad_list(waiting, count)
            low = group * panel.group_size
            high = min(low + panel.group_size, panel.count)
            for done in range(0, count, LANES):
                rows = skip(waiting, done)
                invoke(
                    screen.load, 0, source, panel.frame, rows, codes, start, desk.staging, desk.tile
                )
                invoke(
                    screen.score,
                    0,
                    0,
                    desk.tile,
                    panel.depth,
                    panel.records,
                    low,
                    high,
                    desk.scores,
                    summary,
                )
                best, real = load(summary, BEST), lane_numbers() < count - done
                limit = minimum(upper_bound(screen, facts, group, best), gather(screen.upper, rows))
                nearest = lower_bound(screen, facts, group, best)
                second = lower_bound(screen, facts, group, load(summary, SECOND))
                store(limits, 0, limit)
                store(lows, 0, nearest)
                store(rest, 0, where(nearest <= limit, second, nearest))
                store(found, 0, load(summary, POSITION))
                crowded = lane_bits((second <= limit) & real)
                if crowded:
                    invoke(screen.enter, screen, desk, rows, crowded, group, limits, rest)
                alone = lane_bits((nearest <= limit) & real) & ~crowded
                while alone:
                    lane, alone = lowest_bit(alone), alone & (alone - 1)
                    add_entry(desk, rows[lane], found[lane], lows[lane])
                for lane in range(min(LANES, count - done)):
                    screen.upper[rows[lane]], lower[rows[lane]] = limits[lane], rest[lane]
                if desk.counters[ENTRIES] > desk.capacity:
                    invoke(screen.settle, screen, desk, start, screen.lower, 0)
                    if desk.counters[NOT_FINITE]:
                        return
            desk.counters[SCORED] += count * (high - low)
        invoke(screen.settle, screen, desk, start, screen.lower, 1)
        if desk.counters[NOT_FINITE]:
            return
