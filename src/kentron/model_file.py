"""Saves a Clustering in one file, and loads it again. docs/model-format.md gives the layout."""

import io
import json
import math
import os
import zipfile
from collections.abc import Callable
from pathlib import Path
from tokenize import TokenError
from typing import Any, BinaryIO, get_args

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from kentron.atomic import atomic_write
from kentron.clustering import Clustering
from kentron.options import Metric, is_whole

FORMAT = "kentron-model"
VERSION = 1
ZIP_SIGNATURE = b"PK\x03\x04"
# What zipfile, NumPy and json raise for bytes that they cannot make sense of.
DECODING_ERRORS = (
    EOFError,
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


class _UnusableError(Exception):
    """Its message completes a sentence that starts with the file's name."""


def write_model(
    path: FilePath, clustering: Clustering, preparation: JsonObject | None = None
) -> None:
    """Write the file at exactly `path`, whole or not at all."""
    header = {
        "format": FORMAT,
        "version": VERSION,
        "metric": clustering.metric,
        "columns": clustering.columns,
        "n_iter": int(clustering.n_iter),
        "converged": bool(clustering.converged),
        "preparation": preparation,
    }
    narrowest = np.min_scalar_type(clustering.n_clusters - 1)
    with atomic_write(path) as file:
        np.savez(
            file,
            header=np.bytes_(json.dumps(header, allow_nan=False)),
            centers=np.ascontiguousarray(clustering.centers),
            labels=clustering.labels.astype(narrowest),
            inertia=np.float64(clustering.inertia),  # JSON has no infinity
        )


def load(path: FilePath) -> Clustering:
    """The Clustering that `Clustering.save` or `kentron fit --model` wrote.

    Nothing in the file is ever run, so it need not be trusted.

    Raises:
        ValueError: The file is damaged, is not a model, or is from a newer Kentron.
    """
    return read_model(path)[0]


def read_model(path: FilePath) -> tuple[Clustering, JsonObject | None]:
    """The Clustering, and the preparation that was saved with it."""
    with Path(path).open("rb") as file:
        try:
            return _read(file)
        except _UnusableError as error:
            raise ValueError(f"{os.fspath(path)}: {error}") from None
        except DECODING_ERRORS as error:
            raise ValueError(
                f"{os.fspath(path)}: the model file is cut short or damaged ({error}). "
                "Copy it or save it again."
            ) from None


def _read(file: BinaryIO) -> tuple[Clustering, JsonObject | None]:
    foreign = _UnusableError("not a Kentron model. Save one with --model or Clustering.save.")
    if file.read(len(ZIP_SIGNATURE)) != ZIP_SIGNATURE:
        raise foreign
    size = file.seek(0, os.SEEK_END)
    with zipfile.ZipFile(file) as archive:
        if "header.npy" not in archive.namelist():
            raise foreign
        header = json.loads(_array(archive, size, "header", "S", 0).item())
        if not isinstance(header, dict) or header.get("format") != FORMAT:
            raise foreign
        _check_header(header)
        centers = _array(archive, size, "centers", "f", 2)
        labels = _array(archive, size, "labels", "u", 1)
        inertia = float(_array(archive, size, "inertia", "f", 0))

    columns = header["columns"]
    _require(centers.size > 0 and np.isfinite(centers).all(), "the centres are not all numbers")
    _require(labels.max(initial=0) < len(centers), "a label has no centre")
    _require(inertia >= 0, "the inertia is not 0 or more")
    _require(columns is None or len(columns) == centers.shape[1], "a column has no name or centre")
    clustering = Clustering(
        centers=centers.astype(np.float64, order="C"),
        labels=labels.astype(np.int32),
        inertia=inertia,
        n_iter=header["n_iter"],
        converged=header["converged"],
        metric=header["metric"],
        columns=None if columns is None else tuple(columns),
    )
    return clustering, header["preparation"]


_HEADER_RULES: dict[str, Callable[[Any], bool]] = {
    "metric": lambda v: v in get_args(Metric),
    "columns": lambda v: v is None or (isinstance(v, list) and all(type(n) is str for n in v)),
    "n_iter": lambda v: is_whole(v, 0),
    "converged": lambda v: isinstance(v, bool),
    "preparation": lambda v: v is None or isinstance(v, dict),
}


def _check_header(header: JsonObject) -> None:
    _require(is_whole(header.get("version"), 1), "it has no version")
    if header["version"] > VERSION:
        raise _UnusableError(
            f"the model has format version {header['version']}, but this Kentron reads only "
            f"up to version {VERSION}. Upgrade Kentron."
        )
    for key, allows in _HEADER_RULES.items():
        _require(key in header and allows(header[key]), f"its {key} entry is absent or invalid")


def _array(
    archive: zipfile.ZipFile, file_size: int, name: str, kind: str, dimensions: int
) -> NDArray[Any]:
    """Unlike `np.load`, this never allocates more than the file holds, whatever it claims."""
    _require(f"{name}.npy" in archive.namelist(), f"it has no {name}")
    member = archive.getinfo(f"{name}.npy")
    _require(member.compress_type == zipfile.ZIP_STORED, f"its {name} array is compressed")
    _require(member.compress_size <= file_size, f"its {name} array is larger than the file")
    content = archive.read(member)
    stream = io.BytesIO(content)
    _require(npy.read_magic(stream) == (1, 0), f"its {name} array has an unknown layout")
    shape, fortran_order, dtype = npy.read_array_header_1_0(stream)
    _require((dtype.kind, len(shape)) == (kind, dimensions), f"its {name} array has a wrong type")
    claimed = math.prod(shape) * dtype.itemsize
    _require(claimed == len(content) - stream.tell(), f"its {name} array has a wrong length")
    values = np.frombuffer(content, dtype, offset=stream.tell())
    return values.reshape(shape, order="F" if fortran_order else "C")


def _require(holds: object, fault: str) -> None:
    if not holds:
        raise ValueError(fault)
