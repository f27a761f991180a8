"""The disk cache of compiled kernels."""

import contextlib
import functools
import hashlib
from pathlib import Path
from typing import Any

from numba.core.caching import FunctionCache, IndexDataCacheFile, NullCache

KERNEL_FOLDERS = "kernels", "rows", "assign", "seed", "refine"


@functools.cache
def source_digest() -> str:
    """Numba watches only a kernel's own file, but kernels inline code from the others."""
    digest = hashlib.sha256()
    for folder in KERNEL_FOLDERS:
        for path in sorted((Path(__file__).parents[1] / folder).glob("*.py")):
            digest.update(path.read_bytes())
    return digest.hexdigest()


class VariantFiles:
    """Gives each compiled variant its own files.

    Numba numbers a function's variants in one shared index, so two processes that compile
    different variants at once can each end up loading the other's machine code.
    """

    def __init__(self, folder: str, name: str) -> None:
        self.folder, self.name = folder, name

    def _file(self, key: object) -> Any:
        variant = hashlib.sha256(f"{key}{source_digest()}".encode()).hexdigest()[:20]
        return IndexDataCacheFile(self.folder, f"{self.name}-{variant}", source_digest())

    def load(self, key: object) -> Any:
        return self._file(key).load(key)

    def save(self, key: object, compiled: object) -> None:
        with contextlib.suppress(OSError):  # a full disk only costs the next process a compile
            self._file(key).save(key, compiled)


def cache_for(function: Any) -> Any:
    try:
        cache = FunctionCache(function)
    except RuntimeError:  # no folder is writable
        return NullCache()
    cache._cache_file = VariantFiles(cache.cache_path, cache._impl.filename_base)
    return cache
