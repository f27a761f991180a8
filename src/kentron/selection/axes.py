"""How the variance of some rows spreads over their principal axes."""

from typing import Any

import numpy as np

from kentron.kernels.arrays import Doubles
from kentron.rows.base import Rows
from kentron.rows.sparse import SparseRows, centered

MOST_AXES, PASSES = 64, 3
NEGLIGIBLE = 1e-12


def principal_shares(rows: Rows, weights: Doubles, rng: np.random.Generator) -> Doubles:
    """The share of the variance along each leading axis, descending. The weights add up to 1."""
    if isinstance(rows, SparseRows) and rows.width > MOST_AXES:
        points, total = centered(rows.scaled()[:, np.unique(rows.matrix.indices)], weights)
    else:
        points, total = _centered_dense(rows, weights)
    image = points
    if rows.width > MOST_AXES:  # subspace iteration, since a covariance matrix could dwarf the rows
        image = rng.standard_normal((rows.count, MOST_AXES))
        for _ in range(PASSES):
            image = points @ (points.T @ np.linalg.qr(image).Q)
        image = points.T @ np.linalg.qr(image).Q
    variances = np.linalg.eigvalsh(image.T @ image)[::-1]
    shares = variances[: rows.count - 1] / total
    return shares[shares > NEGLIGIBLE]


def _centered_dense(rows: Rows, weights: Doubles) -> tuple[Any, float]:
    """The rows less their mean, times the roots of their weights; and the sum of squares."""
    points = rows.take(slice(None))
    np.ldexp(points, -np.frexp(np.abs(points).max())[1], out=points)
    points -= points[weights.argmax()].copy()  # first, so that an offset costs no digits
    points -= np.einsum("i,ij->j", weights, points)
    points *= np.sqrt(weights)[:, None]
    points /= np.abs(points).max()
    return points, float(np.einsum("ij,ij->", points, points))
