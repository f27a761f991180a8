"""Lloyd's loop under size limits.

The swap search knows no limits, so a better optimum is sought by shaking the centres, ever more
gently, as the loop runs. This is stochastic relaxation, a relative of simulated annealing.
"""

import numpy as np

from kentron.assign.choice import cycles_per_row
from kentron.kernels.arrays import Doubles
from kentron.limits.assigner import LimitedAssigner
from kentron.limits.sizes import SizeLimits
from kentron.options import EmptyRule
from kentron.refine.lloyd import Lloyd
from kentron.rows.base import Rows
from kentron.rows.cosine import directions
from kentron.rows.dense import DenseRows

# The first shake's variance, in squared standard errors of a cluster's mean.
FIRST_HEAT = 3.0
# For each unit of effort. With fewer steps than the least, shaking does not pay.
LEAST_STEPS, MOST_STEPS, CYCLES = 15, 100, 1e9
PAIRS_A_STEP = 80  # of rows and centres; a tiny problem has few optima to pass through


def shaking_steps(rows: Rows, k: int, effort: int) -> int:
    """As many as the effort affords, by a rough count of a limited step's cycles."""
    pairs = cycles_per_row(rows.values_per_row, k) * (1 if isinstance(rows, DenseRows) else 30)
    cycles = rows.count * (150 + pairs) + k * (5000 + 20 * k + 10 * rows.width)
    steps = int(
        effort * min(MOST_STEPS, CYCLES / cycles, max(rows.count * k / PAIRS_A_STEP, LEAST_STEPS))
    )
    return steps if steps >= LEAST_STEPS else 0


class LimitedLloyd(Lloyd):
    rows: Rows

    def __init__(self, rows: Rows, centers: Doubles, empty: EmptyRule, limits: SizeLimits) -> None:
        super().__init__(LimitedAssigner(rows, limits), centers, empty)
        self.heats: list[float] = []

    def shake(self, steps: int, rng: np.random.Generator) -> None:
        self.rng = rng
        self.heats = np.linspace(FIRST_HEAT / steps, FIRST_HEAT, steps).tolist()
        self.run(tolerance=-1, max_iter=steps)
        self.heats.clear()

    def _one_center_a_row(self) -> None:
        """Equal rows may need several centres."""

    def _next_centers(self) -> Doubles | None:
        """Each mean moves towards or away from a random row of its cluster."""
        centers = super()._next_centers()
        if centers is None or not self.heats:
            return centers
        rows, k = self.rows, len(centers)
        order = self.rng.permutation(rows.count)
        if rows.weights is not None:
            order = order[rows.weights[order] > 0]
        labels = self.assigner.labels[order]
        clusters, firsts, sizes = np.unique(labels, return_index=True, return_counts=True)
        shares = self.rng.choice([-1, 1], k)[clusters] * np.sqrt(self.heats.pop() / sizes)
        shaken = centers.copy()
        with np.errstate(over="ignore", invalid="ignore"):
            shaken[clusters] += shares[:, None] * (rows.take(order[firsts]) - centers[clusters])
        shaken = np.where(np.isfinite(shaken), shaken, centers)
        return directions(shaken, centers) if rows.cosine else shaken
