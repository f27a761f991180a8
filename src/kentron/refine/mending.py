"""Mends the plain faults of all clusters at once: two groups in one, and one group in two.

What a split gains and a merge loses follow from sizes and means, so nothing needs repair.
"""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from kentron.assign.choice import memory_budget
from kentron.assign.ranking import nearest_several
from kentron.kernels.arrays import Doubles, Floats, Ints
from kentron.rows.dense import DenseRows

MOST_ROUNDS, HALVING_STEPS = 8, 3
LEAST_GAIN = 0.02  # of a typical cluster's sum of squares; less may be a sample's chance


def mend(rows: DenseRows, labels: Ints, k: int) -> tuple[Ints, float]:
    """Better labels, and how much lower their sum of squares is, in the scoring frame."""
    with np.errstate(over="ignore", invalid="ignore"):  # far rows' clusters are left alone
        clusters, gained = Clusters(rows, labels, k), 0.0
        for _ in range(MOST_ROUNDS):
            if not (gain := clusters.exchange()):
                break
            gained += gain
    return clusters.halves // 2, gained


class Clusters:
    """Each cluster j, cut into the halves 2j and 2j + 1."""

    def __init__(self, rows: DenseRows, labels: Ints, k: int) -> None:
        self.rows, self.k = rows, k
        totals = rows.totals(labels, k)
        self.means, self.masses = totals.means(np.zeros((k, rows.width))), totals.weights
        costs = rows.own_distances(self.means, labels)
        typical = np.average(costs, weights=rows.weights) * rows.total_weight / k
        self.least_gain = LEAST_GAIN * typical
        self.halves, self.gains = self._halve(rows, labels, costs)

    def exchange(self) -> float:
        """Make the best splits, each with the centre that a merge frees, and return the gain."""
        new = np.arange(self.k, dtype=np.int32).repeat(2)  # the label of each half
        changed, gained = np.zeros(self.k, bool), 0.0
        for host, victim, twin, gain in self._pairings():
            new[2 * victim : 2 * victim + 2], new[2 * host + 1] = twin, victim
            changed[[host, victim, twin]] = True
            gained += gain
        if gained:
            self._follow(new[self.halves], changed)
        return gained

    def _pairings(self) -> Iterator[tuple[int, int, int, float]]:
        means, masses, gains = self.means, self.masses, self.gains
        two = nearest_several(DenseRows(means, n_threads=self.rows.n_threads), means, 2)[0]
        twins = np.where(two[:, 0] == np.arange(self.k), two[:, 1], two[:, 0])
        losses = self._joining_cost(means, masses, means[twins], masses[twins])
        victims, used = np.argsort(-losses, kind="stable").tolist(), set()
        for host in np.argsort(-gains, kind="stable").tolist():
            if host in used:
                continue
            used.add(host)
            while victims and (victims[-1] in used or twins[victims[-1]] in used):
                victims.pop()
            if not (victims and gains[host] - losses[victims[-1]] > self.least_gain):
                return
            victim = victims.pop()
            used |= {victim, twins[victim]}
            yield host, victim, twins[victim], gains[host] - losses[victim]

    def _follow(self, labels: Ints, changed: NDArray[np.bool_]) -> None:
        """Take new labels. Only the changed clusters' rows are read, if memory allows a copy."""
        some = rows = self.rows
        listed = np.flatnonzero(changed[labels])
        if len(listed) * rows.sketch_row_bytes < memory_budget(rows) / 4:
            some = rows.subset(listed, None if rows.weights is None else rows.weights[listed])
            labels, unit = labels[listed], 2.0**some.weight_exponent
        else:
            listed, unit = np.arange(rows.count), 1.0
        totals = some.totals(labels, self.k)
        self.means, self.masses[changed] = totals.means(self.means), unit * totals.weights[changed]
        costs = some.own_distances(self.means, labels)
        self.halves[listed], gains = self._halve(some, labels, costs)
        self.gains[changed] = unit * gains[changed]

    def _halve(self, rows: DenseRows, labels: Ints, costs: Floats) -> tuple[Ints, Doubles]:
        """Each row's half, and what each split gains, after a few steps of 2-means.

        The first cut is through the mean, across the way to the farthest row.
        """
        highest, farthest = np.zeros(self.k, np.float32), np.zeros(self.k, np.intp)
        np.maximum.at(highest, labels, costs)
        listed = np.flatnonzero(costs == highest[labels])
        farthest[labels[listed]] = listed
        outer = rows.take(farthest)
        inner = self.means - (outer - self.means)
        for _ in range(HALVING_STEPS):
            is_outer = rows.own_distances(outer, labels) < rows.own_distances(inner, labels)
            halves = 2 * labels + is_outer
            totals = rows.totals(halves, 2 * self.k)
            both = totals.means(self.means.repeat(2, axis=0))
            inner, outer = both[::2].copy(), both[1::2].copy()
        gains = self._joining_cost(inner, totals.weights[::2], outer, totals.weights[1::2])
        return halves, np.where(gains < np.inf, gains, 0)

    def _joining_cost(
        self, means: Doubles, masses: Doubles, others: Doubles, other_masses: Doubles
    ) -> Doubles:
        """Ward's formula."""
        squared = np.square((means - others) * self.rows.scale).sum(axis=1)
        costs = squared * masses * (other_masses / np.maximum(masses + other_masses, 1e-300))
        return np.where(costs < np.inf, costs, np.inf)
