"""Picks the plan, from the shape, the dtype, the processor and what the last step measured."""

import os

from kentron.assign.codes import MAX_WIDTH
from kentron.assign.labeller import Plan
from kentron.kernels.processor import HAS_BYTE_PRODUCT
from kentron.rows.dense import DenseRows


def first_plan(rows: DenseRows, k: int, iterating: bool) -> Plan:
    a, g, c, kc = map(int, os.environ.get("PLAN", "0,100000,4096,0").split(","))
    return Plan(a, g if iterating else k, c, iterating, bool(kc) and iterating)


def cycles_per_row(width: int, k: int) -> float:
    return 10 + width / 2 + k * (width + 5) / 32


def memory_budget(rows: DenseRows) -> float:
    return max(rows.array.nbytes / 2 + 32 * rows.count, 16 * 2**20)


def suits_bytes(rows: DenseRows, k: int) -> bool:
    return HAS_BYTE_PRODUCT and 64 <= rows.width <= MAX_WIDTH and k >= 32
