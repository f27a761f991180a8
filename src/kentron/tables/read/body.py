"""Gathers rows of text into the body of a sheet, and loads a body into memory."""

from collections.abc import Iterable
from itertools import islice, zip_longest

import numpy as np
import polars as pl

from kentron.tables.read.header import Row

BLOCK_CELLS = 2**19
FEWEST_BLOCK_ROWS = 1000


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


def is_padded(text: pl.Expr) -> pl.Expr:
    digits_alone = ~text.str.contains_any([".", ",", "e", "E"])
    return text.str.starts_with("0") & (text.str.len_bytes() > 1) & digits_alone


def plain_columns(head: pl.DataFrame) -> list[str]:
    """Those whose first cells are all as a program writes numbers."""
    text = pl.col(pl.String)
    plain = text.cast(pl.Float64, strict=False).is_not_null() & ~is_padded(text)
    verdicts = head.select((plain | text.is_null()).all() & text.is_not_null().any())
    return [verdict.name for verdict in verdicts if verdict.item()]


def collect(body: pl.LazyFrame, plain: list[str]) -> pl.DataFrame:
    """The plain columns become floats block by block, with NaN for an empty cell.

    Their text is never held. One that has something else further down is read again as text.
    """
    if not plain:
        return body.collect()
    names, height = body.collect_schema().names(), body.select(pl.len()).collect().item()
    text = pl.col(plain)
    number = pl.when(text.is_not_null()).then(text.cast(pl.Float64, strict=False)).otherwise(np.nan)
    floats, others, first = {name: np.empty(height) for name in plain}, [], 0
    for block in body.with_columns(number).collect_batches(chunk_size=block_rows(len(names))):
        for name in list(floats):
            column = block[name]
            if column.has_nulls():
                del floats[name]
            else:
                floats[name][first : first + len(column)] = column.to_numpy()
        others.append(block.drop(plain))
        first += block.height
    mistaken = [name for name in plain if name not in floats]
    numbers = [pl.Series(name, values[:first]) for name, values in floats.items()]
    texts = [*pl.concat(others), *(body.select(mistaken).collect() if mistaken else [])]
    return pl.DataFrame(sorted(numbers + texts, key=lambda column: int(column.name)))
