"""What each cluster of a table is like."""

from dataclasses import dataclass

import numpy as np

from kentron.clustering import Clustering
from kentron.kernels.arrays import Doubles
from kentron.rows.dense import DenseRows
from kentron.tables.table import Table


@dataclass(frozen=True)
class Profile:
    """Column means, in the file's own units."""

    cluster_means: Doubles  # a cluster without rows has its centre
    overall_means: Doubles


def profile_of(table: Table, clustering: Clustering, n_threads: int | None) -> Profile:
    # Centres are not quite the means of their rows when a fit ends before a standstill.
    occupied = clustering.sizes > 0
    renumbered = (np.cumsum(occupied) - 1).astype(np.int32)[clustering.labels]
    means = clustering.centers.copy()
    rows = DenseRows(table.values, None, n_threads)
    means[occupied] = rows.means(renumbered, int(occupied.sum()))
    return Profile(means, clustering.sizes / rows.count @ means)
