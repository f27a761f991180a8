"""Some consecutive rows, while they are in memory, and the work that is done on them."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from fractions import Fraction
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from kentron.assign.nearest import nearest_centers
from kentron.kernels.arrays import Doubles, Ints, Longs
from kentron.rows.dense import DenseRows
from kentron.rows.source import Frame
from kentron.rows.totals import LOST_WEIGHT, Totals
from kentron.seed.sample import all_rows, draw_about_middle

FEWEST_DRAWS = 8


class Place(NamedTuple):
    """Where a part's rows lie, as the user would look for them."""

    source: str
    first: int


@contextmanager
def placed(place: Place) -> Iterator[None]:
    """Rewords a complaint about a row of X as one about that row of the source."""
    try:
        yield
    except (TypeError, ValueError) as error:
        if not str(error).startswith("X "):
            raise
        moved = re.sub(
            r"(?<= row )\d+", lambda row: str(place.first + int(row[0])), str(error), count=1
        )
        raise type(error)(place.source + moved[1:]) from None


class Terms(NamedTuple):
    """What all the parts of one input share."""

    cosine: bool
    weight_exponent: int
    n_threads: int | None


class Findings(NamedTuple):
    weight: float
    population: int  # the rows that have weight
    extent: tuple[Doubles, Doubles]
    digest: str
    sampled: NDArray[Any]
    sampled_weights: Doubles


class Part(ABC):
    """What it remembers of its labels is a cache, so no result depends on where or how often a
    method runs."""

    def __init__(
        self, array: NDArray[Any], weights: Any, place: Place, number: int, terms: Terms
    ) -> None:
        self.array, self.weights, self.place = array, weights, place
        self.number, self.terms = number, terms

    @cached_property
    def rows(self) -> Any:
        rows = self._open(self.terms.cosine)
        if self.weights is not None:
            rows.weigh_as_part(self.weights, self.terms.weight_exponent)
        return rows

    def _open(self, cosine: bool) -> Any:
        return DenseRows(self.array, None, self.terms.n_threads, cosine)

    @abstractmethod
    def labels(self, latest: Doubles) -> Ints:
        """For the centres of the latest `move`."""

    @abstractmethod
    def _move(self, previous: Doubles | None, centers: Doubles) -> Totals: ...

    def move(
        self, frame: Frame, previous: Doubles | None, centers: Doubles
    ) -> tuple[Longs, Doubles]:
        """The clusters whose totals change, and the changes. With no `previous`, the totals."""
        self.rows.summing_frame = frame
        change = self._move(previous, centers)
        losses = change.lines[:, change.width + LOST_WEIGHT]
        touched = np.flatnonzero((change.weights != 0) | (losses != 0))
        return touched, change.lines[touched]

    def survey(self, share: float, seed: int, digested: bool) -> Findings:
        """A share of the rows is drawn, and weighted to stand for all of this part's."""
        rows, listed, weights = self.rows, np.empty(0, np.int32), np.empty(0)
        size = max(round(share * rows.count), FEWEST_DRAWS)
        if share and size >= rows.count:
            listed, weights = all_rows(rows)
        elif share and rows.total_weight:
            listed, weights = draw_about_middle(
                rows, size, np.random.default_rng([seed, self.number])
            )
            weights *= rows.total_weight / weights.sum()
        digest = rows.digest() if digested else ""
        whole = rows.total_weight, rows.population, rows.extent()
        return Findings(*whole, digest, rows.stored(listed), weights)

    def farthest(self, latest: Doubles, centers: Doubles, wanted: int) -> Doubles:
        return self.rows.farthest(centers, self.labels(latest), wanted)

    def distinct(self, wanted: int) -> Doubles:
        return self.rows.distinct(self.rows.in_order(), wanted)

    def measure(self, centers: Doubles, labelled: bool) -> tuple[Fraction, Longs]:
        """The inertia and the clusters' sizes."""
        labels = self.labels(centers) if labelled else self.predict(centers)
        return self.rows.inertia(centers, labels), np.bincount(labels, minlength=len(centers))

    def predict(self, centers: Doubles) -> Ints:
        return nearest_centers(self.rows, centers)

    def means(self, centers: Doubles) -> tuple[Doubles, Longs]:
        """Of the rows as they are stored, by nearest centre, and the numbers of those rows."""
        labels, k = self.predict(centers), len(centers)
        return self._open(cosine=False).means(labels, k), np.bincount(labels, minlength=k)
