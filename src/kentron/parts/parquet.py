"""Reads a Parquet file's numeric columns, or its one column of lists."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kentron.extras import needs_extra
from kentron.parts.part import Place, placed
from kentron.parts.shards import Piece, Shard
from kentron.rows.data_frames import frame_values

with needs_extra("cli", "Reading Parquet files"):
    import pyarrow as pa
    from pyarrow import compute, parquet

BUFFER = 2**16  # bytes for each column, so that no row group is read whole
BAND = 32  # columns that are open at once, since Arrow holds up to 2 MB of pages for each
DECODING = 4  # times the room of the values, which Arrow takes to decode them


def _holds_lists(kind: Any) -> bool:
    inner = getattr(kind, "value_type", None)
    return pa.types.is_nested(kind) and inner is not None and _holds_numbers(inner)


def _holds_numbers(kind: Any) -> bool:
    return pa.types.is_floating(kind) or pa.types.is_integer(kind)


class ParquetShard(Shard):
    def __init__(self, path: Path, wanted: tuple[str, ...] | None) -> None:
        super().__init__(path)
        with self._opened() as file:
            self.count, schema = file.metadata.num_rows, file.schema_arrow
            if not self.count:
                return
            self.names = self._chosen(schema, wanted)
            groups = range(file.num_row_groups)
            self.group_sizes = [file.metadata.row_group(group).num_rows for group in groups]
            kinds = {schema.field(name).type for name in self.names}
            self.embedded = any(map(_holds_lists, kinds))
            self.width = len(self.names)
            self.dtype = np.dtype(np.float32 if kinds == {pa.float32()} else np.float64)
            if self.embedded:
                batch = next(file.iter_batches(1, columns=self.names))
                self.width = len(batch[0][0].as_py() or ())
                self.dtype = self._values(batch, 0).dtype

    @contextmanager
    def _opened(self) -> Iterator[Any]:
        try:
            with parquet.ParquetFile(self.path, buffer_size=BUFFER, pre_buffer=False) as file:
                yield file
        except (pa.ArrowException, OSError) as error:
            cause = " ".join(str(error).split()).rstrip(".")
            raise ValueError(f"{self.name} is cut short or damaged ({cause}).") from None

    def _chosen(self, schema: Any, wanted: tuple[str, ...] | None) -> tuple[str, ...]:
        index = (schema.pandas_metadata or {}).get("index_columns", [])
        names = [name for name in schema.names if name not in index]
        if absent := [name for name in wanted or () if name not in schema.names]:
            raise ValueError(f"{self.name} lacks the column {absent[0]!r}.")
        names = list(wanted or names)
        lists = [name for name in names if _holds_lists(schema.field(name).type)]
        if len(lists) > 1 or (lists and wanted and len(wanted) > 1):
            raise ValueError(f"{self.name} has lists in {lists}. Name one alone in `columns`.")
        for name in lists or names:
            kind = schema.field(name).type
            plain = _holds_numbers(kind) or pa.types.is_boolean(kind) or pa.types.is_decimal(kind)
            if not (lists or plain):
                raise TypeError(
                    f"{self.name} holds {kind} and not numbers in column {name!r}. Name the "
                    "columns to use in `columns`."
                )
        return tuple(lists or names)

    def _values(self, batch: Any, first: int) -> NDArray[Any]:
        with placed(Place(self.name, first)):
            if not self.embedded:
                return frame_values(batch, None, "X")[0]
            lengths = compute.list_value_length(batch[0]).fill_null(0).to_numpy()
            if len(odd := np.flatnonzero((lengths != self.width) | (lengths == 0))):
                raise ValueError(
                    f"X has a list of {lengths[odd[0]]} values at row {odd[0]}, and each needs "
                    f"{self.width or 'some'}. Fill it in or remove the row."
                )
            values = compute.list_flatten(batch[0]).to_numpy(zero_copy_only=False)
            return values.reshape(-1, self.width)

    def blocks(self, size: int) -> Iterator[NDArray[Any]]:
        self.require_unchanged()
        first = 0
        with self._opened() as file:
            if len(self.names) > BAND:
                for group, count in enumerate(self.group_sizes):
                    yield from self._by_bands(file, group, first, size)
                    first += count
                return
            for batch in file.iter_batches(size // DECODING + 1, columns=self.names):
                yield self._values(batch, first)
                first += len(batch)

    def _by_bands(self, file: Any, group: int, first: int, size: int) -> Iterator[NDArray[Any]]:
        """A row group, decoded a band of columns at a time, by way of a file if it is large."""
        count, bands = self.group_sizes[group], []
        with SpooledTemporaryFile(size * self.width * self.dtype.itemsize) as spool:
            for column in range(0, self.width, BAND):
                names, row = self.names[column : column + BAND], first
                bands.append((spool.tell(), len(names) * self.dtype.itemsize))
                for batch in file.iter_batches(size, [group], names):
                    spool.write(self._values(batch, row).astype(self.dtype, copy=False).data)
                    row += len(batch)
            for row in range(0, count, size):
                length, pieces = min(size, count - row), []
                for start, row_bytes in bands:
                    spool.seek(start + row * row_bytes)
                    pieces.append(
                        np.frombuffer(spool.read(length * row_bytes), self.dtype).reshape(
                            length, -1
                        )
                    )
                yield np.hstack(pieces)

    def pieces(self, size: int) -> list[Piece]:
        """Runs of whole row groups."""
        found, groups, first, last = [], [], 0, 0
        for group, count in enumerate(self.group_sizes):
            groups.append(group)
            last += count
            if last - first >= size or last == self.count > first:
                found.append((partial(self._read_groups, groups, first), last - first))
                groups, first = [], last
        return list(found)

    def _read_groups(self, groups: list[int], first: int) -> NDArray[Any]:
        self.require_unchanged()
        with self._opened() as file:
            return self._values(file.read_row_groups(groups, columns=self.names), first)
