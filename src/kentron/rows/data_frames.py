"""Copies the numbers out of a pandas, Polars or Arrow table."""

import sys
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from numpy.typing import NDArray

from kentron.rows.checks import check_shape, not_finite

VALUES_AT_ONCE = 2**22
STRIP = 32  # columns that can be turned into rows within the cache
NAMED_AT_MOST = 5
# float32 holds every value of these.
SHORT_TYPES = nw.Boolean, nw.Int8, nw.UInt8, nw.Int16, nw.UInt16, nw.Float32


def frame_values(
    X: Any, wanted: tuple[str, ...] | None, name: str
) -> tuple[Any, tuple[str, ...] | None]:
    """The values row by row, and the columns' names unless they are only 0, 1, 2 and so on.

    What is no data frame passes through.
    """
    frame = nw.from_native(_without_index(X), pass_through=True)
    if isinstance(frame, nw.LazyFrame):
        raise TypeError(f"{name} is a lazy frame. Collect it first.")
    if not isinstance(frame, nw.DataFrame):
        return X, None
    names = tuple(map(str, frame.columns))
    numbered = all(column == place for place, column in enumerate(list[Any](frame.columns)))
    if wanted is not None and names != wanted:
        places = {column: place for place, column in enumerate(names)}
        if not (missing := [column for column in wanted if column not in places]):
            frame, names, numbered = frame[:, [places[column] for column in wanted]], wanted, False
        elif not numbered:
            raise ValueError(f"{name} lacks the {_listing(missing)}.")
    check_shape(frame.shape, name)
    return _numbers(frame, name), None if numbered else names


def _without_index(X: Any) -> Any:
    """Arrow stores the index of a pandas frame as columns. Narwhals takes its tables alone."""
    arrow = sys.modules.get("pyarrow")
    if arrow is None or not isinstance(X, arrow.Table | arrow.RecordBatch):
        return X
    table, index = arrow.table(X), (X.schema.pandas_metadata or {}).get("index_columns", [])
    return table.drop_columns([column for column in index if column in table.column_names])


def _numbers(frame: nw.DataFrame[Any], name: str) -> NDArray[Any]:
    kinds = _kinds(frame)
    if not all(map(_may_be_numbers, kinds)):
        schema = frame.schema
        others = [column for column, kind in schema.items() if not _may_be_numbers(kind)]
        raise TypeError(
            f"{name} holds {schema[others[0]]} and not numbers in {_listing(others)}. "
            "Drop or convert such columns, or let kentron.segment prepare the table."
        )
    short = all(kind in SHORT_TYPES for kind in kinds)
    values = np.empty(frame.shape, np.float32 if short else np.float64)
    step = VALUES_AT_ONCE // values.shape[1] + 1
    for first in range(0, len(values), step):
        block, part = values[first : first + step], frame[first : first + step]
        try:
            _copy_in_strips(part.to_numpy(), block)
        except TypeError, ValueError:
            _copy_by_column(part, block, name)
        finite = np.isfinite(block)
        if not finite.all():
            row, column = np.unravel_index(finite.argmin(), finite.shape)
            raise not_finite(block[row, column], (first + row, repr(frame.columns[column])), name)
    return values


def _kinds(frame: nw.DataFrame[Any]) -> set[Any]:
    if frame.implementation.is_pandas():  # where Narwhals takes long over each column
        firsts = {kind: place for place, kind in enumerate(frame.to_native().dtypes)}
        if all(isinstance(kind, np.dtype) and kind.kind in "biuf" for kind in firsts):
            frame = frame[:0, list(firsts.values())]
    return set(frame.schema.values())


def _may_be_numbers(kind: Any) -> bool:
    return kind.is_numeric() or kind in (nw.Boolean, nw.Object, nw.Unknown)


def _copy_in_strips(source: NDArray[Any], block: NDArray[Any]) -> None:
    step = STRIP if source.strides[0] < source.strides[1] else block.shape[1]
    for first in range(0, block.shape[1], step):
        np.copyto(block[:, first : first + step], source[:, first : first + step], "same_kind")


def _copy_by_column(part: nw.DataFrame[Any], block: NDArray[Any], name: str) -> None:
    """Slower, but it turns each library's missing values into NaN, and can name a column."""
    for place, column in enumerate(part.iter_columns()):
        present = ~column.is_null()
        block[:, place] = np.nan
        try:
            values = column.filter(present).to_numpy()
            if values.dtype.kind == "c":
                raise TypeError("it is complex")
            block[present.to_numpy(), place] = values
        except (TypeError, ValueError) as error:
            raise TypeError(
                f"{name} holds more than real numbers in column {column.name!r}: {error}"
            ) from None


def _listing(names: list[Any]) -> str:
    more = f" and {len(names) - NAMED_AT_MOST:,} more" * (len(names) > NAMED_AT_MOST)
    return f"column{'s' * (len(names) > 1)} {', '.join(map(repr, names[:NAMED_AT_MOST]))}{more}"
