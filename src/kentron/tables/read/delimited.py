"""Reads CSV, TSV and text with spaces between its cells."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING

import polars as pl
from charset_normalizer import from_bytes

from kentron.tables.errors import InputError
from kentron.tables.read.body import body_of, text_schema
from kentron.tables.read.layout import (
    HEAD_ROWS,
    LOOKED_AT_COLUMNS,
    Layout,
    Row,
    filled_width,
    find_layout,
)
from kentron.tables.read.spelling import is_number
from kentron.tables.settings import Reading
from kentron.tables.table import Sheet
from kentron.views.text import counted

if TYPE_CHECKING:
    from _csv import Reader

# With more candidates, short Western and UTF-8 files are mistaken for others.
ENCODINGS = ["utf_8", "utf_16", "cp1252", "cp932"]
SPACES = " "  # any run of spaces and tabs
DELIMITERS = [",", ";", "\t", "|", SPACES]
NAMED_DELIMITERS = {"tab": "\t", "\\t": "\t", "space": SPACES}
HEAD_BYTES = 2**21
LONGEST_CELL = 2**27
BOM = "\ufeff"


@dataclass(frozen=True)
class _Dialect:
    delimiter: str
    padded: bool  # spaces after the delimiter are not part of the cell

    def split(self, lines: Iterable[str], strict: bool) -> "Reader":
        if self.delimiter == SPACES:
            lines = (line.replace("\t", " ").strip() for line in lines)
        return csv.reader(
            lines, delimiter=self.delimiter, skipinitialspace=self.padded, strict=strict
        )


def read_delimited(source: str, data: bytes, reading: Reading) -> Sheet:
    """Python's reader copes with any encoding and line end, and can say where a fault is."""
    lines = _lines(source, data, reading.encoding)
    head = list(islice(lines, reading.skip + HEAD_ROWS))
    dialect = _dialect(head[reading.skip :], reading)
    records = _records(source, dialect, chain(head, lines))
    first = list(islice(records, reading.skip + HEAD_ROWS))
    rows = [row for _, row in first]
    layout = find_layout(source, rows, reading)
    rest = chain(first[layout.start :], records)
    body = body_of(_checked(source, rest, layout, dialect), layout.width)
    return _sheet(source, head, rows, layout, dialect, body)


def scan_delimited(source: str, path: Path, reading: Reading) -> Sheet | None:
    """A large file, left on disk for Polars, or None if its start shows that Polars can't.

    Reading the body raises a PolarsError if the file is irregular further on.
    """
    with path.open("rb") as file:
        start = file.read(HEAD_BYTES)
    if len(start) < HEAD_BYTES or reading.encoding:
        return None
    with suppress(UnicodeDecodeError, InputError):  # the whole file may tell another story
        text = start.rpartition(b"\n")[0].decode("utf-8-sig")
        head = list(islice(io.StringIO(text, newline=""), reading.skip + HEAD_ROWS))
        dialect = _dialect(head[reading.skip :], reading)
        reader = dialect.split(head, strict=False)
        numbered = [(reader.line_num, row) for row in reader]
        rows = [row for _, row in numbered]
        layout = find_layout(source, rows, reading)
        if dialect.padded or not all(line.endswith("\n") for line in head):
            return None
        body = pl.scan_csv(
            path.absolute(),
            glob=False,
            has_header=False,
            separator=dialect.delimiter,
            skip_lines=numbered[layout.start - 1][0] if layout.start else 0,
            schema=text_schema(layout.width),
        )
        return _sheet(source, head, rows, layout, dialect, body)
    return None


def _sheet(
    source: str,
    head: list[str],
    rows: list[Row],
    layout: Layout,
    dialect: _Dialect,
    body: pl.LazyFrame,
) -> Sheet:
    sheet = layout.sheet(source, rows, body)
    tabbed = dialect.delimiter == SPACES and "\t" in head[-1]
    return replace(
        sheet,
        delimiter="\t" if tabbed else dialect.delimiter,
        line_end="\r\n" if head[0].endswith("\r\n") else "\n",
    )


def _lines(source: str, data: bytes, encoding: str | None) -> Iterator[str]:
    if encoding is None and (match := from_bytes(data, cp_isolation=ENCODINGS).best()) is not None:
        encoding = match.encoding
    cure = "Name it with --encoding, such as --encoding cp1251, or save the file as UTF-8."
    if encoding is None:
        raise InputError(f"{source}: it is not a table, or its encoding is unusual. {cure}")
    try:
        lines = io.TextIOWrapper(io.BytesIO(data), encoding, newline="")
        yield next(lines, "").removeprefix(BOM)
        yield from lines
    except (UnicodeError, LookupError):
        raise InputError(f"{source}: its encoding is not {encoding}. {cure}") from None


def _dialect(lines: list[str], reading: Reading) -> _Dialect:
    csv.field_size_limit(LONGEST_CELL)
    delimiters = DELIMITERS
    if reading.delimiter is not None:
        delimiters = [NAMED_DELIMITERS.get(reading.delimiter, reading.delimiter)]
        if len(delimiters[0].encode()) != 1 or delimiters[0] in '"\r\n':
            raise InputError('--delimiter must be one ASCII character, "tab" or "space".')
    text = "".join(lines)
    dialects = [
        _Dialect(delimiter, delimiter == SPACES or _pads_quotes(text, delimiter))
        for delimiter in delimiters
    ]
    return max(dialects, key=lambda dialect: _merit(dialect, lines))


def _pads_quotes(text: str, delimiter: str) -> bool:
    """Whether a quoted cell follows a space, as in `1, "a, b"`, and is not the end of `"a, "`."""
    mark = re.escape(delimiter)
    return bool(re.search(rf'{mark} +"[^"\r\n{mark}]', text))


def _merit(dialect: _Dialect, lines: list[str]) -> tuple[bool, bool, int, int]:
    """The right delimiter frees whole numbers, in rows that are as wide as their header."""
    rows = [row for row in dialect.split(lines, strict=False) if filled_width(row)]
    if not rows:
        return False, False, 0, 0
    width = Counter(map(len, rows[len(rows) // 2 :])).most_common(1)[0][0]
    looked_at = [row[:LOOKED_AT_COLUMNS] if len(row) == width else [] for row in rows]
    digits = [sum(len(cell.strip()) + 1 for cell in row if is_number(cell)) for row in looked_at]
    first = next((at for at, count in enumerate(digits) if count), 0)
    headed = first == 0 or len(rows[first - 1]) == width
    return any(digits), headed, sum(digits), width


def _records(source: str, dialect: _Dialect, lines: Iterable[str]) -> Iterator[tuple[int, Row]]:
    """Each row, with the line on which it starts."""
    reader, line = dialect.split(lines, strict=True), 1
    try:
        for row in reader:
            yield line, row
            line = reader.line_num + 1
    except csv.Error:
        raise InputError(
            f"{source}, line {line}: a quotation mark is not closed, or text follows it. "
            "Correct it, or save the file again as CSV."
        ) from None


def _checked(
    source: str, records: Iterable[tuple[int, Row]], layout: Layout, dialect: _Dialect
) -> Iterator[Row]:
    """Refuses a row whose cells would land in the wrong columns."""
    width, spaced = layout.width, dialect.delimiter == SPACES
    for line, row in records:
        if (len(row) > width and filled_width(row) > width) or (spaced and 0 < len(row) < width):
            if not _is_remark(row):
                raise InputError(
                    f"{source}, line {line}: {counted(len(row), 'cell')}, but the table has "
                    f"{counted(width, 'column')}. Correct the line, or pass --delimiter or --skip."
                )
            row = [dialect.delimiter.join(row)]
        yield row


def _is_remark(row: Row) -> bool:
    return row[0].startswith("#") or not any(map(is_number, row))
