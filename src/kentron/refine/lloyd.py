"""The one Lloyd loop: stopping, empty clusters and progress are decided here."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from kentron.assign.assigner import Assigner
from kentron.kernels.arrays import Doubles
from kentron.options import Options
from kentron.rows.totals import Totals

# Told each iteration's number, centres and changed share. A true result stops the run.
Watcher = Callable[[int, Doubles, float], object]


class Run(NamedTuple):
    """Where a run ended. The assigner's labels belong to these centres."""

    centers: Doubles
    n_iter: int
    converged: bool
    stopped: bool = False
    distinct_rows: int | None = None  # if there are fewer than the clusters asked for


def lloyd(assigner: Assigner, centers: Doubles, options: Options, watch: Watcher | None) -> Run:
    rows = assigner.rows
    totals = assigner.start(centers)
    if totals.n_empty and (run := _one_center_a_row(assigner, len(centers), options)):
        return run
    centers, totals = _drop_empty(assigner, centers, totals, options)
    tolerance = options.tolerance(rows.count)
    for iteration in range(1, options.max_iter + 1):
        centers = _next_centers(assigner, totals, centers, options)
        totals.add(assigner.step(centers))
        changed = totals.changed_weight / rows.total_weight
        if totals.eroded:
            totals = assigner.recount()
        centers, totals = _drop_empty(assigner, centers, totals, options)
        settled = changed <= tolerance and not (totals.n_empty and options.empty == "relocate")
        stopped = bool(watch and watch(iteration, centers, changed))
        if settled or stopped:
            break
    return Run(centers, iteration, settled, stopped)


def _next_centers(
    assigner: Assigner, totals: Totals, centers: Doubles, options: Options
) -> Doubles:
    centers = totals.means(centers)
    if totals.n_empty and options.empty == "relocate":
        farthest = assigner.rows.farthest(centers, assigner.labels, totals.n_empty)
        centers[np.flatnonzero(~totals.occupied)[: len(farthest)]] = farthest
    return centers


def _drop_empty(
    assigner: Assigner, centers: Doubles, totals: Totals, options: Options
) -> tuple[Doubles, Totals]:
    if totals.n_empty and options.empty == "drop":
        centers = centers[totals.occupied]
        totals = assigner.start(centers)
    return centers, totals


def _one_center_a_row(assigner: Assigner, k: int, options: Options) -> Run | None:
    """The finished run, if there are too few distinct rows to fill every cluster."""
    distinct = assigner.rows.distinct(assigner.rows.in_order(), k)
    if len(distinct) == k:
        return None
    assigner.start(distinct)  # ties go to the lowest index, so the repeats below stay empty
    centers = distinct if options.empty == "drop" else np.resize(distinct, (k, distinct.shape[1]))
    return Run(centers, 1, converged=True, distinct_rows=len(distinct))
