"""Picks, for each row, the few clusters that could be its best once the prices have changed.

A row's cost in a cluster is its weight times its squared distance to the centre.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from kentron.kernels.arrays import Doubles, Ints, Longs
from kentron.kernels.jit import helper, kernel
from kentron.kernels.memory import skip
from kentron.kernels.structs import struct

PLACES = 4  # on a row's shortlist
MOST_OFFERS = PLACES + 2  # with its own cluster, and a wild card
DEAREST = 2.0**900  # leaves room for sums of costs
# A row in its own cluster gets this share off, so that it stays there on a tie. It is misplaced
# only if it could save several times as much.
LOYALTY = 2.0**-48

# What a basket counts.
OFFERED, MISPLACED = range(2)


@struct
class Offers(NamedTuple):
    """In order of row. A row with no choice has none; another has its own cluster among them."""

    rows: Ints
    clusters: Ints
    costs: Doubles


def joined(parts: Iterable[Offers]) -> Offers:
    rows, clusters, costs = zip(*parts, strict=True)
    return Offers(np.concatenate(rows), np.concatenate(clusters), np.concatenate(costs))


@struct
class Market(NamedTuple):
    k: int
    labels: Ints
    weights: Doubles
    scale: float  # of distances
    prices: Doubles
    lows: Doubles  # how far each price is expected to fall, and to rise
    highs: Doubles
    round: int  # draws the wild cards


@struct
class Basket(NamedTuple):
    """One thread's shortlists for a chunk of rows, and its findings."""

    own: Doubles  # each row's cost in its own cluster
    ceilings: Doubles  # its least cost plus high price
    limits: Doubles  # a cluster whose cost plus low price is above this cannot join the list
    lengths: Ints
    clusters: Ints  # PLACES for each row, by rising cost plus price
    costs: Doubles
    offers: Offers
    counts: Longs
    total_cost: Doubles  # in its first place


def new_basket(chunk: int, span: int) -> Basket:
    """It holds the offers of `span` rows."""
    room = MOST_OFFERS * span
    return Basket(
        np.zeros(chunk),
        np.zeros(chunk),
        np.zeros(chunk),
        np.zeros(chunk, np.int32),
        np.empty(PLACES * chunk, np.int32),
        np.empty(PLACES * chunk),
        Offers(np.empty(room, np.int32), np.empty(room, np.int32), np.empty(room)),
        np.zeros(16, np.int64),  # cache lines that no other thread shares
        np.zeros(16),
    )


@helper
def cost_of(market: Market, row: int, squared: float) -> float:
    return min(market.weights[row] * squared, DEAREST)


@helper
def open_list(market: Market, basket: Basket, slot: int, row: int, own: float) -> None:
    basket.own[slot] = own
    basket.lengths[slot] = 0
    basket.ceilings[slot] = basket.limits[slot] = own + market.highs[market.labels[row]]


@helper
def consider(market: Market, basket: Basket, slot: int, cluster: int, cost: float) -> bool:
    """Shortlist a cluster other than the row's own, if it is good enough."""
    clusters, costs = skip(basket.clusters, PLACES * slot), skip(basket.costs, PLACES * slot)
    prices, place = market.prices, basket.lengths[slot]
    if not cost + market.lows[cluster] < basket.limits[slot]:
        return False
    while place and cost + prices[cluster] < costs[place - 1] + prices[clusters[place - 1]]:
        if place < PLACES:
            clusters[place], costs[place] = clusters[place - 1], costs[place - 1]
        place -= 1
    if place < PLACES:
        clusters[place], costs[place] = cluster, cost
    basket.lengths[slot] = min(basket.lengths[slot] + 1, PLACES)
    limit = basket.ceilings[slot] = min(basket.ceilings[slot], cost + market.highs[cluster])
    if basket.lengths[slot] == PLACES:
        limit = min(limit, costs[PLACES - 1] + prices[clusters[PLACES - 1]])
    basket.limits[slot] = limit
    return True


@helper
def add_offer(basket: Basket, row: int, cluster: int, cost: float) -> None:
    offers, at = basket.offers, basket.counts[OFFERED]
    offers.rows[at], offers.clusters[at], offers.costs[at] = row, cluster, cost
    basket.counts[OFFERED] = at + 1


@helper
def close_list(market: Market, basket: Basket, slot: int, row: int) -> int:
    """Turn a shortlist into offers, and return a wild card to offer as well, or -1.

    Equal rows have equal shortlists. Without a cluster drawn at random, a crowd of them that
    fills many clusters would take a round for every few.
    """
    own, home, prices = basket.own[slot], market.labels[row], market.prices
    basket.total_cost[0] += own
    if not basket.lengths[slot]:
        return -1
    clusters, costs = skip(basket.clusters, PLACES * slot), skip(basket.costs, PLACES * slot)
    saving = (own - costs[0]) + (prices[home] - prices[clusters[0]])
    size = own + costs[0] + abs(prices[home]) + abs(prices[clusters[0]])
    basket.counts[MISPLACED] += saving > 4 * LOYALTY * size
    add_offer(basket, row, home, own)
    for place in range(basket.lengths[slot]):
        if costs[place] + market.lows[clusters[place]] <= basket.ceilings[slot]:
            add_offer(basket, row, clusters[place], costs[place])
    if basket.lengths[slot] < PLACES:
        return -1
    wild = ((row + (market.round << 32)) * 0x1E3779B97F4A7C15 >> 32) % market.k
    for place in range(PLACES):
        if clusters[place] == wild:
            return -1
    return -1 if wild == home else wild


@helper
def offer_wild_card(
    market: Market, basket: Basket, slot: int, row: int, wild: int, cost: float
) -> None:
    if cost + market.lows[wild] < basket.own[slot] + market.highs[market.labels[row]]:
        add_offer(basket, row, wild, cost)


# A distance beyond float64's range is given as this multiple of itself.
BEYOND = -(2.0**-32)


@helper
def _cost_at(market: Market, row: int, distance: float) -> float:
    scaled = distance * market.scale
    return cost_of(market, row, (scaled / BEYOND if distance < 0 else scaled) ** 2)


@kernel
def offer_from_distances(
    market: Market, basket: Basket, first: int, last: int, block: Doubles
) -> None:
    """`block` has the distance from each of the rows first to last to each centre."""
    for row in range(first, last):
        distances, home = skip(block, (row - first) * market.k), market.labels[row]
        open_list(market, basket, 0, row, _cost_at(market, row, distances[home]))
        for cluster in range(market.k):
            if cluster != home:
                consider(market, basket, 0, cluster, _cost_at(market, row, distances[cluster]))
        wild = close_list(market, basket, 0, row)
        if wild >= 0:
            offer_wild_card(market, basket, 0, row, wild, _cost_at(market, row, distances[wild]))
