"""Kernels that sort the rows' moves by cluster, and within a cluster by row.

It is a counting sort over segments of rows. Its integer atomics decide where a cluster's run lies,
but never the order within it. Entry i is row i joining, and entry ~i is that row leaving.
"""

import triton
import triton.language as tl

MOVED, LEFT_OPEN, ENTRIES_TAKEN, PIECES_TAKEN, COUNTERS = map(tl.constexpr, range(5))


@triton.jit
def list_moves(
    labels, counted, count, span, moved, lengths, cursors, counters, BLOCK: tl.constexpr
):  # fmt: skip
    """List a segment's moved rows, and count its entries for each cluster in `cursors`."""
    segment, segments = tl.program_id(0), tl.num_programs(0)
    first = segment.to(tl.int64) * span
    at, last, length, left_open = first, tl.minimum(first + span, count), 0, 0
    while at < last:
        rows = at + tl.arange(0, BLOCK)
        new, old = tl.load(labels + rows, rows < last, 0), tl.load(counted + rows, rows < last, 0)
        moves = (new >= 0) & (new != old)
        tl.store(moved + first + length + tl.cumsum(moves.to(tl.int32)) - 1, rows, moves)
        tl.atomic_add(cursors + new * segments + segment, 1, moves, sem="relaxed")
        tl.atomic_add(cursors + old * segments + segment, 1, moves & (old >= 0), sem="relaxed")
        length += tl.sum(moves.to(tl.int32))
        left_open += tl.sum((new < 0).to(tl.int32))
        at += BLOCK
    tl.store(lengths + segment, length)
    tl.atomic_add(counters + MOVED, length, sem="relaxed")
    tl.atomic_add(counters + LEFT_OPEN, left_open, sem="relaxed")


@triton.jit
def plan_runs(
    cursors, segments, counters, runs, bounds,
    SEGMENTS: tl.constexpr, SPARE_PIECES: tl.constexpr, LEAST_PIECE: tl.constexpr,
):  # fmt: skip
    """Give a cluster its run of entries, and cut that into pieces that balance the summing."""
    cluster, lanes = tl.program_id(0), tl.arange(0, SEGMENTS)
    own = cursors + cluster * segments + lanes
    counts = tl.load(own, lanes < segments, 0)
    length = tl.sum(counts)
    size = tl.maximum(tl.cdiv(tl.load(counters + MOVED), SPARE_PIECES // 2), LEAST_PIECE)
    pieces = tl.cdiv(length, size)
    start = tl.atomic_add(counters + ENTRIES_TAKEN, length, sem="relaxed")
    first_piece = tl.atomic_add(counters + PIECES_TAKEN, pieces, sem="relaxed")
    tl.store(own, start + tl.cumsum(counts) - counts, lanes < segments)
    tl.store(runs + 2 * cluster, first_piece)
    tl.store(runs + 2 * cluster + 1, first_piece + pieces)
    done = 0
    while done < pieces:
        piece = done + lanes
        places = bounds + 2 * (first_piece + piece)
        tl.store(places, start + piece * size, piece < pieces)
        tl.store(places + 1, start + tl.minimum((piece + 1) * size, length), piece < pieces)
        done += SEGMENTS


@triton.jit
def place_moves(labels, counted, span, moved, lengths, cursors, entries, BLOCK: tl.constexpr):
    """Write a segment's entries into the runs, and count its moves as done."""
    segment, segments, lanes = tl.program_id(0), tl.num_programs(0), tl.arange(0, BLOCK)
    at, length, leaves = 0, tl.load(lengths + segment), lanes % 2 == 1
    while at < length:
        live = at + lanes // 2 < length
        rows = tl.load(moved + segment.to(tl.int64) * span + at + lanes // 2, live, 0)
        cluster = tl.load(tl.where(leaves, counted + rows, labels + rows), live, -1)
        taken = tl.atomic_add(
            cursors + cluster * segments + segment, 1, cluster >= 0, sem="relaxed"
        )
        tl.debug_barrier()
        # Entries of one cluster took their places in any order, and now share them out by row.
        same = cluster[:, None] == cluster[None, :]
        first = tl.min(tl.where(same, taken[:, None], taken[None, :]), 0)
        before = tl.sum((same & (lanes[:, None] < lanes[None, :])).to(tl.int32), 0)
        tl.store(entries + first + before, tl.where(leaves, ~rows, rows), cluster >= 0)
        tl.store(counted + rows, cluster, live & ~leaves)
        at += BLOCK // 2
