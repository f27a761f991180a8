"""Copies the numbers out of a pandas, Polars or Arrow table."""

from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from numpy.typing import NDArray

from kentron.rows.checks import check_shape, not_finite

VALUES_AT_ONCE = 2**22
NAMED_AT_MOST = 5
# float32 holds every value of these.
SHORT_TYPES = nw.Boolean, nw.Int8, nw.UInt8, nw.Int16, nw.UInt16, nw.Float32


def frame_values(
    X: Any, wanted: tuple[str, ...] | None, name: str
) -> tuple[Any, tuple[str, ...] | None]:
    """The values row by row, and the columns' names if all are text. Other input passes through."""
    frame = nw.from_native(X, pass_through=True)
    if isinstance(frame, nw.LazyFrame):
        raise TypeError(f"{name} is a lazy frame. Collect it first.")
    if not isinstance(frame, nw.DataFrame):
        return X, None
    named = all(isinstance(column, str) for column in frame.columns)
    if named and wanted is not None and tuple(frame.columns) != wanted:
        present = set(frame.columns)
        if missing := [column for column in wanted if column not in present]:
            raise ValueError(f"{name} lacks the fitted {_listing(missing)}.")
        frame = frame[list(wanted)]
    check_shape(frame.shape, name)
    return _numbers(frame, name), tuple(frame.columns) if named else None


def _numbers(frame: nw.DataFrame[Any], name: str) -> NDArray[Any]:
    schema = frame.schema
    others = [column for column, kind in schema.items() if not _may_be_numbers(kind)]
    if others:
        raise TypeError(
            f"{name} holds {schema[others[0]]} and not numbers in {_listing(others)}. "
            "Drop or convert such columns, or let kentron.segment prepare the table."
        )
    short = all(kind in SHORT_TYPES for kind in set(schema.values()))
    values = np.empty(frame.shape, np.float32 if short else np.float64)
    step = VALUES_AT_ONCE // len(schema) + 1
    for first in range(0, len(values), step):
        block, part = values[first : first + step], frame[first : first + step]
        try:
            block[:] = part.to_numpy()
        except (TypeError, ValueError):
            _copy_by_column(part, block, name)
        finite = np.isfinite(block)
        if not finite.all():
            row, column = np.unravel_index(finite.argmin(), finite.shape)
            raise not_finite(block[row, column], (first + row, repr(frame.columns[column])), name)
    return values


def _may_be_numbers(kind: Any) -> bool:
    return kind.is_numeric() or kind in (nw.Boolean, nw.Object, nw.Unknown)


def _copy_by_column(part: nw.DataFrame[Any], block: NDArray[Any], name: str) -> None:
    """Slower, but it turns each library's missing values into NaN, and can name a column."""
    for place, column in enumerate(part.iter_columns()):
        present = ~column.is_null()
        block[:, place] = np.nan
        try:
            block[present.to_numpy(), place] = column.filter(present).to_numpy()
        except (TypeError, ValueError) as error:
            raise TypeError(
                f"{name} holds more than numbers in column {column.name!r}: {error}"
            ) from None


def _listing(names: list[Any]) -> str:
    more = f" and {len(names) - NAMED_AT_MOST:,} more" * (len(names) > NAMED_AT_MOST)
    return f"column{'s' * (len(names) > 1)} {', '.join(map(repr, names[:NAMED_AT_MOST]))}{more}"
