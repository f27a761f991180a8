"""The result of `choose_k`."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from kentron.clustering import Clustering
from kentron.options import is_whole
lazy from kentron.views.choice import plot_choice

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MOST_LISTED = 20


class Score(NamedTuple):
    """How one k fares. docs/choosing-k.md defines each figure."""

    k: int
    inertia: float
    calinski_harabasz: float
    davies_bouldin: float
    silhouette: float
    gap: float
    gap_error: float
    elbow: float
    merit: float


@dataclass(frozen=True, eq=False, repr=False)
class Choice:
    """The best number of clusters, and the evidence.

    Attributes:
        best: The k with the highest merit.
        runners_up: Up to three other values of k, the better first.
        weak_structure: Whether no k clusters the rows better than it would cluster noise.
        scores: A row for each k, ascending. `pandas.DataFrame(scores)` makes a table of them.
        n_rows: The rows of X that have weight.
        n_scored: How many of those the scores come from.
    """

    best: int
    runners_up: list[int]
    weak_structure: bool
    scores: list[Score]
    n_rows: int
    n_scored: int
    _fit: Callable[[int], Clustering]

    def clustering(self, k: int | None = None) -> Clustering:
        """Fit all the rows of X from the solution that was scored for k, by default the best."""
        if k is None:
            k = self.best
        if not is_whole(k, 1) or all(k != score.k for score in self.scores):
            raise ValueError(f"k={k!r} was not scored. Use kentron.fit for it.")
        return self._fit(k)

    def plot(self, figure: Figure | None = None) -> Figure:
        """Draw the scores against k, on a new pyplot figure unless one is given."""
        return plot_choice(self, figure)

    @property
    def summary(self) -> str:
        """The verdict, in a sentence or two."""
        others = ", ".join(map(str, self.runners_up))
        verdict = f"Best k: {self.best}" + f" (then {others})" * bool(others) + "."
        if self.weak_structure:
            return f"{verdict} The structure is weak: noise would cluster as well."
        return verdict

    def __repr__(self) -> str:
        named = {self.best, *self.runners_up}
        listed = self.scores
        if len(listed) > MOST_LISTED:
            listed = [score for score in listed if score.k in named]
        lines = [self.summary, _HEADINGS]
        lines += [_ROW.format(*score) + " <" * (score.k == self.best) for score in listed]
        if len(listed) < len(self.scores):
            lines.append(f"{len(self.scores) - len(listed)} more values of k are in `scores`.")
        if self.n_scored < self.n_rows:
            lines.append(f"Scored on {self.n_scored:,} of {self.n_rows:,} rows.")
        return "\n".join(lines)


_HEADINGS = "   k     inertia  Calinski-H.  Davies-B.  silhouette     gap   error   elbow   merit"
_ROW = "{:4} {:11.5g} {:12.5g} {:10.3f} {:11.3f} {:7.3f} {:7.3f} {:7.2f} {:7.3f}"
