"""Hartigan's single-row moves, within a patch of neighbouring clusters.

A row moves when that lowers the sum of squares, counting the shift of both means, so this gets
past points where Lloyd's iteration rests. Each move's effect is known, so nothing is summed twice.
"""

from typing import NamedTuple

import numpy as np

from kentron.assign.screen import BASE, FACTS
from kentron.assign.sweep import pad_list
from kentron.kernels.arrays import Doubles, Floats, Ints
from kentron.kernels.jit import Routine, helper, invoke
from kentron.kernels.lanes import (
    fma,
    lane_bits,
    lane_numbers,
    load,
    lowest_bit,
    minimum,
    splat,
    store,
    where,
)
from kentron.kernels.memory import skip, stack
from kentron.kernels.processor import LANES
from kentron.kernels.structs import struct
from kentron.rows.exact import squared_distance
from kentron.rows.passes import Table
from kentron.rows.source import Frame

# A cluster's line holds its mean, in the scoring frame, and then these.
MASS, SIZE, SQUARES = range(3)
EXTRA = 3
MAX_SLOTS = 32
# When a row leaves less than this share of its cluster's mass behind, the rest is lost in rounding.
RESIDUE = 1e-12
# A patch's running figures: its change in the sum of squares, the magnitude of that sum's terms,
# and the cycles spent since the search began.
CHANGE, TURNOVER, WORK = range(3)


@struct
class Patch(NamedTuple):
    """A working copy of some clusters, each in a slot, and the rows of some of them."""

    table: Table
    frame: Frame
    load: int  # Routines, for direct differences
    score: int
    clusters: Ints  # of each slot
    lines: Doubles
    records: Floats
    rows: Ints
    slots: Ints  # of each row
    weights: Floats
    costs: Floats  # each row's weighted squared distance from its centre
    slack: Floats  # what each row would cost more in its second-best cluster
    tile_size: int
    kept_tiles: int  # later tiles are loaded again on each pass, into the place after these
    tiles: Floats
    scores: Floats
    row: Doubles
    figures: Doubles


@helper
def add_row(line: Doubles, row: Doubles, width: int, weight: float, squared: float) -> float:
    """Add a row at this squared distance from the mean, or with negative weight take it out.

    Returns the change in the cluster's sum of squares.
    """
    before, line[width + SIZE] = line[width + MASS], line[width + SIZE] + (1 if weight > 0 else -1)
    if line[width + SIZE] == 0:
        line[width + MASS] = line[width + SQUARES] = 0
        return 0.0
    if before + weight < before * RESIDUE:
        line[width + MASS] = before * RESIDUE
        line[width + SQUARES] = 0
        return 0.0
    share, f = weight / (before + weight), 0
    while f + 8 <= width:
        store(line, f, fma(load(row, f, 8) - load(line, f, 8), share, load(line, f, 8)))
        f += 8
    for tail in range(width & 7):
        line[f + tail] += (row[f + tail] - line[f + tail]) * share
    line[width + MASS] = before + weight
    line[width + SQUARES] += before * share * squared
    return before * share * squared


@helper
def publish(patch: Patch, slot: int) -> None:
    """Let the scoring see a slot's mean."""
    width = patch.table.source.width
    line, record = (
        skip(patch.lines, slot * (width + EXTRA)),
        skip(patch.records, slot * (width + FACTS)),
    )
    f = 0
    while f + 8 <= width:
        store(record, f, load(line, f, 8))
        f += 8
    for tail in range(width & 7):
        record[f + tail] = line[f + tail]
    record[width + BASE] = 0


@Routine
def sweep_patch(patch: Patch, n_slots: int, count: int, first_pass: int, closed: int) -> None:
    """Offer each of the patch's rows one move.

    If `closed` is a slot, all its rows leave it, and every row goes to its nearest centre as
    published: one step of Lloyd's. That lets a newly placed centre take its share at once.
    """
    source, figures = patch.table.source, patch.figures
    width, length, row = source.width, source.width + EXTRA, patch.row
    masses, targets = stack(np.float32, MAX_SLOTS), stack(np.int32, LANES)
    for slot in range(n_slots):
        masses[slot] = patch.lines[slot * length + width + MASS]
    pad_list(patch.rows, count)
    moves = 0
    for at in range(0, count, LANES):
        tile = skip(patch.tiles, min(at // LANES, patch.kept_tiles) * patch.tile_size)
        if first_pass or at // LANES >= patch.kept_tiles:
            invoke(patch.load, 0, source, patch.frame, skip(patch.rows, at), tile, 0, tile)
            figures[WORK] += LANES * (6 + width / 2)
        invoke(
            patch.score,
            0,
            0,
            tile,
            width,
            patch.records,
            0,
            n_slots,
            patch.scores,
            tile,
            patch.rows,
            0,
            0,
            0,
        )
        slots, weights = load(patch.slots, at), load(patch.weights, at)
        own = own_mass = splat(np.float32(0))
        least, target = splat(np.float32(np.inf)), slots
        for slot in range(n_slots):
            cost, mine, mass = load(patch.scores, slot * LANES), slots == slot, masses[slot]
            own, own_mass = where(mine, cost, own), where(mine, mass, own_mass)
            if closed < 0 and patch.table.weighted:
                cost = cost * mass / (weights + mass)
            elif closed < 0:
                cost = cost * (mass / (mass + np.float32(1)))
            cost = where(mine, np.inf, cost)
            target, least = where(cost < least, slot, target), minimum(cost, least)
        store(patch.costs, at, own * weights)
        store(patch.slack, at, (least - own) * weights)
        if closed < 0:
            wanting = least * (own_mass - weights) < own * own_mass
        else:
            wanting = (least < own) | (slots == closed)
        store(targets, 0, target)
        movers = lane_bits(wanting & (lane_numbers() < count - at))
        while movers:
            lane, movers = lowest_bit(movers), movers & (movers - 1)
            old, new, weight = (
                patch.slots[at + lane],
                targets[lane],
                np.float64(patch.weights[at + lane]),
            )
            for f in range(width):
                row[f] = tile[f * LANES + lane]
            away, to = skip(patch.lines, old * length), skip(patch.lines, new * length)
            from_old, to_new = (
                squared_distance(row, away, width, 1.0),
                squared_distance(row, to, width, 1.0),
            )
            left, met = away[width + MASS], to[width + MASS]
            moves += 1
            if old == new or (
                closed < 0
                and (
                    away[width + SIZE] == 1
                    or left - weight < left * RESIDUE
                    or not to_new * met * (left - weight)
                    < from_old * left * (met + weight) * (1 - 1e-9)
                )
            ):
                continue
            gain, cost = (
                add_row(away, row, width, -weight, from_old),
                add_row(to, row, width, weight, to_new),
            )
            figures[CHANGE] += cost + gain
            figures[TURNOVER] += cost - gain
            patch.slots[at + lane] = new
            if closed < 0:
                masses[old], masses[new] = away[width + MASS], to[width + MASS]
                publish(patch, old)
                publish(patch, new)
    figures[WORK] += count * n_slots * (width + 10) / 32 + moves * (60 + 2.5 * width) + 200
