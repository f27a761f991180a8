"""Speeds up Lloyd's late iterations, in which the centres creep the same way for a long time."""

from fractions import Fraction

import numpy as np

from kentron.kernels.arrays import Doubles
from kentron.kernels.jit import kernel
from kentron.rows.base import Rows, to_float
from kentron.rows.cosine import directions
from kentron.rows.dense import DenseRows
from kentron.rows.totals import Totals

MOST_KEPT = 0.9  # of the means' last move
OVERSHOOT = 0.3  # beyond a mean, as a share of its centre's way there
# It is spent once its recent steps gain less than this share of the inertia each.
LEAST_GAIN, RECENT = Fraction(3, 100_000), 4
AMPLE_ROWS = 256  # for each cluster. With fewer, plain steps are cheap, since most means rest.
RUN_UP = 24  # steps, during which less is asked of it


class Momentum:
    """Nesterov's method: each centre goes on past its mean, the way that the mean last moved.

    A step may raise the inertia, and the next then starts from rest.
    """

    def __init__(self, rows: Rows, centers: Doubles, weights: Doubles, inertia: Fraction) -> None:
        self.cosine, self.scale, self.last_means = rows.cosine, rows.scale, centers.copy()
        self.middle = np.zeros((1, rows.width)) if rows.cosine else centers[[weights.argmax()]]
        unit = Fraction(2) ** rows.weight_exponent / Fraction(1 if rows.cosine else rows.scale) ** 2
        self.least_gain = to_float(LEAST_GAIN * inertia / unit)
        self.least_gain *= max(AMPLE_ROWS * len(centers) / rows.count, 1)
        self.explained: Doubles | None = None
        self.gains: list[float] = []
        self.moving = 0  # the steps since it was at rest
        self.is_spent = False

    def next_centers(self, totals: Totals, centers: Doubles) -> Doubles | None:
        """None where a plain step is due: if a cluster is empty, or once it is spent."""
        means = totals.means(centers)
        self._note_gain(means, totals.weights)
        self.is_spent = not self._still_gains()
        if totals.n_empty or self.is_spent:
            self.moving = 0
            return None
        self.moving = self.moving + 1 if self.gains and self.gains[-1] >= 0 else 1
        if self.cosine:
            directions(means, centers)
        _extend(means, centers, self.last_means, means.size, min(1 - 1 / self.moving, MOST_KEPT))
        return directions(means, self.last_means) if self.cosine else means

    def _note_gain(self, means: Doubles, weights: Doubles) -> None:
        """The inertia is a constant less what the means explain, so this reads no rows.

        Each cluster's change is taken first, or a far one would swamp the others.
        """
        apart, before = DenseRows(means).distances(self.middle)[:, 0], self.explained
        with np.errstate(over="ignore", invalid="ignore"):
            self.explained = now = weights * (apart if self.cosine else (apart * self.scale) ** 2)
            if before is not None:
                self.gains.append(float((now - before).sum(where=now != before)))

    def _still_gains(self) -> bool:
        steps = len(self.gains)
        least = self.least_gain * min(steps / RUN_UP, 1) ** 2
        return steps < RECENT or sum(self.gains[-RECENT:]) > RECENT * least


@kernel
def _extend(means: Doubles, centers: Doubles, last_means: Doubles, size: int, kept: float) -> None:
    for at in range(size):
        mean = means[at]
        beyond = mean + kept * (mean - last_means[at]) + OVERSHOOT * (mean - centers[at])
        means[at], last_means[at] = beyond if abs(beyond) < np.inf else mean, mean
