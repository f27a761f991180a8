"""Writes a file whole or not at all."""

import errno
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO


@contextmanager
def atomic_write(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """Yield a file that takes the place of `path` if the block ends without an exception.

    A symbolic link is written through, and an existing file keeps its permissions.
    """
    target = _replaceable(path)
    draft = _draft_beside(target)
    try:
        with draft.open("xb") as file:
            if target.exists():
                shutil.copymode(target, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def check_writable(path: str | os.PathLike[str]) -> None:
    """Raise now the OSError that `atomic_write` would raise after the long work."""
    draft = _draft_beside(_replaceable(path))
    try:
        draft.touch(exist_ok=False)
    except OSError as error:
        raise type(error)(error.errno, error.strerror, os.fspath(path)) from None
    draft.unlink()


def same_file(one: Path, other: Path) -> bool:
    # absent/../in.csv doesn't exist, but writing to it leads to in.csv.
    one, other = Path(os.path.realpath(one)), Path(os.path.realpath(other))
    return one == other or (one.exists() and other.exists() and one.samefile(other))


def _replaceable(path: str | os.PathLike[str]) -> Path:
    target = Path(os.path.realpath(path))
    # A rename would also replace a device or a read-only file, which opening it would not.
    if target.exists():
        if not target.is_file():
            raise OSError(errno.EINVAL, "Not a regular file", os.fspath(path))
        if not os.access(target, os.W_OK):
            raise PermissionError(errno.EACCES, "The file is read-only", os.fspath(path))
    return target


def _draft_beside(target: Path) -> Path:
    return target.with_name(f".kentron-{os.urandom(8).hex()}.tmp")
