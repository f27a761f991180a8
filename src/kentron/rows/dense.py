"""Rows that lie in one array in memory."""

import math
from collections.abc import Callable, Iterable, Iterator
from fractions import Fraction
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from kentron.kernels.arrays import NO_DOUBLES, NO_FLOATS, Doubles, Floats, Ints
from kentron.kernels.threads import Span, share, split, thread_count
from kentron.rows import frames, passes
from kentron.rows.checks import as_matrix, as_weights, require_finite
from kentron.rows.exact import RESCUE, SMALLEST
from kentron.rows.source import Frame, source_of
from kentron.rows.totals import EXTRA, Totals, new_ledger, tally

T = TypeVar("T")
SAMPLE_SIZE = 31
SHORT_SUM = 256  # rows, too few for rounding to build up
BLOCK = 2**16  # rows whose per-row temporaries exist at once


class DenseRows:
    """The user's array, never copied, and its weights.

    Values are not checked here: a kernel that meets a NaN or an infinity reports it, which
    saves a pass over the data.
    """

    def __init__(self, X: Any, sample_weight: Any = None, n_threads: int | None = None) -> None:
        self.array = self.whole = as_matrix(X)  # errors name places in the whole
        self.count, self.width = self.array.shape
        self.n_threads = n_threads
        self.weights: Doubles | None = None
        self.weight_exponent = 0
        self.total_weight = float(self.count)
        if sample_weight is not None:
            # Scaled to at most 1, so that their sums cannot overflow.
            self.weights = as_weights(sample_weight, self.count)
            self.weight_exponent = math.frexp(self.weights.max())[1]
            np.ldexp(self.weights, -self.weight_exponent, out=self.weights)
            self.total_weight = float(self.weights.sum())
        self.source = source_of(self.array)
        weights = NO_DOUBLES if self.weights is None else self.weights
        plain = frames.plain_frame(self.source.pitch)
        self.table = passes.Table(self.source, plain, self.weights is not None, weights)

    def take(self, rows: Any) -> Doubles:
        """A float64 copy of a few rows."""
        taken = self.array[rows].astype(np.float64, order="C")
        self.require(bool(np.isfinite(taken).all()))
        return taken

    def subset(self, rows: Any, weights: Any) -> "DenseRows":
        """A copy of some rows, with new weights."""
        subset = DenseRows(self.array[rows], weights, self.n_threads)
        subset.whole = self.whole
        return subset

    def require(self, finite: bool) -> None:
        if not finite:
            require_finite(self.whole)

    @cached_property
    def _sample(self) -> Doubles:
        return self.take(frames.spread_over(self.count, SAMPLE_SIZE))

    @cached_property
    def scoring_frame(self) -> Frame:
        size = min(self.count // 128, 1024) if self.width >= 48 else 0
        more = self.array[frames.spread_over(self.count, size)] if size > 2 * SAMPLE_SIZE else None
        return frames.scoring_frame(self._sample, np.can_cast(self.array.dtype, np.float32), more)

    @cached_property
    def look_like_bytes(self) -> bool:
        """Whether typical rows hold small whole numbers, as images do in any dtype."""
        sample = self._sample
        return bool(np.abs(sample).max() <= 255 and (sample == np.rint(sample)).all())

    @cached_property
    def summing_frame(self) -> Frame:
        """Keeps sums from overflowing, and from losing the digits of columns far from zero."""
        if self.array.itemsize < 8:  # float64 has digits and range to spare
            return self.table.plain
        scale = 1.0 if self.scoring_frame.scale > 2.0**400 else 2.0**-32
        if self.count > SHORT_SUM and (far := frames.far_columns(self._sample)).any():
            return frames.frame_at(
                far * frames.exact_origin(self._sample[0], *self.extent()), scale
            )
        return frames.plain_frame(self.source.pitch, scale)

    def new_batch(self) -> Doubles:
        return np.empty(self.source.batch * self.source.pitch)

    def map_spans(self, task: Callable[[Doubles, int, int], T], visits: int = 1) -> list[T]:
        """task(batch, first, last) for each span of rows, on all threads."""
        spans = split(self.count, visits * (8 + self.width / 2))
        results: list[Any] = [None] * len(spans)

        def run(number: int, _: int) -> None:
            results[number] = task(self.new_batch(), *spans[number])

        share(run, len(spans), thread_count(self.n_threads, len(spans)))
        return results

    def blocks(self) -> Iterator[Span]:
        return ((start, min(start + BLOCK, self.count)) for start in range(0, self.count, BLOCK))

    def extent(self) -> tuple[Doubles, Doubles]:
        """Each column's least and greatest value, over the rows that have weight."""

        def task(batch: Doubles, first: int, last: int) -> tuple[Doubles, Doubles]:
            low, high = np.full(self.width, np.inf), np.full(self.width, -np.inf)
            passes.widen_extent(self.table, batch, first, last, low, high)
            return low, high

        lows, highs = zip(*self.map_spans(task), strict=True)
        low, high = np.min(lows, axis=0), np.max(highs, axis=0)
        self.require(bool(np.isfinite([low, high]).all()))
        return low, high

    def distinct(self, candidates: Iterable[Ints], wanted: int) -> Doubles:
        """The first `wanted` different rows with weight among the candidates, or all there are."""
        slot_bits, size = (2 * wanted).bit_length(), 0
        slots, found = np.full(1 << slot_bits, -1, np.int32), np.empty((wanted, self.width))
        for rows in candidates:
            listed = self.table, self.new_batch(), rows, len(rows)
            size = passes.collect_distinct(*listed, found, size, wanted, slots, slot_bits)
            if size == wanted:
                break
        self.require(bool(np.isfinite(found[:size]).all()))
        return found[:size]

    def in_order(self) -> Iterator[Ints]:
        return (np.arange(*block, dtype=np.int32) for block in self.blocks())

    def means(self, labels: Ints, k: int) -> Doubles:
        """The mean of each cluster, none of which may be empty."""
        ledger = new_ledger(self.table, self.summing_frame, self.count)
        ledger.labels[: self.count], ledger.counted[: self.count] = labels, -1
        change = np.zeros((1, k, self.width + EXTRA))
        for block in self.blocks():
            tally(ledger, self.new_batch(), *block, 0, k, False, change)
        means = Totals(ledger.frame, change).means(np.empty((k, self.width)))
        self.require(bool(np.isfinite(means).all()))
        return means

    def inertia(self, centers: Doubles, labels: Ints) -> Fraction:
        """A Fraction, so that runs compare properly even beyond float64's range."""
        scale, inertia = 1.0, self._sum_distances(centers, labels, 1.0, NO_FLOATS)
        if not SMALLEST < inertia < np.inf:
            scale = RESCUE if inertia < 1 else 1 / RESCUE
            inertia = self._sum_distances(centers, labels, scale, NO_FLOATS)
        numerator, denominator = inertia.as_integer_ratio()
        exponent = self.weight_exponent - 2 * int(math.log2(scale))
        return Fraction(numerator << max(exponent, 0), denominator << max(-exponent, 0))

    def own_distances(self, centers: Doubles, labels: Ints) -> Floats:
        """Each row's squared distance to its own centre, in the scoring frame; 0 without weight."""
        kept, scale = np.empty(self.count, np.float32), self.scoring_frame.scale
        self._sum_distances(centers, labels, scale, kept)
        return kept

    def _sum_distances(self, centers: Doubles, labels: Ints, scale: float, kept: Floats) -> float:
        def task(batch: Doubles, first: int, last: int) -> float:
            measure = centers, labels, scale, len(kept) > 0, kept
            return passes.sum_distances(self.table, batch, first, last, *measure)

        return sum(self.map_spans(task))

    def farthest(self, centers: Doubles, labels: Ints, wanted: int) -> Doubles:
        """Up to `wanted` different rows that lie farthest from their own centres."""
        gaps, spare = self.own_distances(centers, labels), 16 * wanted + 256  # some may be repeats
        floor = np.partition(gaps, -spare)[-spare] if self.count > spare else 0
        rows = np.flatnonzero((gaps >= floor) & (gaps > 0))
        return self.distinct(
            [rows[np.argsort(-gaps[rows], kind="stable")].astype(np.int32)], wanted
        )

    def distances(self, centers: Doubles) -> Doubles:
        k = len(centers)
        out = np.empty((self.count, k))
        finite = self.map_spans(
            lambda batch, first, last: passes.all_distances(
                self.table, batch, first, last, centers, k, out
            ),
            visits=k,
        )
        self.require(all(finite))
        return out


def to_float(inertia: Fraction) -> float:
    try:
        return float(inertia)
    except OverflowError:
        return math.inf
