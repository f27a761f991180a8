"""Lists of the m points nearest to an anchor, in the reference's order."""

from typing import NamedTuple

import numpy as np

from kentron.assign.screen import FAR, TINY, UP
from kentron.kernels.arrays import Doubles, Floats, Ints
from kentron.kernels.jit import Routine, helper, invoke, kernel
from kentron.kernels.lanes import count_bits, lane_bits, load, splat, store
from kentron.kernels.memory import skip, stack
from kentron.kernels.structs import struct
from kentron.rows.dense import DenseRows
from kentron.rows.exact import in_range
from kentron.rows.passes import Table
from kentron.rows.source import Source, compare_row, read_batch

# A squared distance below this share of another is the smaller in any order of summation.
CLEARLY = 1 - 2.0**-20
SHORT = 32  # items, with a vector of padding


@struct
class Shortlists(NamedTuple):
    """List i lies from i * room on. It grows in any order until `trim` sorts and cuts it."""

    anchors: Source
    points: Table  # what the items number
    scale: float
    m: int
    room: int
    trim: int  # the Routine
    owners: Ints  # each list's anchor
    sizes: Ints
    items: Ints
    squared: Doubles  # at the scale
    reach: Floats  # no point farther than this can be among the m
    pair: Doubles  # scratch space for two points


def new_shortlists(
    anchors: DenseRows, points: DenseRows, scale: float, count: int, m: int
) -> Shortlists:
    """Empty lists for the first `count` anchors."""
    room = 2 * m
    return Shortlists(
        anchors.source,
        points.table,
        scale,
        m,
        room,
        trim.address(),
        np.arange(count, dtype=np.int32),
        np.zeros(count, np.int32),
        np.empty((count, room), np.int32),
        np.empty((count, room)),
        np.full(count, np.inf, np.float32),
        np.empty(2 * points.source.pitch),
    )


@helper
def _precedes(
    lists: Shortlists, owner: int, anchor: Doubles, a: int, b: int, to_a: float, to_b: float
) -> bool:
    high, slack = max(to_a, to_b), lists.anchors.slack * lists.scale * lists.scale
    if in_range(high) and min(to_a, to_b) + slack < high * CLEARLY:
        return to_a < to_b
    source, plain = lists.points.source, lists.points.plain
    first, second = lists.pair, skip(lists.pair, source.pitch)
    read_batch(source, plain, a, a + 1, first)
    read_batch(source, plain, b, b + 1, second)
    verdict = compare_row(
        lists.anchors, lists.owners[owner], anchor, first, second, to_a, to_b, lists.scale
    )
    return verdict < 0 or (verdict == 0 and a < b)


@helper
def _sort_if_clear(items: Ints, squared: Doubles, size: int, slack: float) -> bool:
    """Put each item after those that are clearly nearer, unless two would then share a place.

    Counting them takes none of the branches that a sort would mispredict.
    """
    keys, held = stack(np.float64, SHORT), stack(np.int32, SHORT)
    places, taken = stack(np.int32, SHORT), 0
    for at in range(size):
        keys[at], held[at] = squared[at], items[at]
    store(keys, size, splat(np.inf, 4))
    for at in range(size):
        place, limit = 0, keys[at] * CLEARLY - slack if in_range(keys[at]) else 0.0
        for first in range(0, size, 4):
            place += count_bits(lane_bits(load(keys, first, 4) < limit))
        places[at], taken = place, taken | (1 << place)
    if taken != (1 << size) - 1:
        return False
    for at in range(size):
        items[places[at]], squared[places[at]] = held[at], keys[at]
    return True


@Routine
def trim(lists: Shortlists, owner: int, anchor: Doubles) -> None:
    """Sort a list and keep its first m. Shell's sort is plain insertion on a short list."""
    items, squared = skip(lists.items, owner * lists.room), skip(lists.squared, owner * lists.room)
    size, slack = lists.sizes[owner], lists.anchors.slack * lists.scale * lists.scale
    gap = 0 if size + 4 <= SHORT and _sort_if_clear(items, squared, size, slack) else 1
    while 0 < 24 * gap < size:
        gap = 3 * gap + 1
    while gap:
        for start in range(gap, size):
            item, key, at = items[start], squared[start], start
            while at >= gap and _precedes(
                lists, owner, anchor, item, items[at - gap], key, squared[at - gap]
            ):
                items[at], squared[at] = items[at - gap], squared[at - gap]
                at -= gap
            items[at], squared[at] = item, key
        gap //= 3
    if size >= lists.m:
        reach = np.sqrt(squared[lists.m - 1] + slack) * UP + TINY
        lists.sizes[owner] = lists.m
        lists.reach[owner] = reach if reach < FAR else np.inf


@helper
def enlist(lists: Shortlists, owner: int, anchor: Doubles, item: int, squared: float) -> None:
    if squared > np.float64(lists.reach[owner]) ** 2:
        return
    at = owner * lists.room + lists.sizes[owner]
    lists.items[at], lists.squared[at] = item, squared
    lists.sizes[owner] += 1
    if lists.sizes[owner] == lists.room:
        invoke(lists.trim, lists, owner, anchor)


@kernel
def merge(lists: Shortlists, other: Shortlists, anchors: Doubles, count: int) -> None:
    """Take in the other lists' items, and trim."""
    for owner in range(count):
        anchor, first = skip(anchors, owner * lists.points.source.width), owner * other.room
        for at in range(first, first + other.sizes[owner]):
            enlist(lists, owner, anchor, other.items[at], other.squared[at])
        invoke(lists.trim, lists, owner, anchor)
