"""Writes a labelled table as delimited text that is safe to open in a spreadsheet."""

import csv
import io
from typing import BinaryIO

import polars as pl

from kentron.tables.read.spelling import NUMBER
from kentron.tables.write.labelled import Labelled
from kentron.views.text import counted

FORMULA = r"^\s*[=+\-@]"
HARMLESS = rf"{NUMBER}|^\s*(?:[-+]*|-?(?i:inf|nan))\s*$"


def write_text(file: BinaryIO, labelled: Labelled, suffix: str) -> list[str]:
    delimiter, line_end = labelled.sheet.delimiter or ",", labelled.sheet.line_end
    if suffix == ".tsv":
        delimiter = "\t"
    elif suffix == ".csv" and delimiter == " ":
        delimiter = ","
    plain = {str(column.at) for column in labelled.table.columns if column.plain}
    texts = [str(at) for at in range(labelled.width) if str(at) not in plain]

    top, guarded = io.StringIO(), 0
    writer = csv.writer(top, delimiter=delimiter, lineterminator=line_end)
    for row in labelled.above():
        cells, count = _guard(pl.Series("cell", row, pl.String).to_frame(), ["cell"])
        writer.writerow(cells.to_series())
        guarded += count
    file.write(top.getvalue().encode("utf-8-sig" if _needs_mark(labelled, top, texts) else "ascii"))

    for block in labelled.blocks():
        cells, count = _guard(as_text(labelled.filled(block)), texts)
        cells.write_csv(file, include_header=False, separator=delimiter, line_terminator=line_end)
        guarded += count
    note = f"Put an apostrophe before {counted(guarded, 'cell')} that would run as a formula."
    return [note] if guarded else []


def _guard(cells: pl.DataFrame, names: list[str]) -> tuple[pl.DataFrame, int]:
    guarded = 0
    for name in names:
        column = cells[name]
        if column.dtype != pl.String:
            continue
        runs = column.str.contains(FORMULA) & ~column.str.contains(HARMLESS)
        if runs.any():
            cells = cells.with_columns(("'" + column).zip_with(runs, column).alias(name))
            guarded += int(runs.sum())
    return cells, guarded


def _needs_mark(labelled: Labelled, top: io.StringIO, texts: list[str]) -> bool:
    """Without a byte-order mark, Excel garbles UTF-8, and takes a leading "ID" for SYLK."""
    if not top.getvalue().isascii() or top.getvalue().startswith("ID"):
        return True
    schema = labelled.sheet.body.collect_schema()
    worded = [name for name in texts if schema[name] in (pl.String, pl.Categorical, pl.Enum)]
    if not worded:
        return False
    text = pl.col(worded).cast(pl.String)
    beyond_ascii = labelled.sheet.body.select((text.str.len_bytes() > text.str.len_chars()).any())
    return any(beyond_ascii.collect(engine="streaming").row(0))


def as_text(block: pl.DataFrame) -> pl.DataFrame:
    """Spells out the cells that are not numbers, truths or dates."""
    for name, dtype in block.schema.items():
        column = pl.col(name)
        if isinstance(dtype, pl.List | pl.Array) and not dtype.inner.is_nested():
            items = column.cast(pl.List(pl.String)).list.join(", ")
            block = block.with_columns(pl.format("[{}]", items).alias(name))
        elif dtype in (pl.Categorical, pl.Enum, pl.Null):
            block = block.with_columns(column.cast(pl.String))
        elif dtype.is_nested() or dtype in (pl.Binary, pl.Duration, pl.Object):
            cells = [None if cell is None else str(cell) for cell in block[name].to_list()]
            block = block.with_columns(pl.Series(name, cells, pl.String))
    return block
