"""Passes between PyTorch tensors and NumPy arrays, and never imports PyTorch."""

import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray
lazy from ml_dtypes import bfloat16


def is_tensor(data: object) -> bool:
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(data, torch.Tensor)


def is_on_device(data: Any) -> bool:
    return is_tensor(data) and not data.is_cpu


def is_bfloat16(dtype: np.dtype[Any]) -> bool:
    return dtype.kind == "V" and dtype.name == "bfloat16"


def to_host(data: Any) -> NDArray[Any]:
    """A tensor as an array, with no copy if it is on the CPU. The rest passes through."""
    if type(data) is np.ndarray or not is_tensor(data):
        return data
    torch = sys.modules["torch"]
    if data.layout != torch.strided:
        raise TypeError("Sparse tensors are not taken. Pass a SciPy sparse matrix.")
    if data.dtype != torch.bfloat16:
        return data.numpy(force=True)
    return data.detach().view(torch.int16).numpy(force=True).view(bfloat16)


def one_hot(labels: Any, k: int) -> Any:
    torch, count = sys.modules["torch"], len(labels)
    places = torch.stack([torch.arange(count, device=labels.device), labels])
    ones = torch.ones(count, device=labels.device)
    return torch.sparse_coo_tensor(
        places, ones, (count, k), check_invariants=False, is_coalesced=True
    )


def like(model: Any, values: Any) -> Any:
    """The values as a tensor on the model's device if it is a tensor, and otherwise as an array.

    Integers become int64, which PyTorch needs for indices.
    """
    if type(model) is np.ndarray or not is_tensor(model):
        return to_host(values)
    torch = sys.modules["torch"]
    if not is_tensor(values):
        values = torch.from_numpy(np.require(values, requirements="W"))
    return values.to(model.device, values.dtype if values.is_floating_point() else torch.int64)
