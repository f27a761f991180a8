"""Collects the centres that the screen could not rule out, and decides among them in float64.

An entry is a row, a position in the panel and a lower bound on their distance. While a centre is
entered, its group's lower bound leaves it out; when it loses, the bound takes it in again.
"""

import numpy as np

from kentron.assign.screen import (
    DOWN,
    ENTRIES,
    FAR,
    NOT_FINITE,
    RECHECKED,
    TINY,
    UP,
    Desk,
    Screen,
    highest_score,
    lower_bound,
    tolerance_for,
)
from kentron.assign.tiles import BEST
from kentron.kernels.arrays import Floats, Ints
from kentron.kernels.jit import Routine, helper, invoke
from kentron.kernels.lanes import lane_bits, load, lowest_bit, minimum, splat, store, where
from kentron.kernels.memory import skip, stack
from kentron.kernels.processor import LANES
from kentron.rows.exact import is_finite, squared_distance
from kentron.rows.source import compare_row

ROW, PLACE, EARLIER = range(3)
ENTRY = 3


@helper
def add_entry(desk: Desk, row: int, position: int, low: float) -> None:
    entry = desk.counters[ENTRIES]
    desk.entries[ENTRY * entry + ROW], desk.entries[ENTRY * entry + PLACE] = row, position
    desk.lows[entry], desk.counters[ENTRIES] = low, entry + 1


@Routine
def enter_close_calls(
    screen: Screen,
    desk: Desk,
    rows: Ints,
    lanes: int,
    group: int,
    scores: Floats,
    summary: Floats,
    limits: Floats,
    rest: Floats,
) -> None:
    """For the rows in `lanes`, enter each of the group's centres that may lie within their limit.

    Their `rest` becomes a lower bound on the group's other centres.
    """
    panel, lows, first = screen.panel, stack(np.float32, LANES), group * screen.panel.group_size
    tolerance = tolerance_for(screen, desk, group, load(summary, BEST))
    highest, others = highest_score(screen, tolerance, load(limits, 0)), splat(np.float32(np.inf))
    for member in range(min(panel.group_size, panel.k - first)):
        score = load(scores, member * LANES)
        out = score > highest
        others, close = where(out, minimum(score, others), others), lanes & ~lane_bits(out)
        if close and panel.groups > 1:  # with one group, every entry is rechecked anyway
            store(lows, 0, lower_bound(screen, tolerance, score))
        while close:
            lane, close = lowest_bit(close), close & (close - 1)
            add_entry(desk, rows[lane], first + member, lows[lane])
    store(lows, 0, lower_bound(screen, tolerance, others))
    while lanes:
        lane, lanes = lowest_bit(lanes), lanes & (lanes - 1)
        rest[lane] = lows[lane]


@Routine
def settle(screen: Screen, desk: Desk, start: int, lower: Floats, final: int) -> None:
    """Label the entered rows, all in the chunk from `start`, and bring their bounds up to date.

    With groups, a contest that is not final leaves each winner entered, to meet later groups.
    """
    panel, source, entries, lows = screen.panel, screen.table.source, desk.entries, desk.lows
    grouped, width, rows = panel.groups > 1, source.width, desk.listed
    scale, margin, count = panel.frame.scale, panel.haze + TINY, 0
    for entry in range(desk.counters[ENTRIES]):
        row, position = entries[ENTRY * entry + ROW], entries[ENTRY * entry + PLACE]
        if grouped and lows[entry] > screen.upper[row]:
            at = position // panel.group_size * screen.stride + row
            lower[at] = min(lower[at], lows[entry])
            continue
        earlier = desk.latest[row - start]
        entries[ENTRY * entry + EARLIER], desk.latest[row - start] = earlier, entry + 1
        screen.labels[row], rows[count] = panel.order[position], row
        # A row needs a recheck from its second entry on, or from its first if nothing is certain.
        if grouped and final:
            count += (earlier > 0) & (entries[ENTRY * max(earlier - 1, 0) + EARLIER] == 0)
        else:
            count += earlier == 0
    for done in range(0, count, source.batch):
        size, plain = min(source.batch, count - done), screen.table.plain
        invoke(source.read_doubles, 0, source, plain, skip(rows, done), size, desk.batch)
        for r in range(size):
            row, values = rows[done + r], skip(desk.batch, r * source.pitch)
            entry, best, label, least = desk.latest[row - start] - 1, -1, 0, np.inf
            while entry >= 0:
                j = panel.order[entries[ENTRY * entry + PLACE]]
                center, rival = skip(panel.centers, j * width), skip(panel.centers, label * width)
                squared = squared_distance(values, center, width, scale)
                if not squared < np.inf and not is_finite(values, width):
                    desk.counters[NOT_FINITE], desk.counters[ENTRIES] = 1, 0
                    return
                lows[entry], loser = min(np.sqrt(squared) * DOWN - margin, FAR), entry
                verdict = -1
                if best >= 0:
                    verdict = compare_row(source, row, values, center, rival, squared, least, scale)
                if verdict < 0 or (verdict == 0 and j < label):
                    loser, best, label, least = best, entry, j, squared
                if loser >= 0:
                    at = entries[ENTRY * loser + PLACE] // panel.group_size * screen.stride + row
                    lower[at] = min(lower[at], lows[loser])
                entry = entries[ENTRY * entry + EARLIER] - 1
                desk.counters[RECHECKED] += 1
            screen.labels[row], distance = label, np.sqrt(least) * UP + margin
            desk.latest[row - start] = entries[ENTRY * best + PLACE]
            if grouped:
                screen.upper[row] = distance
            else:
                lower[row] = lower[row] * DOWN - distance
    desk.counters[ENTRIES] = 0
    for r in range(count if grouped and not final else 0):
        add_entry(desk, rows[r], desk.latest[rows[r] - start], 0)
    for slot in range(screen.chunk):
        desk.latest[slot] = 0
