"""Rows in a SciPy sparse matrix, which is never made dense."""

import math
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import pairwise
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
lazy from scipy.sparse.linalg import aslinearoperator

from kentron.kernels.arrays import NO_DOUBLES, Doubles, Floats, Ints, round_up
from kentron.kernels.threads import SPAN_MULTIPLE, Span, over_spans
from kentron.rows import entries, frames
from kentron.rows.base import BLOCK, SKETCH_WIDTH, Rows
from kentron.rows.checks import as_real, check_shape, not_finite, require_directions
from kentron.rows.cosine import DIRECTION_GRID, cosine_slack
from kentron.rows.dense import DenseRows
from kentron.rows.entries import LISTED, Entries, Outline, SparseTable
from kentron.rows.source import Frame
from kentron.rows.stored import RUN, stored_code
from kentron.rows.totals import Ledger

COPY_BYTES = 40  # for each entry, at the peak of making a scaled and transposed copy


class SparseRows(Rows):
    def __init__(
        self, X: Any, sample_weight: Any = None, n_threads: int | None = None, cosine: bool = False
    ) -> None:
        check_shape(X.shape, "X")
        super().__init__(X.shape, sample_weight, n_threads, cosine)
        self.zeros = frames.plain_frame(round_up(self.width, RUN)).offset
        if self._adopt(csr_array(X)):
            merged = self.matrix.copy()
            merged.sum_duplicates()
            self._adopt(merged)
        if cosine:
            require_directions(self.table.factors)
        dense_bytes = 4 * SKETCH_WIDTH if self.width > SKETCH_WIDTH else 8 * self.width
        self.sketch_row_bytes = dense_bytes + COPY_BYTES * self.values_per_row

    def _adopt(self, matrix: Any) -> bool:
        """Check the matrix and set up its kernels. Returns whether any row repeats a column."""
        matrix.check_format()  # a kernel would follow a stray index out of its array
        self.matrix = matrix
        self.values = np.ascontiguousarray(as_real(matrix.data, "X"))
        columns = np.ascontiguousarray(matrix.indices)
        self.nbytes = self.values.nbytes + columns.nbytes
        self.values_per_row = matrix.nnz // self.count + 1
        self.longest = int(np.diff(matrix.indptr).max())
        self.table = SparseTable(
            self.width,
            matrix.indptr.astype(np.int64),
            columns.view(np.int32),
            columns.itemsize // 4,
            self.values.ctypes.data,
            self.values.itemsize,
            entries.read_values.address(stored=stored_code(self.values.dtype)),
            np.empty(self.count) if self.cosine else NO_DOUBLES,
            self.cosine * cosine_slack(self.width),
            self.weights is not None,
            NO_DOUBLES if self.weights is None else self.weights,
        )

        def survey(first: int, last: int) -> tuple[float, bool]:
            seen, zeros = np.zeros(self.width, np.int32), np.zeros(self.longest)
            return entries.survey(self.table, self.new_entries(), first, last, seen, zeros)

        sizes, repeats = zip(*self.map_spans(survey), strict=True)
        if max(sizes) == np.inf:
            place = np.argmin(np.abs(self.values) <= np.finfo(np.float64).max)
            row = np.searchsorted(matrix.indptr, place, side="right") - 1
            raise not_finite(self.values[place], (row, columns[place]))
        self.largest = 1.0 if self.cosine else max(sizes)
        return any(repeats)

    def new_entries(self) -> Entries:
        room = self.longest + 1
        return Entries(
            columns=np.empty(room, np.int32),
            values=np.empty(room),
            scaled=np.empty(room, np.float32),
            row_side=np.empty(self.width),
            center_side=np.empty(self.width),
        )

    def outline(self, centers: Doubles) -> Outline:
        k = len(centers)
        outline = Outline(
            centers, np.empty(k), np.empty(k, np.int32), np.empty(k * LISTED, np.int32)
        )
        over_spans(
            lambda first, last: entries.trace(outline, first, last, self.width, self.zeros),
            k,
            self.width,
            self.n_threads,
        )
        return outline

    @property
    def scale(self) -> float:
        return 2.0 ** min(-math.frexp(self.largest)[1], 1000)

    @cached_property
    def summing_frame(self) -> Frame:
        return frames.plain_frame(len(self.zeros), frames.roomiest_scale(self.largest))

    def copy(self, rows: Any) -> Any:
        """Some rows in float64, at unit length for the cosine metric."""
        part = self.matrix[rows].astype(np.float64)
        if self.cosine:
            factors = np.repeat(self.table.factors[rows], np.diff(part.indptr))
            part.data = part.data * factors * factors
        return part

    def take(self, rows: Any) -> Doubles:
        return self.copy(rows).toarray()

    def subset(self, rows: Any, weights: Any) -> Self:
        return type(self)(self.matrix[rows], weights, self.n_threads, self.cosine)

    def middle(self, typical: Ints) -> Doubles:
        """Only a column that half of them have is made dense, since any other's median is 0."""
        some, middle = self.copy(typical), np.zeros((1, self.width))
        columns, counts = np.unique(some.indices, return_counts=True)
        common = columns[2 * counts >= len(typical)]
        middle[0, common] = np.sort(some[:, common].toarray(), axis=0)[len(typical) // 2]
        return middle

    def scaled(self) -> Any:
        """A float64 copy at the same distances, but for a power of two, with no value above 1.

        A column that every row has is shifted to zero, so that its offset costs no digits.
        """
        matrix = self.copy(slice(None))
        matrix.data *= self.scale
        full = np.bincount(matrix.indices, minlength=self.width) == self.count
        if full.any():
            matrix.data -= (full * matrix[[0]].toarray()[0])[matrix.indices]
            np.ldexp(matrix.data, -np.frexp(np.abs(matrix.data).max())[1], out=matrix.data)
        return matrix

    def sketch(self) -> DenseRows:
        """The columns are dealt round SKETCH_WIDTH sums, heaviest first, with random signs."""
        if self.width <= SKETCH_WIDTH:
            return DenseRows(self.take(slice(None)), self.weights, self.n_threads)
        matrix, sums = self.scaled(), np.empty(self.width, np.int32)
        heaviest_first = np.argsort(-matrix.power(2).sum(axis=0), kind="stable")
        sums[heaviest_first] = np.arange(self.width) % SKETCH_WIDTH
        signs = np.random.default_rng(0).choice([-1, 1], self.width)
        values = (matrix.data * signs[matrix.indices]).astype(np.float32)
        folded = csr_array(
            (values, sums[matrix.indices], matrix.indptr), (self.count, SKETCH_WIDTH)
        )
        return DenseRows(folded.toarray(), self.weights, self.n_threads)

    def blocks(self, size: int = BLOCK) -> Iterator[Span]:
        """Shorter for long rows, since a block's entries may be copied."""
        return super().blocks(round_up(size // self.values_per_row + 1, SPAN_MULTIPLE))

    def _with_weight(self, rows: Ints) -> Ints:
        return rows if self.weights is None else rows[self.weights[rows] > 0]

    def extent(self) -> tuple[Doubles, Doubles]:
        low, high = np.full(self.width, np.inf), np.full(self.width, -np.inf)
        for rows in filter(len, map(self._with_weight, self.in_order())):
            part = self.copy(rows)
            np.minimum(low, part.min(axis=0).toarray().ravel(), out=low)
            np.maximum(high, part.max(axis=0).toarray().ravel(), out=high)
        return low, high

    def distinct(self, candidates: Iterable[Ints], wanted: int) -> Doubles:
        found: dict[bytes, int] = {}
        for rows in map(self._with_weight, candidates):
            part = self.copy(rows)
            if self.cosine:
                part.data = part.data + DIRECTION_GRID - DIRECTION_GRID
            part.eliminate_zeros()
            part.sort_indices()
            columns = part.indices.astype(np.int32)
            for row, (start, stop) in zip(rows, pairwise(part.indptr), strict=True):
                found.setdefault(
                    columns[start:stop].tobytes() + part.data[start:stop].tobytes(), row
                )
                if len(found) == wanted:
                    return self.take(list(found.values()))
        return self.take(np.array(list(found.values()), np.int32))

    def tally(self, ledger: Ledger, rows: Span, clusters: Span, change: Doubles) -> None:
        entries.tally(self.table, ledger, self.new_entries(), *rows, *clusters, change)

    def _stored(self) -> Iterator[NDArray[Any]]:
        for array in self.matrix.indptr, self.matrix.indices, self.values:
            yield from np.array_split(array, len(array) // 2**18 + 1)

    def _sum_distances(self, centers: Doubles, labels: Ints, scale: float, kept: Floats) -> float:
        measure = self.outline(centers), labels, scale, len(kept) > 0, kept

        def task(first: int, last: int) -> float:
            return entries.sum_distances(self.table, self.new_entries(), first, last, *measure)

        return sum(self.map_spans(task, visits=4))

    def distances(self, centers: Doubles) -> Doubles:
        k, outline = len(centers), self.outline(centers)
        out = self.new_distances(k)

        def task(first: int, last: int) -> None:
            entries.all_distances(self.table, self.new_entries(), first, last, outline, k, out)

        self.map_spans(task, visits=4 * k)
        return out


def centered(matrix: Any, weights: Doubles) -> tuple[Any, float]:
    """As an operator, the rows less their mean, times the roots of weights that add up to 1.

    Their sum of squares comes with it.
    """
    mean, roots = weights @ matrix, np.sqrt(weights)[:, None]
    total = weights @ matrix.power(2).sum(axis=1) - np.square(mean).sum()
    shift = aslinearoperator(roots) @ aslinearoperator(mean[None])
    return aslinearoperator((matrix * roots).tocsr()) - shift, total
