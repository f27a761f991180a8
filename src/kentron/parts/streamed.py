"""Rows that this process reads again for every pass, within a budget of memory."""

import io
import tempfile
import weakref
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import cached_property
from operator import methodcaller
from pathlib import Path
from typing import IO, Any, Protocol

import numpy as np
from numpy.typing import NDArray

from kentron.assign.assigner import Assigner
from kentron.kernels.arrays import Doubles, Ints
from kentron.options import Options
from kentron.parts.part import Part, Place, placed
from kentron.parts.rows import ROW_OVERHEAD, PartedRows
from kentron.rows.totals import UNCOUNTED, Totals

Block = tuple[NDArray[Any], Place]

# Shares of max_memory. Three blocks may exist at once.
BLOCK_SHARE, LABELS_SHARE, HELD_SHARE = 1 / 16, 1 / 8, 1 / 4
LARGEST_BLOCK = 2**26  # bytes


class Supply(Protocol):
    """Rows that can be read from first to last, again and again."""

    width: int
    row_bytes: int  # in memory
    columns: tuple[str, ...] | None

    @property
    def count(self) -> int: ...

    def blocks(self, size: int) -> Iterator[Block]:
        """Cut in the same way each time, into `size` rows or fewer where that is possible."""


def read_ahead[T](blocks: Iterator[T]) -> Generator[T]:
    """Fetch each block on another thread while the one before is worked on."""
    with ThreadPoolExecutor(1, thread_name_prefix="kentron-reader") as reader:
        coming = reader.submit(next, blocks, None)
        while (block := coming.result()) is not None:
            coming = reader.submit(next, blocks, None)
            yield block


class StreamedPart(Part):
    """Keeps its labels in a file that all the parts share, and no bounds."""

    store: IO[bytes]
    first: int

    def labels(self, latest: Doubles) -> Ints:
        self.store.seek(4 * self.first)
        return np.frombuffer(self.store.read(4 * len(self.array)), np.int32)

    def _move(self, previous: Doubles | None, centers: Doubles) -> Totals:
        labels, change = self._relabel(None if previous is None else self.labels(previous), centers)
        self.store.seek(4 * self.first)
        self.store.write(labels.data)
        return change

    def _relabel(self, earlier: Ints | None, centers: Doubles) -> tuple[Ints, Totals]:
        assigner = Assigner(self.rows, iterating=False)
        change = assigner.start(centers, UNCOUNTED if earlier is None else earlier)
        return assigner.labels, change


class StreamedRows(PartedRows):
    part_class = StreamedPart

    def __init__(self, supply: Supply, sample_weight: Any, options: Options) -> None:
        super().__init__(supply.width, supply.row_bytes, options)
        self.supply, self.count, self.columns = supply, supply.count, supply.columns
        self.weights = self._checked_weights(sample_weight)
        self.scratch = options.labels_file and Path(options.labels_file).resolve().parent

    @cached_property
    def store(self) -> IO[bytes]:
        if 4 * self.count <= LABELS_SHARE * self.budget:
            return io.BytesIO(bytes(4 * self.count))
        file = tempfile.TemporaryFile(dir=self.scratch)  # noqa: SIM115
        weakref.finalize(self, file.close)
        return file

    def _read(self) -> Iterator[Block]:
        room = min(BLOCK_SHARE * self.budget, LARGEST_BLOCK)
        return self.supply.blocks(int(room / (self.supply.row_bytes + ROW_OVERHEAD)) + 1)

    @cached_property
    def _held(self) -> list[Block] | None:
        fits = self.count * self.supply.row_bytes <= HELD_SHARE * self.budget
        return (
            [(np.require(array, requirements="O"), place) for array, place in self._read()]
            if fits
            else None
        )

    def map[T](self, work: Callable[[Part], T]) -> Iterator[T]:
        if self._held:
            yield from self._over(self._held, work)
            return
        with closing(read_ahead(self._read())) as blocks:
            yield from self._over(blocks, work)

    def _over[T](self, blocks: Iterable[Block], work: Callable[[Part], T]) -> Iterator[T]:
        first = 0
        for number, (array, place) in enumerate(blocks):
            last = first + len(array)
            weights = None if self.weights is None else self.weights[first:last]
            part = self.part_class(array, weights, place, number, self.terms)
            part.store, part.first, first = self.store, first, last
            with placed(place):
                result = work(part)
            yield result

    def labels(self, latest: Doubles) -> Any:
        store = vars(self).pop("store")  # the caller's from now on
        if isinstance(store, io.BytesIO):
            return np.frombuffer(store.getbuffer(), np.int32)
        store.flush()
        return np.memmap(store, np.int32, "r+")

    def predict(self, centers: Doubles) -> Any:
        self._held = None  # one pass gains nothing by holding them
        for labels in self.map(methodcaller("predict", centers=centers)):
            self.store.write(labels.data)
        return self.labels(centers)
