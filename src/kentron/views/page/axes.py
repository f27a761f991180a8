"""Places values along a chart's axes, in percent of their length."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from kentron.kernels.arrays import Doubles

MARGIN = 4  # percent, at each end
MOST_STEPS = 7


class Tick(NamedTuple):
    place: float
    text: str


class Axis(NamedTuple):
    title: str
    places: list[float]
    ticks: list[Tick]


def axis_of(
    title: str,
    values: Doubles,
    ticks: ArrayLike = (),
    word: Callable[[float], str] = str,
    position: Callable[[Doubles], Doubles] = np.asarray,
) -> Axis:
    """An axis that spans the values. `position` takes the ticks to the values' scale."""
    # Halved, so that their difference cannot overflow.
    low, high = values.min() / 2, values.max() / 2

    def placed(numbers: Doubles) -> list[float]:
        shares = (numbers / 2 - low) / (high - low) if high > low else np.full(len(numbers), 0.5)
        return (MARGIN + shares * (100 - 2 * MARGIN)).round(1).tolist()

    ticks = np.asarray(ticks, np.float64)
    marks = zip(placed(position(ticks)), ticks.tolist(), strict=True)
    return Axis(title, placed(values), [Tick(at, word(n)) for at, n in marks if 0 <= at <= 100])


def round_numbers(low: float, high: float, least_step: float = 0) -> Doubles:
    """Evenly spaced, from about `low` to about `high`.

    >>> round_numbers(15, 137).tolist(), round_numbers(2, 4, least_step=1).tolist()
    ([0.0, 20.0, 40.0, 60.0, 80.0, 100.0, 120.0, 140.0], [2.0, 3.0, 4.0])
    """
    rough = max(high / MOST_STEPS - low / MOST_STEPS, least_step)
    if rough < 1e-300:
        return np.array([low])
    power = 10.0 ** math.floor(math.log10(rough))
    step = next(power * digit for digit in (1, 2, 5, 10) if power * digit >= rough)
    return np.arange(math.floor(low / step), math.ceil(high / step) + 1, dtype=np.float64) * step


def round_powers(low: float, high: float) -> Doubles:
    """For a logarithmic axis, from `low`, which is above 0, to about `high`.

    >>> round_powers(3, 60).tolist(), round_powers(3, 9000).tolist()
    ([5.0, 10.0, 20.0, 50.0], [10.0, 100.0, 1000.0])
    """
    first, last = math.floor(math.log10(low)), math.floor(math.log10(high))
    digits = [1, 2, 5] if last - first < 3 else [1]
    stride = (last - first) // MOST_STEPS + 1
    numbers = np.outer(10.0 ** np.arange(first, last + 1, stride), digits).ravel()
    return numbers[numbers >= low]
