"""The swap search: move a centre that is cheap to lose to where the error is large, repair the
neighbourhood with row moves, and keep the result if the sum of squares fell."""

from typing import NamedTuple

import numpy as np

from kentron.assign.screen import BASE
from kentron.kernels.arrays import Doubles, Floats, Ints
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
# How many of those are repaired with the cluster that is removed, and with the one that is split.
AROUND_VICTIM, AROUND_HOST = 9, 7
DRAWS = 3  # random numbers for each swap
REFUSAL = 0.2  # how much each try lowers a cluster's chance of being tried again
# A repair ends when a pass gains less than this share of a typical cluster's sum of squares, or
# when this many such passes would not make up the loss.
SETTLED, HOPELESS, MAX_REPAIRS = 3e-3, 5, 30


@struct
class Partition(NamedTuple):
    """The best clusters so far. Each one's rows form a linked list."""

    k: int
    lines: Doubles
    first: Ints  # each cluster's first row, or -1
    following: Ints
    costs: Floats  # of each row, when it was last scored
    neighbours: Ints  # each cluster's nearest others, or -1 first if they are not known
    loss: Doubles  # an estimate of what removing each cluster would cost
    refusals: Doubles  # of each cluster as the one removed, then as the one split
    unsettled: Ints  # whether each cluster has changed since its rows were last offered moves
    sweep: int  # the Routine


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
        partition.costs[i] = patch.costs[at]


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
    """Draw in proportion to the sixth power of the chances, which nearly picks the highest."""
    total = 0.0
    for j in range(k):
        cube = chances[j] * chances[j] * chances[j]
        chances[j] = cube * cube
        total += chances[j]
    j, rest = 0, position * total - chances[0]
    while rest > 0 and j < k - 1:
        j += 1
        rest -= chances[j]
    return j


@helper
def _move_center(partition: Partition, patch: Patch, n_slots: int, count: int, row: int) -> None:
    """Move slot 0's centre onto a row, and give every row of the patch to its nearest."""
    width = patch.table.source.width
    line = skip(patch.lines, n_slots * (width + EXTRA))  # a spare slot, until slot 0 is empty
    read_batch(patch.table.source, patch.frame, row, row + 1, line)
    line[width + MASS] = line[width + SIZE] = line[width + SQUARES] = 0
    publish(patch, n_slots)
    patch.records[width + BASE] = np.inf
    invoke(partition.sweep, patch, n_slots + 1, count, 1, 0)
    for f in range(width + EXTRA):
        patch.lines[f] = line[f]
    for at in range(count):
        patch.slots[at] *= patch.slots[at] != n_slots
    for slot in range(n_slots):
        publish(patch, slot)


@kernel
def swap(
    partition: Partition, patch: Patch, draws: Doubles, trials: int, budget: float, chances: Doubles
) -> int:
    """Try swaps until the trials or the budget run out, and return the number tried."""
    k, width, figures = partition.k, patch.table.source.width, patch.figures
    length, refusals, squares = (
        width + EXTRA,
        partition.refusals,
        skip(partition.lines, width + SQUARES),
    )
    for trial in range(trials):
        if figures[WORK] >= budget:
            return trial
        draw, typical = skip(draws, trial * DRAWS), 1e-300
        for j in range(k):
            typical += squares[j * length] / k
        for j in range(k):
            chances[j] = 1 / ((max(partition.loss[j] / typical, 0) + 1e-3) * (1 + refusals[j]))
        victim = _draw(chances, k, draw[0])
        for j in range(k):
            chances[j] = squares[j * length] / (typical * (1 + refusals[k + j]))
        host = _draw(chances, k, draw[1])
        refusals[victim] += REFUSAL
        refusals[k + host] += REFUSAL
        figures[WORK] += 12 * k
        row = partition.first[host]
        if row < 0:
            continue
        rest = draw[2] * squares[host * length] - partition.costs[row]
        while rest > 0 and partition.following[row] >= 0:  # as k-means++ would draw it
            row = partition.following[row]
            rest -= partition.costs[row]
        n_slots = _add_neighbourhood(partition, patch, 0, victim, AROUND_VICTIM)
        n_slots = _add_neighbourhood(partition, patch, n_slots, host, AROUND_HOST)
        count = _gather(partition, patch, n_slots)
        _move_center(partition, patch, n_slots, count, row)
        for _ in range(MAX_REPAIRS):
            before = figures[CHANGE]
            invoke(partition.sweep, patch, n_slots, count, 0, -1)
            gain = before - figures[CHANGE]
            if not gain > SETTLED * typical or figures[CHANGE] > HOPELESS * gain:
                break
        if figures[CHANGE] < -1e-9 * figures[TURNOVER]:
            _commit(partition, patch, n_slots, n_slots, count)
            for slot in range(n_slots):
                j = patch.clusters[slot]
                partition.neighbours[j * NEIGHBOURS] = -1
                refusals[j] *= 0.25
                refusals[k + j] *= 0.25
    return trials
