"""Hartigan's single-row moves on sparse rows, each in the time of the row's own entries.

A text weighs so much in its own centre that Lloyd's algorithm hardly ever moves it. Here each
row is taken out of its cluster before it chooses one.
"""

from typing import NamedTuple

import numpy as np

from kentron.assign.choice import cycles_per_row
from kentron.assign.sparse_scan import products, scale_entries
from kentron.kernels.arrays import Floats, Ints, aligned, round_up
from kentron.kernels.jit import helper, kernel
from kentron.kernels.lanes import (
    Lanes,
    lane_min,
    load,
    maximum,
    minimum,
    splat,
    sqrt,
    store,
)
from kentron.kernels.memory import skip
from kentron.kernels.processor import LANES
from kentron.kernels.structs import struct
from kentron.kernels.threads import split
from kentron.rows.entries import Entries, SparseTable, read_row
from kentron.rows.sparse import SparseRows

REAL_GAIN = 1e-5  # of a row's cost; less may be rounding
# For each unit of effort: the most sweeps, and the share of moved rows at which they end.
SWEEPS, SETTLED = 12, 2e-3


@struct
class Clusters(NamedTuple):
    """Each cluster's weighted sum of rows, in float32. The padding's norms are NaN."""

    pitch: int
    scale: float
    sums: Floats  # cluster j's column f is at f * pitch + j
    norms: Floats  # of the sums, squared
    weights: Floats
    sizes: Ints
    costs: Floats


@helper
def _post(clusters: Clusters, entries: Entries, count: int, j: int, weight: float) -> None:
    """Add a row to cluster j, or take it out with a negative weight."""
    growth = 0.0
    for p in range(count):
        at, step = entries.columns[p] * clusters.pitch + j, weight * entries.scaled[p]
        growth += step * (2 * clusters.sums[at] + step)
        clusters.sums[at] += step
    clusters.norms[j] += growth
    clusters.weights[j] += weight
    clusters.sizes[j] += 1 if weight > 0 else -1


@helper
def _joining_costs(
    clusters: Clusters, first: int, dots: Lanes, norm: float, weight: float, cosine: bool
) -> Lanes:
    """What the inertia gains, for each unit of the row's weight, if it joins each cluster."""
    norms = load(clusters.norms, first)
    if cosine:
        growth = dots * 2 + weight * norm
        lengths = sqrt(maximum(0, norms)) + sqrt(maximum(0, growth * weight + norms))
        return np.sqrt(norm) - growth / lengths
    weights = load(clusters.weights, first)
    return (weights * norm - dots * 2 + norms / weights) / (weights + weight)


@helper
def _best_cluster(
    clusters: Clusters,
    entries: Entries,
    count: int,
    norm: float,
    weight: float,
    own: int,
    cosine: bool,
) -> int:
    lowest = splat(np.float32(np.inf))
    for first in range(0, clusters.pitch, LANES):
        dots = products(entries, count, skip(clusters.sums, first), clusters.pitch)
        costs = _joining_costs(clusters, first, dots, norm, weight, cosine)
        store(clusters.costs, first, costs)
        lowest = minimum(costs, lowest)
    least, staying = lane_min(lowest), clusters.costs[own]
    if not least < staying - REAL_GAIN * abs(staying):
        return own
    best = 0
    while clusters.costs[best] != least:
        best += 1
    return best


@kernel
def _sweep(
    table: SparseTable,
    entries: Entries,
    clusters: Clusters,
    labels: Ints,
    first: int,
    last: int,
    enlisting: bool,
) -> int:
    """Offer each row a move, and count those made. The first sweep only enlists the rows."""
    moved, cosine = 0, table.slack > 0
    for row in range(first, last):
        own, weight = labels[row], table.weights[row] if table.weighted else 1.0
        if weight == 0 or (clusters.sizes[own] == 1 and not enlisting):
            continue
        count = read_row(table, row, entries)
        norm = scale_entries(entries, count, clusters.scale)
        if not enlisting:
            _post(clusters, entries, count, own, -weight)
            labels[row] = _best_cluster(clusters, entries, count, norm, weight, own, cosine)
            moved += labels[row] != own
        _post(clusters, entries, count, labels[row], weight)
    return moved


def move_rows(rows: SparseRows, labels: Ints, k: int, effort: int) -> Ints:
    """Labels with a lower inertia, unless float32 is too coarse for these rows."""
    pitch, labels = round_up(k, LANES), labels.copy()
    clusters = Clusters(
        pitch,
        rows.scale,
        sums=aligned(rows.width * pitch, np.float32),
        norms=np.where(np.arange(pitch) < k, np.float32(0), np.float32(np.nan)),
        weights=np.zeros(pitch, np.float32),
        sizes=np.zeros(k, np.int32),
        costs=aligned(pitch, np.float32),
    )
    table, entries = rows.table, rows.new_entries()
    spans = split(rows.count, cycles_per_row(rows.values_per_row, k))
    for number in range(SWEEPS * effort + 1):
        moved = sum(
            _sweep(table, entries, clusters, labels, first, last, number == 0)
            for first, last in spans
        )
        if number and moved <= SETTLED * rows.count / effort:
            break
    return labels
