"""The classic scores of a partition. Weights count by their ratios alone."""

import math
from fractions import Fraction

import numpy as np
from scipy.sparse import csr_array
from scipy.spatial.distance import pdist, squareform

from kentron.kernels.arrays import Doubles, Ints
from kentron.rows.base import Rows, to_float
from kentron.seed.draws import draw, evenly
from kentron.selection.sample import weights_of

# The silhouette measures from some rows to all: this many distances, of this many terms in all.
MOST_PAIRS, MOST_TERMS = 2**22, 2**30
FEWEST_PROBES = 128


def calinski_harabasz(total: Fraction, within: Fraction, k: int, count: int) -> float:
    if k == 1:
        return math.nan
    return to_float((total - within) / within * (count - k) / (k - 1)) if within else math.inf


def davies_bouldin(rows: Rows, means: Doubles, labels: Ints) -> float:
    if len(means) == 1:
        return math.nan
    weights = weights_of(rows)
    distances = np.sqrt(rows.own_distances(means, labels), dtype=np.float64)
    radii = np.bincount(labels, weights * distances) / np.bincount(labels, weights)
    apart = squareform(pdist(means * rows.scale))
    apart[apart == 0] = np.inf
    return float((np.add.outer(radii, radii) / apart).max(axis=1).mean())


class Silhouette:
    """Keeps the distances from some probe rows to all rows, which serve every partition."""

    def __init__(self, rows: Rows, rng: np.random.Generator) -> None:
        self.weights = weights_of(rows)
        size = max(min(MOST_PAIRS, MOST_TERMS // rows.values_per_row) // rows.count, FEWEST_PROBES)
        if rows.count <= size:
            self.probes, self.shares = np.arange(rows.count), self.weights
        else:
            drawn = draw(self.weights, evenly(size, rng))
            self.probes, times = np.unique(drawn, return_counts=True)
            self.shares = times.astype(np.float64)
        self.distances = np.empty((rows.count, len(self.probes)))
        step = MOST_PAIRS // rows.width + 1  # probes that are made dense at once
        for first in range(0, len(self.probes), step):
            some = slice(first, first + step)
            self.distances[:, some] = rows.reported(rows.distances(rows.take(self.probes[some])))
        self.distances *= rows.scale

    def __call__(self, labels: Ints, k: int) -> float:
        if k == 1:
            return math.nan
        members = csr_array((self.weights, (labels, np.arange(len(labels)))))
        sums, masses = members @ self.distances, np.bincount(labels, self.weights)
        own = labels[self.probes], np.arange(len(self.probes))
        company = masses[own[0]] - self.weights[self.probes]
        with np.errstate(divide="ignore", invalid="ignore"):
            inside = sums[own] / company
            sums[own] = np.inf
            outside = (sums / masses[:, None]).min(axis=0)
            widths = (outside - inside) / np.maximum(inside, outside)
        # A row that is alone in its cluster scores 0, by convention.
        return float(np.average(np.nan_to_num(widths), weights=self.shares))
