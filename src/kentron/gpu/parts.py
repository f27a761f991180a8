"""A GPU's share in a fit: all the rows as one part, or a stream of blocks from the host."""

from collections.abc import Callable, Iterator
from functools import cached_property, partial
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from kentron.assign.assigner import Assigning
from kentron.gpu.assigner import CudaAssigner
from kentron.gpu.labeller import CudaLabeller
from kentron.gpu.rows import CudaRows
from kentron.gpu.seeding import plus_plus
from kentron.kernels.arrays import Doubles, Ints
from kentron.options import Options
from kentron.parts.part import Part, Place
from kentron.parts.rows import PartedRows, Seeding
from kentron.parts.streamed import Block, StreamedPart, StreamedRows, Supply
from kentron.rows.source import Frame
from kentron.rows.tensors import to_host
from kentron.rows.totals import Totals

# The products in one scan of the sample. Beyond them, the CPU's search would take most of the time.
QUICK_SEARCH = 2**32


class CudaPart(StreamedPart):
    array: Any

    def _open(self, cosine: bool) -> CudaRows:
        return CudaRows(self.array, cosine)

    def nearest(self, centers: Doubles) -> Tensor:
        return CudaLabeller(self.rows, len(centers), iterating=False).nearest(centers)

    def predict(self, centers: Doubles) -> Ints:
        return to_host(self.nearest(centers))

    def _relabel(self, earlier: Ints | None, centers: Doubles) -> tuple[Ints, Totals]:
        labels = self.nearest(centers)
        return to_host(labels), self.rows.totals(labels, len(centers), earlier)


class ResidentRows(PartedRows):
    # Passes are cheap here, and work on the sample is not.
    fewest_sampled, sampled_per_center, sampled_tol = 2**14, 64, None

    def __init__(self, tensor: Tensor, sample_weight: Any, options: Options) -> None:
        self.count, width = tensor.shape
        super().__init__(width, width * tensor.itemsize, options)
        weights = self._checked_weights(sample_weight)
        self.part = CudaPart(tensor, weights, Place("X", 0), 0, self.terms)

    def map[T](self, work: Callable[[Part], T]) -> Iterator[T]:
        yield work(self.part)

    def assigner(self, frame: Frame) -> Assigning:
        return CudaAssigner(self.part.rows, frame, lambda sizes: setattr(self, "sizes", sizes))

    def seeding(self, k: int, options: Options) -> Seeding | None:
        sample = min(self.count, max(self.fewest_sampled, self.sampled_per_center * k))
        is_slow = options.effort == "auto" and sample * k * self.width > QUICK_SEARCH
        is_plain = options.is_plus_plus and options.runs == 1 and not options.train_size
        if is_plain and (is_slow or not options.search_effort):
            in_float32 = torch.autocast("cuda", enabled=False)
            return partial(in_float32(plus_plus), self.part.rows, k)
        return None

    def labels(self, latest: Doubles) -> Tensor:
        return self.part.nearest(latest)

    def predict(self, centers: Doubles) -> Tensor:
        return self.labels(centers)


def dtype_on_gpu(dtype: np.dtype[Any]) -> torch.dtype:
    """PyTorch does little with wide unsigned integers, and nothing with long doubles."""
    plain = dtype.itemsize == 1 or (dtype.kind != "u" and dtype.itemsize <= 8)
    return getattr(torch, dtype.name) if plain else torch.float64


def staged(array: NDArray[Any], dtype: torch.dtype, device: torch.device) -> Tensor:
    """A copy in pinned memory, from which the device can fetch it by itself."""
    copy = torch.empty(array.shape, dtype=dtype, pin_memory=device.type == "cuda")
    with np.errstate(over="ignore"):  # infinities are named later, with their place
        to_host(copy)[:] = array
    return copy


def uploaded(array: NDArray[Any], device: torch.device) -> Tensor:
    """On a stream of its own, so that kernels keep running. They must end before it is freed."""
    block = staged(array, dtype_on_gpu(array.dtype), device)
    if device.type != "cuda":
        return block
    with torch.cuda.stream(torch.cuda.Stream(device)):
        return block.to(device)  # waits for the copy alone


class UploadedRows(StreamedRows):
    """Each block is sent on the reader's thread, while the last is worked on."""

    part_class = CudaPart

    def __init__(
        self, supply: Supply, sample_weight: Any, options: Options, device: torch.device
    ) -> None:
        super().__init__(supply, sample_weight, options)
        self.device = device

    @cached_property
    def _held(self) -> None:
        return None

    def _read(self) -> Iterator[Block]:
        return ((uploaded(array, self.device), place) for array, place in super()._read())
