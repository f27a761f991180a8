"""A table's rows as they were typed, with one more cell in each."""

from collections.abc import Iterator
from itertools import chain, count

import polars as pl

from kentron.kernels.arrays import Ints
from kentron.tables.errors import quoted
from kentron.tables.read.body import block_rows
from kentron.tables.read.numbers import is_padded
from kentron.tables.read.rows import is_empty
from kentron.tables.table import Column, Sheet, Table, name_key

NAME = "cluster"
LABEL = "label"  # the column of a block that holds the clusters; the others are "0", "1", ...


class Labelled:
    """For an array, the rows have no cells but their labels."""

    def __init__(self, table: Table, labels: Ints) -> None:
        self.table, self.labels = table, labels
        self.sheet = table.sheet or Sheet(table.source, None, pl.LazyFrame())
        self.width = len(self.sheet.body.collect_schema())
        taken = {name_key(column.name) for column in table.columns}
        names = chain([NAME], (f"{NAME}_{number}" for number in count(2)))
        self.name = next(name for name in names if name not in taken)

    def notes(self) -> list[str]:
        note = f"The new column is {quoted(self.name)}, since the table already has a {NAME}."
        return [] if self.name == NAME else [note]

    def require_unchanged(self) -> None:
        if self.table.sheet:
            self.table.require_unchanged()

    def number_columns(self) -> list[Column]:
        """Those typed as text that lose nothing as numbers. Reading saw only a sample of each."""
        bare = [c for c in self.table.columns if self.sheet.is_typed_in and c.is_bare_numbers]
        if not bare:
            return []
        text = pl.col([str(column.at) for column in bare]).str.strip_chars()
        is_code = is_padded(text) | text.str.contains("^[0-9]+E[0-9]+$")
        has_codes = self.sheet.body.select(is_code.any()).collect(engine="streaming").row(0)
        return [column for column, coded in zip(bare, has_codes, strict=True) if not coded]

    def above(self) -> list[list[str]]:
        """The rows above the body, with the new column's name in the header."""
        sheet, rows = self.sheet, list(self.sheet.above)
        if sheet.header is not None and sheet.header_at is not None:
            rows[sheet.header_at] = [*sheet.header, self.name]
        return rows

    def blocks(self) -> Iterator[pl.DataFrame]:
        """The body, in order. A row of totals or notes, or an empty one, has a null label."""
        labels, size = pl.Series(LABEL, self.labels), block_rows(self.width)
        if self.table.sheet is None:
            yield from labels.to_frame().iter_slices(size)
            return
        if (positions := self.table.positions) is not None:
            labels = labels.clear(int(positions[-1]) + 1).scatter(positions, labels)
        first = 0
        for block in self.sheet.body.collect_batches(chunk_size=size):
            own = labels.slice(first, block.height)
            yield block.with_columns(own.extend_constant(None, block.height - len(own)))
            first += block.height

    def filled(self, block: pl.DataFrame) -> pl.DataFrame:
        """Without its empty rows, which other programs would take for rows of missing values."""
        if not block[LABEL].has_nulls():
            return block
        empty = pl.all_horizontal(is_empty(pl.exclude(LABEL))) & pl.col(LABEL).is_null()
        return block.filter(~empty)
