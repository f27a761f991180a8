"""Rows that lie in one array in memory."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from kentron.kernels.arrays import CACHE_LINE, NO_DOUBLES, Doubles, Floats, Ints
from kentron.kernels.threads import Span
from kentron.rows import frames, passes
from kentron.rows.base import Rows
from kentron.rows.checks import as_matrix, require_directions, require_finite
from kentron.rows.own_centers import measures_for, sum_distances
from kentron.rows.pairs import all_distances
from kentron.rows.source import NARROW, Frame, source_of
from kentron.rows.totals import Ledger, Totals, tally

SAMPLE_SIZE = 31
SHORT_SUM = 256  # rows, too few for rounding to build up
VERY_LIGHT = 2.0**-100  # a weight whose products with the values might underflow


class DenseRows(Rows):
    """Values are not checked here: a kernel that meets a NaN or an infinity reports it, which
    saves a pass over the data."""

    def __init__(
        self, X: Any, sample_weight: Any = None, n_threads: int | None = None, cosine: bool = False
    ) -> None:
        self.array = self.whole = as_matrix(X)  # errors name places in the whole
        super().__init__(self.array.shape, sample_weight, n_threads, cosine)
        self.nbytes, self.values_per_row = self.array.nbytes, self.width
        self.sketch_row_bytes = self.width * self.array.itemsize
        # Loops over so few columns cost more than their arithmetic, unless the width is a constant.
        self._narrow = self.width if self.width <= NARROW else 0
        self._read_through(NO_DOUBLES)
        if cosine:
            self._read_through(self._unit_factors())

    def _read_through(self, factors: Doubles) -> None:
        self.source = source_of(self.array, factors)
        weights = NO_DOUBLES if self.weights is None else self.weights
        plain = frames.plain_frame(self.source.pitch)
        self.table = passes.Table(self.source, plain, self.weights is not None, weights)

    def weigh_as_part(self, weights: Any, exponent: int) -> None:
        """Take some of a larger whole's weights, which were checked, in the whole's units."""
        self._adopt_weights(np.array(weights, np.float64), exponent)
        self._read_through(self.source.factors)

    def _unit_factors(self) -> Doubles:
        factors = np.empty(self.count)
        self.map_spans(
            lambda first, last: passes.find_factors(
                self.table, self.new_batch(), first, last, factors
            )
        )
        self.require(bool(factors.min() > 0))
        require_directions(factors)
        return factors

    def take(self, rows: Any) -> Doubles:
        taken = self.array[rows].astype(np.float64, order="C")
        self.require(bool(np.isfinite(taken).all()))
        if self.cosine:
            factors = self.source.factors[rows, None]
            taken *= factors
            taken *= factors
        return taken

    def stored(self, rows: Any) -> NDArray[Any]:
        """Some rows, as they are."""
        return self.array[rows]

    def subset(self, rows: Any, weights: Any) -> Self:
        # `take` is several times quicker, but would first copy an array of any other layout.
        array, flags = self.array, self.array.flags
        packed = isinstance(rows, np.ndarray) and flags.c_contiguous and flags.aligned
        chosen = array.take(rows, axis=0) if packed else array[rows]
        subset = type(self)(chosen, weights, self.n_threads, self.cosine)
        subset.whole = self.whole
        return subset

    @property
    def is_by_column(self) -> bool:
        """Whether a row's values lie far apart, as in Fortran order."""
        return abs(self.source.column_stride) >= CACHE_LINE

    def sketch(self) -> Self:
        return self

    def require(self, finite: bool) -> None:
        if not finite:
            require_finite(self.whole)

    @cached_property
    def _sample(self) -> Doubles:
        return self.take(frames.spread_over(self.count, SAMPLE_SIZE))

    @cached_property
    def scoring_frame(self) -> Frame:
        more: Iterable[Doubles] | None = None
        size = min(self.count // 128, 1024)
        if self.width >= 48 and size > 2 * SAMPLE_SIZE:
            listed = np.arange(0, self.count, self.count // size)
            more = map(self.take, np.array_split(listed, min(size * self.width // 2**15 + 1, size)))
        return frames.scoring_frame(self._sample, np.can_cast(self.array.dtype, np.float32), more)

    @property
    def scale(self) -> float:
        return self.scoring_frame.scale

    @cached_property
    def look_like_bytes(self) -> bool:
        """Whether typical rows hold small whole numbers, as images do in any dtype."""
        sample = self._sample
        whole = np.abs(sample).max() <= 255 and (sample == np.rint(sample)).all()
        return bool(whole) and not self.cosine

    @cached_property
    def summing_frame(self) -> Frame:
        if (
            self.weights is not None
            and self.weights.min(where=self.weights > 0, initial=1) < VERY_LIGHT
        ):
            scale = frames.roomiest_scale(float(np.abs(self.extent()).max()))
        elif self.array.itemsize < 8:  # float64 has digits and range to spare
            return self.table.plain
        else:
            scale = 1.0 if self.scale > 2.0**400 else 2.0**-32
        if self.count > SHORT_SUM and (far := frames.far_columns(self._sample)).any():
            origin = far * frames.exact_origin(self._sample[0], *self.extent())
            return frames.frame_at(origin, scale)
        return frames.plain_frame(self.source.pitch, scale)

    def new_batch(self) -> Doubles:
        return np.empty(self.source.batch * self.source.pitch)

    def extent(self) -> tuple[Doubles, Doubles]:
        def task(first: int, last: int) -> tuple[Doubles, Doubles]:
            low, high = np.full(self.width, np.inf), np.full(self.width, -np.inf)
            passes.widen_extent(self.table, self.new_batch(), first, last, low, high)
            return low, high

        lows, highs = zip(*self.map_spans(task), strict=True)
        low, high = np.min(lows, axis=0), np.max(highs, axis=0)
        self.require(bool(np.isfinite([low, high]).all()))
        return low, high

    def distinct(self, candidates: Iterable[Ints], wanted: int) -> Doubles:
        slot_bits, size = (2 * wanted).bit_length(), 0
        slots, found = np.full(1 << slot_bits, -1, np.int32), np.empty((wanted, self.width))
        for rows in candidates:
            listed = self.table, self.new_batch(), rows, len(rows)
            size = passes.collect_distinct(*listed, found, size, wanted, slots, slot_bits)
            if size == wanted:
                break
        self.require(bool(np.isfinite(found[:size]).all()))
        return found[:size]

    def tally(self, ledger: Ledger, rows: Span, clusters: Span, change: Doubles) -> None:
        tally(self._narrow, self.table, ledger, self.new_batch(), *rows, *clusters, change)

    def totals(self, labels: Ints, k: int) -> Totals:
        totals = super().totals(labels, k)
        self.require(bool(np.isfinite(totals.lines).all()))
        return totals

    def _stored(self) -> Iterator[NDArray[Any]]:
        return (self.array[first:last] for first, last in self.blocks(2**18 // self.width + 1))

    def _sum_distances(self, centers: Doubles, labels: Ints, scale: float, kept: Floats) -> float:
        measures = measures_for(self.array.dtype, self.cosine, self._narrow)
        given = centers, labels, scale, len(kept) > 0, kept

        def task(first: int, last: int) -> float:
            return sum_distances(self.table, measures, self.new_batch(), first, last, *given)

        return sum(self.map_spans(task))

    def distances(self, centers: Doubles) -> Doubles:
        k = len(centers)
        out = self.new_distances(k)

        def task(first: int, last: int) -> bool:
            return all_distances(self.table, self.new_batch(), first, last, centers, k, out)

        self.require(all(self.map_spans(task, visits=k)))
        return out
