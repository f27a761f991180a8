"""The graph of clusters, whose edge from a to b is the cheapest move of a row from a to b.

Each edge keeps a heap of its moves, keyed by their change in cost, which no price alters. Each
cluster lists its edges twice over, outwards and inwards, and a list moves to new space as it grows.
"""

from typing import NamedTuple

import numpy as np

from kentron.kernels.arrays import Doubles, Ints, Longs
from kentron.kernels.jit import helper, kernel
from kentron.kernels.lanes import lane_bits, load, lowest_bit
from kentron.kernels.structs import struct
from kentron.limits.heaps import EMPTY, Heaps, item_of, new_heaps, pop, push
from kentron.limits.offers import LOYALTY, Offers

OUTWARDS, INWARDS = range(2)
RUN = 16  # edges that are searched at once
NODES_USED, SLOTS_USED, FULL = range(3)


@struct
class Network(NamedTuple):
    offers: Offers
    n_offers: int
    labels: Ints
    sizes: Longs
    prices: Doubles
    heaps: Heaps
    room: int  # for nodes, and for slots
    usage: Longs
    starts: Longs  # of the list 2 * cluster + direction, among the slots
    lengths: Longs
    others: Ints  # by slot: the cluster at the edge's other end
    changes: Doubles  # the change in cost of its cheapest move, or infinity
    roots: Ints  # its heap, in outward lists


def new_network(offers: Offers, labels: Ints, sizes: Longs, prices: Doubles, room: int) -> Network:
    lists = 2 * len(sizes)
    return Network(
        offers,
        len(offers.rows),
        labels,
        sizes,
        prices,
        new_heaps(room),
        room,
        np.zeros(3, np.int64),
        np.zeros(lists, np.int64),
        np.zeros(lists, np.int64),
        np.empty(room + RUN, np.int32),
        np.empty(room),
        np.empty(room, np.int32),
    )


@helper
def _slot(network: Network, edges: int, other: int) -> int:
    """The place of an edge in a list, which gains it if need be. -1 if the space is used up."""
    start, length = network.starts[edges], network.lengths[edges]
    for first in range(0, length, RUN):
        found = lane_bits(load(network.others, start + first, RUN) == other)
        if found and first + lowest_bit(found) < length:
            return start + first + lowest_bit(found)
    if length == 0 or (length >= RUN and length & (length - 1) == 0):
        old, start = start, network.usage[SLOTS_USED]
        end = start + max(2 * length, RUN)
        if end > network.room:
            return -1
        network.starts[edges], network.usage[SLOTS_USED] = start, end
        for place in range(length):
            network.others[start + place] = network.others[old + place]
            network.changes[start + place] = network.changes[old + place]
            network.roots[start + place] = network.roots[old + place]
    network.lengths[edges] = length + 1
    network.others[start + length] = other
    network.roots[start + length] = EMPTY
    return start + length


@helper
def _set_root(network: Network, tail: int, slot: int, root: int) -> None:
    mirror = _slot(network, 2 * network.others[slot] + INWARDS, tail)
    if mirror < 0:
        network.usage[FULL] = 1
        return
    change = np.inf if root == EMPTY else network.heaps.keys[root]
    network.roots[slot] = root
    network.changes[slot] = network.changes[mirror] = change


@helper
def _end_of_row(network: Network, offer: int, step: int) -> int:
    """The first offer (step -1) or the last (step 1) of the same row."""
    rows = network.offers.rows
    while 0 <= offer + step < network.n_offers and rows[offer + step] == rows[offer]:
        offer += step
    return offer


@helper
def _accept(network: Network, first: int, last: int, taken: int) -> None:
    """Put a row, whose offers run from first to last, where one of them leads."""
    offers, usage = network.offers, network.usage
    row, home = offers.rows[taken], offers.clusters[taken]
    network.sizes[network.labels[row]] -= 1
    network.sizes[home] += 1
    network.labels[row] = home
    for offer in range(first, last + 1):
        if offer == taken or usage[FULL]:
            continue
        slot, node = _slot(network, 2 * home + OUTWARDS, offers.clusters[offer]), usage[NODES_USED]
        if slot < 0 or node == network.room:
            usage[FULL] = 1
            continue
        usage[NODES_USED] += 1
        change = offers.costs[offer] - offers.costs[taken]
        if push(network.heaps, network.roots[slot], node, change, offer) == node:
            _set_root(network, home, slot, node)


@kernel
def build(network: Network, first: int, most: int) -> int:
    """Give each row its best offer at the present prices, for about `most` offers from `first` on.

    Returns where to carry on.
    """
    offers, stop = network.offers, min(first + most, network.n_offers)
    while first < stop:
        last, best, least = _end_of_row(network, first, 1), first, np.inf
        for offer in range(first, last + 1):
            price = network.prices[offers.clusters[offer]]
            if offers.clusters[offer] == network.labels[offers.rows[offer]]:
                offers.costs[offer] -= LOYALTY * (offers.costs[offer] + abs(price))
            if offers.costs[offer] + price < least:
                best, least = offer, offers.costs[offer] + price
        _accept(network, first, last, best)
        first = last + 1
    return first


@helper
def move_along(network: Network, tail: int, head: int) -> None:
    """Make an edge's cheapest move. The row's other moves are dropped as they come to the top."""
    if network.usage[FULL]:
        return
    offers, heaps, edges = network.offers, network.heaps, 2 * tail + OUTWARDS
    taken = item_of(heaps, network.roots[_slot(network, edges, head)])
    first, last = _end_of_row(network, taken, -1), _end_of_row(network, taken, 1)
    _accept(network, first, last, taken)
    for offer in range(first, last + 1):
        if offers.clusters[offer] == tail or network.usage[FULL]:
            continue
        slot = _slot(network, edges, offers.clusters[offer])
        root = network.roots[slot]
        while root != EMPTY and network.labels[offers.rows[item_of(heaps, root)]] != tail:
            root = pop(heaps, root)
        if root != network.roots[slot]:
            _set_root(network, tail, slot, root)
