"""The array types that kernels take. Inside a kernel each is a bare pointer, indexed flat."""

import ctypes
import sys
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

Floats = NDArray[np.float32]
Doubles = NDArray[np.float64]
Ints = NDArray[np.int32]
Longs = NDArray[np.int64]

# For arguments that a call does not use.
NO_FLOATS, NO_DOUBLES, NO_INTS = np.empty(0, np.float32), np.empty(0), np.empty(0, np.int32)

CACHE_LINE = 64


def round_up(count: int, multiple: int) -> int:
    return -(-count // multiple) * multiple


def aligned(count: int, dtype: DTypeLike, make: Callable[..., Any] = np.zeros) -> NDArray[Any]:
    """An array that starts on a cache line, so that no vector load straddles two."""
    padded = make(count + CACHE_LINE, dtype)
    skip = -padded.ctypes.data % CACHE_LINE // padded.itemsize
    return padded[skip : skip + count]


def release_freed() -> None:
    """glibc keeps freed blocks of up to 32 MiB resident, and later arrays need not land in them."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)
