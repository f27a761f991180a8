"""Steps that every sweep over a chunk of rows takes."""

import numpy as np

from kentron.assign.screen import FACTS, Desk, Screen
from kentron.kernels.arrays import Floats, Ints
from kentron.kernels.jit import helper, invoke
from kentron.kernels.lanes import Lanes, load, splat, store, where
from kentron.kernels.memory import address_of, gather, skip
from kentron.kernels.processor import LANES

# What to prefetch: rows, the address of row 0, the stride, and the bytes of each.
Ahead = tuple[Ints, int, int, int]


@helper
def look_up(table: Floats, size: int, indices: Ints) -> Lanes:
    """table[indices[:LANES]]. Trying each entry of a short table beats a gather."""
    if size > 24:
        return gather(table, indices)
    found, wanted = splat(np.float32(0)), load(indices, 0)
    for index in range(size):
        found = where(wanted == index, table[index], found)
    return found


@helper
def pad_list(rows: Ints, count: int) -> None:
    """Repeat the last row, so that the list fills whole tiles."""
    store(rows, count, splat(rows[max(count - 1, 0)]))


@helper
def are_consecutive(rows: Ints, count: int) -> bool:
    """Whether a tile of ascending rows can be read and written as one vector."""
    return count >= LANES and rows[LANES - 1] - rows[0] == LANES - 1


@helper
def prepare_codes(screen: Screen, desk: Desk, start: int, count: int, encoded: bool) -> Floats:
    """The codes of the chunk from `start`, made ready for its `count` active rows."""
    panel, codes, length = screen.panel, desk.codes, screen.panel.depth + FACTS
    if screen.keeps_codes:
        codes = skip(screen.codes, start * length)
    if screen.encode and not encoded:
        source, rows, by_row = screen.table.source, desk.active, skip(codes, -start * length)
        invoke(screen.encode, 0, source, panel.frame, rows, count, desk.staging, by_row, rows)
    return codes


@helper
def score_group(
    screen: Screen, tile: Floats, group: int, scores: Floats, summary: Floats, ahead: Ahead
) -> None:
    panel, first = screen.panel, group * screen.panel.group_size
    last, (upcoming, address, stride, size) = min(first + panel.group_size, panel.k), ahead
    invoke(
        screen.score, 0, 0, tile, panel.depth, panel.records, first, last, scores, summary,
        upcoming, address, stride, size,
    )  # fmt: skip


@helper
def screen_tile(
    screen: Screen, desk: Desk, rows: Ints, codes: Floats, start: int, group: int, summary: Floats
) -> None:
    """Load rows[:LANES] and score them against a group, while the next LANES are prefetched."""
    panel, source = screen.panel, screen.table.source
    if screen.in_place:
        facts = skip(desk.tile, panel.depth * LANES)
        invoke(
            screen.in_place, 0, source, panel.frame, rows, panel.records, panel.k, facts,
            desk.scores, summary,
        )  # fmt: skip
        return
    invoke(screen.load, 0, source, panel.frame, rows, codes, start, desk.tile)
    address, stride = source.address, source.row_stride
    if screen.encode:
        stride = 4 * (panel.depth + FACTS)
        address = address_of(codes) - start * stride
    ahead = skip(rows, LANES), address, stride, screen.row_bytes
    score_group(screen, desk.tile, group, desk.scores, summary, ahead)
