"""Sets up the k-means++ kernels for some rows, and runs them."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from kentron.assign.codes import ROUNDED, encode_rows
from kentron.assign.panel import pack_center
from kentron.assign.screen import BYTES, DIFFERENCES, FACTS, TOGETHER
from kentron.assign.tiles import depth_of, load_tile, score_tile, tile_size
from kentron.kernels.arrays import NO_FLOATS, NO_INTS, Doubles, Floats, Ints, aligned, round_up
from kentron.kernels.processor import LANES, WIDTH
from kentron.kernels.threads import LONGEST_SPAN, Span, share, split, thread_count
from kentron.rows.dense import DenseRows
from kentron.seed.greedy import Bench, Field, cover, grow, load_tiles

MOST_AT_ONCE = 256  # centres that one call covers


class Seeder:
    """Tracks each row's squared distance to the centres chosen so far, in the scoring frame."""

    def __init__(
        self,
        rows: DenseRows,
        listed: Ints | None = None,
        weights: Doubles | None = None,
        arithmetic: int = DIFFERENCES,
    ) -> None:
        """Keep tiles of the listed rows. With no list, all rows are read as they are needed."""
        self.rows, self.count = rows, rows.count if listed is None else len(listed)
        self.n_tiles, depth = -(-self.count // LANES), depth_of(arithmetic, rows.width)
        padded, size, tiles, padded_weights = self.n_tiles * LANES, 0, NO_FLOATS, NO_FLOATS
        if weights is not None:
            size = (
                (depth + FACTS) * LANES
                if arithmetic != BYTES
                else tile_size(arithmetic, rows.width)
            )
            size = max(size, round_up(depth, WIDTH) * LANES)
            tiles, padded_weights = (
                aligned(self.n_tiles * size, np.float32),
                np.zeros(padded, np.float32),
            )
            padded_weights[: self.count] = weights / weights.max()
        self.field = Field(
            rows.source,
            rows.scoring_frame,
            depth,
            load_tile.address(arithmetic=arithmetic),
            score_tile.address(arithmetic=arithmetic, summarize=1),
            encode_rows.address(how=ROUNDED) if arithmetic == BYTES else 0,
            pack_center.address(arithmetic=arithmetic),
            self.count,
            NO_INTS if listed is None else listed,
            padded_weights,
            size,
            tiles,
            np.full(padded, np.inf, np.float32),
        )
        self.nearest = np.empty(padded if size else 0, np.int32)
        self.benches: dict[int, Bench] = {}
        self.room = TOGETHER  # the centres that a bench holds
        self.noise = 0.0
        if size:
            self.noise = sum(self._over_tiles(lambda *where: load_tiles(self.field, *where), 16))

    @property
    def closest(self) -> Floats:
        return self.field.closest[: self.count]

    def potentials(self, starts: Ints) -> Doubles:
        """The weighted sum of `closest` over the tiles from each start to the next."""
        masses = self.field.closest * self.field.weights
        return np.add.reduceat(masses, starts * LANES, dtype=np.float64)

    def _make_room(self, centers: int) -> None:
        if centers > self.room:
            self.room, self.benches = round_up(centers, TOGETHER), {}

    def _bench(self, worker: int) -> Bench:
        if worker not in self.benches:
            length, source = self.field.depth + FACTS, self.rows.source
            self.benches[worker] = Bench(
                aligned(tile_size(DIFFERENCES, source.width), np.float32),
                np.empty(source.batch * source.pitch, np.float32),
                np.empty(LANES * length + WIDTH, np.float32) if self.field.encode else NO_FLOATS,
                np.zeros(self.room * length + WIDTH, np.float32),
                np.empty(self.room * LANES, np.float32),
            )
        return self.benches[worker]

    def _cycles(self, centers: int) -> float:
        return (centers + 8) * (self.field.depth + 5) / 32

    def _over_tiles(self, task: Callable[[Bench, int, int], float | None], centers: int) -> Doubles:
        spans = split(self.count, self._cycles(centers))
        results = np.zeros(len(spans))

        def run(number: int, worker: int) -> None:
            first, last = (-(-edge // LANES) for edge in spans[number])
            results[number] = task(self._bench(worker), first, last) or 0

        share(run, len(spans), thread_count(self.rows.n_threads, len(spans)))
        return results

    def cover(self, chosen: Ints) -> None:
        """Take these rows as centres."""
        for first in range(0, len(chosen), MOST_AT_ONCE):
            self._cover_at_once(chosen[first : first + MOST_AT_ONCE])

    def _cover_at_once(self, chosen: Ints) -> None:
        def task(bench: Bench, first: int, last: int) -> None:
            cover(self.field, bench, first, last, chosen, len(chosen), self.nearest)

        self._make_room(len(chosen))
        self._over_tiles(task, len(chosen))

    def grow(
        self, cells: list[Span], counts: NDArray[np.intp], trials: int, rng: np.random.Generator
    ) -> Ints:
        """Choose counts[c] centres among the tiles of cell c, blind to the other cells."""
        trials, edges = round_up(trials, TOGETHER), np.append(0, np.cumsum(counts))
        positions, chosen = rng.random((edges[-1], trials)), np.empty(edges[-1], np.int32)
        line, tried = np.empty(self.n_tiles), np.empty(self.n_tiles * trials * LANES, np.float32)

        def run(cell: int, worker: int) -> None:
            first, last = cells[cell]
            stride = int(LONGEST_SPAN / ((last - first) * LANES * self._cycles(trials))) + 1
            for start in range(edges[cell], edges[cell + 1], stride):
                count, where = (
                    min(stride, edges[cell + 1] - start),
                    (self._bench(worker), first, last),
                )
                grow(
                    self.field,
                    *where,
                    trials,
                    positions[start:],
                    line,
                    tried,
                    chosen[start:],
                    count,
                )

        self._make_room(trials)
        share(run, len(cells), thread_count(self.rows.n_threads, len(cells)))
        return chosen
