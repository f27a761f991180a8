"""Finds the plane in which wide rows spread the most, without holding them all."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from kentron.kernels.arrays import Doubles, Longs
from kentron.rows.base import Rows
from kentron.rows.sparse import SparseRows, centered

BLOCK_VALUES = 2**17  # widened at once
DIRECTIONS = 16  # followed together, so that the leading two settle in a few passes
PASSES = 5


@dataclass(frozen=True)
class Plane:
    """Two principal components, and the share of the variance along each."""

    origin: Doubles
    axes: Doubles  # one column for each component
    shares: Doubles

    def project(self, points: Doubles) -> Doubles:
        return (points - self.origin) @ self.axes

    def project_rows(self, rows: Rows, chosen: Longs) -> Doubles:
        if isinstance(rows, SparseRows):
            return rows.copy(chosen) @ self.axes - self.origin @ self.axes
        return np.concatenate([self.project(block) for _, block in _blocks(rows, chosen)])


# Gives the rows less their mean, at some scale and times the roots of their weights, in blocks.
# Each comes with its sum of squares.
Centered = Callable[[], Iterable[tuple[Any, float]]]


def _center_dense(rows: Rows, chosen: Longs, weights: Doubles) -> tuple[Doubles, Centered]:
    origin, low, high = (np.full(rows.width, value) for value in (0.0, np.inf, -np.inf))
    for part, block in _blocks(rows, chosen):
        origin += weights[part] @ block
        low, high = np.minimum(low, block.min(axis=0)), np.maximum(high, block.max(axis=0))
    origin = np.clip(origin, low, high)  # a constant column then has no variance at all
    unit = np.max(high - low) or 1.0  # so that squares neither overflow nor vanish

    def blocks() -> Iterator[tuple[Any, float]]:
        for part, block in _blocks(rows, chosen):
            block -= origin
            block /= unit
            block *= np.sqrt(weights[part, None])
            yield block, float(np.vdot(block, block))

    return origin, blocks


def _center_sparse(rows: SparseRows, chosen: Longs, weights: Doubles) -> tuple[Doubles, Centered]:
    whole = centered(rows.subset(chosen, None).scaled(), weights)
    return weights @ rows.copy(chosen), lambda: [whole]


def principal_plane(rows: Rows, chosen: Longs, weights: Doubles) -> Plane:
    """Of the chosen rows, by subspace iteration: a covariance matrix could dwarf the data."""
    weights = weights / weights.sum()
    if isinstance(rows, SparseRows):
        origin, blocks = _center_sparse(rows, chosen, weights)
    else:
        origin, blocks = _center_dense(rows, chosen, weights)

    image = np.random.default_rng(0).normal(size=(rows.width, min(DIRECTIONS, rows.width)))
    for _ in range(PASSES if rows.width > DIRECTIONS else 1):
        basis = np.linalg.qr(image).Q
        image, total = np.zeros_like(basis), 0.0
        for block, squares in blocks():
            image += block.T @ (block @ basis)
            total += squares

    variances, rotation = np.linalg.eigh(basis.T @ image)
    axes = basis @ rotation[:, [-1, -2]]
    axes *= np.sign(axes[np.abs(axes).argmax(axis=0), [0, 1]])  # the same way up every time
    return Plane(origin, axes, np.abs(variances[[-1, -2]]) / (total or 1.0))


def _blocks(rows: Rows, chosen: Longs) -> Iterator[tuple[slice, Doubles]]:
    step = BLOCK_VALUES // rows.width + 1
    for first in range(0, len(chosen), step):
        part = slice(first, first + step)
        yield part, rows.take(chosen[part])
