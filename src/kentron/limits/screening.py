"""Finds the offers of dense rows, measuring only the pairs that the screen cannot rule out.

Within a group of centres, a price acts as one more coordinate: a row's lifted squared distance to
a centre is its squared distance plus (the low price less the group's least) / its weight. So the
screen's error bounds and the triangle inequality hold for it. lower[g * stride + i] is at most
row i's lifted squared distance to each centre of group g but its own.
"""

from typing import NamedTuple

import numpy as np

from kentron.assign.screen import (
    DOWN,
    FAR,
    RECHECKED,
    SCORED,
    TINY,
    UP,
    Desk,
    Screen,
    Tolerance,
    highest_score,
    lower_bound,
    tolerance_for,
)
from kentron.assign.sweep import pad_list, screen_tile
from kentron.assign.tiles import BEST, SUMMARY
from kentron.kernels.arrays import Doubles, Floats, Ints
from kentron.kernels.jit import helper, kernel
from kentron.kernels.lanes import (
    Lanes,
    fma,
    lane_bits,
    lane_numbers,
    load,
    lowest_bit,
    maximum,
    minimum,
    splat,
    sqrt,
    store,
    where,
)
from kentron.kernels.memory import append_lanes, gather, skip, stack
from kentron.kernels.processor import LANES
from kentron.kernels.structs import struct
from kentron.limits.offers import (
    Basket,
    Market,
    close_list,
    consider,
    cost_of,
    offer_wild_card,
    open_list,
)
from kentron.rows.exact import squared_distance
from kentron.rows.source import read_batch


@struct
class Lifts(NamedTuple):
    """The low prices as the screen sees them."""

    magnify: float  # from the market's distances to the screen's
    positions: Ints  # of each centre in the panel
    bases: Doubles  # each group's least
    heights: Floats  # above its group's base, by position
    falls: Floats  # the most that a height in each group has fallen since the last sweep
    lightness: Floats  # at most 1 / weight, for each row
    left_out: Ints  # the centre that each row's bounds leave out
    own: Doubles  # each row's cost in that cluster
    stale: bool  # whether those costs are out of date


@helper
def _cost(screen: Screen, market: Market, row: int, values: Doubles, cluster: int) -> float:
    center = skip(screen.panel.centers, cluster * screen.panel.width)
    return cost_of(market, row, squared_distance(values, center, screen.panel.width, market.scale))


@helper
def _read_cost(screen: Screen, desk: Desk, market: Market, row: int, cluster: int) -> float:
    read_batch(screen.table.source, screen.table.plain, row, row + 1, desk.batch)
    return _cost(screen, market, row, desk.batch, cluster)


@helper
def _open_lists(
    screen: Screen, desk: Desk, market: Market, lifts: Lifts, basket: Basket, start: int, stop: int
) -> None:
    panel, source = screen.panel, screen.table.source
    for first in range(start, stop if lifts.stale else start, source.batch):
        for r in range(read_batch(source, screen.table.plain, first, stop, desk.batch)):
            row, values = first + r, skip(desk.batch, r * source.pitch)
            lifts.own[row] = _cost(screen, market, row, values, market.labels[row])
    for row in range(start, stop):
        home = market.labels[row]
        if lifts.left_out[row] != home:
            group = lifts.positions[lifts.left_out[row]] // panel.group_size
            screen.lower[group * screen.stride + row] = 0
            lifts.left_out[row] = home
            lifts.own[row] = _read_cost(screen, desk, market, row, home)
        open_list(market, basket, row - start, row, lifts.own[row])


@helper
def _list_rows(
    screen: Screen,
    desk: Desk,
    market: Market,
    lifts: Lifts,
    basket: Basket,
    group: int,
    start: int,
    stop: int,
) -> int:
    """Loosen a group's bounds, note each row's reach in it, and list the rows that it may suit."""
    lower, count = skip(screen.lower, group * screen.stride), 0
    for i in range(start, stop, LANES):
        bound = maximum(fma(sqrt(load(lower, i)), DOWN, -screen.panel.drift[group]), 0)
        bound = maximum(bound * bound * DOWN - load(lifts.lightness, i) * lifts.falls[group], 0)
        store(lower, i, bound)
        reach = load(basket.limits, i - start) - lifts.bases[group]
        if screen.table.weighted:
            reach = reach / load(market.weights, i)
        store(desk.bounds, i - start, reach * lifts.magnify * (lifts.magnify * UP))
        wanted = (bound <= load(desk.bounds, i - start) + TINY * TINY) & (lane_numbers() < stop - i)
        count = append_lanes(desk.waiting, count, i, lane_bits(wanted))
    pad_list(desk.waiting, count)
    return count


@helper
def _highest(screen: Screen, tolerance: Tolerance, reach: Lanes) -> Lanes:
    distance = fma(sqrt(maximum(reach, 0)), UP, TINY)
    return highest_score(screen, tolerance, where(distance < FAR, distance, np.inf))


@helper
def _lift_scores(
    screen: Screen, desk: Desk, market: Market, lifts: Lifts, rows: Ints, group: int, best: Ints
) -> tuple[Lanes, Lanes]:
    """Add the heights to a tile's scores, and make each row's own centre's infinite.

    Returns each row's two least scores. `best` gets the member with the least.
    """
    first, scores = group * screen.panel.group_size, desk.scores
    members = min(screen.panel.group_size, screen.panel.k - first)
    for lane in range(LANES):
        member = lifts.positions[market.labels[rows[lane]]] - first
        if 0 <= member < members:
            scores[member * LANES + lane] = np.inf
    lightness = gather(lifts.lightness, rows) if screen.table.weighted else splat(np.float32(1))
    least = second = splat(np.float32(np.inf))
    leader = splat(np.int32(0))
    for member in range(members):
        score = fma(lightness, lifts.heights[first + member], load(scores, member * LANES))
        store(scores, member * LANES, score)
        leader = where(score < least, member, leader)
        second, least = minimum(maximum(score, least), second), minimum(score, least)
    store(best, 0, leader)
    return least, second


@helper
def _measure(
    screen: Screen, desk: Desk, market: Market, basket: Basket, slot: int, row: int, position: int
) -> None:
    cluster = screen.panel.order[position]
    if cluster != market.labels[row]:
        cost = _read_cost(screen, desk, market, row, cluster)
        desk.counters[RECHECKED] += not consider(market, basket, slot, cluster, cost)


@helper
def _visit(
    screen: Screen,
    desk: Desk,
    market: Market,
    lifts: Lifts,
    basket: Basket,
    rows: Ints,
    count: int,
    group: int,
    start: int,
) -> None:
    """Score a tile of rows against a group, consider the centres within reach, and bound all.

    Each row's best scorer goes first, since it may shorten the reach.
    """
    panel, first, real = screen.panel, group * screen.panel.group_size, (1 << count) - 1
    summary, values, best = (
        stack(np.float32, SUMMARY),
        stack(np.float32, LANES),
        stack(np.int32, LANES),
    )
    for lane in range(LANES):
        values[lane] = desk.bounds[rows[lane] - start]
    screen_tile(screen, desk, rows, desk.codes, start, group, summary)
    tolerance = tolerance_for(screen, desk, group, load(summary, BEST))
    least, second = _lift_scores(screen, desk, market, lifts, rows, group, best)
    lanes = real & ~lane_bits(least > _highest(screen, tolerance, load(values, 0)))
    while lanes:
        lane, lanes = lowest_bit(lanes), lanes & (lanes - 1)
        row = rows[lane]
        _measure(screen, desk, market, basket, row - start, row, first + best[lane])
        reach = (basket.limits[row - start] - lifts.bases[group]) / market.weights[row]
        values[lane] = reach * lifts.magnify * (lifts.magnify * UP)
    highest = _highest(screen, tolerance, load(values, 0))
    crowded = real & ~lane_bits(second > highest)
    for member in range(min(panel.group_size, panel.k - first) if crowded else 0):
        lanes = crowded & ~lane_bits(load(desk.scores, member * LANES) > highest)
        while lanes:
            lane, lanes = lowest_bit(lanes), lanes & (lanes - 1)
            if member != best[lane]:
                _measure(
                    screen, desk, market, basket, rows[lane] - start, rows[lane], first + member
                )
    bound, lower = lower_bound(screen, tolerance, least), skip(screen.lower, group * screen.stride)
    store(values, 0, bound * bound * DOWN)
    for lane in range(count):
        lower[rows[lane]] = values[lane]


@kernel
def offer_screened(
    screen: Screen, desk: Desk, market: Market, lifts: Lifts, basket: Basket, first: int, last: int
) -> None:
    """Add the offers of rows first to last to the basket."""
    for start in range(first, last, screen.chunk):
        stop = min(start + screen.chunk, last)
        _open_lists(screen, desk, market, lifts, basket, start, stop)
        for group in range(screen.panel.groups):
            count = _list_rows(screen, desk, market, lifts, basket, group, start, stop)
            for done in range(0, count, LANES):
                rows = skip(desk.waiting, done)
                _visit(
                    screen,
                    desk,
                    market,
                    lifts,
                    basket,
                    rows,
                    min(count - done, LANES),
                    group,
                    start,
                )
            desk.counters[SCORED] += count * screen.panel.group_size
        for row in range(start, stop):
            wild = close_list(market, basket, row - start, row)
            if wild >= 0:
                cost = _read_cost(screen, desk, market, row, wild)
                offer_wild_card(market, basket, row - start, row, wild, cost)
