"""A file's numbers, and where they came from."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from numpy.typing import NDArray


@dataclass(frozen=True)
class Table:
    path: Path
    values: NDArray[Any]
    header: list[str] | None = None

    @property
    def names(self) -> list[str]:
        """Unnamed columns count from 0 in an array, as in NumPy, and from 1 in a text file."""
        first = 0 if is_npy(self.path) else 1
        return self.header or [f"column {first + at}" for at in range(self.values.shape[1])]


def is_npy(path: Path) -> bool:
    return path.suffix.lower() == ".npy"
