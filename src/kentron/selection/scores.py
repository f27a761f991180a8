"""The classic scores of a partition. Weights count by their ratios alone."""

import math
from fractions import Fraction

import numpy as np
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist

from kentron.kernels.arrays import Doubles, Ints
from kentron.rows.base import to_float
from kentron.rows.dense import DenseRows
from kentron.seed.draws import draw, evenly
from kentron.selection.sample import weights_of

# The silhouette measures from some rows to all: this many distances, of this many terms in all.
MOST_PAIRS, MOST_TERMS = 2**22, 2**30
FEWEST_PROBES = 128


def calinski_harabasz(total: Fraction, within: Fraction, k: int, count: int) -> float:
    if k == 1:
        return math.nan
    return to_float((total - within) / within * (count - k) / (k - 1)) if within else math.inf


def davies_bouldin(rows: DenseRows, means: Doubles, labels: Ints) -> float:
    if len(means) == 1:
        return math.nan
    weights = weights_of(rows)
    distances = np.sqrt(rows.own_distances(means, labels), dtype=np.float64)
    radii = np.bincount(labels, weights * distances) / np.bincount(labels, weights)
    scaled = means * rows.scoring_frame.scale
    apart = cdist(scaled, scaled)
    apart[apart == 0] = np.inf
    return float((np.add.outer(radii, radii) / apart).max(axis=1).mean())


class Silhouette:
    """Keeps the distances from some probe rows to all rows, which serve every partition."""

    def __init__(self, rows: DenseRows, rng: np.random.Generator) -> None:
        self.weights = weights_of(rows)
        size = max(min(MOST_PAIRS, MOST_TERMS // rows.width) // rows.count, FEWEST_PROBES)
        if rows.count <= size:
            self.probes, self.shares = np.arange(rows.count), self.weights
        else:
            drawn = draw(self.weights, evenly(size, rng))
            self.probes, times = np.unique(drawn, return_counts=True)
            self.shares = times.astype(np.float64)
        self.distances = rows.distances(rows.take(self.probes))
        self.distances *= rows.scoring_frame.scale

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
