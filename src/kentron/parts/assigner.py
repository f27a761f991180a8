"""The Assigner of rows that lie in parts. Only centres go to them, and only totals come back."""

from collections.abc import Callable
from fractions import Fraction
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from kentron.assign.nearest import nearest_centers
from kentron.kernels.arrays import Doubles
from kentron.parts.part import Part
from kentron.rows.dense import DenseRows
from kentron.rows.source import Frame
from kentron.rows.totals import EXTRA, Totals

if TYPE_CHECKING:
    from kentron.parts.rows import PartedRows


class PartedAssigner:
    def __init__(self, rows: PartedRows, frame: Frame) -> None:
        self.rows, self.frame = rows, frame

    @property
    def labels(self) -> Any:
        return self.rows.labels(self.latest)

    def start(self, centers: Doubles) -> Totals:
        return Totals.of_parts(self.frame, self._move(None, centers))

    def step(self, centers: Doubles) -> Doubles:
        return self._move(self.latest, centers)

    def recount(self) -> Totals:
        return self.start(self.latest)

    def _move(self, previous: Doubles | None, centers: Doubles) -> Doubles:
        """The parts' changes are added in their order, wherever each was found."""
        change = np.zeros((len(centers), self.rows.width + EXTRA))
        work = partial(Part.move, frame=self.frame, previous=previous, centers=centers)
        for touched, lines in self.rows.map(work):
            change[touched] += lines
        self.latest: Doubles = centers
        return change[None]

    def farthest(self, centers: Doubles, wanted: int) -> Doubles:
        return self._best(
            partial(Part.farthest, latest=self.latest, centers=centers, wanted=wanted),
            lambda rows: rows.farthest(centers, nearest_centers(rows, self.latest), wanted),
        )

    def distinct(self, wanted: int) -> Doubles:
        return self._best(
            partial(Part.distinct, wanted=wanted),
            lambda rows: rows.distinct(rows.in_order(), wanted),
            enough=wanted,
        )

    def _best(
        self,
        offer: Callable[[Part], Doubles],
        choose: Callable[[DenseRows], Doubles],
        enough: int | None = None,
    ) -> Doubles:
        """Choose among the rows that the parts offer, as they arrive."""
        best = np.empty((0, self.rows.width))
        for offered in self.rows.map(offer):
            if len(offered):
                best = choose(DenseRows(np.concatenate([best, offered]), cosine=self.rows.cosine))
            if len(best) == enough:
                break
        return best

    def inertia(self, centers: Doubles) -> Fraction:
        return self.rows.inertia(centers, labelled=True)
