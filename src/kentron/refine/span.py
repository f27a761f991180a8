"""A few very wide rows in the space that they span, where they lie just as far apart."""

from typing import TypeGuard

import numpy as np

from kentron.assign.choice import memory_budget
from kentron.kernels.arrays import Doubles
from kentron.kernels.jit import kernel
from kentron.kernels.memory import skip
from kentron.refine.products import dot, products
from kentron.rows.base import Rows
from kentron.rows.dense import DenseRows

MOST_ROWS, LEAST_REDUCTION = 1024, 3
PAIR_BYTES = 16  # for each pair of rows: the sum of their products, a block's, and the result
BLOCK, FEWEST_COLUMNS = 2**17, 256  # values that are multiplied at once
FARTHEST = 2.0**12  # in the scoring frame, so that no product is cut short
RIDGE = 1e-4  # of a row's squared length, which outweighs float32's rounding


def repays_spanning(rows: Rows) -> TypeGuard[DenseRows]:
    return (
        isinstance(rows, DenseRows)
        and rows.count <= min(MOST_ROWS, rows.width / LEAST_REDUCTION)
        and PAIR_BYTES * rows.count**2 < memory_budget(rows)
    )


def spanned(rows: DenseRows) -> DenseRows:
    """As many columns as there are rows: the Cholesky factor of the rows' products."""
    frame, gram = rows.scoring_frame, np.zeros((rows.count, rows.count))
    step = max(BLOCK // rows.count, FEWEST_COLUMNS)
    for first in range(0, rows.width, step):
        block = rows.array[:, first : first + step].astype(np.float64, order="C")
        with np.errstate(over="ignore"):
            for _ in range(2 * rows.cosine):
                block *= rows.source.factors[:, None]
            block *= frame.scale
        block += frame.offset[first : first + block.shape[1]]
        part = DenseRows(block.clip(-FARTHEST, FARTHEST, out=block), n_threads=rows.n_threads)
        gram += products(part, part.table.plain, block, lower=True)
    _factor(gram, rows.count)
    return DenseRows(gram.astype(np.float32), rows.weights, rows.n_threads)


@kernel
def _factor(gram: Doubles, count: int) -> None:
    """In place. A row that the earlier ones span adds no column."""
    for i in range(count):
        row = skip(gram, i * count)
        for j in range(i):
            earlier = skip(gram, j * count)
            row[j] = (row[j] - dot(row, earlier, j)) / earlier[j] if earlier[j] > 0 else 0.0
        left = row[i] * (1 + RIDGE) - dot(row, row, i)
        row[i] = np.sqrt(left) if left > row[i] * RIDGE / 2 else 0.0
        for j in range(i + 1, count):
            row[j] = 0
