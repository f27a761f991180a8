"""Writes a labelled table as Parquet: the rows of data alone, with numbers as numbers."""

from typing import BinaryIO

import polars as pl

from kentron.tables.table import Column
from kentron.tables.write.labelled import Labelled


def write_parquet(file: BinaryIO, labelled: Labelled) -> None:
    try:
        _frame(labelled).sink_parquet(file)
    except pl.exceptions.ComputeError as error:  # which is how Polars reports a full disk
        raise OSError(str(error).rpartition("IO error: ")[2]) from error


def _frame(labelled: Labelled) -> pl.LazyFrame:
    table, labels = labelled.table, pl.Series(labelled.name, labelled.labels)
    if table.sheet is None:
        return labels.to_frame().lazy()
    body = table.sheet.body
    if table.positions is not None:
        body = body.select(pl.all().gather(table.positions))
    body = body.with_columns(map(_numbers, labelled.number_columns()))
    names = {str(column.at): column.vector or column.name for column in table.columns}
    return body.rename(names).with_columns(labels)


def _numbers(column: Column) -> pl.Series:
    numbers = pl.Series(str(column.at), column.values, nan_to_null=True)
    return numbers.cast(pl.Int64) if (numbers % 1 == 0).all() else numbers
