"""What each segment is like, in the file's own units."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kentron.clustering import Clustering
from kentron.kernels.arrays import Doubles, Longs
from kentron.rows.dense import DenseRows
from kentron.tables.preparation import Preparation, in_threads, pieces_of
from kentron.tables.table import Column, Table


@dataclass(frozen=True)
class Profile:
    """Figures for each used column. The matrices have a row for each segment.

    Attributes:
        means: Over the segment's present cells, in the file's units. The column's median if
            the segment has none.
        overall: The mean over all present cells.
        missing: The number of missing cells.
        contrasts: How far the segment's mean lies above the overall mean after preparation,
            in standard deviations of the column.
    """

    means: Doubles
    overall: Doubles
    missing: Longs
    contrasts: Doubles


def profile_of(
    table: Table,
    columns: list[Column],
    preparation: Preparation,
    matrix: NDArray[Any],
    clustering: Clustering,
    n_threads: int | None,
) -> Profile:
    shares = clustering.sizes / table.n_rows
    prepared = _prepared_means(matrix, clustering, n_threads)
    with np.errstate(over="ignore"):
        contrasts = (prepared - shares @ prepared) * (shares > 0)[:, None]
    if not preparation.standardised:
        contrasts /= [rule.deviation or np.inf for rule in preparation.rules]
    if matrix is table.array:
        return Profile(prepared, shares @ prepared, np.zeros(len(columns), np.int64), contrasts)

    labels, k = pieces_of(clustering.labels), clustering.n_clusters

    def totals(column: Column) -> tuple[Doubles, Longs]:
        sums, counts = np.zeros(k), clustering.sizes.copy()
        for own, values in zip(labels, pieces_of(column.values), strict=True):
            if (gaps := np.isnan(values)).any():
                counts -= np.bincount(own[gaps], minlength=k)
                values = np.where(gaps, 0, values)
            sums += np.bincount(own, values, k)
        return sums, counts

    found = in_threads(totals, columns, matrix.size, n_threads)
    sums, counts = (np.column_stack(part) for part in zip(*found, strict=True))
    medians = [rule.median for rule in preparation.rules]
    means = np.where(counts, sums / np.maximum(counts, 1), medians)
    present = counts.sum(axis=0)
    return Profile(means, sums.sum(axis=0) / present, table.n_rows - present, contrasts)


def _prepared_means(matrix: NDArray[Any], clustering: Clustering, n_threads: int | None) -> Doubles:
    """Centres are not the means of their rows under cosine, or before a standstill."""
    occupied = clustering.sizes > 0
    renumbered = (np.cumsum(occupied) - 1).astype(np.int32)[clustering.labels]
    means = clustering.centers.copy()
    means[occupied] = DenseRows(matrix, None, n_threads).means(renumbered, int(occupied.sum()))
    return means
