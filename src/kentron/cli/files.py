"""Checks the paths on a command line, and words what goes wrong with them."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import combinations
from pathlib import Path

from kentron.atomic import check_writable, same_file
from kentron.tables.errors import InputError, listing
from kentron.tables.settings import STANDARD_INPUT

STREAMED = (".npy", ".parquet")
READ_WHOLE = (".csv", ".tsv", ".txt", ".xlsx", ".xls", ".xlsb", ".ods")


@contextmanager
def reading(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        cause = _cause(error)
        raise InputError(f"{path}: cannot read it ({cause}). Check the path.") from None
    except MemoryError:
        raise InputError(
            f"{path}: too large for memory. Save it as .npy or Parquet, and pass --max-memory."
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


def check_distinct(outputs: dict[str, Path]) -> None:
    for one, other in combinations(outputs, 2):
        if same_file(outputs[one], outputs[other]):
            raise InputError(f"{outputs[one]}: both {one} and {other} name it. Change one of them.")


def are_shards(files: Sequence[Path]) -> bool:
    """Whether these are several files, a folder, or a pattern that the shell left as it was."""
    if not files:
        raise InputError("Name the file to read. See --help.")
    first = files[0]
    if len(files) == 1:
        return first.is_dir() or (_is_pattern(first) and first.suffix.lower() not in READ_WHOLE)
    for file in files:
        if not (file.exists() or _is_pattern(file) or file.suffix.lower() in STREAMED):
            raise InputError(
                f"{file}: no such file. Put quotation marks around a name with spaces, "
                "and commas between the names of columns."
            )
    if first.suffix.lower() in READ_WHOLE:
        raise InputError(
            f"{first}: only .npy and Parquet files are read together. "
            "Give one table at a time, or join them first."
        )
    return True


def _is_pattern(path: Path) -> bool:
    return any(mark in str(path) for mark in "*?[") and not path.exists()


def check_output(path: Path, flag: str, suffixes: Sequence[str], *sources: Path) -> None:
    """With no `suffixes`, any name will do."""
    inputs = [Path("/dev/stdin") if str(name) == STANDARD_INPUT else name for name in sources]
    with writing(path):
        if any(same_file(path, source) for source in inputs):
            raise InputError(f"{path}: {flag} would overwrite the input. Choose another name.")
        if suffixes and path.suffix.lower() not in suffixes:
            types = listing(suffixes, "or")
            raise InputError(f"{path}: {flag} cannot write this type. End the name in {types}.")
        check_writable(path)
