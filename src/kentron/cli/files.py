"""Checks the paths on a command line, and words what goes wrong with them."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from kentron.atomic import check_writable
from kentron.tables.errors import InputError


@contextmanager
def reading(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        cause = _cause(error)
        raise InputError(f"{path}: cannot read it ({cause}). Check the path.") from None
    except MemoryError:
        raise InputError(
            f"{path}: too large for memory. Save it as .npy, which is read in place."
        ) from None


@contextmanager
def writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        missing = isinstance(error, FileNotFoundError)
        cause = "its folder does not exist" if missing else _cause(error)
        raise InputError(f"{path}: cannot write it ({cause}). Choose another path.") from None


def _cause(error: OSError) -> str:
    return (error.strerror or str(error)).lower()


def check_input(path: Path) -> None:
    with reading(path):
        path.stat()
        if not path.is_file():  # a pipe can be neither mapped nor read again for the output
            raise InputError(f"{path}: not a regular file. Name a .csv or .npy file.")


def check_output(path: Path, flag: str, suffixes: Sequence[str], source: Path) -> None:
    with writing(path):
        target = Path(os.path.realpath(path))  # absent/../in.csv doesn't exist, but leads there
        if target.exists() and target.samefile(source):
            raise InputError(f"{path}: {flag} would overwrite the input. Choose another name.")
        if path.suffix.lower() not in suffixes:
            listing = f"{', '.join(suffixes[:-1])} or {suffixes[-1]}"
            raise InputError(f"{path}: {flag} cannot write this type. End the name in {listing}.")
        check_writable(path)
