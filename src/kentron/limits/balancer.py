"""Finds the cheapest labelling that meets the limits, and the prices that prove it so.

A round collects every row's offers at the present prices, which checks it against all the centres,
and then chooses optimally among the offers. The rounds end when no row is misplaced.
"""

import math

import numpy as np

from kentron.assign.nearest import nearest_centers
from kentron.kernels.arrays import Doubles, Ints
from kentron.limits.offers import Market, Offers, joined
from kentron.limits.paths import choose, follow_prices
from kentron.limits.sizes import SizeLimits
from kentron.limits.surveys import Findings, new_survey
from kentron.rows.base import Rows

# Rows without weight count as this heavy, so that they go to near centres where that is free.
FEATHER = 2.0**-400
# A total cost beyond this, or below its inverse, calls for another scale.
EXTREME = 2.0**300
# Later rounds keep their offers. That costs more, but leaves no way to go in circles.
FORGETFUL_ROUNDS = 4
# Rounds that bring no new offer only mend rounding.
IDLE_ROUNDS = 3


def feathered(weights: Doubles) -> Doubles:
    return np.where(weights > 0, weights, FEATHER)


class Balancer:
    def __init__(
        self, rows: Rows, centers: Doubles, labels: Ints, limits: SizeLimits, scale: float
    ) -> None:
        """`labels` fills whole tiles. It starts at the nearest centres, whatever the limits."""
        self.rows, self.centers, self.limits = rows, centers, limits
        self.scale = self.usual_scale = scale
        self.labels = labels[: rows.count]
        self.labels[:] = nearest_centers(rows, centers)
        self.sizes = np.bincount(self.labels, minlength=len(centers))
        self.prices = np.zeros(len(centers))
        self.weights = np.ones(len(labels))
        if rows.weights is not None:
            self.weights[: rows.count] = feathered(rows.weights)
        self.survey = new_survey(rows, centers, labels, self.weights)
        self.rounds = 0

    @property
    def within_limits(self) -> bool:
        return self.limits.allow(self.sizes)

    def move_to(self, centers: Doubles) -> None:
        self.centers = centers
        self.survey.move_to(centers)

    def take_best_offers(self) -> None:
        """Follow the prices, whatever the limits."""
        offers = self._collect(np.zeros_like(self.prices)).offers
        follow_prices(offers, self.labels, self.sizes, self.prices)

    def enforce_limits(self) -> None:
        """Every choice among offers needs a labelling that meets the limits, however badly."""
        if not self.within_limits:
            self.limits.enforce(self.labels, len(self.sizes))
            self.sizes = np.bincount(self.labels, minlength=len(self.sizes))

    def settle(self, swings: Doubles) -> Doubles:
        """Given how far each price may swing, reach the optimum and return how far each did."""
        start = self.prices.copy()
        total_cost = self._run_rounds(swings)
        if np.abs(self.prices).max() > 64 * total_cost:
            # Prices that are needlessly large have drowned the digits of the costs.
            self.prices.fill(0)
            self._run_rounds(np.zeros_like(swings))
        return np.abs(self.prices - start)

    def _run_rounds(self, swings: Doubles) -> float:
        """Returns the total cost before the last choice."""
        kept: Offers | None = None
        number = idle = 0
        while True:
            scale = self.scale
            offers, total_cost, misplaced = self._collect(swings)
            if not misplaced and self._prices_suit_sizes():
                return total_cost
            number += 1
            if number > FORGETFUL_ROUNDS:
                if kept and scale == self.scale:
                    offers = _union(offers, kept, len(swings))
                    idle += len(offers.rows) == len(kept.rows)
                kept = offers._replace(costs=offers.costs.copy())
            before = self.prices.copy()
            choose(offers, self.limits, self.labels, self.sizes, self.prices)
            if self.limits.least == self.limits.most:  # only the differences matter
                self.prices -= np.sort(self.prices)[len(self.prices) // 2]
            moves = np.abs(self.prices - before)
            # At unchanged prices each row has taken its best, unless a giant's scale hid it.
            if idle == IDLE_ROUNDS or (not moves.any() and self.scale >= self.usual_scale):
                return total_cost
            swings = np.maximum(moves / 2, swings / 4)

    def _prices_suit_sizes(self) -> bool:
        sizes, prices = self.sizes, self.prices
        least, most = self.limits
        return not (((prices > 0) & (sizes < most)) | ((prices < 0) & (sizes > least))).any()

    def _collect(self, swings: Doubles) -> Findings:
        findings = self.survey.collect(self._market(swings))
        if not 1 / EXTREME < findings.total_cost < EXTREME and self._rescale():
            return self.survey.collect(self._market(np.zeros_like(swings)))
        return findings

    def _market(self, swings: Doubles) -> Market:
        prices = self.prices
        moving = np.sort(swings[swings > 0])
        margins = swings + (
            moving[len(moving) // 2] if len(moving) else 0
        )  # its own, and the usual
        lows, highs = prices - margins, prices + margins
        # A price is not expected to cross zero towards a limit that is far off.
        np.maximum(lows, np.minimum(prices, 0), out=lows, where=self.sizes >= 2 * self.limits.least)
        np.minimum(highs, np.maximum(prices, 0), out=highs, where=2 * self.sizes < self.limits.most)
        self.rounds += 1
        return Market(
            len(prices), self.labels, self.weights, self.scale, prices, lows, highs, self.rounds
        )

    def _rescale(self) -> bool:
        """Bring the total cost near 1, unless the scale is already about the best."""
        inertia = self.rows.inertia(self.centers, self.labels)
        if not inertia:
            return False
        bits = inertia.numerator.bit_length() - inertia.denominator.bit_length()
        exponent = min(max((self.rows.weight_exponent - bits) // 2, -1022), 1022)
        if abs(exponent - math.log2(self.scale)) < 50:
            return False
        self.scale = 2.0**exponent
        self.prices.fill(0)
        return True


def _union(new: Offers, old: Offers, k: int) -> Offers:
    rows, clusters, costs = joined([new, old])
    first = np.unique(rows.astype(np.int64) * k + clusters, return_index=True)[1]
    return Offers(rows[first], clusters[first], costs[first])
