"""The disk cache of compiled kernels."""

import contextlib
import functools
import hashlib
import re
from pathlib import Path
from typing import Any

from numba.core.caching import FunctionCache, IndexDataCacheFile, NullCache

PACKAGE = Path(__file__).parents[1]
OUR_IMPORTS = re.compile(r"^from kentron\.([\w.]+) import", re.MULTILINE)


@functools.cache
def source_digest(path: Path) -> str:
    """Numba watches only a kernel's own file, but kernels inline code from those it imports."""
    source = path.read_text(encoding="utf-8")
    digest = hashlib.sha256(source.encode())
    for name in OUR_IMPORTS.findall(source):
        home = PACKAGE.joinpath(*name.split("."))
        # A package's modules are taken whole, without following imports that may lead back here.
        for module in sorted(home.glob("*.py")):
            digest.update(module.read_bytes())
        if not home.is_dir():
            digest.update(source_digest(home.with_suffix(".py")).encode())
    return digest.hexdigest()


class VariantFiles:
    """Gives each compiled variant its own files.

    Numba numbers a function's variants in one shared index, so two processes that compile
    different variants at once can each end up loading the other's machine code.
    """

    def __init__(self, folder: str, name: str, digest: str) -> None:
        self.folder, self.name, self.digest = folder, name, digest

    def _file(self, key: object) -> Any:
        variant = hashlib.sha256(f"{key}{self.digest}".encode()).hexdigest()[:20]
        return IndexDataCacheFile(self.folder, f"{self.name}-{variant}", self.digest)

    def load(self, key: object) -> Any:
        return self._file(key).load(key)

    def save(self, key: object, compiled: object) -> None:
        with contextlib.suppress(OSError):  # a full disk only costs the next process a compile
            self._file(key).save(key, compiled)


class KernelCache(FunctionCache):
    def load_overload(self, signature: Any, context: Any) -> Any:
        """Numba would first import all that it can compile, SciPy's linear algebra included.
        That takes longer than the rest of a small fit's start, and a cached kernel needs none."""
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, context)


def cache_for(function: Any) -> Any:
    try:
        cache = KernelCache(function)
    except RuntimeError:  # no folder is writable
        return NullCache()
    digest = source_digest(Path(function.__code__.co_filename))
    cache._cache_file = VariantFiles(cache.cache_path, cache._impl.filename_base, digest)
    return cache
