"""Gathers rows of text into the body of a sheet, and loads a body into memory."""

from collections.abc import Iterable
from contextlib import suppress
from itertools import islice, zip_longest
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from kentron.tables.read.header import Row
from kentron.tables.read.numbers import are_dotted_dates, is_padded, plain_numbers
from kentron.tables.read.spelling import SHORT_DATE
from kentron.tables.settings import DecimalMark
from kentron.tables.table import Sheet

BLOCK_CELLS = 2**19
FEWEST_BLOCK_ROWS = 1000
COMMON_GAPS = ["NA", "N/A", "n/a", "#N/A", "NULL", "null", "None", "\\N", "?", ".", "-"]


def block_rows(width: int) -> int:
    return max(BLOCK_CELLS // (width + 1), FEWEST_BLOCK_ROWS)


def text_schema(width: int) -> dict[str, type[pl.String]]:
    return {str(at): pl.String for at in range(width)}


def body_of(rows: Iterable[Row], width: int) -> pl.LazyFrame:
    """Short rows are padded, and empty cells are null."""
    schema, remaining = text_schema(width), iter(rows)
    blocks = [pl.DataFrame(schema=schema)]
    while block := list(islice(remaining, block_rows(width))):
        columns = islice(zip_longest([""] * width, *block, fillvalue=""), width)
        cells = dict(zip(schema, (column[1:] for column in columns), strict=True))
        blocks.append(pl.DataFrame(cells, schema))
    return pl.concat(blocks).select(pl.when(pl.all() != "").then(pl.all())).lazy()


class Loaded(NamedTuple):
    """Plain columns are floats. `marked` says which rows spell out a gap in one, as "NA" does."""

    cells: pl.DataFrame
    marked: NDArray[np.bool_]


def spelled(cell: str | float | None) -> str:
    """A loaded cell as text again."""
    if isinstance(cell, float):
        return "" if np.isnan(cell) else f"{cell:.15g}"
    return cell or ""


def load(sheet: Sheet, head: pl.DataFrame, decimal: DecimalMark | None) -> Loaded:
    """Columns that start with plain numbers become floats block by block, so that their text is
    never held. One that has something else further down is read again as text."""
    body, marks = sheet.body, _gap_marks(head)
    if decimal is None or not (plain := _plain_columns(head, decimal, marks)):
        cells = body.collect()
        return Loaded(cells, np.zeros(cells.height, bool))
    if sheet.scan and decimal == "." and not marks:
        with suppress(pl.exceptions.ComputeError):  # parsing as it splits is twice as fast
            typed = sheet.scan(schema=text_schema(head.width) | dict.fromkeys(plain, pl.Float64))
            marked = pl.any_horizontal(pl.col(plain).is_nan()).fill_null(False)
            converted = typed.with_columns(pl.col(plain).fill_null(np.nan), marked=marked)
            return _gather(body, converted, plain)
    number = _number(pl.col(plain), decimal, marks)
    marked = pl.any_horizontal(pl.col(plain).is_not_null() & number.is_nan()).fill_null(False)
    return _gather(body, body.with_columns(number, marked=marked), plain)


def _gather(body: pl.LazyFrame, converted: pl.LazyFrame, plain: list[str]) -> Loaded:
    height = body.select(pl.len()).collect().item()
    floats = {name: np.empty(height) for name in plain}
    others, first, is_plain = [], 0, set(plain)
    for block in converted.collect_batches(chunk_size=block_rows(len(body.collect_schema()))):
        for name in list(floats):
            if block[name].has_nulls():
                del floats[name]
            else:
                floats[name][first : first + block.height] = block[name].to_numpy()
        others.append(pl.DataFrame([column for column in block if column.name not in is_plain]))
        first += block.height

    *columns, marked_rows = pl.concat(others)
    columns += [pl.Series(name, values[:first]) for name, values in floats.items()]
    if mistaken := [name for name in plain if name not in floats]:
        columns += body.select(mistaken).collect().get_columns()
    columns.sort(key=lambda column: int(column.name))
    return Loaded(pl.DataFrame(columns), marked_rows.to_numpy())


def _gap_marks(head: pl.DataFrame) -> list[str]:
    texts = [column for column in head if column.dtype == pl.String]
    if not texts:
        return []
    cells = pl.concat(texts)
    return cells.filter(cells.is_in(COMMON_GAPS)).unique().to_list()


def _number(text: pl.Expr, decimal: DecimalMark, marks: list[str]) -> pl.Expr:
    """NaN for a gap, and null for a cell that is not a plain number."""
    is_filled = text.is_not_null() & ~text.is_in(marks) if marks else text.is_not_null()
    return pl.when(is_filled).then(plain_numbers(text, decimal)).otherwise(np.nan)


def _plain_columns(head: pl.DataFrame, decimal: DecimalMark, marks: list[str]) -> list[str]:
    text = pl.col(pl.String)
    number = _number(text, decimal, marks)
    is_plain = number.is_not_null().all() & number.is_not_nan().any() & ~is_padded(text).any()
    is_plain &= ~text.str.contains(SHORT_DATE).any()
    plain = (verdict.name for verdict in head.select(is_plain) if verdict.item())
    return [name for name in plain if not are_dotted_dates(head[name])]
