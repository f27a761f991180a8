"""Gets the user's rows to the GPU: whole if they fit, and otherwise in blocks."""

from collections.abc import Iterator
from typing import Any

import torch
import triton

from kentron.gpu.parts import ResidentRows, UploadedRows, dtype_on_gpu, staged
from kentron.options import Options
from kentron.parts.part import Place
from kentron.parts.rows import ROW_OVERHEAD, PartedRows
from kentron.parts.shards import Files
from kentron.parts.streamed import LARGEST_BLOCK, Block
from kentron.rows.checks import check_shape, is_sparse
from kentron.rows.dense import DenseRows
from kentron.rows.open import open_rows
from kentron.rows.tensors import is_on_device, to_host

# Of the GPU's memory, and not of what is free, so that one GPU always gives the same result.
RESIDENT_SHARE = 0.4


class HostArray:
    def __init__(self, X: Any, columns: tuple[str, ...] | None) -> None:
        if is_sparse(X):
            raise ValueError("A GPU takes no sparse rows. Leave device out, or make X dense.")
        rows = open_rows(to_host(X), columns=columns)
        assert isinstance(rows, DenseRows)
        self.array, self.count, self.width = rows.array, rows.count, rows.width
        self.dtype = rows.array.dtype
        self.row_bytes, self.columns = rows.width * rows.array.itemsize, rows.columns

    def blocks(self, size: int) -> Iterator[Block]:
        for first in range(0, self.count, size):
            yield self.array[first : first + size], Place("X", first)


def _device(name: str) -> tuple[torch.device, float]:
    """The device, and its bytes of memory."""
    if triton.knobs.runtime.interpret:
        return torch.device("cpu"), 2**30
    device, found = torch.device(name), torch.cuda.device_count()
    if (device.index or 0) >= found:
        raise ValueError(
            f"device is {name!r}, but PyTorch {torch.__version__} finds {found or 'no'} CUDA "
            f"GPU{'s' * (found > 1)}. Check the driver, or leave device out."
        )
    if device.index is None:  # the current one is this thread's alone
        device = torch.device("cuda", torch.cuda.current_device())
    return device, torch.cuda.get_device_properties(device).total_memory


def open_on_gpu(X: Any, sample_weight: Any, options: Options) -> PartedRows:
    if is_on_device(X) and str(options.device) in ("None", X.device.type, str(X.device)):
        check_shape(tuple(X.shape), "X")
        if X.is_complex() or X.layout != torch.strided:
            raise TypeError("X must be a dense tensor of real numbers.")
        return ResidentRows(X.detach(), sample_weight, options)
    device, memory = _device(str(options.device))
    supply = X if isinstance(X, Files) else HostArray(X, options.column_names)
    dtype = dtype_on_gpu(supply.dtype)
    row_bytes = supply.width * dtype.itemsize
    if supply.count * (row_bytes + ROW_OVERHEAD) > RESIDENT_SHARE * memory:
        return UploadedRows(supply, sample_weight, options, device)
    whole, first = torch.empty(supply.count, supply.width, dtype=dtype, device=device), 0
    for array, _ in supply.blocks(LARGEST_BLOCK // row_bytes + 1):
        whole[first : first + len(array)].copy_(staged(array, dtype, device))
        first += len(array)
    rows = ResidentRows(whole, sample_weight, options)
    rows.columns = supply.columns
    return rows
