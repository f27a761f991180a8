"""Orders points so that each run of consecutive ones lies close together."""

import numpy as np

from kentron.kernels.arrays import Doubles, Ints
from kentron.rows.source import Frame

POWER_STEPS = 3


def coherent_order(centers: Doubles, frame: Frame, run: int) -> Ints:
    """Split the centres across their main axis, again and again, at multiples of `run`."""
    with np.errstate(over="ignore", invalid="ignore"):
        points = (
            np.multiply(centers, frame.scale, dtype=np.float64) + frame.offset[: centers.shape[1]]
        )
        points = np.fmax(np.fmin(points, 1e4, dtype=np.float32), -1e4)
    order = np.arange(len(points), dtype=np.int32)
    parts = [order]
    while parts:
        part = parts.pop()
        if len(part) <= run:
            continue
        centred = points[part]
        centred -= centred.mean(axis=0)
        along = np.einsum("ij,j->i", centred, centred[0])
        for _ in range(POWER_STEPS):  # einsum, since BLAS would leave its threads spinning
            axis = np.einsum("ij,i->j", centred, along / (np.abs(along).max() or 1))
            along = np.einsum("ij,j->i", centred, axis)
        part[:] = part[np.argsort(along)]
        middle = -(-len(part) // run) // 2 * run
        parts += part[:middle], part[middle:]
    return order
