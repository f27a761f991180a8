"""Finds a user's files, checks their headers, and reads them in blocks."""

import glob
import mmap
import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np
from numpy.lib.format import open_memmap
from numpy.typing import NDArray

from kentron.parts.part import Place
from kentron.parts.streamed import Block
lazy from kentron.parts.parquet import ParquetShard

SUFFIXES = ".npy", ".parquet"
# Some rows of a file, for a worker to read: a call that returns them, and their number.
Piece = tuple[Callable[[], NDArray[Any]], int]


class Shard(ABC):
    count: int
    width: int
    dtype: np.dtype[Any]  # that holds all its values
    names: tuple[str, ...] = ()  # of the columns that are read
    embedded = False  # whether that is one column of lists

    def __init__(self, path: Path) -> None:
        self.name, self.path = str(path), path.absolute()
        self.version = self._version()

    def _version(self) -> tuple[int, int]:
        status = self.path.stat()
        return status.st_size, status.st_mtime_ns

    def require_unchanged(self) -> None:
        if self._version() != self.version:
            raise ValueError(f"{self.name} changed while it was in use. Start again.")

    @abstractmethod
    def blocks(self, size: int) -> Iterator[NDArray[Any]]: ...

    @abstractmethod
    def pieces(self, size: int) -> list[Piece]: ...


class NpyShard(Shard):
    def __init__(self, path: Path) -> None:
        super().__init__(path)
        try:
            mapped = open_memmap(self.path, "r")
        except (ValueError, OverflowError, TokenError) as error:
            raise ValueError(
                f"{self.name} is cut short or damaged ({str(error).rstrip('.')}). Write it again."
            ) from None
        self.offset, self.by_row = mapped.offset, mapped.flags.c_contiguous
        array = mapped[:, None] if mapped.ndim == 1 else mapped
        if array.ndim != 2 or not array.shape[1] or array.dtype.kind not in "biuf":
            raise ValueError(
                f"{self.name} holds {array.dtype} in the shape {array.shape}, and not rows and "
                "columns of real numbers."
            )
        (self.count, self.width), self.dtype = array.shape, array.dtype

    def _mapped(self) -> NDArray[Any]:
        values = np.asarray(
            np.memmap(self.path, self.dtype, "r", self.offset, self.count * self.width)
        )
        return values.reshape(self.count, self.width, order="C" if self.by_row else "F")

    def blocks(self, size: int) -> Iterator[NDArray[Any]]:
        """Each block has a mapping of its own, whose pages leave the process with it."""
        for first in range(0, self.count, size):
            self.require_unchanged()
            block = self._mapped()[first : first + size]
            if block.flags.c_contiguous:
                block.reshape(-1).view(np.uint8)[:: mmap.PAGESIZE].max()  # reads it in
            yield np.ascontiguousarray(block)

    def pieces(self, size: int) -> list[Piece]:
        firsts = range(0, self.count, size)
        return [
            (partial(self._copy, first, size), min(size, self.count - first)) for first in firsts
        ]

    def _copy(self, first: int, size: int) -> NDArray[Any]:
        self.require_unchanged()
        return np.array(self._mapped()[first : first + size], order="C")


def paths_in(X: Any) -> list[Path]:
    """A glob, or a folder and those within it, gives its files in the order of their names."""
    paths = []
    for given in X if isinstance(X, list | tuple) else [X]:
        path = Path(given)
        if path.is_dir():
            found = [p for p in path.rglob("[!._]*") if p.suffix.lower() in SUFFIXES]
        elif path.exists():
            found = [path]
        else:
            found = list(map(Path, glob.glob(os.fspath(given), recursive=True)))  # noqa: PTH207
        if not (found := [p for p in found if p.is_file()]):
            raise FileNotFoundError(2, "No such .npy or Parquet file", os.fspath(given))
        paths += sorted(found, key=str)
    return paths


def _open_shard(path: Path, columns: tuple[str, ...] | None) -> Shard:
    with path.open("rb") as file:
        signature = file.read(4)
    if signature == b"\x93NUM":
        return NpyShard(path)
    if signature == b"PAR1":
        return ParquetShard(path, columns)
    raise ValueError(
        f"{path} is neither .npy nor Parquet, or is damaged, so it cannot be streamed. Other "
        "tables are read whole, by kentron.segment or by kentron fit with one file."
    )


class Files:
    """Parquet columns are matched by name, to `columns` or else to the first file's."""

    def __init__(self, paths: list[Path], columns: tuple[str, ...] | None) -> None:
        self.shards = [shard for path in paths if (shard := _open_shard(path, columns)).count]
        if not self.shards:
            raise ValueError(f"{paths[0]} has no rows{', nor has any other' * (len(paths) > 1)}.")
        first = self.shards[0]
        for shard in self.shards:
            if shard.width != first.width:
                raise ValueError(
                    f"{shard.name} has {shard.width:,} columns, but {first.name} has "
                    f"{first.width:,}. Leave it out, or write it again."
                )
            if odd := sorted({*shard.names} ^ {*first.names}):
                raise ValueError(f"Only one of {first.name} and {shard.name} has {odd[0]!r}.")
            shard.names = first.names
        self.width, self.embedded = first.width, first.embedded
        self.columns = None if self.embedded else first.names or None
        self.count = sum(shard.count for shard in self.shards)
        self.dtype = np.result_type(*{shard.dtype for shard in self.shards})
        self.row_bytes = self.width * self.dtype.itemsize

    def blocks(self, size: int) -> Iterator[Block]:
        for shard in self.shards:
            first = 0
            for array in shard.blocks(size):
                yield array, Place(shard.name, first)
                first += len(array)
