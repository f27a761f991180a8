"""The Assigner of rows that stay on a GPU, as their centres and totals do."""

from collections.abc import Callable
from fractions import Fraction
from typing import Any

import torch
from torch import Tensor

from kentron.gpu.labeller import CudaLabeller
from kentron.gpu.rows import CudaRows
from kentron.kernels.arrays import Doubles
from kentron.rows.cosine import ROUNDING
from kentron.rows.source import Frame
from kentron.rows.tensors import to_host
from kentron.rows.totals import EROSION, EXTRA, Totals


class CudaTotals(Totals):
    lines: Any

    def __init__(self, rows: CudaRows, frame: Tensor, change: Tensor) -> None:
        self.rows, self.offset, self.scale = rows, frame[:-1], frame[-1]
        self.k, self.width = change.shape[1], change.shape[2] - EXTRA
        self.lines = torch.zeros_like(change[0])
        self.add(change)

    def add(self, parts: Any) -> None:
        change = parts.sum(dim=0)
        self.lines += change
        weight, lost_weight, lost_mass = self.lines[:, self.width :].T
        _, just_lost, _ = change[:, self.width :].T
        mass = self.lines[:, : self.width].abs().sum(dim=1)
        eroded = ((lost_weight > EROSION * weight) | (lost_mass > EROSION * mass)) & (just_lost > 0)
        figures = torch.stack([just_lost, weight <= 0, eroded]).sum(dim=1).tolist()  # one wait
        self.changed_weight, self.n_empty, self.eroded = figures[0], int(figures[1]), figures[2] > 0

    @property
    def weights(self) -> Doubles:
        return to_host(super().weights)

    def means(self, previous: Any, cosine: bool = False) -> Any:
        previous, weight = self.rows.sent(previous), super().weights[:, None]
        means = (self.lines[:, : self.width] / weight - self.offset) / self.scale
        usable: Any = weight > 0
        if cosine:
            means = means / means.abs().amax(dim=1, keepdim=True)
            means = means / torch.linalg.vector_norm(means, dim=1, keepdim=True)
            usable &= (means - previous).square().sum(dim=1, keepdim=True) >= ROUNDING
        return means.where(usable, previous)


class CudaAssigner:
    """`counted` is told the clusters' sizes along with the inertia."""

    def __init__(self, rows: CudaRows, frame: Frame, counted: Callable[[Any], object]) -> None:
        self.rows, self.frame, self.counted = rows, rows.sent_frame(frame), counted
        self.labeller = CudaLabeller(rows, iterating=True)
        self.labels: Any

    def start(self, centers: Any) -> Totals:
        self.k, self.labels = len(centers), self.labeller.nearest(self.rows.sent(centers))
        return self.recount()

    def step(self, centers: Any) -> Any:
        earlier, self.labels = self.labels, self.labeller.nearest(self.rows.sent(centers))
        return self.rows.change(self.frame, earlier, self.labels, self.k)

    def recount(self) -> Totals:
        return CudaTotals(
            self.rows, self.frame, self.rows.change(self.frame, None, self.labels, self.k)
        )

    def farthest(self, centers: Doubles, wanted: int) -> Doubles:
        return self.rows.farthest(centers, self.labels, wanted)

    def distinct(self, wanted: int) -> Doubles:
        return self.rows.distinct(self.rows.in_order(), wanted)

    def inertia(self, centers: Doubles) -> Fraction:
        self.counted(to_host(torch.bincount(self.labels, minlength=self.k)))
        return self.rows.inertia(centers, self.labels)
