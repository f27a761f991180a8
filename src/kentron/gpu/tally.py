"""Keeps the clusters' totals on a GPU in step with the rows' labels."""

from typing import TYPE_CHECKING, NamedTuple

import torch
from torch import Tensor
from triton import cdiv, next_power_of_2

from kentron.gpu.launching import launch
from kentron.gpu.ordering import COUNTERS, list_moves, place_moves, plan_runs
from kentron.gpu.summing import absorb, sum_pieces
from kentron.rows.source import Frame
from kentron.rows.totals import EXTRA, UNCOUNTED

if TYPE_CHECKING:
    from kentron.gpu.rows import CudaRows

MOST_SEGMENTS, LEAST_SPAN, MOST_CURSORS = 1024, 1024, 2**21
SPARE_PIECES, LEAST_PIECE = 4096, 32
PLACING = {"BLOCK": 64, "num_warps": 2}


class Figures(NamedTuple):
    changed_weight: float
    n_empty: float
    eroded: float
    left_open: float  # not 0 if some rows had no label, and so stayed where they were counted


class Tally:
    """All its memory is taken at the start, so that `follow` can be replayed."""

    def __init__(self, rows: CudaRows, frame: Frame, k: int) -> None:
        self.rows, self.frame, self.k, count = rows, rows.sent_frame(frame), k, rows.count
        segments = max(min(MOST_SEGMENTS, MOST_CURSORS // k), 1)
        self.span = cdiv(count, segments * LEAST_SPAN) * LEAST_SPAN
        self.segments = cdiv(count, self.span)
        self.n_pieces = min(k + min(SPARE_PIECES, cdiv(2 * count, LEAST_PIECE)), 2 * count)
        place = torch.int32 if count < 2**29 else torch.int64  # among the entries
        self.counts = rows.new(COUNTERS.value + k * self.segments, dtype=place)
        self.counters, self.cursors = self.counts.tensor_split([COUNTERS.value])
        self.runs, self.bounds = (rows.new(size, 2, dtype=place) for size in (k, self.n_pieces))
        self.counted, self.moved, self.entries, self.lengths = (
            rows.new(size, dtype=torch.int32) for size in (count, count, 2 * count, self.segments)
        )
        self.lines, self.pieces = (rows.new(n, rows.width + EXTRA) for n in (k, self.n_pieces))
        self.shares = rows.new(len(Figures._fields), k)
        self.clear()

    def clear(self) -> None:
        self.lines.zero_()
        self.counted.fill_(UNCOUNTED)

    def follow(self, labels: Tensor) -> None:
        """Add to the lines the moves from the counted labels to these. It waits for nothing."""
        rows, k, segments = self.rows, self.k, self.segments
        listing = self.span, self.moved, self.lengths, self.cursors
        self.counts.zero_()
        launch(
            list_moves, segments, labels, self.counted, rows.count, *listing, self.counters,
            BLOCK=LEAST_SPAN,
        )  # fmt: skip
        launch(
            plan_runs, k, self.cursors, segments, self.counters, self.runs, self.bounds,
            SEGMENTS=MOST_SEGMENTS, SPARE_PIECES=SPARE_PIECES, LEAST_PIECE=LEAST_PIECE,
        )  # fmt: skip
        launch(place_moves, segments, labels, self.counted, *listing, self.entries, **PLACING)
        launch(
            sum_pieces, self.n_pieces, *rows.source(), rows.device_weights, self.frame,
            self.counters, self.bounds, self.entries, self.pieces,
            WEIGHTED=rows.weights is not None, **rows.form, **rows.tile,
        )  # fmt: skip
        columns = min(next_power_of_2(rows.width + EXTRA), 512)
        launch(
            absorb, k, self.lines, self.runs, self.pieces, self.counters, self.shares,
            WIDTH=rows.width, ROWS=2048 // columns, COLUMNS=columns,
        )  # fmt: skip

    def figures(self) -> Figures:
        """Of the latest `follow`."""
        return Figures(*self.shares.sum(dim=1).tolist())
