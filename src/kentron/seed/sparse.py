"""Greedy k-means++ on wide sparse rows."""

import numpy as np

from kentron.kernels.arrays import Ints
from kentron.rows.sparse import SparseRows
from kentron.seed.draws import draw


def greedy_sparse(rows: SparseRows, k: int, trials: int, rng: np.random.Generator) -> Ints:
    matrix = rows.scaled()
    norms, columns = matrix.power(2).sum(axis=1), np.zeros((rows.width, trials))
    weights = np.ones(rows.count) if rows.weights is None else rows.weights
    closest, chosen = np.full(rows.count, np.inf), np.empty(k, np.int32)
    for step in range(k):
        masses = weights * closest if step else weights
        tried = draw(masses if masses.any() else weights, rng.random(trials if step else 1))
        tried = np.resize(tried, trials)
        entries = [slice(*matrix.indptr[row : row + 2]) for row in tried]
        for trial, own in enumerate(entries):
            columns[matrix.indices[own], trial] = -2 * matrix.data[own]
        squared = np.ascontiguousarray((matrix @ columns).T)
        for own in entries:
            columns[matrix.indices[own]] = 0
        squared += norms
        squared += norms[tried, None]
        squared.clip(0, closest, out=squared)
        best = np.einsum("ij,j->i", squared, weights).argmin()
        chosen[step], closest = tried[best], squared[best]
    return chosen
