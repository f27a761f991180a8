"""Gathers rows of text into the body of a sheet."""

from collections.abc import Iterable
from itertools import islice, zip_longest

import polars as pl

from kentron.tables.read.layout import Row

BLOCK_CELLS = 2**20


def text_schema(width: int) -> dict[str, type[pl.String]]:
    return {str(at): pl.String for at in range(width)}


def body_of(rows: Iterable[Row], width: int) -> pl.LazyFrame:
    """Short rows are padded, and empty cells are null."""
    schema, remaining = text_schema(width), iter(rows)
    blocks = [pl.DataFrame(schema=schema)]
    while block := list(islice(remaining, BLOCK_CELLS // width + 1)):
        columns = islice(zip_longest([""] * width, *block, fillvalue=""), width)
        cells = dict(zip(schema, (column[1:] for column in columns), strict=True))
        blocks.append(pl.DataFrame(cells, schema))
    return pl.concat(blocks).select(pl.when(pl.all() != "").then(pl.all())).lazy()
