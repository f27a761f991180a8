"""A scatter chart of some of the rows."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from kentron.clustering import rows_for
from kentron.kernels.arrays import Doubles, Longs
from kentron.tables.traits import amount
from kentron.views.page.axes import Axis, axis_of, round_numbers, round_powers
from kentron.views.page.cards import name_of, shown_segments
from kentron.views.projection import principal_plane
from kentron.views.sample import SEED, sample_by_cluster

if TYPE_CHECKING:
    from kentron.tables.segments import Segments

MOST_DRAWN = 4000
MOST_PULLS = 3  # columns named along a principal component
BADGE_SIZE = (2.3, 4.6)  # in percent of the chart's width and height

Place = tuple[float, float]


class RowMap(NamedTuple):
    x: Axis
    y: Axis
    dots: dict[int, list[Place]]  # by segment, with -1 for all those that have no card
    middles: dict[int, Place]
    drawn: int
    variance: float | None  # the share that a projection keeps


def row_map_of(segments: Segments) -> RowMap:
    shown = shown_segments(segments)
    groups = np.minimum(segments.labels, shown[-1] + 1)
    chosen, weights = sample_by_cluster(groups, np.bincount(groups), MOST_DRAWN)
    variance = None
    if len(segments.columns) > 2:
        x, y, variance = _principal_axes(segments, chosen, weights)
    elif len(segments.columns) == 2:
        x, y = (_column_axis(segments, at, chosen) for at in (0, 1))
    else:
        x = _column_axis(segments, 0, chosen)
        y = axis_of("", np.random.default_rng(SEED).random(len(chosen)))

    points, groups = np.column_stack([x.places, y.places]), groups[chosen]
    dots = {-1: points[groups > shown[-1]]} | {n: points[groups == n] for n in shown}
    middles = _set_apart({n: dots[n].mean(axis=0) for n in shown if len(dots[n])})
    listed = {number: own.tolist() for number, own in dots.items() if len(own)}
    return RowMap(x, y, listed, middles, len(chosen), variance)


def _set_apart(middles: dict[int, Doubles]) -> dict[int, Place]:
    """Moves each segment's number just far enough that it hides no earlier one."""
    placed: dict[int, Place] = {}
    for number, middle in middles.items():
        earlier = np.reshape(list(placed.values()), (-1, 2))
        step = np.array([0.5 if middle[0] < 50 else -0.5, 0])
        while (np.hypot(*((earlier - middle) / BADGE_SIZE).T) < 1).any():
            middle = middle + step
        placed[number] = tuple(middle.round(1).tolist())
    return placed


def _column_axis(segments: Segments, at: int, chosen: Longs) -> Axis:
    """Spaced as the column was prepared, and marked in the file's own units."""
    column, rule = segments.columns[at], segments.preparation.rules[at]
    values, title = rule.shaped(column.values[chosen]), name_of(segments, at)
    if rule.log_unit is None:
        ticks = round_numbers(values.min(), values.max())
    else:
        greatest = np.nanmax(column.values[chosen], initial=rule.log_unit)
        ticks = np.append(0, round_powers(rule.log_unit, float(greatest)))
        title += " (logarithmic scale)"
    gap = float(ticks[1] - ticks[0]) if len(ticks) > 1 else 0
    return axis_of(title, values, ticks, lambda tick: amount(tick, column, gap), rule.logged)


def _principal_axes(
    segments: Segments, chosen: Longs, weights: Doubles
) -> tuple[Axis, Axis, float]:
    rows = rows_for(segments.clustering, segments.matrix)
    plane = principal_plane(rows, chosen, weights)
    points = plane.project_rows(rows, chosen)
    x, y = (axis_of(_direction(segments, plane.axes[:, at]), points[:, at]) for at in (0, 1))
    return x, y, min(float(plane.shares.sum()), 1)


def _direction(segments: Segments, loadings: Doubles) -> str:
    """What changes most along an axis, as in "higher Income, Spend; lower Age"."""
    pulls = np.abs(loadings)
    strongest = np.argsort(-pulls, kind="stable")[:MOST_PULLS].tolist()
    named: dict[str, list[str]] = {}
    for at in strongest:
        if pulls[at] >= pulls.max() / 2:
            way = "higher" if loadings[at] > 0 else "lower"
            named.setdefault(way, []).append(name_of(segments, at))
    return "; ".join(f"{way} {', '.join(names)}" for way, names in named.items()) + " →"
