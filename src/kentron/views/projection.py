"""Finds the plane in which wide rows spread the most, without holding them all."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from kentron.kernels.arrays import Doubles, Longs
from kentron.rows.base import Rows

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
        return np.concatenate([self.project(block) for _, block in _blocks(rows, chosen)])


def principal_plane(rows: Rows, chosen: Longs, weights: Doubles) -> Plane:
    """Of the chosen rows, by subspace iteration: a covariance matrix could dwarf the data."""
    weights = weights / weights.sum()
    origin, low, high = np.zeros(rows.width), np.inf, -np.inf
    for part, block in _blocks(rows, chosen):
        origin += weights[part] @ block
        low, high = np.minimum(low, block.min(axis=0)), np.maximum(high, block.max(axis=0))
    origin = np.clip(origin, low, high)  # a constant column then has no variance at all
    unit = np.max(high - low) or 1.0  # so that squares neither overflow nor vanish

    image = np.random.default_rng(0).normal(size=(rows.width, min(DIRECTIONS, rows.width)))
    for _ in range(PASSES if rows.width > DIRECTIONS else 1):
        basis = np.linalg.qr(image).Q
        image, total = np.zeros_like(basis), 0.0
        for part, block in _blocks(rows, chosen):
            block -= origin
            block /= unit
            block *= np.sqrt(weights[part, None])
            image += block.T @ (block @ basis)
            total += float(np.vdot(block, block))

    variances, rotation = np.linalg.eigh(basis.T @ image)
    axes = basis @ rotation[:, [-1, -2]]
    axes *= np.sign(axes[np.abs(axes).argmax(axis=0), [0, 1]])  # the same way up every time
    return Plane(origin, axes, np.abs(variances[[-1, -2]]) / (total or 1.0))


def _blocks(rows: Rows, chosen: Longs) -> Iterator[tuple[slice, Doubles]]:
    step = BLOCK_VALUES // rows.width + 1
    for first in range(0, len(chosen), step):
        part = slice(first, first + step)
        yield part, rows.take(chosen[part])
