"""The result of `segment`."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from numpy.typing import NDArray

from kentron.clustering import Clustering
from kentron.kernels.arrays import Ints, Longs
from kentron.model_file import write_model
from kentron.tables.choosing import Skipped
from kentron.tables.preparation import Preparation
from kentron.tables.profile import Profile
from kentron.tables.summary import summary_of
from kentron.tables.table import Column, Table
from kentron.tables.traits import Trait, traits_of
lazy from kentron.tables.scoring import score
lazy from kentron.tables.settings import Reading
lazy from kentron.tables.write.output import write_output
lazy from kentron.views.report import notebook_html, write_report

if TYPE_CHECKING:
    from kentron.selection.choice import Choice


@dataclass(frozen=True, eq=False, repr=False)
class Segments:
    """A table's rows in segments, numbered from 0 for the largest.

    Attributes:
        table: What was read, with its `source` (a name to show), `n_rows` and all its `columns`.
        columns: The used columns. Each has a `name`, a `label` that is fit to show, a `unit`,
            and `values` in the file's own units, with NaN for a missing cell.
        skipped: The other columns, each with its `name`, `label` and `reason`.
        decisions: A sentence for each decision in reading and preparing the table, with the flag
            that overrides it. They cover the skipped columns too.
        warnings: Sentences about what may be wrong with the table.
        preparation: The steps from `columns` to `matrix`.
        matrix: The prepared rows, which were clustered.
        clustering: The fit of `matrix`.
        choice: How the number of segments was chosen, or None if it was given.
        profile: Each segment's `means` in the file's units, the `overall` means, the `missing`
            cells, and the `contrasts` in standard deviations.
    """

    table: Table
    columns: list[Column]
    skipped: list[Skipped]
    decisions: list[str]
    warnings: list[str]
    preparation: Preparation
    matrix: NDArray[Any]
    clustering: Clustering
    choice: Choice | None
    profile: Profile

    @property
    def labels(self) -> Ints:
        """Each row's segment."""
        return self.clustering.labels

    @property
    def n_clusters(self) -> int:
        return self.clustering.n_clusters

    @property
    def sizes(self) -> Longs:
        """The number of rows in each segment."""
        return self.clustering.sizes

    @cached_property
    def traits(self) -> list[list[Trait]]:
        """For each segment, up to three things that set it apart, each with a `phrase`."""
        return traits_of(self.columns, self.preparation, self.clustering, self.profile)

    def cells(self, rows: Sequence[int] | Longs) -> list[dict[str, str]]:
        """Some rows as they were typed: for each, the text of every cell by its column's label."""
        return self.table.cells(rows)

    def predict(self, table: Any, **reading: Any) -> Ints:
        """The segment of each row of another table, whose columns are matched by name."""
        return score(self.clustering, self.preparation, table, Reading(**reading)).labels

    def write(self, path: str | os.PathLike[str]) -> list[str]:
        """Write the table with a cluster column, and return a sentence for each change to it."""
        return write_output(Path(path), self.table, self.labels, self)

    def report(self, path: str | os.PathLike[str]) -> None:
        """Write a report as one self-contained HTML page."""
        write_report(self, path)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Save the centres and the preparation, for `kentron predict`."""
        self.table.refuse_as_output(Path(path))
        write_model(path, self.clustering, self.preparation.to_json())

    def __repr__(self) -> str:
        return summary_of(self)

    def _repr_html_(self) -> str:
        return notebook_html(self)
