"""Chooses the writer for an output, by its suffix."""

from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from kentron.atomic import atomic_write
from kentron.extras import needs_extra
from kentron.kernels.arrays import Ints
from kentron.tables.errors import InputError, listing
from kentron.tables.settings import OUTPUT_TYPES
from kentron.tables.table import Table

if TYPE_CHECKING:
    from kentron.tables.segments import Segments


def write_output(path: Path, table: Table, labels: Ints, segments: Segments | None) -> list[str]:
    """Returns a sentence for each way in which a cell or a name had to change."""
    suffix = path.suffix.lower()
    if suffix not in OUTPUT_TYPES:
        raise InputError(f"{path}: end the name in {listing(OUTPUT_TYPES, 'or')}.")
    table.refuse_as_output(path)
    if suffix == ".npy":
        with atomic_write(path) as file:
            np.save(file, labels)
        return []

    with needs_extra("cli", "Writing a table"):
        from polars.exceptions import PanicException, PolarsError

        from kentron.tables.write.labelled import Labelled
        from kentron.tables.write.parquet import write_parquet
        from kentron.tables.write.text import write_text

        if suffix == ".xlsx":
            from kentron.tables.write.workbook import write_workbook

    labelled = Labelled(table, labels)
    notes = labelled.notes()
    with atomic_write(path) as file:
        labelled.require_unchanged()
        try:
            if suffix == ".xlsx":
                write_workbook(file, labelled, segments)
            elif suffix == ".parquet":
                write_parquet(file, labelled)
            else:
                notes += write_text(file, labelled, suffix)
        except InputError:
            raise
        except (PolarsError, PanicException, ValueError, OverflowError) as error:
            # In a column that the fit did not read, or a date beyond Python's calendar.
            cause = str(error).partition("\n")[0]
            raise InputError(
                f"{table.source}: a cell is damaged or out of range ({cause}). Mend it, or write "
                "the labels alone, to a .npy file."
            ) from None
        labelled.require_unchanged()
    return notes
