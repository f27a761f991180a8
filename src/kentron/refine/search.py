"""Sets up the swap search for some rows, and spends a budget of work on it."""

import numpy as np

from kentron.assign.choice import memory_budget
from kentron.assign.screen import DIFFERENCES, FACTS
from kentron.assign.tiles import load_tile, score_tile, tile_size
from kentron.kernels.arrays import Doubles, Ints, aligned
from kentron.kernels.processor import LANES
from kentron.kernels.threads import LONGEST_SPAN
from kentron.refine.moves import EXTRA, MAX_SLOTS, SQUARES, WORK, Patch, sweep_patch
from kentron.refine.swaps import DRAWS, NEIGHBOURS, Partition, enlist, polish, swap
from kentron.rows.dense import DenseRows


def _new_patch(rows: DenseRows, k: int) -> Patch:
    width = rows.width
    size = tile_size(DIFFERENCES, width)
    room = rows.count + 2 * LANES
    fitting = max(memory_budget(rows), 0) / 8 / size
    kept = int(min(fitting, 4 * MAX_SLOTS * room / LANES / k, room / LANES))
    return Patch(
        table=rows.table,
        frame=rows.scoring_frame,
        load=load_tile.address(arithmetic=DIFFERENCES),
        score=score_tile.address(arithmetic=DIFFERENCES, summarize=0),
        clusters=np.empty(MAX_SLOTS, np.int32),
        lines=np.zeros(MAX_SLOTS * (width + EXTRA) + rows.source.pitch),
        records=np.zeros(MAX_SLOTS * (width + FACTS), np.float32),
        rows=np.zeros(room, np.int32),
        slots=np.zeros(room, np.int32),
        weights=np.zeros(room, np.float32),
        costs=np.zeros(room, np.float32),
        slack=np.zeros(room, np.float32),
        tile_size=size,
        kept_tiles=kept,
        tiles=aligned((kept + 1) * size, np.float32),
        scores=aligned(MAX_SLOTS * LANES, np.float32),
        row=np.empty(width),
        figures=np.zeros(3),
    )


class Search:
    """One partition of the rows, which swaps and moves only ever improve."""

    def __init__(self, rows: DenseRows, labels: Ints, k: int) -> None:
        self.rows = rows
        self.k = k
        self.patch = _new_patch(rows, k)
        self.restart(labels)

    def restart(self, labels: Ints) -> None:
        rows, k = self.rows, self.k
        self.partition = Partition(
            k,
            np.zeros((k, rows.width + EXTRA)),
            np.full(k, -1, np.int32),
            np.empty(rows.count, np.int32),
            np.zeros(rows.count, np.float32),
            np.full(k * NEIGHBOURS, -1, np.int32),
            np.zeros(k),
            np.zeros(2 * k),
            np.ones(k, np.int32),
            sweep_patch.address(),
        )
        for block in rows.blocks():
            enlist(self.partition, self.patch, rows.new_batch(), *block, labels)

    @property
    def work(self) -> float:
        return self.patch.figures[WORK]

    @property
    def squares(self) -> float:
        return self.partition.lines[:, self.rows.width + SQUARES].sum()

    def centers(self) -> Doubles:
        frame, width = self.patch.frame, self.rows.width
        return (self.partition.lines[:, :width] - frame.offset[:width]) / frame.scale

    def polish(self, sweeps: int, budget: float) -> None:
        """Move rows until none wants to, within the limits."""
        end = self.work + budget
        for _ in range(sweeps):
            reached = 0
            while reached < self.k and self.work < end:
                reached = polish(
                    self.partition, self.patch, reached, min(end, self.work + LONGEST_SPAN)
                )
            if not self.partition.unsettled.any():
                break

    def swap(self, trials: int, budget: float, rng: np.random.Generator) -> None:
        """Try swaps, within the limits."""
        end, chances = self.work + budget, np.empty(self.k)
        while trials > 0 and self.work < end:
            draws, limit = (
                rng.random((min(trials, 4096), DRAWS)),
                min(end, self.work + LONGEST_SPAN),
            )
            trials -= swap(self.partition, self.patch, draws, len(draws), limit, chances)
