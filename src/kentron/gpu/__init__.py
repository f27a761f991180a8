"""Rows on a CUDA device, and the Triton kernels that work on them."""

from kentron.extras import needs_extra

with needs_extra("gpu", "A GPU"):
    import torch  # noqa: F401
    import triton  # noqa: F401
