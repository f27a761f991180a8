"""Pairing heaps that share one pool of nodes. A heap is known by its root."""

from typing import NamedTuple

import numpy as np

from kentron.kernels.arrays import Doubles, Ints
from kentron.kernels.jit import helper
from kentron.kernels.structs import struct

EMPTY = -1
ITEM, CHILD, SIBLING = range(3)
LINKS = 3


@struct
class Heaps(NamedTuple):
    keys: Doubles
    links: Ints


def new_heaps(nodes: int) -> Heaps:
    return Heaps(np.empty(nodes), np.empty(LINKS * nodes, np.int32))


@helper
def item_of(heaps: Heaps, node: int) -> int:
    return heaps.links[LINKS * node + ITEM]


@helper
def _meld(heaps: Heaps, a: int, b: int) -> int:
    if a == EMPTY:
        return b
    top, under = (b, a) if heaps.keys[b] < heaps.keys[a] else (a, b)
    heaps.links[LINKS * under + SIBLING] = heaps.links[LINKS * top + CHILD]
    heaps.links[LINKS * top + CHILD] = under
    return top


@helper
def push(heaps: Heaps, root: int, node: int, key: float, item: int) -> int:
    """Add an item in an unused node, and return the new root."""
    heaps.keys[node] = key
    heaps.links[LINKS * node + ITEM] = item
    heaps.links[LINKS * node + CHILD] = EMPTY
    return _meld(heaps, root, node)


@helper
def pop(heaps: Heaps, root: int) -> int:
    """Remove the root, and return the new one. Its children meld in pairs, then the pairs do."""
    links, pairs = heaps.links, EMPTY
    node = links[LINKS * root + CHILD]
    while node != EMPTY:
        partner = links[LINKS * node + SIBLING]
        following = EMPTY if partner == EMPTY else links[LINKS * partner + SIBLING]
        pair = _meld(heaps, partner, node)
        links[LINKS * pair + SIBLING] = pairs
        pairs = pair
        node = following
    root = EMPTY
    while pairs != EMPTY:
        following = links[LINKS * pairs + SIBLING]
        root = _meld(heaps, root, pairs)
        pairs = following
    return root
