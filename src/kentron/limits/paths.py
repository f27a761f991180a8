"""Finds the cheapest choice among the offers, by shortest augmenting paths.

Every row always holds an offer with the least cost plus price. The choice is optimal once the
sizes are within the limits, each cluster with a positive price is at the upper limit, and each
with a negative price at the lower. A cluster that breaks this passes a row outwards, or draws one
inwards, along the cheapest chain of moves, and the prices on the way change to allow just that.
"""

from typing import NamedTuple

import numpy as np

from kentron.kernels.arrays import Doubles, Ints, Longs
from kentron.kernels.jit import helper, kernel
from kentron.kernels.structs import struct
from kentron.limits.heaps import EMPTY, Heaps, item_of, new_heaps, pop, push
from kentron.limits.network import (
    FULL,
    INWARDS,
    OUTWARDS,
    RUN,
    Network,
    build,
    move_along,
    new_network,
)
from kentron.limits.offers import Offers
from kentron.limits.sizes import SizeLimits

# Between chances for Ctrl-C.
OFFERS_AT_ONCE, EDGES_AT_ONCE = 2**19, 2**24


@struct
class Search(NamedTuple):
    """The limits, and scratch space for Dijkstra's algorithm."""

    least: int
    most: int
    distances: Doubles  # infinite between searches
    parents: Ints
    reached: Ints
    queue: Heaps
    waiting: Ints  # the clusters that may still be out of balance


def follow_prices(offers: Offers, labels: Ints, sizes: Longs, prices: Doubles) -> None:
    """Give each row its best offer, whatever the limits. That needs no room for edges."""
    _build(new_network(offers, labels, sizes, prices, room=0))


def choose(offers: Offers, limits: SizeLimits, labels: Ints, sizes: Longs, prices: Doubles) -> None:
    """Update the labels, sizes and prices. Some choice among the offers must meet the limits."""
    room = 4 * len(offers.rows) + 4 * RUN * len(sizes)
    while not _balanced(new_network(offers, labels, sizes, prices, room), limits):
        room *= 2


def _build(network: Network) -> None:
    done = 0
    while done < network.n_offers:
        done = build(network, done, OFFERS_AT_ONCE)


def _balanced(network: Network, limits: SizeLimits) -> bool:
    """False if the network ran out of room."""
    _build(network)
    k = len(network.sizes)
    parents, reached = np.empty((2, k + 1), np.int32)
    clusters = np.arange(k, dtype=np.int32)
    queue = new_heaps(min(network.room, k * k))
    search = Search(*limits, np.full(k, np.inf), parents, reached, queue, clusters)
    waiting = k
    while waiting and not network.usage[FULL]:
        waiting = _balance(network, search, waiting)
    return not network.usage[FULL]


@helper
def _toll(network: Network, search: Search, cluster: int, sign: int, change: int) -> float:
    """How far a cluster's price must move before it may gain a row (sign 1) or lose one (-1).

    `change` is added to its size first.
    """
    size = network.sizes[cluster] + change
    if size < search.least if sign > 0 else size > search.most:
        return 0.0
    if size < search.most if sign > 0 else size > search.least:
        return max(-sign * network.prices[cluster], 0.0)
    return np.inf


@helper
def _augment(network: Network, search: Search, source: int, sign: int) -> int:
    """Rid the source of a row (sign 1), find it one (sign -1), or bring its price to zero.

    Returns the number of edges that it looked at.
    """
    prices, distances, queue = network.prices, search.distances, search.queue
    direction = OUTWARDS if sign > 0 else INWARDS
    end, end_toll = source, _toll(network, search, source, sign, -sign)
    shortest, reached, pushed, work = end_toll, 1, 1, 0
    distances[source], search.reached[0] = 0.0, source
    root = push(queue, EMPTY, 0, 0.0, source)
    while root != EMPTY and queue.keys[root] < shortest:
        here, distance = item_of(queue, root), queue.keys[root]
        root = pop(queue, root)
        if distance > distances[here]:
            continue
        start, length = network.starts[2 * here + direction], network.lengths[2 * here + direction]
        work += length + RUN
        for slot in range(start, start + length):
            there = network.others[slot]
            step = network.changes[slot] + sign * (prices[there] - prices[here])
            total = distance + max(step, 0.0)  # rounding may leave a step just below zero
            if not total < min(shortest, distances[there]):
                continue
            search.reached[reached] = there
            reached += distances[there] == np.inf
            distances[there], search.parents[there] = total, here
            toll = _toll(network, search, there, sign, 0)
            if total + toll < shortest:
                end, end_toll, shortest = there, toll, total + toll
            root = push(queue, root, pushed, total, there)
            pushed += 1
    for place in range(reached):
        cluster = search.reached[place]
        # The toll keeps rounding from taking a price past zero.
        toll = _toll(network, search, cluster, sign, -sign * (cluster == source))
        move = min(max(shortest - distances[cluster], 0.0), toll)
        prices[cluster] += sign * (end_toll if cluster == end else move)
        distances[cluster] = np.inf
    while end != source:
        parent = search.parents[end]
        move_along(network, parent if sign > 0 else end, end if sign > 0 else parent)
        end = parent
    return work


@kernel
def _balance(network: Network, search: Search, waiting: int) -> int:
    """Serve the waiting clusters by turns for a while, and return how many are left."""
    work = place = 0
    while waiting and work < EDGES_AT_ONCE and not network.usage[FULL]:
        cluster = search.waiting[place]
        too_many = _toll(network, search, cluster, 1, -1) > 0
        too_few = _toll(network, search, cluster, -1, 1) > 0
        if too_many or too_few:
            work += _augment(network, search, cluster, 1 if too_many else -1) + 16 * RUN
            place += 1
        else:
            waiting -= 1
            search.waiting[place] = search.waiting[waiting]
        place = place if place < waiting else 0
    return waiting
