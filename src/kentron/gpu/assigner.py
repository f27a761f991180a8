"""The Assigner of rows that stay on a GPU, as their centres and totals do."""

from collections.abc import Callable
from fractions import Fraction
from typing import Any

import torch

from kentron.gpu.labeller import CudaLabeller
from kentron.gpu.launching import replayable
from kentron.gpu.rows import CudaRows
from kentron.gpu.tally import Tally
from kentron.kernels.arrays import Doubles
from kentron.rows.cosine import ROUNDING
from kentron.rows.source import Frame
from kentron.rows.tensors import to_host
from kentron.rows.totals import Totals


class CudaTotals(Totals):
    """The lines of a Tally, which adds each step's change itself and reports `Figures`."""

    lines: Any

    def __init__(self, tally: Tally, scale: float) -> None:
        self.rows, self.lines, self.k, self.width = (
            tally.rows,
            tally.lines,
            tally.k,
            tally.rows.width,
        )
        self.origin, self.unscale = -tally.frame[:-1], 1 / scale
        self.sums, self.weight = self.lines[:, : self.width], super().weights[:, None]
        self.add(tally.figures())

    def add(self, parts: Any) -> None:
        self.changed_weight, self.n_empty = parts.changed_weight, int(parts.n_empty)
        self.eroded = parts.eroded > 0

    @property
    def weights(self) -> Doubles:
        return to_host(super().weights)

    def means(self, previous: Any, cosine: bool = False) -> Any:
        means = torch.addcdiv(self.origin, self.sums, self.weight).mul_(self.unscale)
        if not (cosine or self.n_empty):
            return means
        previous, usable = self.rows.sent(previous), self.weight > 0
        if cosine:
            means = means / means.abs().amax(dim=1, keepdim=True)
            means = means / torch.linalg.vector_norm(means, dim=1, keepdim=True)
            usable = usable & ((means - previous).square().sum(dim=1, keepdim=True) >= ROUNDING)
        return means.where(usable, previous)


class CudaAssigner:
    """`counted` is told the clusters' sizes along with the inertia."""

    def __init__(self, rows: CudaRows, frame: Frame, counted: Callable[[Any], object]) -> None:
        self.rows, self.frame, self.counted = rows, frame, counted
        self.labels: Any

    def start(self, centers: Any) -> Totals:
        self.labeller = CudaLabeller(self.rows, len(centers), iterating=True)
        self.tally = Tally(self.rows, self.frame, len(centers))
        self.labels = self.labeller.nearest(centers)
        self.tally.follow(self.labels)
        labeller, tally = self.labeller, self.tally

        def iterate() -> None:
            labeller.label()
            tally.follow(labeller.labels)

        self.iterate = replayable(iterate, self.labels.device)
        return CudaTotals(tally, self.frame.scale)

    def step(self, centers: Any) -> Any:
        self.labeller.centers.copy_(self.rows.sent(centers))
        self.iterate()
        figures = self.tally.figures()  # the one wait of a usual iteration
        if not figures.left_open:
            return figures
        self.labeller.settle()
        self.tally.follow(self.labels)
        more = self.tally.figures()
        return more._replace(
            changed_weight=figures.changed_weight + more.changed_weight,
            eroded=figures.eroded + more.eroded,
        )

    def recount(self) -> Totals:
        self.tally.clear()
        self.tally.follow(self.labels)
        return CudaTotals(self.tally, self.frame.scale)

    def farthest(self, centers: Doubles, wanted: int) -> Doubles:
        return self.rows.farthest(centers, self.labels, wanted)

    def distinct(self, wanted: int) -> Doubles:
        return self.rows.distinct(self.rows.in_order(), wanted)

    def inertia(self, centers: Doubles) -> Fraction:
        self.counted(to_host(torch.bincount(self.labels, minlength=len(centers))))
        return self.rows.inertia(centers, self.labels)
