"""Works out how the lines of a text file divide into cells."""

import csv
import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from kentron.tables.errors import InputError
from kentron.tables.read.header import LOOKED_AT_COLUMNS
from kentron.tables.read.layout import filled_width, usual_width
from kentron.tables.read.spelling import is_number

if TYPE_CHECKING:
    from _csv import Reader

SPACES = " "  # any run of spaces and tabs
DELIMITERS = [",", ";", "\t", "|", SPACES]
NAMED_DELIMITERS = {"tab": "\t", "\\t": "\t", "space": SPACES}
LONGEST_CELL = 2**27


@dataclass(frozen=True)
class Dialect:
    delimiter: str
    padded: bool  # spaces after the delimiter are not part of the cell
    quotes: bool = True

    def split(self, lines: Iterable[str], strict: bool = False) -> Reader:
        if self.delimiter == SPACES:
            lines = (line.replace("\t", " ").strip() for line in lines)
        return csv.reader(
            lines,
            delimiter=self.delimiter,
            skipinitialspace=self.padded,
            quoting=csv.QUOTE_MINIMAL if self.quotes else csv.QUOTE_NONE,
            strict=strict,
        )


class _Merit(NamedTuple):
    """In the order of importance."""

    has_numbers: bool = False
    fits_header: bool = False
    covered: int = 0  # characters in the numbers of rows of the usual width
    divides: bool = False


def find_dialect(source: str, lines: list[str], given: str | None) -> Dialect:
    csv.field_size_limit(LONGEST_CELL)
    delimiters = DELIMITERS if given is None else [NAMED_DELIMITERS.get(given, given)]
    if len(delimiters[0].encode()) != 1 or delimiters[0] in '"\r\n':
        raise InputError('--delimiter must be one ASCII character, "tab" or "space".')
    text = "".join(lines)
    dialects = [Dialect(mark, mark == SPACES or _pads_quotes(text, mark)) for mark in delimiters]
    merits = {dialect: _merit(dialect, lines) for dialect in dialects}
    best = max(dialects, key=merits.__getitem__)
    commas = merits[dialects[0]]
    if commas.divides and not merits[best].divides and commas.covered >= merits[best].covered:
        raise InputError(
            f"{source}: it could be one column with decimal commas, or two below a title. "
            'Pass --delimiter ";" for one, or --delimiter , for two.'
        )
    return best


def _pads_quotes(text: str, delimiter: str) -> bool:
    """Whether a quoted cell follows a space, as in `1, "a, b"`, and is not the end of `"a, "`."""
    mark = re.escape(delimiter)
    return bool(re.search(rf'{mark} +"[^"\r\n{mark}]', text))


def _merit(dialect: Dialect, lines: list[str]) -> _Merit:
    """The right delimiter leaves numbers whole, in rows that are as wide as their header."""
    rows = [row for row in dialect.split(lines) if filled_width(row)]
    if not rows:
        return _Merit()
    width = usual_width(rows[len(rows) // 2 :])
    numbers = [[cell for cell in row[:LOOKED_AT_COLUMNS] if is_number(cell)] for row in rows]
    fitting = [cells for cells, row in zip(numbers, rows, strict=True) if len(row) == width]
    covered = sum(len(cell.strip()) + 1 for cells in fitting for cell in cells)
    if width == 1 and dialect.delimiter != ",":  # 1,5 is one number only if no line says otherwise
        covered *= not any("," in row[0] for row, own in zip(rows, numbers, strict=True) if not own)
    first = next((at for at, row in enumerate(rows) if numbers[at] and len(row) == width), 0)
    headed = first == 0 or any(len(row) == width for row in rows[:first][-3:])
    divides = width > 1 and (covered > 0 or dialect.delimiter != SPACES)
    return _Merit(covered > 0, headed, covered, divides)
