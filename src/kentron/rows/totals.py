"""Each cluster's running sums, and the kernels that keep them."""

from typing import NamedTuple, Self

import numpy as np

from kentron.kernels.arrays import Doubles, Ints, round_up
from kentron.kernels.jit import helper, invoke, kernel, specialized
from kentron.kernels.lanes import absolute, fma, lane_bits, lane_sum, load, splat, store
from kentron.kernels.memory import append_lanes, skip, stack
from kentron.kernels.primitive import keep_rolled
from kentron.kernels.processor import LANES
from kentron.kernels.structs import struct
from kentron.kernels.threads import SPAN_MULTIPLE
from kentron.rows.cosine import directions
from kentron.rows.passes import Table
from kentron.rows.source import Frame

# A cluster's line holds a sum for each column, then these: its weight, and the weight and the
# magnitude of the rows that have left it.
WEIGHT, LOST_WEIGHT, LOST_MASS = range(3)
EXTRA = 3
# Once this many times a sum's size has left it, too few of its digits can be trusted.
EROSION = 2.0**16
UNCOUNTED = -1  # the label of a row that is in no sum
LIST_SIZE = 512
LIST_ROOM = LIST_SIZE + 2 * LANES


class Totals:
    """The sums of one labelling. Changes to them add up, across threads."""

    def __init__(self, frame: Frame, lines: Doubles) -> None:
        self.frame, self.lines = frame, lines
        self.k, self.width = len(lines), lines.shape[1] - EXTRA
        self.changed_weight, self.eroded = 0.0, False
        self.n_empty = int(np.count_nonzero(self.weights <= 0))

    @classmethod
    def of_parts(cls, frame: Frame, parts: Doubles) -> Self:
        totals = cls(frame, np.zeros(parts.shape[1:]))
        totals.add(parts)
        return totals

    def add(self, parts: Doubles) -> None:
        """Take in a step's change, given in parts, and zero the parts for the next step."""
        self.changed_weight, self.n_empty, self.eroded = _absorb(
            self.lines, parts, len(parts), self.k, self.width
        )

    @property
    def weights(self) -> Doubles:
        return self.lines[:, self.width + WEIGHT]

    def means(self, previous: Doubles, cosine: bool = False) -> Doubles:
        """Each cluster's mean or its direction, or its previous centre if it is empty."""
        centers = np.empty_like(previous)
        _divide(self.lines, self.frame, self.k, self.width, previous, centers)
        return directions(centers, previous) if cosine else centers


@struct
class Ledger(NamedTuple):
    """Which cluster each row is in, and in which it was last counted. Both fill whole tiles."""

    frame: Frame
    k: int
    labels: Ints
    counted: Ints


def new_labels(count: int) -> Ints:
    return np.zeros(round_up(count, SPAN_MULTIPLE), np.int32)


def new_ledger(frame: Frame, count: int, k: int) -> Ledger:
    return Ledger(frame, k, new_labels(count), new_labels(count))


@helper
def _add_scaled(line: Doubles, row: Doubles, width: int, factor: float) -> float:
    """Add factor * row to the line, and return the sum of the row's magnitudes."""
    mass, f = 0.0, 0
    if width >= 8:
        masses = splat(0.0, 8)
        while f + 8 <= width:
            keep_rolled()
            values = load(row, f, 8)
            store(line, f, fma(values, factor, load(line, f, 8)))
            masses += absolute(values)
            f += 8
        mass = lane_sum(masses)
    if width & 4:
        four = load(row, f, 4)
        store(line, f, fma(four, factor, load(line, f, 4)))
        mass, f = mass + lane_sum(absolute(four)), f + 4
    if width & 2:
        two = load(row, f, 2)
        store(line, f, fma(two, factor, load(line, f, 2)))
        mass, f = mass + lane_sum(absolute(two)), f + 2
    if width & 1:
        line[f] += factor * row[f]
        mass += abs(row[f])
    return mass


@helper
def note_loss(extras: Doubles, weight: float, mass: float) -> None:
    extras[WEIGHT] -= weight
    extras[LOST_WEIGHT] += weight
    extras[LOST_MASS] += weight * mass


@specialized
def tally(
    narrow: int,
    table: Table,
    ledger: Ledger,
    batch: Doubles,
    first: int,
    last: int,
    low: int,
    high: int,
    change: Doubles,
) -> None:
    """`Rows.tally` for dense rows first to last, and clusters low to high.

    `narrow` is their width, or 0 for any.
    """
    source = table.source
    width, moved, count = narrow or source.width, stack(np.int32, LIST_ROOM), 0
    for start in range(first, last, LANES):
        new, old = load(ledger.labels, start), load(ledger.counted, start)
        ours = ((new >= low) & (new < high)) | ((old >= low) & (old < high))
        count = append_lanes(moved, count, start, lane_bits(ours & ~(new == old)))
        if count < LIST_SIZE and start + LANES < last:
            continue
        for done in range(0, count, source.batch):
            rows, size = skip(moved, done), min(source.batch, count - done)
            invoke(source.read_doubles, 0, source, ledger.frame, rows, size, batch)
            for r in range(size):
                row = skip(batch, r * source.pitch)
                to, away = ledger.labels[rows[r]], ledger.counted[rows[r]]
                weight = table.weights[rows[r]] if table.weighted else 1.0
                if high - low == ledger.k:
                    ledger.counted[rows[r]] = to
                if weight > 0 and low <= to < high:
                    line = skip(change, to * (width + EXTRA))
                    _add_scaled(line, row, width, weight)
                    line[width + WEIGHT] += weight
                if weight > 0 and low <= away < high:
                    line = skip(change, away * (width + EXTRA))
                    note_loss(skip(line, width), weight, _add_scaled(line, row, width, -weight))
        count = 0


@kernel
def _absorb(
    lines: Doubles, parts: Doubles, n_parts: int, k: int, width: int
) -> tuple[float, int, bool]:
    changed, n_empty, eroded, length = 0.0, 0, False, width + EXTRA
    for j in range(k):
        line, touched = skip(lines, j * length), False
        for number in range(n_parts):
            part = skip(parts, (number * k + j) * length)
            if part[width + WEIGHT] != 0 or part[width + LOST_WEIGHT] != 0:
                changed, touched = changed + part[width + LOST_WEIGHT], True
                for f in range(length):
                    line[f] += part[f]
                    part[f] = 0
        n_empty += line[width + WEIGHT] <= 0
        if touched:
            eroded |= line[width + LOST_WEIGHT] > EROSION * line[width + WEIGHT]
            eroded |= line[width + LOST_MASS] > EROSION * _add_scaled(line, line, width, 0.0)
    return changed, n_empty, eroded


@kernel
def _divide(
    lines: Doubles, frame: Frame, k: int, width: int, previous: Doubles, centers: Doubles
) -> None:
    unscale = 1 / frame.scale
    for j in range(k):
        line = skip(lines, j * (width + EXTRA))
        weight, center = line[width + WEIGHT], skip(centers, j * width)
        if weight > 0:
            for f in range(width):
                center[f] = (line[f] / weight - frame.offset[f]) * unscale
        else:
            for f in range(width):
                center[f] = previous[j * width + f]
