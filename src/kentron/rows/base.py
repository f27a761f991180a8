"""What a fit may ask of its rows, however they are stored."""

import copy
import hashlib
import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from fractions import Fraction
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray

from kentron.kernels.arrays import NO_FLOATS, Doubles, Floats, Ints, round_up
from kentron.kernels.threads import SPAN_MULTIPLE, Span, over_spans, share, thread_count
from kentron.rows.checks import as_weights, require_memory
from kentron.rows.exact import RESCUE, SMALLEST
from kentron.rows.source import Frame
from kentron.rows.totals import EXTRA, UNCOUNTED, Ledger, Totals, new_ledger

if TYPE_CHECKING:
    from kentron.rows.dense import DenseRows

BLOCK = 2**16  # rows whose per-row temporaries exist at once
VALUES_AT_ONCE = 2**29  # that are summed between chances for Ctrl-C
VALUES_FOR_A_THREAD = 2**18  # whose sums repay its wake-up
SKETCH_WIDTH = 256  # up to which a sketch is the rows themselves
THINNED = 17  # a prime, which the rows are unlikely to repeat by
LIGHTEST_WEIGHT = 2.0**-1022  # beside the heaviest


class Outline:
    """What is known of rows without reading them."""

    count: int
    width: int
    cosine: bool
    total_weight: float  # in units of 2**weight_exponent
    weight_exponent = 0
    columns: tuple[str, ...] | None = None


class Measurable(Outline, ABC):
    """The user's rows, never copied, and their weights, in memory or on a GPU.

    With `cosine`, every method sees the rows at unit length, and takes centres of unit length.
    """

    def __init__(
        self, shape: tuple[int, ...], sample_weight: Any, n_threads: int | None, cosine: bool
    ) -> None:
        self.count, self.width = shape
        self.n_threads = n_threads
        self.cosine = cosine
        self.weights: Doubles | None = None
        self.total_weight = float(self.count)
        if sample_weight is not None:
            weights = as_weights(sample_weight, self.count)
            self._adopt_weights(weights, math.frexp(weights.max())[1])

    def _adopt_weights(self, weights: Doubles, exponent: int) -> None:
        """They are scaled to at most 1, so that their sums cannot overflow."""
        self.weights, self.weight_exponent, positive = weights, exponent, weights > 0
        np.ldexp(weights, -exponent, out=weights)
        np.maximum(weights, LIGHTEST_WEIGHT, out=weights, where=positive)
        self.total_weight = float(weights.sum())

    @property
    def population(self) -> int:
        """The rows that have weight."""
        return self.count if self.weights is None else int(np.count_nonzero(self.weights))

    @property
    @abstractmethod
    def scale(self) -> float:
        """A power of two that brings typical distances into float32's range."""

    @property
    @abstractmethod
    def summing_frame(self) -> Frame:
        """The coordinates in which sums of rows neither overflow nor lose their digits."""

    @abstractmethod
    def take(self, rows: Any) -> Doubles:
        """A dense float64 copy of a few rows."""

    @abstractmethod
    def extent(self) -> tuple[Doubles, Doubles]:
        """Each column's least and greatest value, over the rows that have weight."""

    @abstractmethod
    def distinct(self, candidates: Iterable[Ints], wanted: int) -> Doubles:
        """The first `wanted` different rows with weight among the candidates, or all there are."""

    @abstractmethod
    def totals(self, labels: Ints, k: int) -> Totals: ...

    @abstractmethod
    def _stored(self) -> Iterator[NDArray[Any]]:
        """Pieces of the arrays that hold the rows."""

    @abstractmethod
    def _sum_distances(self, centers: Doubles, labels: Ints, scale: float, kept: Floats) -> float:
        """The weighted sum of the rows' scaled squared distances to their own centres.

        Unless it is empty, `kept` gets each row's unweighted term.
        """

    def blocks(self, size: int = BLOCK) -> Iterator[Span]:
        return ((start, min(start + size, self.count)) for start in range(0, self.count, size))

    def in_order(self) -> Iterator[Ints]:
        return (np.arange(*block, dtype=np.int32) for block in self.blocks())

    def digest(self) -> str:
        """Changes with any value or weight."""
        digest = hashlib.sha256(f"{self.count} {self.width} {self.weight_exponent}".encode())
        for piece in self._stored():
            digest.update(piece.dtype.str.encode())
            unpadded = np.float64 if piece.itemsize > 8 else None
            digest.update(np.ascontiguousarray(piece, unpadded).view(np.uint8).data)
        if self.weights is not None:
            digest.update(self.weights.data)
        return digest.hexdigest()

    def means(self, labels: Ints, k: int) -> Doubles:
        """The mean of each cluster. An empty one gets zeros."""
        return self.totals(labels, k).means(np.zeros((k, self.width)))

    def middle(self, typical: Ints) -> Doubles:
        """One centre amid these rows: their median, since a far row would drag their mean away."""
        return np.sort(self.take(typical), axis=0)[[len(typical) // 2]]

    def inertia(self, centers: Doubles, labels: Ints) -> Fraction:
        """A Fraction, so that runs compare properly even beyond float64's range."""
        scale, inertia = 1.0, self._sum_distances(centers, labels, 1.0, NO_FLOATS)
        if not SMALLEST < inertia < np.inf:
            # A sum that is tiny for its weights alone overflows under a full rescue.
            for scale in (RESCUE, 2.0**100) if inertia < 1 else (1 / RESCUE,):
                inertia = self._sum_distances(centers, labels, scale, NO_FLOATS)
                if inertia < np.inf:
                    break
        numerator, denominator = inertia.as_integer_ratio()
        exponent = self.weight_exponent - 2 * int(math.log2(scale))
        exponent -= self.cosine  # 1 - cos is half the squared distance
        return Fraction(numerator << max(exponent, 0), denominator << max(-exponent, 0))

    def own_distances(self, centers: Doubles, labels: Ints) -> Floats:
        """Each row's squared distance to its own centre, after `scale`; 0 without weight."""
        kept = np.empty(self.count, np.float32)
        self._sum_distances(centers, labels, self.scale, kept)
        return kept

    def farthest(self, centers: Doubles, labels: Ints, wanted: int) -> Doubles:
        """Up to `wanted` different rows that lie farthest from their own centres."""
        gaps = self.own_distances(centers, labels)
        return self.distinct(_highest_first(gaps, wanted + 16), wanted)


class Rows(Measurable):
    """Rows in this process's memory."""

    nbytes: int
    values_per_row: int
    sketch_row_bytes: int

    @cached_property
    def allowance(self) -> float:
        """The bytes that a fit may take, less those of the weights and cosine's factors."""
        held = 8 * self.count * ((self.weights is not None) + self.cosine)
        return max(self.nbytes / 2 + 32 * self.count, 16 * 2**20) - held

    def share_allowance(self, whole: Rows) -> None:
        """For a copy made from `whole`: work on it gets at most what the copy leaves."""
        self.allowance = min(self.allowance, whole.allowance - self.nbytes)

    @abstractmethod
    def subset(self, rows: Any, weights: Any) -> Self:
        """Some of the rows, with new weights."""

    @abstractmethod
    def sketch(self) -> DenseRows:
        """Dense rows that lie about as these do, for seeding and the search."""

    @abstractmethod
    def distances(self, centers: Doubles) -> Doubles:
        """The Euclidean distance from each row to each centre."""

    @abstractmethod
    def tally(self, ledger: Ledger, rows: Span, clusters: Span, change: Doubles) -> None:
        """Add to `change` the moves of some rows into and out of some clusters, in row order.

        If these are all the clusters, the ledger then counts the moves as done.
        """

    def on_threads(self, n_threads: int) -> Self:
        rows = copy.copy(self)
        rows.n_threads = n_threads
        return rows

    def map_spans[T](self, task: Callable[[int, int], T], visits: int = 1) -> list[T]:
        """task(first, last) for each span of rows, on all threads."""
        return over_spans(task, self.count, visits * (8 + self.values_per_row / 2), self.n_threads)

    def totals(self, labels: Ints, k: int) -> Totals:
        ledger = new_ledger(self.summing_frame, self.count, k)
        ledger.labels[: self.count] = labels
        ledger.counted[: self.count] = UNCOUNTED
        lines = np.zeros((k, self.width + EXTRA))
        tasks = min(self.count * self.values_per_row // VALUES_FOR_A_THREAD, k)
        self.tally_by_cluster(ledger, lines[None], thread_count(self.n_threads, tasks))
        return Totals(ledger.frame, lines)

    def tally_by_cluster(self, ledger: Ledger, change: Doubles, threads: int) -> None:
        """Each thread sums the moves of a range of clusters, so the order is still the rows'."""

        def tally_clusters(block: Span, number: int, _: int) -> None:
            clusters = ledger.k * number // threads, ledger.k * (number + 1) // threads
            self.tally(ledger, block, clusters, change)

        stride = round_up(VALUES_AT_ONCE // (self.values_per_row + 16), SPAN_MULTIPLE)
        for first in range(0, self.count, stride):
            block = first, min(first + stride, self.count)
            share(partial(tally_clusters, block), threads, threads)
        ledger.counted[:] = ledger.labels

    def squared_distances(self, centers: Doubles, scale: float) -> Doubles:
        """Of each row to each centre, after `scale`. They may overflow to infinity."""
        distances = self.distances(centers)
        with np.errstate(over="ignore"):
            distances *= scale
            return np.square(distances, out=distances)

    def reported(self, distances: Doubles) -> Doubles:
        """Euclidean distances in the metric's own terms, in place."""
        if self.cosine:
            distances *= distances
            distances /= 2
        return distances

    def new_distances(self, per_row: int) -> Doubles:
        require_memory(8 * self.count * per_row, f"{self.count:,} x {per_row:,} distances")
        return np.empty((self.count, per_row))


def _highest_first(gaps: Floats, some: int) -> Iterator[Ints]:
    """The places of the positive gaps, in ever longer lists, since repeats may fill the first."""
    floor, few = np.inf, gaps[::THINNED]  # any floor will do, and these tell a fair one
    while floor > 0:
        floor = np.partition(few, -some)[-some] if len(few) > some else 0
        places = np.flatnonzero(gaps >= floor if floor else gaps)
        yield places[np.argsort(-gaps[places], kind="stable")].astype(np.int32)
        some *= 16


def to_float(inertia: Fraction) -> float:
    try:
        return float(inertia)
    except OverflowError:
        return math.inf
