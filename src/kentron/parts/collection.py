"""A Dask array or data frame, or files that Dask is to read, as delayed blocks of whole rows."""

import math
from collections.abc import Iterator
from functools import cached_property
from itertools import accumulate
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kentron.assign.nearest import nearest_centers
from kentron.extras import needs_extra
from kentron.kernels.arrays import Doubles, Ints
from kentron.parts.part import Place, placed
from kentron.parts.shards import Files
from kentron.parts.streamed import Block
from kentron.rows.checks import as_matrix, check_shape, is_sparse
from kentron.rows.data_frames import frame_values
from kentron.rows.dense import DenseRows

with needs_extra("dask", "Dask input"):
    import dask
    import dask.array as da

PIECE_BYTES, FEWEST_PIECES = 2**27, 16


def _values(block: Any, columns: tuple[str, ...] | None, place: Place) -> NDArray[Any]:
    if is_sparse(block):
        raise TypeError("The Dask array has sparse chunks. Pass one SciPy matrix, in memory.")
    if not len(block):
        return np.empty((0, 0))
    with placed(place):
        return as_matrix(frame_values(block, columns, "X")[0])


def _nearest(array: NDArray[Any], centers: Doubles, cosine: bool, place: Place) -> Ints:
    if not len(array):
        return np.empty(0, np.int32)
    with placed(place):  # on one thread, since Dask runs a task on each
        return nearest_centers(DenseRows(array, None, 1, cosine), centers)


class Collection:
    """`lengths` has NaN for each block whose length is not yet known."""

    def __init__(self, X: Any, wanted: tuple[str, ...] | None) -> None:
        self.columns: tuple[str, ...] | None = None
        self.lengths: list[Any]
        self.calls: list[tuple[Any, ...]]
        if isinstance(X, Files):
            self._take_files(X)
            return
        if isinstance(X, da.Array):
            if any(map(math.isnan, X.shape[1:])):
                X = X.map_blocks(np.asarray).compute_chunk_sizes()
            check_shape(tuple(1 if math.isnan(size) else size for size in X.shape), "X")
            self.width, self.row_bytes = X.shape[1], X.shape[1] * X.dtype.itemsize
            self.lengths = list(X.chunks[0])
            blocks = (X.rechunk({1: -1}) if X.numblocks[1] > 1 else X).to_delayed().ravel()
        else:
            check_shape((1,) * X.ndim, "X")
            probe, self.columns = frame_values(X._meta_nonempty.iloc[:1], wanted, "X")
            self.width, self.row_bytes = probe.shape[1], probe.nbytes
            self.lengths = [math.nan] * X.npartitions
            blocks = X.to_delayed()
        firsts = accumulate(self.lengths, initial=0)
        self.places = [
            Place(f"Partition {number} of X", 0) if math.isnan(first) else Place("X", first)
            for number, first in zip(range(len(blocks)), firsts, strict=False)
        ]
        self.calls = [
            (_values, block, self.columns, place)
            for block, place in zip(blocks, self.places, strict=True)
        ]

    def _take_files(self, files: Files) -> None:
        self.width, self.row_bytes, self.columns = files.width, files.row_bytes, files.columns
        self.calls, self.lengths, self.places = [], [], []
        size = min(PIECE_BYTES // files.row_bytes, files.count // FEWEST_PIECES) + 1
        for shard in files.shards:
            first = 0
            for read, length in shard.pieces(size):
                self.calls.append((read,))
                self.lengths.append(length)
                self.places.append(Place(shard.name, first))
                first += length

    def delayed(self) -> list[Any]:
        """With new keys each time: Dask objects to one key that two graphs fuse differently."""
        return [dask.delayed(function)(*arguments) for function, *arguments in self.calls]

    def measure(self, blocks: list[Any]) -> int:
        """Learn any unknown lengths from the blocks, and return the number of rows."""
        if any(map(math.isnan, self.lengths)):
            self.lengths = list(dask.compute(*map(dask.delayed(len), blocks)))
        check_shape((min(sum(self.lengths), 1), self.width), "X")
        return sum(self.lengths)

    @cached_property
    def count(self) -> int:
        return self.measure(self.delayed())

    def blocks(self, size: int) -> Iterator[Block]:
        for block, length, place in zip(self.delayed(), self.lengths, self.places, strict=True):
            if length:
                yield block.compute(), place

    def labels(self, centers: Doubles, cosine: bool) -> Any:
        """A lazy array, whose chunks are those of the rows."""
        shared = dask.delayed(centers.copy(), traverse=False)
        chunks = [
            da.from_delayed(
                dask.delayed(_nearest)(block, shared, cosine, place), (length,), np.int32
            )
            for block, length, place in zip(self.delayed(), self.lengths, self.places, strict=True)
        ]
        return da.concatenate(chunks, allow_unknown_chunksizes=True)
