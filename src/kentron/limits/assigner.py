"""An Assigner whose every labelling is the cheapest that meets the limits."""

import numpy as np

from kentron.assign.assigner import Assigner
from kentron.assign.nearest import Labelling
from kentron.kernels.arrays import Doubles, Ints
from kentron.limits.balancer import Balancer, feathered
from kentron.limits.sizes import SizeLimits
from kentron.rows.base import Rows
from kentron.rows.totals import new_labels

# A forecast comes from one row in this many, if that leaves enough in all and for each cluster.
THINNING, FEWEST, FEWEST_EACH = 6, 1000, 8
# The share of the sample's last error that is expected to recur.
LASTING_ERROR = 0.5
# The sample is dropped once the prices' change is below this many times the forecast's error.
LEAST_GAIN = 1.5
# The first forecast's expected error, as a share of the sample's own first swings.
FIRST_SWING = 0.6


def uniform_sample(rows: Rows, size: int, rng: np.random.Generator) -> Rows:
    """Since the limits count rows, all are as likely, and they keep their weights."""
    chosen = np.sort(rng.choice(rows.count, size, replace=False, shuffle=False))
    return rows.subset(chosen, None if rows.weights is None else feathered(rows.weights[chosen]))


class LimitedAssigner(Assigner):
    def __init__(self, rows: Rows, limits: SizeLimits) -> None:
        super().__init__(rows)
        self.limits = limits

    def _new_labeller(self, centers: Doubles) -> Labelling:
        return LimitedLabeller(self.rows, centers, self.ledger.labels, self.limits, self.rows.scale)


class LimitedLabeller:
    """Starts each step from the last prices. While they swing widely, a sample forecasts how.

    Only speed depends on the forecast.
    """

    def __init__(
        self, rows: Rows, centers: Doubles, labels: Ints, limits: SizeLimits, scale: float
    ) -> None:
        self.balancer = balancer = Balancer(rows, centers, labels, limits, scale)
        self.sample: LimitedLabeller | None = None
        self.swings = np.zeros(len(centers))
        size = rows.count // THINNING
        if size >= max(FEWEST, FEWEST_EACH * len(centers)) and not balancer.within_limits:
            part = uniform_sample(rows, size, np.random.default_rng(0))
            part_limits = limits.for_sample(size, rows.count)
            self.sample = LimitedLabeller(part, centers, new_labels(size), part_limits, scale)
            balancer.prices = self._sample_prices()
            balancer.take_best_offers()
            self.swings = self.sample.swings * FIRST_SWING
        balancer.enforce_limits()
        self._settle()

    def _sample_prices(self) -> Doubles:
        """In this labeller's units. At an extreme of scale they are given as zeros."""
        assert self.sample
        rough = self.sample.balancer
        if rough.scale != self.balancer.scale:
            return np.zeros_like(rough.prices)
        return np.ldexp(rough.prices, rough.rows.weight_exponent)

    def move_to(self, centers: Doubles) -> None:
        balancer = self.balancer
        balancer.move_to(centers)
        if not self.sample:
            self._settle()
            return
        last = balancer.prices
        error = last - self._sample_prices()
        self.sample.move_to(centers)
        forecast = self._sample_prices()
        mended = forecast + LASTING_ERROR * error
        balancer.prices = np.where(np.sign(mended) == np.sign(forecast), mended, 0)
        self._settle()
        if np.abs(balancer.prices - last).sum() <= LEAST_GAIN * self.swings.sum():
            self.sample = None

    def _settle(self) -> None:
        self.swings = self.balancer.settle(self.swings)

    def relabel(self, first: int, last: int, worker: int) -> None:
        """The limits couple the rows, so `move_to` has labelled them all."""

    def finish(self) -> None:
        """The rows were checked at the start."""
