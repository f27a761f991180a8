"""Turns columns into the matrix that is clustered, in the same way for every later file."""

import math
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kentron.kernels.arrays import Doubles
from kentron.kernels.threads import share, thread_count
from kentron.tables.table import Column, Table, name_key

VERSION = 1
BLOCK_CELLS = 2**17  # transformed and transposed while they are in the cache
FEWEST_BLOCK_ROWS = 1024
THREADED_CELLS = 2**20


@dataclass(frozen=True)
class Rule:
    """The steps for one column, in the order in which they apply.

    Attributes:
        name: The column's name.
        median: Takes the place of a missing cell.
        log_unit: If set, x becomes sign(x) * log(1 + |x| / log_unit).
        low: If set, lesser results are raised to it.
        high: If set, greater results are lowered to it.
        mean: Of the results on the fitted rows.
        deviation: Their standard deviation.
    """

    name: str
    median: float
    log_unit: float | None = None
    low: float | None = None
    high: float | None = None
    mean: float = 0.0
    deviation: float = 1.0

    def logged(self, values: NDArray[Any]) -> Doubles:
        if self.log_unit is None:
            return values
        return np.copysign(np.log1p(np.abs(values) / self.log_unit), values)

    def shaped(self, values: NDArray[Any]) -> Doubles:
        """After every step but standardising. `values` itself may come back."""
        values = values.astype(np.float64, copy=False)
        if (gaps := np.isnan(values)).any():
            values = np.where(gaps, self.median, values)
        values = self.logged(values)
        if self.low is None and self.high is None:
            return values
        return np.clip(values, self.low, self.high)


@dataclass(frozen=True)
class Preparation:
    """A rule for each used column, and the words or numbers that stood for missing cells."""

    rules: tuple[Rule, ...]
    standardised: bool
    missing: tuple[str, ...] = ()

    def matrix(self, table: Table, columns: list[Column], n_threads: int | None) -> NDArray[Any]:
        """An array that needs nothing done to it is not copied."""
        if table.array is not None and table.is_whole_array(columns) and not self.standardised:
            return table.array
        matrix = np.empty((table.n_rows, len(columns)))
        step = max(BLOCK_CELLS // len(columns), FEWEST_BLOCK_ROWS)
        means = np.array([[rule.mean] for rule in self.rules])
        deviations = np.array([[rule.deviation or 1.0] for rule in self.rules])

        def fill(number: int) -> None:
            rows = slice(number * step, (number + 1) * step)
            pairs = zip(self.rules, columns, strict=True)
            block = np.array([rule.shaped(column.values[rows]) for rule, column in pairs])
            if self.standardised:
                block -= means
                block /= deviations
            matrix[rows] = block.T

        in_threads(fill, range(math.ceil(table.n_rows / step)), matrix.size, n_threads)
        return matrix

    def to_json(self) -> dict[str, Any]:
        return {"version": VERSION, **asdict(self)}

    @classmethod
    def from_json(cls, stored: dict[str, Any], width: int) -> Preparation:
        """Raises ValueError, whose message follows a file's name, unless it is sound."""
        version = stored.get("version")
        if type(version) is int and version > VERSION:
            raise ValueError("a newer Kentron prepared its columns. Upgrade Kentron.")
        damaged = ValueError("its record of the preparation is damaged. Save the model again.")
        try:
            rules = tuple(Rule(**fields) for fields in stored["rules"])
            standardised, missing = stored["standardised"], stored["missing"]
            sound = version == VERSION and all(map(_is_sound, rules))
            sound = sound and len(rules) == len({name_key(rule.name) for rule in rules}) == width
        except KeyError, OverflowError, TypeError:
            raise damaged from None
        words = type(missing) is list and all(type(mark) is str for mark in missing)
        if not (sound and words and type(standardised) is bool):
            raise damaged
        return cls(rules, standardised, tuple(missing))


def _is_sound(rule: Rule) -> bool:
    optional = [number for number in (rule.log_unit, rule.low, rule.high) if number is not None]
    finite = all(map(math.isfinite, [rule.median, rule.mean, rule.deviation, *optional]))
    ordered = rule.low is None or rule.high is None or rule.low <= rule.high
    positive = rule.deviation >= 0 and (rule.log_unit is None or rule.log_unit > 0)
    return type(rule.name) is str and finite and ordered and positive


def pieces_of(values: NDArray[Any]) -> list[NDArray[Any]]:
    """Short enough that their temporaries stay in the cache."""
    return np.array_split(values, len(values) // (BLOCK_CELLS // 2) + 1)


def in_threads[T](
    task: Callable[[Any], T], items: Sequence[Any], cells: int, n_threads: int | None
) -> list[T]:
    """The task's result for each item. Threads are used if there are many cells in all."""
    results: list[Any] = [None] * len(items)

    def run(number: int, _: int) -> None:
        results[number] = task(items[number])

    share(run, len(items), thread_count(n_threads, len(items)) if cells > THREADED_CELLS else 1)
    return results
