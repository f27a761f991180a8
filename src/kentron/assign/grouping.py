"""Orders points so that each run of consecutive ones lies close together."""

import numpy as np

from kentron.kernels.arrays import Floats, Ints

POWER_STEPS = 3


def coherent_order(points: Floats, run: int) -> Ints:
    """Split the points across their main axis, again and again, at multiples of `run`."""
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
