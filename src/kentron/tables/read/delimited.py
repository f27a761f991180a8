"""Reads CSV, TSV and text with spaces between its cells."""

import csv
import io
import math
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from pathlib import Path

import polars as pl
from charset_normalizer import from_bytes

from kentron.tables.errors import InputError
from kentron.tables.read.body import body_of, text_schema
from kentron.tables.read.dialect import SPACES, Dialect, find_dialect
from kentron.tables.read.header import Row
from kentron.tables.read.layout import HEAD_ROWS, filled_width, find_layout
from kentron.tables.read.spelling import is_number
from kentron.tables.settings import Reading
from kentron.tables.table import Sheet
from kentron.views.text import counted

# With more candidates, short Western files are mistaken for others.
ENCODINGS = ["utf_8", "utf_16", "cp1252", "cp932"]
MOST_CHAOS = 0.2  # charset-normalizer's own limit on how garbled a text may look
ENCODING_CURE = "Name it with --encoding, as in --encoding cp1251, or save the file as UTF-8."
HEAD_BYTES = 2**21
BOM = "\ufeff"


class _QuoteError(InputError):
    pass


def read_delimited(source: str, data: bytes, reading: Reading) -> Sheet:
    """Python's reader copes with any encoding and line end, and can say where a fault is."""
    encoding = reading.encoding or _encoding_of(source, data)
    head = list(islice(_lines(source, data, encoding), reading.skip + HEAD_ROWS))
    dialect = find_dialect(source, head[reading.skip :], reading.delimiter)
    try:
        sheet = _split(source, _lines(source, data, encoding), dialect, reading)
    except _QuoteError:
        if dialect.delimiter != "\t":
            raise
        dialect = replace(dialect, quotes=False)  # in most TSV, a quotation mark is just text
        sheet = _split(source, _lines(source, data, encoding), dialect, reading)
    if not reading.encoding and not encoding.startswith("utf"):
        sheet = replace(sheet, notes=(f"Read the text as {encoding} (--encoding).", *sheet.notes))
    return _with_dialect(sheet, dialect, head)


def scan_delimited(source: str, path: Path, reading: Reading) -> Sheet | None:
    """A large file, left on disk for Polars, or None if its start shows that Polars can't.

    Reading the body raises a PolarsError if the file is irregular further on.
    """
    with path.open("rb") as file:
        start = file.read(HEAD_BYTES)
    if len(start) < HEAD_BYTES or reading.encoding:
        return None
    with suppress(UnicodeDecodeError, InputError):  # the whole file may tell another story
        text = start[: start.rfind(b"\n") + 1].decode("utf-8-sig")
        head = list(islice(io.StringIO(text, newline=""), reading.skip + HEAD_ROWS))
        dialect = find_dialect(source, head[reading.skip :], reading.delimiter)
        if dialect.padded or not all(line.endswith("\n") for line in head):
            return None
        reader = dialect.split(head)
        numbered = [(reader.line_num, row) for row in reader]
        rows = [row for _, row in numbered]
        layout = find_layout(source, rows, reading)
        scan = partial(
            pl.scan_csv,
            path.absolute(),
            glob=False,
            has_header=False,
            separator=dialect.delimiter,
            skip_lines=numbered[layout.start - 1][0] if layout.start else 0,
        )
        sheet = layout.sheet(source, rows, scan(schema=text_schema(layout.width)))
        return _with_dialect(replace(sheet, scan=scan), dialect, head)
    return None


def _with_dialect(sheet: Sheet, dialect: Dialect, head: list[str]) -> Sheet:
    tabbed = dialect.delimiter == SPACES and "\t" in head[len(head) // 2]
    return replace(
        sheet,
        delimiter="\t" if tabbed else dialect.delimiter,
        line_end="\r\n" if head[0].endswith("\r\n") else "\n",
    )


def _encoding_of(source: str, data: bytes) -> str:
    """Valid UTF-8 wins however odd it looks: symbols in a table often do."""
    matches = from_bytes(data, cp_isolation=ENCODINGS, threshold=math.inf)
    match = max(matches, key=lambda match: "utf_8" in match.could_be_from_charset, default=None)
    if match is None or (match.chaos > MOST_CHAOS and not match.encoding.startswith("utf")):
        raise InputError(f"{source}: it is not a table, or its encoding is rare. {ENCODING_CURE}")
    return match.encoding


def _lines(source: str, data: bytes, encoding: str) -> Iterator[str]:
    try:
        lines = io.TextIOWrapper(io.BytesIO(data), encoding, newline="")
        yield next(lines, "").removeprefix(BOM)
        yield from lines
    except UnicodeError, LookupError:
        raise InputError(f"{source}: its encoding is not {encoding}. {ENCODING_CURE}") from None


def _split(source: str, lines: Iterator[str], dialect: Dialect, reading: Reading) -> Sheet:
    records = _records(source, dialect, lines)
    first = list(islice(records, reading.skip + HEAD_ROWS))
    rows = [row for _, row in first]
    layout = find_layout(source, rows, reading)
    rest = _checked(source, chain(first[layout.start :], records), layout.width, dialect)
    return layout.sheet(source, rows, body_of(rest, layout.width))


def _records(source: str, dialect: Dialect, lines: Iterable[str]) -> Iterator[tuple[int, Row]]:
    """Each row, with the line on which it starts."""
    reader, line = dialect.split(lines, strict=True), 1
    try:
        for row in reader:
            yield line, row
            line = reader.line_num + 1
    except csv.Error:
        raise _QuoteError(
            f"{source}, line {line}: a quotation mark is not closed, or text follows it. "
            "Correct it, or save the file again as CSV."
        ) from None


def _checked(
    source: str, records: Iterable[tuple[int, Row]], width: int, dialect: Dialect
) -> Iterator[Row]:
    """Refuses a row whose cells would land in the wrong columns. A remark becomes one cell."""
    spaced = dialect.delimiter == SPACES
    for line, row in records:
        if (len(row) > width and filled_width(row) > width) or (spaced and 0 < len(row) < width):
            if not row[0].startswith("#") and any(map(is_number, row)):
                raise InputError(
                    f"{source}, line {line}: {counted(len(row), 'cell')}, but the table has "
                    f"{counted(width, 'column')}. Correct the line, or pass --delimiter or --skip."
                )
            row = [dialect.delimiter.join(row)]
        yield row
