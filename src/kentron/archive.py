"""The container of models and checkpoints: a .npz of plain arrays and a versioned JSON header."""

import io
import json
import math
import os
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from tokenize import TokenError
from typing import Any, BinaryIO, NamedTuple

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from kentron.atomic import atomic_write
from kentron.options import is_whole

ZIP_SIGNATURE = b"PK\x03\x04"
# What zipfile, NumPy and json raise for bytes that they cannot make sense of.
DECODING_ERRORS = (
    EOFError,
    LookupError,
    OSError,
    RuntimeError,
    SyntaxError,
    TokenError,
    TypeError,
    ValueError,
    zipfile.BadZipFile,
)

FilePath = str | os.PathLike[str]
JsonObject = dict[str, Any]
# Takes an array's name, its dtype's kind and its number of dimensions.
ArrayReader = Callable[[str, str, int], NDArray[Any]]


class Format(NamedTuple):
    noun: str
    version: int
    if_foreign: str  # the cures that errors suggest
    if_damaged: str


class _UnusableError(Exception):
    """Its message completes a sentence that starts with the file's name."""


def write_archive(path: FilePath, of: Format, header: JsonObject, arrays: JsonObject) -> None:
    """Write the file at exactly `path`, whole or not at all."""
    header = {"format": f"kentron-{of.noun}", "version": of.version} | header
    with atomic_write(path) as file:
        np.savez(file, header=np.bytes_(json.dumps(header, allow_nan=False)), **arrays)


@contextmanager
def open_archive(path: FilePath, of: Format) -> Iterator[tuple[JsonObject, ArrayReader]]:
    """Whatever the block cannot make sense of is reported as damage, in a ValueError."""
    with Path(path).open("rb") as file:
        try:
            yield _open(file, of)
        except _UnusableError as error:
            raise ValueError(f"{os.fspath(path)}: {error}") from None
        except DECODING_ERRORS as error:
            raise ValueError(
                f"{os.fspath(path)}: the {of.noun} file is cut short or damaged ({error}). "
                + of.if_damaged
            ) from None


def _open(file: BinaryIO, of: Format) -> tuple[JsonObject, ArrayReader]:
    foreign = _UnusableError(f"not a Kentron {of.noun}. {of.if_foreign}")
    if file.read(len(ZIP_SIGNATURE)) != ZIP_SIGNATURE:
        raise foreign
    size, archive = file.seek(0, os.SEEK_END), zipfile.ZipFile(file)
    if "header.npy" not in archive.namelist():
        raise foreign
    header = json.loads(_array(archive, size, "header", "S", 0).item())
    if not isinstance(header, dict) or header.get("format") != f"kentron-{of.noun}":
        raise foreign
    require(is_whole(header.get("version"), 1), "it has no version")
    if header["version"] > of.version:
        raise _UnusableError(
            f"the {of.noun} has format version {header['version']}, but this Kentron reads only "
            f"up to version {of.version}. Upgrade Kentron."
        )
    return header, partial(_array, archive, size)


def _array(
    archive: zipfile.ZipFile, file_size: int, name: str, kind: str, dimensions: int
) -> NDArray[Any]:
    """Unlike `np.load`, this never allocates more than the file holds, whatever it claims."""
    require(f"{name}.npy" in archive.namelist(), f"it has no {name}")
    member = archive.getinfo(f"{name}.npy")
    require(member.compress_type == zipfile.ZIP_STORED, f"its {name} array is compressed")
    require(member.compress_size <= file_size, f"its {name} array is larger than the file")
    content = archive.read(member)
    stream = io.BytesIO(content)
    require(npy.read_magic(stream) == (1, 0), f"its {name} array has an unknown layout")
    shape, fortran_order, dtype = npy.read_array_header_1_0(stream)
    require((dtype.kind, len(shape)) == (kind, dimensions), f"its {name} array has a wrong type")
    claimed = math.prod(shape) * dtype.itemsize
    require(claimed == len(content) - stream.tell(), f"its {name} array has a wrong length")
    values = np.frombuffer(content, dtype, offset=stream.tell())
    return values.reshape(shape, order="F" if fortran_order else "C")


def require(holds: object, fault: str) -> None:
    if not holds:
        raise ValueError(fault)
