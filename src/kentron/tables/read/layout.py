"""Finds where the table starts among the first rows of a sheet."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import pairwise

import polars as pl

from kentron.tables.errors import InputError, quoted
from kentron.tables.read.spelling import is_gap, is_number
from kentron.tables.settings import Reading
from kentron.tables.table import Sheet, check_width
from kentron.views.text import counted

HEAD_ROWS = 200
LOOKED_AT_COLUMNS = 100
LONGEST_PREAMBLE = 30  # rows of "Exported:, 2024" and the like, before an empty row
YEARS = range(1800, 2200)
_UNITS = re.compile(r"[(\[].*[)\]]|in .*|[^A-Z0-9]{1,2}|USD|EUR|years?|units?|count")

Row = list[str]


@dataclass(frozen=True)
class Layout:
    """The body starts at row `start`. Its columns are named in `header`, from row `header_at`."""

    start: int
    width: int
    header: Row | None
    header_at: int | None

    def sheet(self, source: str, rows: list[Row], body: pl.LazyFrame) -> Sheet:
        above = rows[: self.start]
        notes = _notes(above, self.header_at)
        return Sheet(source, self.header, body, above, self.header_at, notes=notes)


@dataclass(frozen=True)
class _Content:
    """Which cells of a row hold what."""

    at: int
    numbers: set[int]
    words: set[int]

    @classmethod
    def of(cls, at: int, row: Row) -> "_Content":
        filled = {i for i, cell in enumerate(row[:LOOKED_AT_COLUMNS]) if not is_gap(cell)}
        numbers = {i for i in filled if is_number(row[i])}
        return cls(at, numbers, filled - numbers)


def find_layout(source: str, rows: list[Row], reading: Reading) -> Layout:
    contents = [
        _Content.of(at, row)
        for at, row in enumerate(rows)
        if at >= reading.skip and filled_width(row) and not is_comment(row)
    ]
    if not contents:
        raise InputError(f"{source}: it is empty. A table needs a line for each row of numbers.")
    header_at, start = None, contents[0].at
    if reading.header is not False:
        header_at, start = _find_header(source, rows, contents, reading.header)
    below = [rows[content.at] for content in contents if content.at >= start]
    if not below:
        raise InputError(f"{source}: a header with no rows below it. Add rows of numbers.")

    width = Counter(map(len, below)).most_common(1)[0][0]
    header = None
    if header_at is None:
        width = max(width, len(below[0]))
    else:
        header = _fitted(rows[header_at], below, width)
        width = len(header)
    check_width(source, width)
    return Layout(start, width, header, header_at)


def filled_width(row: Row) -> int:
    return next((at + 1 for at in reversed(range(len(row))) if row[at].strip()), 0)


def is_comment(row: Row) -> bool:
    return bool(row) and row[0].startswith(("# ", "##", "```")) and filled_width(row) == 1


def _find_header(
    source: str, rows: list[Row], contents: list[_Content], certain: bool | None
) -> tuple[int | None, int]:
    """The row of names, if there is one, and the first row of the body."""
    lower = contents[len(contents) // 2 :]
    numbers = Counter(at for content in lower for at in content.numbers)
    words = Counter(at for content in lower for at in content.words)
    numeric = {at for at, count in numbers.items() if count >= words[at]}
    if not numeric:
        return contents[0].at, contents[0].at + 1
    typical = sorted(len(content.numbers | content.words) for content in lower)[len(lower) // 2]

    def is_full(content: _Content) -> bool:
        filled = len(content.numbers | content.words)
        return 2 * filled > typical or content.at == contents[-1].at

    def is_names(content: _Content) -> bool:
        return is_full(content) and len(content.words & numeric) > len(content.numbers & numeric)

    def is_data(content: _Content) -> bool:
        return is_full(content) and bool(content.numbers & numeric) and not is_names(content)

    preamble = contents[: min(LONGEST_PREAMBLE, len(contents) // 2 + 1)]
    for count, (before, after) in enumerate(pairwise(preamble), 1):
        gap_then_names = after.at > before.at + 1 and is_names(after)
        if gap_then_names and all(rows[after.at] != rows[c.at] for c in preamble[:count]):
            contents = contents[count:]
            break

    first = next(filter(is_data, contents), contents[-1])
    names = [content.at for content in contents if content.at < first.at and is_names(content)]
    outranks_names = not names or _counts_from_year(rows[first.at], first)
    if outranks_names and _has_numbers_for_names(rows[first.at], rows[first.at + 1 :], first):
        return first.at, first.at + 1
    if names:
        return max(names, key=lambda at: _merit(rows[at], at)), _after(rows, contents, names[-1])
    if certain:
        return first.at, first.at + 1
    if first.words & numeric or _could_count_columns(rows[first.at]):
        raise InputError(
            f"{source}, line {first.at + 1}: {quoted(', '.join(rows[first.at]))} could be column "
            "names or a row of data. Pass --header or --no-header."
        )
    sparse = (content for content in contents if content.numbers and 0 not in content.words)
    return None, min(first.at, next(sparse, first).at)


def _after(rows: list[Row], contents: list[_Content], last_names: int) -> int:
    """A sparse row of units or a rule below the names belongs to them."""
    for content in contents:
        if content.at > last_names:
            cells = [rows[content.at][at].strip() for at in content.words]
            if content.numbers or not all(map(_UNITS.fullmatch, cells)):
                return content.at
    return last_names + 1


def _merit(row: Row, at: int) -> tuple[bool, int, int]:
    """Of several header rows, the one that tells the columns apart best, and then the lowest."""
    cells = [cell.strip() for cell in row if cell.strip()]
    units = sum(bool(_UNITS.fullmatch(cell)) for cell in cells)
    return 2 * units < len(cells), len(set(cells)), at


def _whole_numbers(row: Row, content: _Content) -> list[int]:
    cells = [row[at].strip() for at in sorted(content.numbers)]
    return [int(cell) for cell in cells] if all(map(str.isdecimal, cells)) else []


def _counts_from_year(row: Row, content: _Content) -> bool:
    numbers = _whole_numbers(row, content)
    in_order = numbers in (sorted(set(numbers)), sorted(set(numbers), reverse=True))
    return len(numbers) > 1 and in_order and all(number in YEARS for number in numbers)


def _has_numbers_for_names(row: Row, below: list[Row], content: _Content) -> bool:
    """Years, wavelengths or pandas' 0, 1, 2, above rows that are nothing of the kind."""
    following = next((other for other in below if filled_width(other)), None)
    if following is None:
        return False
    other = _Content.of(0, following)
    if _counts_from_year(row, content):
        return not any(number in YEARS for number in _whole_numbers(following, other))
    numbers = _whole_numbers(row, content)
    steps = {second - first for first, second in pairwise(numbers)}
    if len(steps) != 1 or 0 in steps:
        return False
    # A chance run is likely only among small whole numbers.
    long_run = len(numbers) >= 8 and not _could_count_columns(following)
    return long_run or (numbers[:2] == [0, 1] and not _whole_numbers(following, other))


def _could_count_columns(row: Row) -> bool:
    return len(row) > 1 and row == [str(at) for at in range(len(row))]


def _fitted(header: Row, below: list[Row], width: int) -> Row:
    """The header, with an empty name for each column that has none."""
    if header[0].strip() == "#" and len(header) == width + 1:  # numpy.savetxt
        return header[1:]
    used = max(map(filled_width, below[:5]))
    if len(header) == width - 1 == used - 1:
        firsts = [row[0] for row in below]
        counts = firsts == [str(at + 1) for at in range(len(firsts))]
        if counts or (len(set(firsts)) == len(firsts) and not any(map(is_number, firsts))):
            return ["", *header]  # R gives its row names no header cell
    return header


def _notes(above: list[Row], header_at: int | None) -> tuple[str, ...]:
    passed = [row for at, row in enumerate(above) if at != header_at and filled_width(row)]
    notes = []
    if header_at is None:
        notes.append("No header: the columns are named by position (--header if it has one).")
    if passed:
        names = "" if header_at is None else f"The names are on line {header_at + 1}. "
        first = quoted(", ".join(cell for cell in passed[0] if cell))
        notes.append(f"{names}Passed over {counted(len(passed), 'line')} at the top: {first}.")
    return tuple(notes)
