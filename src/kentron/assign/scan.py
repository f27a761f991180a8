"""Scores rows against all the centres, skipping those whose margin shows that they stay put.

A row's margin is a lower bound on how much farther its second centre is than its own (Hamerly).
Where margins spare few rows, loading them is much of the cost, so tiles are kept ready on a shelf.
"""

import numpy as np

from kentron.assign.screen import (
    DOWN,
    ENTRIES,
    NOT_FINITE,
    SCORED,
    TOGETHER,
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
from kentron.kernels.lanes import count_bits, fma, lane_bits, lane_numbers, load, store, where
from kentron.kernels.memory import address_of, append_lanes, skip, stack
from kentron.kernels.processor import LANES


@helper
def _list_stale(
    screen: Screen, desk: Desk, start: int, stop: int, margins: Floats, fresh: bool
) -> tuple[int, int]:
    """Shrink a chunk's margins by the centres' moves, and list the rows that may now change.

    Returns their number, and how many of them, first in the list, fill tiles on the shelf.
    """
    panel, fastest, most, next_most = screen.panel, 0, 0.0, 0.0
    for j in range(0 if fresh else panel.k):
        next_most = max(next_most, min(panel.shift[j], most))
        if panel.shift[j] > most:
            fastest, most = j, np.float64(panel.shift[j])
    whole = scattered = 0
    for i in range(start, stop, LANES):
        stale = lane_numbers() < stop - i
        if not fresh:
            own = look_up(panel.shift, panel.k, skip(screen.labels, i))
            loss = where(load(screen.labels, i) == fastest, own + next_most, own + most)
            margin = fma(load(margins, i), DOWN, loss * -UP)
            store(margins, i, margin)
            stale = stale & ~(margin > 0)
        if i < screen.shelved_rows and count_bits(lane_bits(stale)) > screen.worth_whole:
            store(desk.active, whole, lane_numbers() + i)
            whole += LANES
        else:
            scattered = append_lanes(desk.waiting, scattered, i, lane_bits(stale))
    for done in range(0, scattered, LANES):
        store(desk.active, whole + done, load(desk.waiting, done))
    pad_list(desk.active, whole + scattered)
    return whole + scattered, whole


@helper
def _copy_words(source: Floats, target: Floats, first: int, last: int) -> None:
    for word in range(first, last):
        store(target, word * LANES, load(source, word * LANES))


@helper
def _score_shelved(
    screen: Screen, desk: Desk, tile: Floats, upcoming: Ints, summary: Floats
) -> None:
    panel, row_bytes = screen.panel, 4 * screen.shelf_words
    ahead = upcoming, address_of(screen.shelf), row_bytes, row_bytes * (panel.k > 2 * TOGETHER)
    score_group(screen, tile, 0, desk.scores, summary, ahead)
    _copy_words(tile, desk.tile, panel.depth, screen.shelf_words)


@kernel
def scan(screen: Screen, desk: Desk, first: int, last: int, fresh: bool, encoded: bool) -> None:
    """Bring the labels of rows first to last up to the panel. Fresh rows have no margins yet."""
    panel, summary = screen.panel, stack(np.float32, SUMMARY)
    limits, rest, found = stack(np.float32, LANES), stack(np.float32, LANES), stack(np.int32, LANES)
    for start in range(first, last, screen.chunk):
        margins = screen.lower if screen.keeps_bounds else skip(desk.bounds, -start)
        count, whole = _list_stale(
            screen, desk, start, min(start + screen.chunk, last), margins, fresh
        )
        codes = prepare_codes(screen, desk, start, count, encoded)
        for done in range(0, count, LANES):
            rows = skip(desk.active, done)
            shelved = skip(screen.shelf, rows[0] * screen.shelf_words)
            if done < whole and not fresh:
                _score_shelved(screen, desk, shelved, skip(rows, LANES), summary)
            else:
                screen_tile(screen, desk, rows, codes, start, 0, summary)
                _copy_words(desk.tile, shelved, 0, screen.shelf_words if done < whole else 0)
            tolerance = tolerance_for(screen, desk, 0, load(summary, BEST))
            upper = upper_bound(screen, tolerance, load(summary, BEST))
            lower = lower_bound(screen, tolerance, load(summary, SECOND))
            close = lane_bits((lower <= upper) & (lane_numbers() < count - done))
            store(rest, 0, fma(lower, DOWN, upper * -UP))
            if close:
                store(limits, 0, upper)
                invoke(
                    screen.enter, screen, desk, rows, close, 0, desk.scores, summary, limits, rest
                )
            if done < whole or are_consecutive(rows, count - done):
                store(screen.labels, rows[0], load(summary, POSITION))
                store(margins, rows[0], load(rest, 0))
            else:
                store(found, 0, load(summary, POSITION))
                for lane in range(min(LANES, count - done)):
                    row = rows[lane]
                    screen.labels[row], margins[row] = found[lane], rest[lane]
            entered = desk.counters[ENTRIES]
            if entered > desk.capacity or (entered and done + LANES >= count):
                invoke(screen.settle, screen, desk, start, margins, 1)
                if desk.counters[NOT_FINITE]:
                    return
        desk.counters[SCORED] += count * panel.k
