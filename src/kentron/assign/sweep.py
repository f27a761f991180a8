"""Steps that every sweep over a chunk of rows takes."""

import numpy as np

from kentron.assign.screen import FACTS, Desk, Screen
from kentron.kernels.arrays import Floats, Ints
from kentron.kernels.jit import helper, invoke
from kentron.kernels.lanes import Lanes, load, splat, store, where
from kentron.kernels.memory import gather, skip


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
def prepare_codes(screen: Screen, desk: Desk, start: int, count: int, fresh: bool) -> Floats:
    """The codes of the chunk from `start`, made ready for its `count` active rows."""
    panel, codes, length = screen.panel, desk.codes, screen.panel.depth + FACTS
    if screen.keeps_codes:
        codes = skip(screen.codes, start * length)
    if screen.encode and (fresh or not screen.keeps_codes):
        source, rows, by_row = screen.table.source, desk.active, skip(codes, -start * length)
        invoke(screen.encode, 0, source, panel.frame, rows, count, desk.staging, by_row, rows)
    return codes
