"""What the user can say about a table. The command and `segment` share these definitions."""

from dataclasses import dataclass
from typing import Literal, get_args

from kentron.options import is_whole
from kentron.tables.errors import InputError

Scale = Literal["auto", "standard", "none"]
DecimalMark = Literal[".", ","]

DEFAULT_KS = range(2, 11)
STANDARD_INPUT = "-"
OUTPUT_TYPES = (".csv", ".tsv", ".txt", ".xlsx", ".parquet", ".npy")


@dataclass(frozen=True, kw_only=True)
class Reading:
    """How to read a file. Each is worked out from the file unless it is given.

    Attributes:
        sheet: The name of the workbook's sheet. By default, the first with many numbers.
        encoding: The text's encoding, if it is not UTF-8, UTF-16, Western or Shift-JIS.
        delimiter: The character between cells, or "tab" or "space".
        decimal: The decimal mark.
        header: Whether the table starts with column names.
        skip: The number of lines to pass over before looking for the table.
        keep_totals: Treat rows that look like totals or notes as data.
        missing: A word or number that stands for a missing value. May be repeated.
    """

    sheet: str | None = None
    encoding: str | None = None
    delimiter: str | None = None
    decimal: DecimalMark | None = None
    header: bool | None = None
    skip: int = 0
    keep_totals: bool = False
    missing: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if not is_whole(self.skip, 0):
            raise InputError(f"--skip must be a whole number from 0, not {self.skip!r}.")
        if self.decimal not in (None, *get_args(DecimalMark)):
            raise InputError(f'--decimal must be "." or ",", not {self.decimal!r}.')
        marks = [self.missing] if isinstance(self.missing, str | int | float) else self.missing
        object.__setattr__(self, "missing", tuple(str(mark).strip() for mark in marks))
