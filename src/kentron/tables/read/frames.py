"""Reads Parquet files and data frames, whose columns already have types."""

from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from kentron.tables.errors import InputError
from kentron.tables.table import Sheet, check_width


def read_parquet(source: str, file: Path | bytes) -> Sheet:
    return _sheet(source, pl.scan_parquet(file, glob=False, hive_partitioning=False))


def read_frame(source: str, frame: Any) -> Sheet:
    if hasattr(frame, "iloc"):
        return _read_pandas(source, frame)
    if isinstance(frame, pl.LazyFrame):
        return _sheet(source, frame)
    if isinstance(frame, dict):
        frame = {str(name): _of_one_type(cells) for name, cells in frame.items()}
    try:
        return _sheet(source, pl.DataFrame(frame, strict=False).lazy())
    except pl.exceptions.DuplicateError:
        raise InputError(f"{source}: two columns have the same name. Rename one.") from None
    except pl.exceptions.ShapeError:
        raise InputError(f"{source}: its columns differ in length.") from None


def _of_one_type(cells: Any) -> Any:
    """Among mixed cells, Polars goes by the first: it cuts fractions off, or gives up."""
    if not isinstance(cells, list | tuple) and str(getattr(cells, "dtype", "")) != "object":
        return cells
    types = set(map(type, cells)) - {type(None)}
    if len(types) <= 1 or types <= {list, tuple, np.ndarray}:
        return list(cells)
    if all(issubclass(kind, Real) for kind in types):
        return pl.Series(np.array(cells, float), nan_to_null=True)
    return [None if cell is None or str(cell) == "nan" else str(cell) for cell in cells]


def _sheet(source: str, frame: pl.LazyFrame, names: list[str] | None = None) -> Sheet:
    given = frame.collect_schema().names()
    check_width(source, len(given))
    if not given:
        raise InputError(f"{source}: it has no columns.")
    header = names or given
    body = frame.rename({name: str(at) for at, name in enumerate(given)})
    return Sheet(source, header, body, [header], header_at=0)


def _read_pandas(source: str, frame: Any) -> Sheet:
    """Polars' own conversion needs PyArrow, and refuses mixed cells and repeated names."""
    if frame.ndim == 1:
        frame = frame.to_frame()
    names = [str(name) for name in frame.columns]
    columns = [_series(column) for _, column in frame.items()]
    for level in reversed(range(frame.index.nlevels)):
        index = frame.index.get_level_values(level)
        if index.name is not None or index.dtype.kind not in "iu":  # row names
            names.insert(0, str(index.name or ""))
            columns.insert(0, pl.Series([str(name) for name in index], dtype=pl.Categorical))
    return _sheet(source, pl.LazyFrame({str(at): c for at, c in enumerate(columns)}), names)


def _series(column: Any) -> pl.Series:
    kind = column.dtype.kind
    if kind in "biufM" and isinstance(column.dtype, np.dtype):
        values = column.to_numpy()
        return pl.Series(values.astype("M8[us]") if kind == "M" else values, nan_to_null=True)
    if kind in "biuf":
        values = column.to_numpy(bool if kind == "b" else f"{kind}8", na_value=0)
        return pl.Series(values).set(pl.Series(column.isna().to_numpy(bool)), None)
    if isinstance(next(iter(column.dropna()), None), list | np.ndarray):
        return pl.Series([np.ravel(cell).tolist() for cell in column], strict=False)
    text = pl.Series(column.astype(str).mask(column.isna(), "").tolist(), dtype=pl.String)
    return text.cast(pl.Categorical) if column.dtype.name == "category" else text
