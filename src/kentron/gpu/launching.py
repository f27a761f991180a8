"""Starts kernels on the device that holds their first argument."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch

# The bounds hold either way. Triton warns unless it is told.
OPTIONS = {"enable_fp_fusion": True}


def launch(kernel: Any, programs: int, *arguments: Any, **fixed: Any) -> None:
    first = arguments[0]
    # The interpreter runs on NumPy, which would warn of what the kernels expect.
    with torch.cuda.device(first.device) if first.is_cuda else np.errstate(all="ignore"):
        kernel[(programs,)](*arguments, **OPTIONS, **fixed)


def replayable(work: Callable[[], None], device: torch.device) -> Callable[[], None]:
    """The same launches on the same memory, for the host's cost of one. They must have run once."""
    if device.type != "cuda":
        return work
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.device(device), torch.cuda.stream(torch.cuda.Stream(device)):
        graph.capture_begin(capture_error_mode="thread_local")
        try:
            work()
        finally:
            graph.capture_end()
    return graph.replay
