"""Finds where the table lies among the first rows of a sheet."""

from collections import Counter
from dataclasses import dataclass

import polars as pl

from kentron.tables.errors import InputError, quoted
from kentron.tables.read.header import Line, Row, find_header, first_table
from kentron.tables.read.spelling import is_number
from kentron.tables.settings import Reading
from kentron.tables.table import Sheet, check_width
from kentron.views.text import counted

HEAD_ROWS = 200


@dataclass(frozen=True)
class Layout:
    """The body starts at row `start`. Its columns are named in `header`, from row `header_at`."""

    start: int
    width: int
    header: Row | None
    header_at: int | None

    def sheet(self, source: str, rows: list[Row], body: pl.LazyFrame) -> Sheet:
        above = rows[: self.start]
        return Sheet(source, self.header, body, above, self.header_at, notes=self._notes(above))

    def _notes(self, above: list[Row]) -> tuple[str, ...]:
        notes = []
        passed = [row for at, row in enumerate(above) if at != self.header_at and filled_width(row)]
        if self.header is None or self.header_at is None:
            notes.append("Found no header, so the columns are named by position (--header).")
        elif passed or 2 * sum(map(is_number, self.header)) > self.width:
            notes.append(f"Took the names from line {self.header_at + 1} (--skip, --no-header).")
        if passed:
            first = quoted(", ".join(cell for cell in passed[0] if cell))
            notes.append(f"Passed over {counted(len(passed), 'line')} above the data: {first}.")
        return tuple(notes)


def find_layout(source: str, rows: list[Row], reading: Reading) -> Layout:
    lines = [
        Line.of(at, row)
        for at, row in enumerate(rows)
        if at >= reading.skip and filled_width(row) and not _is_comment(row)
    ]
    if not lines:
        raise InputError(f"{source}: it is empty. A table needs a line for each row of numbers.")
    lines = first_table(lines)
    names, start = None, lines[0].at
    if reading.header is not False:
        names, start = find_header(source, lines, certain=bool(reading.header))
    below = [rows[line.at] for line in lines if line.at >= start]
    if not below:
        raise InputError(f"{source}: a header with no rows below it. Add rows of numbers.")

    width = usual_width(below)
    if names is None:
        layout = Layout(start, max(width, len(below[0])), None, None)
    else:
        header = _fitted(rows[names.at], below, width)
        layout = Layout(start, len(header), header, names.at)
    check_width(source, layout.width)
    return layout


def filled_width(row: Row) -> int:
    return next((at + 1 for at in reversed(range(len(row))) if row[at].strip()), 0)


def usual_width(rows: list[Row]) -> int:
    return Counter(map(len, rows)).most_common(1)[0][0]


def _is_comment(row: Row) -> bool:
    return row[0].startswith(("# ", "##", "```")) and filled_width(row) == 1


def _fitted(header: Row, below: list[Row], width: int) -> Row:
    """Mends the headers that numpy.savetxt and R's write.table write."""
    if header[0] == "#" and len(header) == width + 1:
        return header[1:]
    if len(header) + 1 == width == max(map(filled_width, below)):
        firsts = [row[0] for row in below]
        counts = firsts == [str(at + 1) for at in range(len(firsts))]
        if counts or (len(set(firsts)) == len(firsts) and not any(map(is_number, firsts))):
            return ["", *header]
    return header
