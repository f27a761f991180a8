"""Mini-batch k-means: each centre is the running mean of the rows that it has won."""

import numpy as np

from kentron.assign.nearest import BatchLabeller
from kentron.kernels.arrays import NO_INTS, Doubles, Ints
from kentron.kernels.jit import kernel
from kentron.kernels.memory import skip
from kentron.rows.base import Rows
from kentron.rows.cosine import directions
from kentron.rows.dense import DenseRows
from kentron.rows.exact import distance
from kentron.seed.draws import draw

# Above 1, later rows count for more than earlier ones, which met worse centres.
RECENCY = 2.0
# A centre is idle once this many rows for each cluster have passed it by.
IDLE_ROWS = 8
MOST_REVIVED, TRIED_AT_ONCE = 64, 8  # in one step, and in one pass over its rows
BACK_OFF = 8  # times longer that a centre may be idle, after it proved worth its place
# Times the last batch's pull: beyond these, idle centres are tried again, and then all centres.
SURPRISE, SHOCK = 2.0, 5.0


class Stream:
    def __init__(self, centers: Doubles, rng: np.random.Generator) -> None:
        self.centers, self.rng = centers, rng
        self.k = len(centers)
        self.weights = np.zeros(self.k)  # won so far, in units of 2**weight_exponent
        self.weight_exponent = -2000
        self.idle = np.zeros(self.k, np.int64)
        self.patience = np.full(self.k, float(IDLE_ROWS * self.k))
        self.pull = np.inf

    def step(self, rows: Rows, labelled: bool = False, drawn: bool = False) -> Ints:
        """If `labelled`, it returns the rows' labels for the new centres.

        Batches that are `drawn` at random differ only by chance, and move no busy centre.
        """
        nearest = BatchLabeller(rows, self.k, repeated=labelled).nearest
        labels = nearest(self.centers)
        totals = rows.totals(labels, self.k)
        self._rescale_for(rows)  # only now, since a bad batch must change nothing
        self.idle = np.where(totals.weights > 0, 0, self.idle + rows.count)
        means = totals.means(self.centers)
        self._watch_for_a_turn(means, totals.weights, drawn)
        if (self.idle >= self.patience).any() and self._revive(rows, labels, totals.weights):
            totals = rows.totals(nearest(self.centers), self.k)
            means = totals.means(self.centers)
        won = np.flatnonzero(totals.weights > 0)
        before = self.weights[won]
        self.weights[won] += totals.weights[won] * self.unit
        kept = np.ones(self.k)
        kept[won] = (before / self.weights[won]) ** RECENCY
        self.centers = _blend(rows, means, self.centers, kept)
        return nearest(self.centers) if labelled else NO_INTS

    def credit(self, shares: Doubles, total: float, exponent: int = 0) -> None:
        """Let the centres stand for a weight of total * 2**exponent, in proportion to `shares`."""
        self.weights = shares / shares.sum() * total
        self.weight_exponent = exponent
        self.idle[:] = 0

    def _watch_for_a_turn(self, means: Doubles, weights: Doubles, drawn: bool) -> None:
        """Rows of a new kind may be worth more than any centre, and would drag the nearest away."""
        pull = _pull(means, self.centers, weights / weights.sum(), *means.shape)
        if pull / SURPRISE > self.pull:
            self.patience[:] = IDLE_ROWS * self.k
        if pull / SHOCK > self.pull and not drawn:
            self.idle[self.weights > 0] = IDLE_ROWS * self.k
        self.pull = pull

    def _rescale_for(self, rows: Rows) -> None:
        """Each batch scales its own weights, and `unit` converts them."""
        exponent = max(self.weight_exponent, rows.weight_exponent)
        self.weights = np.ldexp(self.weights, self.weight_exponent - exponent)
        self.weight_exponent = exponent
        self.unit = 2.0 ** max(rows.weight_exponent - exponent, -40)

    def _revive(self, rows: Rows, labels: Ints, won: Doubles) -> bool:
        """Merge idle centres into their neighbours, and put them where they save more than that
        costs. A centre that has won nothing costs nothing; one that holds a rare group stays."""
        idle = np.flatnonzero(self.idle >= self.patience)
        idle = idle[np.argsort(self.weights[idle], kind="stable")[:MOST_REVIVED]]
        self.idle[idle] = 0
        self.centers, waiting, revived = self.centers.copy(), idle.tolist(), False
        weights = self.unit * (np.ones(rows.count) if rows.weights is None else rows.weights)
        closest = rows.own_distances(self.centers, labels).astype(np.float64)
        while waiting and (masses := weights * closest).any():
            some, waiting = waiting[:TRIED_AT_ONCE], waiting[TRIED_AT_ONCE:]
            drawn = draw(masses, self.rng.random(len(some)))
            candidates = rows.take(drawn)
            offers = rows.squared_distances(candidates, rows.scale)
            # Merges leave these a little stale, which only blurs the estimates of cost.
            gaps = DenseRows(self.centers).squared_distances(self.centers[some], rows.scale)
            for j, row, candidate, offer, gap in zip(
                some, drawn, candidates, offers.T, gaps.T, strict=True
            ):
                if weights[row] * closest[row] < masses[row] / 2:  # one before it went there
                    waiting.append(j)
                    continue
                nearer = np.minimum(closest, offer)
                neighbour, cost = self._cheapest_merge(j, self.weights[j] + won[j] * self.unit, gap)
                if cost < (weights * (closest - nearer)).sum():
                    self._merge(rows, j, neighbour)
                    self.centers[j], closest, revived = candidate, nearer, True
                    self.patience[j] = IDLE_ROWS * self.k
                else:
                    self.patience[j] *= BACK_OFF
        return revived

    def _cheapest_merge(self, j: int, weight: float, squared: Doubles) -> tuple[int, float]:
        """The cluster that would take in cluster j, and what the sum of squares would gain."""
        if self.weights[j] == 0:
            return j, 0.0
        with np.errstate(over="ignore"):
            shares = np.maximum(self.weights / (self.weights + weight), 1e-300)
            costs = np.where(self.weights > 0, squared * shares * weight, np.inf)
        costs[j] = np.inf
        return int(costs.argmin()), costs.min()

    def _merge(self, rows: Rows, j: int, into: int) -> None:
        if j != into:
            self.weights[into] += self.weights[j]
            share = self.weights[[j]] / self.weights[into]
            self.centers[into] = _blend(rows, self.centers[[into]], self.centers[[j]], share)[0]
            self.weights[j] = 0


def _blend(rows: Rows, new: Doubles, old: Doubles, kept: Doubles) -> Doubles:
    """Overwrites `new`."""
    _mix(new, old, kept, len(new), rows.width)
    return directions(new, old) if rows.cosine else new


@kernel
def _mix(new: Doubles, old: Doubles, kept: Doubles, k: int, width: int) -> None:
    for j in range(k):
        center, before, share = skip(new, j * width), skip(old, j * width), kept[j]
        for f in range(width):
            center[f] = center[f] * (1 - share) + before[f] * share


@kernel
def _pull(means: Doubles, centers: Doubles, weights: Doubles, k: int, width: int) -> float:
    """The weighted sum of the distances from the centres to the means."""
    pull = 0.0
    for j in range(k):
        if weights[j] > 0:
            pull += weights[j] * distance(skip(means, j * width), skip(centers, j * width), width)
    return pull
