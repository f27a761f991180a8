"""Sets up the kernels that label sparse rows, and runs them."""

from typing import TYPE_CHECKING

import numpy as np

from kentron.assign.sparse_scan import Grid, Tray, fill_columns, fill_norms, scan_sparse
from kentron.kernels.arrays import Doubles, Ints, aligned, round_up
from kentron.kernels.processor import LANES
from kentron.kernels.threads import over_spans

if TYPE_CHECKING:
    from kentron.rows.sparse import SparseRows


class SparseLabeller:
    """It keeps no bounds: texts are nearly as far from one centre as from any other."""

    def __init__(self, rows: SparseRows, centers: Doubles, labels: Ints, workers: int) -> None:
        self.rows, self.labels = rows, labels
        self.pitch = round_up(len(centers), LANES)
        self.values = aligned(rows.width * self.pitch, np.float32)
        self.trays = [self._new_tray() for _ in range(workers)]
        self.move_to(centers)

    def _new_tray(self) -> Tray:
        return Tray(
            self.rows.new_entries(),
            aligned(self.pitch, np.float32),
            np.empty(self.pitch + 1, np.int32),
            np.empty(self.pitch),
        )

    def move_to(self, centers: Doubles) -> None:
        rows, k = self.rows, len(centers)
        norms = np.full(self.pitch, np.inf, np.float32)
        self.grid = grid = Grid(
            rows.outline(centers), k, self.pitch, rows.scale, self.values, norms
        )
        fill_norms(grid, rows.width, rows.zeros)
        over_spans(
            lambda first, last: fill_columns(grid, rows.width, first, last),
            rows.width,
            2 * k,
            rows.n_threads,
        )

    def relabel(self, first: int, last: int, worker: int) -> None:
        scan_sparse(self.rows.table, self.grid, self.trays[worker], first, last, self.labels)

    def finish(self) -> None:
        """Sparse rows were checked when they were opened."""
