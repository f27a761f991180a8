"""Puts into words what sets each segment apart."""

import math
from functools import cache
from typing import NamedTuple

import numpy as np

from kentron.clustering import Clustering
from kentron.kernels.arrays import Doubles
from kentron.tables.preparation import Preparation
from kentron.tables.profile import Profile
from kentron.tables.table import Column

MOST_TRAITS = 3
NOTABLE = 0.25  # standard deviations


class Trait(NamedTuple):
    """`phrase` is such as "Age 56, against 39 overall". `column` indexes the used columns."""

    column: int
    contrast: float
    phrase: str


def traits_of(
    columns: list[Column], preparation: Preparation, clustering: Clustering, profile: Profile
) -> list[list[Trait]]:
    """For each segment, the columns in which it differs most. An ordinary segment has none."""

    @cache
    def members() -> list[np.ndarray]:
        narrow = clustering.labels.astype(np.min_scalar_type(clustering.n_clusters))  # sorts faster
        return np.split(np.argsort(narrow, kind="stable"), np.cumsum(clustering.sizes)[:-1])

    @cache
    def overall_median(at: int) -> float:
        return _median(columns[at].values)

    @cache
    def is_flag(at: int) -> bool:
        values = columns[at].values
        return all(((v == 0) | (v == 1) | np.isnan(v)).all() for v in (values[:100], values))

    def phrase(segment: int, at: int) -> str:
        column, mean, overall = columns[at], profile.means[segment, at], profile.overall[at]
        if is_flag(at):
            return f"{column.label} in {mean:.0%} of rows, against {overall:.0%} overall"
        if preparation.rules[at].log_unit is not None:  # a skewed column's mean is not typical
            median = _median(column.values[members()[segment]])
            if (median - overall_median(at)) * profile.contrasts[segment, at] > 0:
                return f"median {_comparison(column, median, overall_median(at))}"
            return f"mean {_comparison(column, mean, overall)}"
        return _comparison(column, mean, overall)

    return [
        [
            Trait(at, float(contrasts[at]), phrase(segment, at))
            for at in np.argsort(-np.abs(contrasts).round(9), kind="stable")[:MOST_TRAITS].tolist()
            if abs(contrasts[at]) >= NOTABLE
        ]
        for segment, contrasts in enumerate(profile.contrasts)
    ]


def _median(values: Doubles) -> float:
    present = values[~np.isnan(values)]
    return float(np.median(present, overwrite_input=True)) if len(present) else math.nan


def _comparison(column: Column, value: float, overall: float) -> str:
    gap = abs(float(value) - float(overall))
    own, usual = (amount(number, column, gap) for number in (value, overall))
    return f"{column.label} {own}, against {usual} overall"


def amount(number: float, column: Column, gap: float) -> str:
    """With its unit, and with the decimals that show two digits of it and of `gap`."""
    telling = min(gap or math.inf, max(abs(number), gap / 100)) or 1
    if telling < 1e-5 or max(abs(number), telling) >= 1e15:
        digits = f"{number:.3g}"
    else:
        decimals = max(1 - math.floor(math.log10(telling)), 0)
        is_year = 1800 <= number < 2200 and "year" in column.name.lower()
        digits = f"{number:z{'' if is_year else ','}.{decimals}f}"
        digits = digits.rstrip("0").rstrip(".") if decimals else digits
    if column.unit.endswith(("$", "£", "¥", "₹")):
        return f"{column.unit}{digits}".replace(f"{column.unit}-", f"-{column.unit}")
    return f"{digits}{' ' * (column.unit not in ('', '%'))}{column.unit}"
