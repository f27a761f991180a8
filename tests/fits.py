"""Short ways to the fits that many tests need."""

from typing import NamedTuple

import numpy as np

import kentron


class Report(NamedTuple):
    """The arguments of one call to the callback."""

    iteration: int
    centers: np.ndarray
    changed: float


def lloyd(X, start, weights=None, **options):
    """Plain Lloyd from given centres, run to a standstill unless the options say otherwise."""
    return kentron.fit(X, len(start), weights, **{"init": start, "effort": 0, "tol": 0} | options)


def watched_lloyd(X, start, weights=None, **options):
    """The result of `lloyd`, and a Report of each iteration."""
    reports = []
    result = lloyd(
        X, start, weights, callback=lambda *told: reports.append(Report(*told)), **options
    )
    return result, reports


def with_centers(centers):
    """A Clustering whose centres are the given rows."""
    return lloyd(centers, centers)
