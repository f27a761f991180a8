"""The facts that go with 8-bit codes bound what the rounding lost."""

import inputs
import numpy as np
import pytest

from kentron.assign.codes import quantize
from kentron.assign.screen import BASE, BLUR, EXCESS, FACTS, FUZZ, STEP, TINY, ZERO
from kentron.kernels.arrays import Floats, round_up
from kentron.kernels.jit import kernel
from kentron.rows.stored import RUN


@kernel
def encode(values: Floats, width: int, least: int, most: int, record: Floats) -> None:
    quantize(values, width, least, most, TINY * TINY, record)


@pytest.mark.parametrize(("least", "most", "dtype"), [(0, 255, np.uint8), (-64, 64, np.int8)])
@pytest.mark.parametrize("width", [3, 16, 17, 48, 1001])
@pytest.mark.parametrize("kind", ["normal", "clustered"])
@pytest.mark.parametrize(("scale", "offset"), [(1, 0), (1e-3, 1e4), (1e-20, 0), (1e4, -1e5)])
def test_the_facts_hold(scale, offset, kind, width, least, most, dtype):
    depth = (width + 3) // 4
    for row in np.float32(inputs.make(kind, 20, width) * scale + offset):
        values = np.full(round_up(width, RUN), np.nan, np.float32)
        values[:width], record = row, np.zeros(depth + FACTS + RUN, np.float32)
        encode(values, width, least, most, record)
        codes, facts, exact = (
            record[:depth].view(dtype),
            np.float64(record[depth:]),
            np.float64(row),
        )
        assert least <= codes.min() <= codes.max() <= most
        assert not codes[width:].any()
        rounded = facts[ZERO] + facts[STEP] * codes[:width]
        assert np.linalg.norm(exact - rounded) <= facts[BLUR] < np.inf
        assert abs(facts[BASE] - rounded @ rounded) <= facts[FUZZ] / 8
        assert abs(facts[EXCESS] - (exact - rounded) @ (exact + rounded)) <= facts[FUZZ] / 4
