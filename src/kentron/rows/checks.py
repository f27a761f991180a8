"""Turns what users pass into arrays, or says what is wrong with it."""

import os
import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray
lazy import psutil

from kentron.kernels.arrays import Doubles
from kentron.rows.tensors import is_bfloat16, is_tensor, to_host

MAX_ROWS = 2**31 - 2**16  # kernels number the rows in 32 bits


def as_matrix(data: Any, name: str = "X") -> NDArray[Any]:
    """A 2-D array of a dtype that the kernels read. An array that already is one isn't copied."""
    array = data if type(data) is np.ndarray else _as_array(data, name)
    if array.ndim == 0 and array.dtype == object:
        hint = " Pass its `centers`." * hasattr(data, "centers")
        raise ValueError(f"{name} is a {type(data).__name__}, and not 2-D numbers.{hint}")
    check_shape(array.shape, name)
    return as_real(array, name)


def check_shape(shape: tuple[int, ...], name: str) -> None:
    if len(shape) != 2:
        hint = f" Reshape your data: {name}.reshape(-1, 1) makes it one column." * (len(shape) == 1)
        problem = "has no rows" if shape == (0,) else f"is {len(shape)}-D, not 2-D"
        raise ValueError(f"{name} {problem}: it needs a row for each observation.{hint}")
    if 0 in shape:
        missing, unit = ("rows", "sample") if shape[0] == 0 else ("columns", "feature")
        raise ValueError(
            f"{name} has no {missing}: 0 {unit}(s) (shape={shape}) while a minimum of 1 is "
            "required."
        )
    if max(shape) > MAX_ROWS:
        raise ValueError(f"{name} has shape {shape}, and the limit is {MAX_ROWS:,} each way.")


def is_sparse(data: object) -> bool:
    sparse = sys.modules.get("scipy.sparse")  # slow to import, and needless if the user hasn't
    return sparse is not None and sparse.issparse(data)


def is_dask(data: object) -> bool:
    return hasattr(type(data), "__dask_graph__") and hasattr(type(data), "to_delayed")


def is_parted(data: object) -> bool:
    """Whether the rows lie in files or on Dask, and so come to hand a part at a time."""
    if type(data) is np.ndarray:
        return False
    first = data[0] if isinstance(data, list | tuple) and data else data
    return isinstance(first, str | os.PathLike) or is_dask(data)


def as_real(array: NDArray[Any], name: str) -> NDArray[Any]:
    if array.dtype.kind in "biuf" and (array.itemsize <= 8 or _is_x86_extended(array.dtype)):
        return array
    return array if is_bfloat16(array.dtype) else _as_float64(array, name)


def _is_x86_extended(dtype: np.dtype[Any]) -> bool:
    return dtype == np.longdouble and np.finfo(np.longdouble).nmant == 63


def _as_array(data: Any, name: str) -> NDArray[Any]:
    if is_sparse(data):  # centres or weights, which are held dense
        return data.toarray()
    if is_tensor(data):
        return to_host(data)
    if hasattr(data, "__dlpack__") and not hasattr(data, "__array__"):
        return np.from_dlpack(data)
    try:
        array = np.asarray(data)
    except ValueError:
        widths = [np.size(np.asarray(row, object)) for row in data]
        for row, width in enumerate(widths):
            if width != widths[0]:
                raise ValueError(
                    f"{name} is ragged: row {row} has {width} values, but row 0 has {widths[0]}."
                ) from None
        raise
    if isinstance(data, list | tuple) and np.ma.MaskedArray in set(map(type, data)):
        data = np.ma.array(data)
    if isinstance(data, np.ma.MaskedArray) and np.ma.is_masked(data):
        place = _place(np.unravel_index(np.argmax(data.mask), data.shape))
        raise ValueError(f"{name} has a masked value at {place}. Fill it in or remove the row.")
    return array


def _as_float64(array: NDArray[Any], name: str) -> Doubles:
    if array.dtype.kind == "c":
        raise ValueError(f"Complex data not supported: {name} must hold real numbers.")
    if array.dtype.kind in "mM" or array.dtype.names:
        raise TypeError(f"{name} must hold real numbers, but its dtype is {array.dtype}.")
    try:
        with np.errstate(over="ignore"):  # infinities are named later, with their place
            return array.astype(np.float64)
    except TypeError, ValueError, OverflowError:
        for index, value in np.ndenumerate(array):
            try:
                float(value)
            except (TypeError, ValueError, OverflowError) as error:
                kind = TypeError if isinstance(error, TypeError) else ValueError
                where = f" at {_place(index)}" if index else ""
                raise kind(f"{name}{where} is not a number: {error}") from None
        raise


def _place(index: tuple[Any, ...]) -> str:
    return ", ".join(f"{axis} {at}" for axis, at in zip(("row", "column"), index, strict=False))


def require_finite(array: NDArray[Any], name: str = "X") -> None:
    """Raise for the first NaN or infinity. It is slow, so data comes here once a kernel met one."""
    block = 2**20 * len(array) // array.size + 1
    for first in range(0, len(array), block):
        finite = np.abs(array[first : first + block]) <= np.finfo(np.float64).max
        if not finite.all():
            row, *column = np.unravel_index(finite.argmin(), finite.shape)
            index = (first + row, *column)
            raise not_finite(array[index], index, name)


def not_finite(value: float, index: tuple[Any, ...], name: str = "X") -> ValueError:
    what = "NaN" if np.isnan(value) else "infinity"
    return ValueError(f"{name} has {what} at {_place(index)}. Fill it in or remove the row.")


def require_directions(factors: Doubles, name: str = "X") -> None:
    """`factors` bring the rows to unit length, and so are infinite for a row of zeros."""
    if factors.max() == np.inf:
        raise ValueError(
            f"{name} has only zeros in row {factors.argmax()}, which gives metric='cosine' no "
            "direction. Remove the row."
        )


def as_weights(sample_weight: Any, count: int) -> Doubles:
    name = "sample_weight"
    weights = _as_float64(_as_array(sample_weight, name), name)
    if weights.ndim == 0:
        weights = np.full(count, weights)
    if weights.shape != (count,):
        raise ValueError(f"{name} has shape {weights.shape}, but X has {count} rows.")
    require_finite(weights, name)
    if weights.min() < 0:
        row = int(np.argmax(weights < 0))
        raise ValueError(
            f"{name} is negative at row {row} ({weights[row]}). Use 0 to ignore a row."
        )
    if weights.max() == 0:
        raise ValueError(f"{name} is zero for every row. At least one weight must be positive.")
    return weights


class TooLargeError(MemoryError, ValueError):
    """A result that memory cannot hold. Allocating it might succeed, and kill the process later."""


def require_memory(size: int, what: str) -> None:
    if size < 2**28:
        return
    if size > (available := psutil.virtual_memory().available):
        raise TooLargeError(
            f"{what} need {size / 2**30:,.1f} GiB of memory, and {available / 2**30:,.1f} GiB is "
            "free. Pass fewer rows at a time, or ask `nearest` for a few centres."
        )
