"""The swap search: move a centre that is cheap to lose to where the error is large, repair the
neighbourhood with row moves, and keep the result if the sum of squares fell."""

from typing import NamedTuple

import numpy as np

from kentron.assign.screen import BASE, FACTS
from kentron.kernels.arrays import Doubles, Ints
from kentron.kernels.jit import helper, invoke, kernel
from kentron.kernels.memory import skip, stack
from kentron.kernels.structs import struct
from kentron.refine.moves import (
    CHANGE,
    EXTRA,
    MASS,
    SIZE,
    SQUARES,
    TURNOVER,
    WORK,
    Patch,
    add_row,
    publish,
)
from kentron.rows.exact import squared_distance
from kentron.rows.source import read_batch

NEIGHBOURS = 15
DRAWS = 4  # random numbers for each swap


@struct
class Partition(NamedTuple):
    """The best clusters so far. Each one's rows form a linked list."""

    k: int
    lines: Doubles
    first: Ints  # each cluster's first row, or -1
    following: Ints
    neighbours: Ints  # each cluster's nearest others, or -1 first if they are not known
    loss: Doubles  # an estimate of what removing each cluster would cost
    refusals: Doubles  # of each cluster as the one removed, then as the one split
    unsettled: Ints  # whether each cluster has changed since its rows were last offered moves
    sweep: int  # the Routine
    P: Doubles


@kernel
def enlist(
    partition: Partition, patch: Patch, batch: Doubles, first: int, last: int, labels: Ints
) -> None:
    """Add rows first to last to the clusters that their labels name."""
    table, source, width = patch.table, patch.table.source, patch.table.source.width
    for start in range(first, last, source.batch):
        for r in range(read_batch(source, patch.frame, start, last, batch)):
            i, row = start + r, skip(batch, r * source.pitch)
            weight = np.float64(np.float32(table.weights[i])) if table.weighted else 1.0
            if weight > 0:
                for f in range(width):
                    row[f] = np.float32(row[f])  # as tiles will have it
                line = skip(partition.lines, labels[i] * (width + EXTRA))
                add_row(line, row, width, weight, squared_distance(row, line, width, 1.0))
                partition.following[i], partition.first[labels[i]] = partition.first[labels[i]], i


@helper
def _add_neighbourhood(partition: Partition, patch: Patch, n_slots: int, j: int, reach: int) -> int:
    """Give slots to cluster j and its `reach` nearest, where they have none. Returns the count."""
    width, length = patch.table.source.width, patch.table.source.width + EXTRA
    near, gaps = skip(partition.neighbours, j * NEIGHBOURS), stack(np.float64, NEIGHBOURS)
    if near[0] < 0:
        for place in range(NEIGHBOURS):
            near[place], gaps[place] = j, np.inf
        for other in range(partition.k):
            lines = partition.lines
            gap = squared_distance(skip(lines, j * length), skip(lines, other * length), width, 1.0)
            place = NEIGHBOURS - 1
            if other != j and gap < gaps[place]:
                while place > 0 and gap < gaps[place - 1]:
                    near[place], gaps[place], place = near[place - 1], gaps[place - 1], place - 1
                near[place], gaps[place] = other, gap
        patch.figures[WORK] += partition.k * (12 + width / 3)
    for place in range(-1, reach):
        cluster, slot = near[place] if place >= 0 else j, 0
        while slot < n_slots and patch.clusters[slot] != cluster:
            slot += 1
        if slot == n_slots:
            patch.clusters[slot], n_slots = cluster, n_slots + 1
            for f in range(length):
                patch.lines[slot * length + f] = partition.lines[cluster * length + f]
            publish(patch, slot)
    return n_slots


@helper
def _gather(partition: Partition, patch: Patch, n_loaded: int) -> int:
    """List the rows of the first slots, and return how many there are."""
    count = 0
    for slot in range(n_loaded):
        i = partition.first[patch.clusters[slot]]
        while i >= 0:
            patch.rows[count], patch.slots[count] = i, slot
            patch.weights[count] = patch.table.weights[i] if patch.table.weighted else 1.0
            i, count = partition.following[i], count + 1
    patch.figures[CHANGE] = patch.figures[TURNOVER] = 0
    patch.figures[WORK] += 8 * count + 500
    return count


@helper
def _commit(partition: Partition, patch: Patch, n_slots: int, n_loaded: int, count: int) -> None:
    length = patch.table.source.width + EXTRA
    for slot in range(n_slots):
        j, changed = patch.clusters[slot], False
        for f in range(length):
            changed |= partition.lines[j * length + f] != patch.lines[slot * length + f]
            partition.lines[j * length + f] = patch.lines[slot * length + f]
        partition.unsettled[j] |= changed
        if slot < n_loaded:
            partition.first[j], partition.loss[j] = -1, 0
    for at in range(count):
        i, j = patch.rows[at], patch.clusters[patch.slots[at]]
        partition.following[i], partition.first[j] = partition.first[j], i
        partition.loss[j] += patch.slack[at]


@kernel
def polish(partition: Partition, patch: Patch, first: int, budget: float) -> int:
    """From cluster `first` on, offer each unsettled one's rows moves to its neighbours.

    Returns the cluster at which the work reached the budget, or k.
    """
    for j in range(first, partition.k):
        if patch.figures[WORK] >= budget:
            return j
        if partition.unsettled[j]:
            partition.unsettled[j] = 0
            n_slots = _add_neighbourhood(partition, patch, 0, j, NEIGHBOURS)
            count = _gather(partition, patch, 1)
            invoke(partition.sweep, patch, n_slots, count, 1, -1)
            _commit(partition, patch, n_slots, 1, count)
            for slot in range(n_slots if patch.figures[CHANGE] < 0 else 0):
                partition.unsettled[patch.clusters[slot]] = 1
    return partition.k


@helper
def _draw(chances: Doubles, k: int, position: float) -> int:
    total = 0.0
    for j in range(k):
        total += chances[j]
    j, rest = 0, position * total - chances[0]
    while rest > 0 and j < k - 1:
        j += 1
        rest -= chances[j]
    return j


@kernel
def swap(
    partition: Partition, patch: Patch, draws: Doubles, trials: int, budget: float, chances: Doubles
) -> tuple[int, int]:
    """Try swaps until the trials or the budget run out. Returns the numbers tried and kept."""
    k, width, figures = partition.k, patch.table.source.width, patch.figures
    length, kept, P = width + EXTRA, 0, partition.P
    for trial in range(trials):
        if figures[WORK] >= budget:
            return trial, kept
        draw, typical = skip(draws, trial * DRAWS), 1e-300
        for j in range(k):
            typical += partition.lines[j * length + width + SQUARES] / k
        for j in range(k):
            chances[j] = ((max(partition.loss[j] / typical, 0) + 1e-3) * (1 + partition.refusals[j] * P[2])) ** -P[0]
        victim = _draw(chances, k, draw[0])
        for j in range(k):
            squares = max(partition.lines[j * length + width + SQUARES] / typical, 0)
            chances[j] = (squares / (1 + partition.refusals[k + j] * P[2])) ** P[1]
        chances[victim] *= P[7]
        host = _draw(chances, k, draw[1])
        n_slots = _add_neighbourhood(partition, patch, 0, victim, int(P[3]))
        n_slots = _add_neighbourhood(partition, patch, n_slots, host, int(P[4]))
        count = _gather(partition, patch, n_slots)
        figures[WORK] += 20 * k
        # The new centre starts on one of the host's rows, in a slot of its own.
        i = partition.first[host]
        if i < 0:
            continue
        for _ in range(int(draw[2] * partition.lines[host * length + width + SIZE])):
            i = partition.following[i]
        line = skip(patch.lines, n_slots * length)
        read_batch(patch.table.source, patch.frame, i, i + 1, line)
        line[width + MASS] = line[width + SIZE] = line[width + SQUARES] = 0
        publish(patch, n_slots)
        patch.records[width + BASE] = np.inf
        invoke(partition.sweep, patch, n_slots + 1, count, 1, 0)
        for f in range(length):
            patch.lines[f] = line[f]
        for at in range(count):
            patch.slots[at] *= patch.slots[at] != n_slots
        for slot in range(n_slots):
            publish(patch, slot)
        for _ in range(int(P[6])):
            before = figures[CHANGE]
            invoke(partition.sweep, patch, n_slots, count, 0, -1)
            gain = before - figures[CHANGE]
            if not gain > P[8] * typical or figures[CHANGE] > P[5] * gain:
                break
        partition.refusals[victim] += 1
        partition.refusals[k + host] += 1
        if figures[CHANGE] < -1e-9 * figures[TURNOVER]:
            _commit(partition, patch, n_slots, n_slots, count)
            kept += 1
            for slot in range(n_slots):
                j = patch.clusters[slot]
                partition.neighbours[j * NEIGHBOURS] = -1
                partition.refusals[j] *= P[9]
                partition.refusals[k + j] *= P[9]
    return trials, kept
