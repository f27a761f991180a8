"""Sets up the screening kernels for one plan, and runs them."""

from typing import NamedTuple

import numpy as np

from kentron.assign.codes import ROUNDED, VERBATIM, WHOLE, encode_rows
from kentron.assign.contest import ENTRY, enter_close_calls, settle
from kentron.assign.grouping import coherent_order
from kentron.assign.groups import scan_groups
from kentron.assign.in_place import score_in_place
from kentron.assign.panel import move_panel, new_panel
from kentron.assign.scan import scan
from kentron.assign.screen import (
    BYTES,
    FACTS,
    FACTS_IN_USE,
    IN_PLACE,
    NOT_FINITE,
    PAIRED_BYTES,
    PRODUCTS,
    RECHECKED,
    SCORED,
    TOGETHER,
    Desk,
    Screen,
    relative_error,
)
from kentron.assign.tiles import SUMMARY, load_tile, score_tile, tile_size
from kentron.kernels.arrays import (
    NO_FLOATS,
    Doubles,
    Floats,
    Ints,
    aligned,
    release_freed,
    round_up,
)
from kentron.kernels.processor import HAS_VNNI, LANES, WIDTH
from kentron.rows.dense import DenseRows
from kentron.rows.source import NARROW, Frame
from kentron.rows.stored import stored_code

LARGE_CACHE = 2**23  # bytes
PREFETCH_LIMIT = 1024  # bytes of a row; the processor follows longer runs by itself


class Plan(NamedTuple):
    """How to look for the nearest centres. Every plan gives the same labels."""

    arithmetic: int
    group_size: int  # a multiple of TOGETHER, or k or more for a single group
    chunk: int
    keeps_bounds: bool
    keeps_codes: bool
    shelved_rows: int = 0  # in whole tiles, and only with a single group and no 8-bit codes
    worth_whole: int = LANES
    sorts_centers: bool = True  # into groups of neighbours


def encoding(rows: DenseRows) -> tuple[int, Frame]:
    """The way that suits these rows to become 8-bit codes, and its frame."""
    if rows.array.dtype == np.uint8 and rows.source.column_stride == 1 and not rows.cosine:
        return VERBATIM, rows.table.plain
    return (WHOLE, rows.table.plain) if rows.look_like_bytes else (ROUNDED, rows.scoring_frame)


class Labeller:
    """Keeps `labels` at the nearest centres. All that it remembers is a cache."""

    def __init__(
        self,
        rows: DenseRows,
        plan: Plan,
        centers: Doubles,
        labels: Ints,
        workers: int,
        codes: Floats | None = None,
    ) -> None:
        """`codes` are those that an earlier labeller kept, for a plan that keeps them too.

        Unless the plan keeps bounds, `move_to` overwrites these centres.
        """
        k, arithmetic, stride, source = len(centers), plan.arithmetic, len(labels), rows.source
        self.rows, self.plan, self.fresh = rows, plan, True
        self.encoded = codes is not None
        how, frame = encoding(rows) if arithmetic == BYTES else (ROUNDED, rows.scoring_frame)
        order = np.arange(k, dtype=np.int32)
        if plan.group_size < k and plan.sorts_centers:
            order = coherent_order(centers, frame, plan.group_size)
        known = centers.copy() if plan.keeps_bounds else centers
        # Not for whole numbers: the smooth centres of images would lose half their precision.
        paired = arithmetic == BYTES and how == ROUNDED and not HAS_VNNI
        in_place = arithmetic == IN_PLACE
        scoring = PAIRED_BYTES if paired else PRODUCTS if in_place else arithmetic
        panel = new_panel(known, frame, source.slack, scoring, order, min(plan.group_size, k))
        record, words = panel.depth + FACTS, panel.depth + FACTS_IN_USE[arithmetic]
        if codes is None:
            codes = np.empty(stride * record + WIDTH, np.float32) if plan.keeps_codes else NO_FLOATS
        is_prefetched = source.last_run > 0 and rows.width > NARROW
        row_bytes = (
            4 * record if arithmetic == BYTES else rows.width * source.column_stride * is_prefetched
        )
        self.screen = Screen(
            rows.table,
            panel,
            0 if in_place else load_tile.address(arithmetic=arithmetic),
            0 if in_place else score_tile.address(arithmetic=scoring, summarize=1),
            score_in_place.address(stored=stored_code(rows.array.dtype, rows.cosine))
            if in_place
            else 0,
            encode_rows.address(how=how) if arithmetic == BYTES else 0,
            enter_close_calls.address(),
            settle.address(),
            relative_error(arithmetic, rows.width),
            min(plan.chunk, stride),
            labels,
            plan.keeps_codes,
            codes,
            plan.keeps_bounds,
            np.zeros(stride, np.float32) if panel.groups > 1 else NO_FLOATS,
            np.zeros(stride * panel.groups, np.float32) if plan.keeps_bounds else NO_FLOATS,
            stride,
            min(row_bytes, PREFETCH_LIMIT),
            plan.shelved_rows,
            aligned(plan.shelved_rows * words, np.float32, np.empty)
            if plan.shelved_rows
            else NO_FLOATS,
            words,
            plan.worth_whole,
        )
        if self.screen.shelf.nbytes + self.screen.lower.nbytes + codes.nbytes > LARGE_CACHE:
            release_freed()  # now, so that what these arrays have reused keeps its pages
        self.sweep = scan if panel.groups == 1 else scan_groups
        self.desks = [self._new_desk() for _ in range(workers)]
        move_panel(panel, centers, True, self.desks[0].staging)

    def _new_desk(self) -> Desk:
        screen, panel, source = self.screen, self.screen.panel, self.rows.source
        tile = tile_size(self.plan.arithmetic, panel.width)
        scores = round_up(panel.group_size, TOGETHER) * LANES
        sheets = panel.groups * (scores + SUMMARY)
        floats = aligned(tile + sheets + source.batch * source.pitch, np.float32)
        codes = screen.chunk * (panel.depth + FACTS) + WIDTH
        capacity = 6 * screen.chunk
        room = capacity + scores  # the last tile may enter every centre for every row
        lists = np.zeros((5, screen.chunk + 2 * LANES), np.int32)
        return Desk(
            floats[:tile],
            floats[tile : tile + sheets],
            floats[tile + sheets :],
            self.rows.new_batch(),
            np.empty(codes, np.float32) if screen.encode and not screen.keeps_codes else NO_FLOATS,
            np.empty(2 * screen.chunk, np.float32),
            lists[0],
            lists[1],
            lists[2],
            lists[3],
            lists[4],
            capacity,
            np.empty(ENTRY * room, np.int32),
            np.empty(room, np.float32),
            np.zeros(16, np.int64),  # two cache lines, which no other thread shares
        )

    def move_to(self, centers: Doubles) -> None:
        """Follow the centres. Every row must have been relabelled since the last move."""
        move_panel(self.screen.panel, centers, False, self.desks[0].staging)
        self.fresh, self.encoded = False, self.plan.keeps_codes

    def relabel(self, first: int, last: int, worker: int) -> None:
        self.sweep(self.screen, self.desks[worker], first, last, self.fresh, self.encoded)

    def finish(self) -> tuple[int, int]:
        """The pairs scored and rechecked since the last call. Raises if a row was not finite."""
        scored = rechecked = 0
        for desk in self.desks:
            counters = desk.counters.tolist()
            self.rows.require(not counters[NOT_FINITE])
            scored, rechecked = scored + counters[SCORED], rechecked + counters[RECHECKED]
            desk.counters.fill(0)
        return scored, rechecked
