"""A table: its cells as they were typed, and its columns as numbers."""

from __future__ import annotations

import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import NDArray
lazy import polars as pl

from kentron.atomic import same_file
from kentron.tables.errors import InputError
from kentron.views.text import printable

if TYPE_CHECKING:
    from kentron.kernels.arrays import Longs

MAX_COLUMNS = 20_000  # Excel's limit is 16,384

Kind = Literal["numbers", "text", "dates", "empty"]


@dataclass(frozen=True, eq=False)
class Sheet:
    """The cells of a file or data frame, before any is read as a number.

    Attributes:
        source: What to call it in messages.
        header: The column names as typed, or None.
        body: Everything below the header, in columns named "0", "1" and so on. Text files
            and workbooks give strings, and a large file stays on disk.
        above: The rows above the body: titles, the header, units.
        header_at: Which of those is the header.
        delimiter: Between the cells of a text file.
        line_end: After the rows of a text file.
        typed: A workbook's rows, from its first, with numbers and dates as such.
        notes: What was decided on the way.
        scan: For a large text file, gives the body under another `schema`.
    """

    source: str
    header: list[str] | None
    body: pl.LazyFrame
    above: list[list[str]] = field(default_factory=list)
    header_at: int | None = None
    delimiter: str | None = None
    line_end: str = "\n"
    typed: list[list[Any]] | None = None
    notes: tuple[str, ...] = ()
    scan: Callable[..., pl.LazyFrame] | None = None

    @property
    def is_typed_in(self) -> bool:
        """Whether people may have added empty rows, totals and notes."""
        return self.delimiter is not None or self.typed is not None

    def place(self, at: int) -> str:
        """Where an editor or a spreadsheet shows this row of a typed-in body."""
        number = len(self.above) + at + 1
        if self.delimiter is None:
            return f"row {number}"
        breaks = self.body.head(at).select(pl.all().str.count_matches("\n").sum()).collect()
        number += sum(breaks.row(0)) + sum("".join(cells).count("\n") for cells in self.above)
        return f"line {number}"


@dataclass(frozen=True, eq=False)
class Column:
    """One column of a table.

    Attributes:
        name: As typed, but never empty or repeated. Without a header, its position.
        at: Its position among the columns of the sheet or array.
        kind: What its cells hold.
        values: For numbers, one for each row in the file's own units, with NaN where missing.
        named: Whether the file gave it a name.
        unit: What is written beside the numbers, such as "$" or "%".
        plain: Whether every cell is empty or a number with no unit or thousands mark.
        padded: Whether its digits have leading zeros, as codes do.
        dated: Whether its cells are dates that pass for numbers, such as 01.10.
        vector: The name of the column of lists from which it was unpacked.
        fault: Why it cannot be used as it stands, as a complete message.
        doubt: A warning that it is taken for text, though it has many numbers.
    """

    name: str
    at: int
    kind: Kind
    values: NDArray[Any]
    named: bool = True
    unit: str = ""
    plain: bool = False
    padded: bool = False
    dated: bool = False
    vector: str | None = None
    fault: str | None = None
    doubt: str | None = None

    @property
    def label(self) -> str:
        """The name on one line, fit to show."""
        is_named = self.named or not self.name.isdecimal()
        return printable(" ".join(self.name.split())) if is_named else f"column {self.name}"

    @property
    def is_bare_numbers(self) -> bool:
        """Whether its values say all that its cells do: no unit, leading zero or 16th digit."""
        is_code = self.padded or self.dated
        if self.kind != "numbers" or self.unit or is_code or self.vector or self.fault:
            return False
        return bool(np.nanmax(np.abs(self.values)) < 1e15)


@dataclass(frozen=True, eq=False)
class Table:
    """Rows and columns, from a sheet or from a numeric array.

    Attributes:
        source: What to call it in messages.
        columns: All of them, in order.
        n_rows: The rows of data, without empty rows, totals and notes.
        sheet: The cells as typed. None for an array.
        positions: Where each row is in the sheet's body, or None if the body is all rows.
        array: The user's array, of which the columns are views.
        notes: What was decided while reading.
        path: The file, and `stamp` its size and time when it was read.
    """

    source: str
    columns: list[Column]
    n_rows: int
    sheet: Sheet | None = None
    positions: Longs | None = None
    array: NDArray[Any] | None = None
    notes: tuple[str, ...] = ()
    path: Path | None = None
    stamp: tuple[int, int] | None = None

    def cells(self, rows: Sequence[int] | Longs) -> list[dict[str, str]]:
        """The cells of some rows as they were typed, by the labels of their columns."""
        if self.sheet is None:
            return [{c.label: str(c.values[row]) for c in self.columns} for row in rows]
        self.require_unchanged()
        wanted = [int(row if self.positions is None else self.positions[row]) for row in rows]
        numbered = self.sheet.body.with_row_index("at")
        found = {
            at: cells
            for at, *cells in numbered.filter(pl.col("at").is_in(wanted)).collect().iter_rows()
        }
        labels = {column.at: column.vector or column.label for column in self.columns}
        return [
            {labels[i]: "" if cell is None else str(cell) for i, cell in enumerate(found[at])}
            for at in wanted
        ]

    def is_whole_array(self, columns: list[Column]) -> bool:
        return self.array is not None and columns == self.columns

    def refuse_as_output(self, path: Path) -> None:
        if self.path and same_file(path, self.path):
            raise InputError(f"{path}: that would overwrite the input. Choose another name.")

    def require_unchanged(self) -> None:
        """A large file is read again for its cells, which must still be those of the fit."""
        if self.path and stamp_of(self.path) != self.stamp:
            raise InputError(f"{self.source}: the file changed after it was read. Start again.")


def stamp_of(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_size, status.st_mtime_ns


def name_key(name: str) -> str:
    """Equal for names that differ only in letter case, spacing, Unicode form, or the apostrophe
    that a text output puts before a name such as +/-."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().removeprefix("'").split())


def check_width(source: str, width: int) -> None:
    if width > MAX_COLUMNS:
        raise InputError(
            f"{source}: {width:,} columns, and the limit is {MAX_COLUMNS:,}. "
            "Save the numbers as a .npy array, which has no limit."
        )
