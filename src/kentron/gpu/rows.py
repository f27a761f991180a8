"""Rows that lie in one tensor on a GPU."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from triton import cdiv, next_power_of_2

from kentron.gpu.launching import launch
from kentron.gpu.reading import extremes, measure
from kentron.gpu.tally import Tally
from kentron.kernels.arrays import Doubles, Floats, Ints
from kentron.rows import frames
from kentron.rows.base import Measurable
from kentron.rows.checks import not_finite, require_directions
from kentron.rows.cosine import cosine_slack
from kentron.rows.dense import SAMPLE_SIZE, DenseRows
from kentron.rows.exact import LEAST_KEPT, MOST_KEPT
from kentron.rows.source import Frame
from kentron.rows.tensors import to_host
from kentron.rows.totals import Totals

VALUES_AT_ONCE = 2**24  # that PyTorch widens to float64
BUSY_PROGRAMS = 1024  # enough to fill any GPU
TILE_VALUES = 1024  # that a program holds in float64


class CudaRows(Measurable):
    """Its methods take centres and labels as arrays or as tensors."""

    def __init__(self, tensor: Tensor, cosine: bool) -> None:
        super().__init__(tuple(tensor.shape), None, None, cosine)
        self.tensor = tensor.view(torch.uint8) if tensor.dtype == torch.bool else tensor
        self.slack = cosine * cosine_slack(self.width)
        columns = min(max(next_power_of_2(self.width), 8), 128)
        self.form = {"WIDTH": self.width, "COSINE": cosine}
        self.tile = {"ROWS": TILE_VALUES // columns, "COLUMNS": columns}
        # Kernels take these even where they do not read them.
        self.factors = self.device_weights = self.new(1)
        if cosine:
            self.factors = torch.cat([self._unit_factors(rows) for rows in self.slices()])
            if not bool(self.factors.isfinite().all()):
                require_directions(to_host(self.factors))

    def new(self, *shape: int, dtype: torch.dtype = torch.float64) -> Tensor:
        return torch.empty(shape, dtype=dtype, device=self.tensor.device)

    def has_room(self, size: int) -> bool:
        """Whether so many bytes would leave half of the free memory."""
        if not self.tensor.is_cuda or size <= 8 * VALUES_AT_ONCE:
            return size <= 8 * VALUES_AT_ONCE
        device = self.tensor.device
        cached = torch.cuda.memory_reserved(device) - torch.cuda.memory_allocated(device)
        return bool(2 * size < torch.cuda.mem_get_info(device)[0] + cached)

    def source(self, part: slice = slice(None)) -> tuple[Any, ...]:
        """The arguments by which kernels read some of the rows."""
        X = self.tensor[part]
        return X, *X.stride(), self.factors[part] if self.cosine else self.factors

    def sent(self, values: Any) -> Tensor:
        if isinstance(values, Tensor):
            return values
        return torch.tensor(np.ascontiguousarray(values), device=self.tensor.device)

    def sent_frame(self, frame: Frame) -> Tensor:
        return self.sent(np.append(frame.offset[: self.width], frame.scale))

    def slices(self, size: int | None = None) -> Iterator[slice]:
        return (slice(*block) for block in self.blocks(size or VALUES_AT_ONCE // self.width + 1))

    def weigh_as_part(self, weights: Any, exponent: int) -> None:
        self._adopt_weights(np.array(weights, np.float64), exponent)
        self.device_weights = self.sent(self.weights)

    def _checked(self, rows: slice | Tensor) -> Tensor:
        values = self.tensor[rows].double()
        if not bool(values.isfinite().all()):
            row, column = (~values.isfinite()).nonzero()[0].tolist()
            number = range(self.count)[rows][row] if isinstance(rows, slice) else int(rows[row])
            raise not_finite(float(values[row, column]), (number, column))
        return values

    def _unit_factors(self, rows: slice) -> Tensor:
        values = self._checked(rows)
        largest = values.abs().amax(dim=1)
        lengths = torch.linalg.vector_norm(values / largest[:, None], dim=1).nan_to_num(1)
        return 1 / (largest.sqrt() * lengths.sqrt())

    def widened(self, rows: slice | Tensor) -> Tensor:
        """Some rows in float64, at unit length for cosine. Raises unless they are finite."""
        values = self._checked(rows)
        return (
            values * self.factors[rows, None] * self.factors[rows, None] if self.cosine else values
        )

    def take(self, rows: Any) -> Doubles:
        return to_host(self.widened(rows if isinstance(rows, slice) else self.sent(rows)))

    def stored(self, rows: Any) -> NDArray[Any]:
        """Some rows as they are, on the host."""
        return to_host(self.tensor[self.sent(rows)])

    def _stored(self) -> Iterator[NDArray[Any]]:
        return (to_host(self.tensor[rows]) for rows in self.slices())

    @cached_property
    def scoring_frame(self) -> Frame:
        return frames.scoring_frame(
            self.take(frames.spread_over(self.count, 8 * SAMPLE_SIZE)), False, None
        )

    @property
    def scale(self) -> float:
        return self.scoring_frame.scale

    @cached_property
    def summing_frame(self) -> Frame:
        return frames.frame_within(*self.extent())

    def extent(self) -> tuple[Doubles, Doubles]:
        programs = min(cdiv(self.count, self.tile["ROWS"]), BUSY_PROGRAMS)
        lows, highs = self.new(2, programs, self.width)
        launch(
            extremes, programs, *self.source(), self.device_weights, self.count, lows, highs,
            WEIGHTED=self.weights is not None, **self.form, **self.tile,
        )  # fmt: skip
        low, high = to_host(torch.stack([lows.amin(dim=0), highs.amax(dim=0)]))
        if high.max() == np.inf:
            for rows in self.slices():
                self._checked(rows)
        return low, high

    def distinct(self, candidates: Iterable[Ints], wanted: int) -> Doubles:
        found, step = np.empty((0, self.width)), 2 * wanted + VALUES_AT_ONCE // 16 // self.width
        for listed in candidates:
            weighty = listed if self.weights is None else listed[self.weights[listed] > 0]
            for first in range(0, len(weighty), step):
                more = self.take(weighty[first : first + step])
                rows = DenseRows(np.concatenate([found, more]), cosine=self.cosine)
                if len(found := rows.distinct(rows.in_order(), wanted)) == wanted:
                    return found
        return found

    def totals(self, labels: Ints, k: int, earlier: Ints | None = None) -> Totals:
        """On the host. Given `earlier` labels, they hold the change since those."""
        tally = Tally(self, self.summing_frame, k)
        if earlier is not None:
            tally.counted.copy_(self.sent(earlier))
        tally.follow(self.sent(labels))
        return Totals(self.summing_frame, to_host(tally.lines))

    def _sum_distances(self, centers: Doubles, labels: Ints, scale: float, kept: Floats) -> float:
        squared, scales = self.new(self.count), self.sent(np.sort([scale, 1.0]))
        launch(
            measure, cdiv(self.count, self.tile["ROWS"]), *self.source(), self.count,
            self.sent(centers), self.sent(labels), scales, squared, **self.form, **self.tile,
        )  # fmt: skip
        if self.weights is not None:
            squared = squared.where(self.device_weights > 0, 0)
        if len(kept):
            apart = squared > self.slack * scale * scale
            kept[:] = to_host((squared.clamp(LEAST_KEPT, MOST_KEPT) * apart).float())
        return float((squared if self.weights is None else squared * self.device_weights).sum())
