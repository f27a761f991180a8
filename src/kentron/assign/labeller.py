"""Sets up the screening kernels for one plan, and runs them."""

from typing import NamedTuple

import numpy as np

from kentron.assign.codes import encode_rows
from kentron.assign.contest import ENTRY, enter_close_calls, settle
from kentron.assign.grouping import coherent_order
from kentron.assign.groups import scan_groups
from kentron.assign.panel import move_panel, new_panel
from kentron.assign.scan import scan
from kentron.assign.screen import BYTES, FACTS, TOGETHER, Desk, Screen, relative_error
from kentron.assign.tiles import load_tile, score_tile, tile_size
from kentron.kernels.arrays import Doubles, Ints, aligned, round_up
from kentron.kernels.processor import LANES, WIDTH
from kentron.rows.dense import DenseRows
from kentron.rows.source import Frame

NO_FLOATS = np.empty(0, np.float32)


class Plan(NamedTuple):
    """How to look for the nearest centres. Every plan gives the same labels."""

    arithmetic: int
    group_size: int  # k or more for a single group
    chunk: int
    keeps_bounds: bool
    keeps_codes: bool


def has_own_codes(rows: DenseRows) -> bool:
    return rows.array.dtype == np.uint8 and rows.source.column_stride == 1


class Labeller:
    """Keeps `labels` at the nearest centres. All that it remembers is a cache."""

    def __init__(
        self,
        rows: DenseRows,
        frame: Frame,
        plan: Plan,
        centers: Doubles,
        labels: Ints,
        workers: int,
    ) -> None:
        k, arithmetic, stride = len(centers), plan.arithmetic, len(labels)
        self.plan, self.fresh = plan, True
        encode, order = 0, np.arange(k, dtype=np.int32)
        if plan.group_size < k:
            with np.errstate(over="ignore"):
                framed = centers * frame.scale + frame.offset[: rows.width]
            order = coherent_order(framed.clip(-1e4, 1e4).astype(np.float32), plan.group_size)
            self.group_of = (np.argsort(order) // plan.group_size).astype(np.int32)
        if arithmetic == BYTES:
            verbatim = has_own_codes(rows)
            encode = encode_rows.address(verbatim=int(verbatim))
            frame = rows.table.plain if verbatim else frame
        known = centers.copy() if plan.keeps_bounds else centers
        panel = new_panel(known, frame, arithmetic, order, min(plan.group_size, k))
        record = panel.depth + FACTS
        self.screen = Screen(
            rows.table,
            panel,
            load_tile.address(arithmetic=arithmetic),
            score_tile.address(arithmetic=arithmetic, summarize=1),
            encode,
            enter_close_calls.address(),
            settle.address(),
            relative_error(arithmetic, rows.width),
            min(plan.chunk, stride),
            labels,
            plan.keeps_codes,
            np.empty(stride * record + WIDTH, np.float32) if plan.keeps_codes else NO_FLOATS,
            plan.keeps_bounds,
            np.zeros(stride, np.float32) if panel.groups > 1 else NO_FLOATS,
            np.zeros(stride * panel.groups, np.float32) if plan.keeps_bounds else NO_FLOATS,
            stride,
        )
        self.desks = [self._new_desk(rows) for _ in range(workers)]
        self.waiting = [np.empty_like(desk.active) for desk in self.desks]
        move_panel(panel, centers, True, self.desks[0].staging)

    def _new_desk(self, rows: DenseRows) -> Desk:
        screen, panel, source = self.screen, self.screen.panel, rows.source
        tile, scores = tile_size(panel.depth), round_up(panel.group_size, TOGETHER) * LANES
        floats = aligned(tile + scores + max(WIDTH, source.batch) * source.pitch, np.float32)
        by_chunk = screen.encode and not screen.keeps_codes
        capacity = 6 * screen.chunk
        room = capacity + scores  # the last tile may enter every centre for every row
        active, listed, latest = np.zeros((3, screen.chunk + 2 * LANES), np.int32)
        return Desk(
            floats[:tile],
            floats[tile : tile + scores],
            floats[tile + scores :],
            rows.new_batch(),
            np.empty(screen.chunk * (panel.depth + FACTS) + WIDTH, np.float32)
            if by_chunk
            else NO_FLOATS,
            np.empty(screen.chunk, np.float32),
            active,
            listed,
            latest,
            capacity,
            np.empty(ENTRY * room, np.int32),
            np.empty(room, np.float32),
            np.zeros(16, np.int64),  # two cache lines, which no other thread shares
        )

    def move_to(self, centers: Doubles) -> None:
        """Follow the centres. Every span must have been relabelled since the last move."""
        move_panel(self.screen.panel, centers, False, self.desks[0].staging)
        self.fresh = False

    def relabel(self, first: int, last: int, worker: int) -> None:
        desk = self.desks[worker]
        if self.screen.panel.groups == 1:
            scan(self.screen, desk, first, last, self.fresh)
        else:
            scan_groups(
                self.screen, desk, first, last, self.fresh, self.group_of, self.waiting[worker]
            )

    def counts(self) -> list[int]:
        """The sweep counters of all threads, since the start."""
        if len(self.desks) == 1:
            return self.desks[0].counters.tolist()
        return sum(desk.counters for desk in self.desks).tolist()  # type: ignore[union-attr]
