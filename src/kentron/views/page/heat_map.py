"""Each segment's mean of the columns that divide the segments most."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from kentron.kernels.arrays import Doubles
from kentron.tables.traits import amount
from kentron.views.page.cards import name_of, shown_segments

if TYPE_CHECKING:
    from kentron.tables.segments import Segments

MOST_COLUMNS = 30
FULL_COLOR = 2.0  # standard deviations
MULTIPLES = {1e12: "trillions", 1e9: "billions", 1e6: "millions"}


class Cell(NamedTuple):
    text: str
    contrast: float

    @property
    def strength(self) -> float:
        return round(min(abs(self.contrast) / FULL_COLOR, 1), 2)


class Line(NamedTuple):
    name: str
    cells: list[Cell]
    overall: str
    explained: float  # the share of the column's variance that lies between the segments


class HeatMap(NamedTuple):
    columns: list[int]  # among the used ones, the most telling first
    lines: list[Line]


def heat_map_of(segments: Segments) -> HeatMap:
    profile, shown = segments.profile, shown_segments(segments)
    explained = segments.sizes / segments.table.n_rows @ np.square(profile.contrasts)
    ranked = np.argsort(-explained, kind="stable").tolist()
    # A small segment's leading trait may explain little overall, but its card names it.
    leading = {trait.column for number in shown for trait in segments.traits[number][:1]}
    kept = set(sorted(ranked, key=lambda at: at not in leading)[:MOST_COLUMNS])
    columns = [at for at in ranked if at in kept]

    def line(at: int) -> Line:
        column, gap = segments.columns[at], telling_gap(segments, at)
        means = np.append(profile.means[shown, at], profile.overall[at])
        multiple, words = _multiple(means, gap)
        *texts, overall = (
            amount(mean / multiple, column, gap / multiple) for mean in means.tolist()
        )
        # Not the profile's contrasts: a mean of logarithms can be high where the mean is low.
        rule = segments.preparation.rules[at]
        levels = rule.logged(means) / (rule.deviation or np.inf)
        cells = list(map(Cell, texts, (levels[:-1] - levels[-1]).tolist(), strict=True))
        return Line(name_of(segments, at) + words, cells, overall, min(float(explained[at]), 1))

    return HeatMap(columns, list(map(line, columns)))


def _multiple(means: Doubles, gap: float) -> tuple[float, str]:
    """Large amounts are shortened, or a few segments would fill the page's width."""
    for multiple, name in MULTIPLES.items():
        if 10 * multiple <= np.abs(means).max() < 10_000 * multiple and gap >= multiple / 10:
            return multiple, f", in {name}"
    return 1, ""


def telling_gap(segments: Segments, column: int) -> float:
    """A difference that the column's figures must be precise enough to show."""
    return float(np.ptp(segments.profile.means[:, column] / 3))
