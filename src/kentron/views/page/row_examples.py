"""The rows nearest each segment's centre, and those farthest from their own."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from kentron.clustering import rows_for
from kentron.kernels.arrays import Floats, Longs
from kentron.tables.columns import IDENTIFIER
from kentron.tables.traits import amount
from kentron.views.page.cards import LONGEST_NAME, name_of, shown_segments
from kentron.views.page.heat_map import telling_gap
from kentron.views.text import printable

if TYPE_CHECKING:
    from kentron.tables.segments import Segments

MOST_COLUMNS = 6
MOST_TYPICAL, MOST_TYPICAL_IN_ALL = 3, 24
CANDIDATES = 100  # for a segment's typical rows
MOST_UNUSUAL = 8
UNUSUAL_SHARE = 0.05  # of the rows, at most


class Example(NamedTuple):
    segment: int
    row: int  # from 1
    name: str
    values: list[str]
    oddity: str


class Examples(NamedTuple):
    naming: str | None  # the column that says which row it is
    headings: list[str]
    typical: list[Example]
    unusual: list[Example]


def examples_of(segments: Segments, ranked_columns: list[int]) -> Examples:
    clustering, labels = segments.clustering, segments.labels
    rows = rows_for(clustering, segments.matrix)
    distances = rows.own_distances(clustering.centers, labels)

    columns, shown = ranked_columns[:MOST_COLUMNS], shown_segments(segments)
    typical = []
    each = min(MOST_TYPICAL, MOST_TYPICAL_IN_ALL // len(shown))
    for number in shown:
        members = np.flatnonzero(labels == number)
        near = members[_least(distances[members], CANDIDATES)]
        # A row whose gaps were filled with medians only seems typical.
        gaps = np.isnan([segments.columns[at].values[near] for at in columns]).sum(axis=0)
        typical += near[np.argsort(gaps, kind="stable")[:each]].tolist()
    farthest = _least(-distances, min(MOST_UNUSUAL, int(UNUSUAL_SHARE * len(labels)) + 1))
    unusual = [row for row in farthest.tolist() if distances[row] > 0 and row not in typical]

    listed = typical + unusual
    naming = _naming_column(segments)
    names = [cells[naming] for cells in segments.cells(listed)] if naming else [""] * len(listed)
    offsets = rows.take(listed) - clustering.centers[labels[listed]]
    examples = [
        Example(
            segment=int(labels[row]),
            row=row + 1,
            name=printable(" ".join(name.split()), LONGEST_NAME),
            values=[_value(segments, row, at) for at in columns],
            oddity=_oddity(segments, row, int(np.abs(offset).argmax())),
        )
        for row, name, offset in zip(listed, names, offsets, strict=True)
    ]
    headings = [name_of(segments, at) for at in columns]
    return Examples(naming, headings, examples[: len(typical)], examples[len(typical) :])


def _least(values: Floats, count: int) -> Longs:
    """Where the least values are, in order, with ties going to the earlier."""
    last = min(count, len(values)) - 1
    candidates = np.flatnonzero(values <= np.partition(values, last)[last])
    return candidates[np.argsort(values[candidates], kind="stable")[:count]]


def _naming_column(segments: Segments) -> str | None:
    """The first column, if it identifies the rows and the user did not exclude it.

    No other unused cell is quoted, since the page is for handing on.
    """
    first = segments.table.columns[0].name
    for left in segments.skipped:
        if left.name == first and left.reason in (IDENTIFIER, "text", "dates"):
            return left.label
    return None


def _value(segments: Segments, row: int, at: int) -> str:
    column = segments.columns[at]
    value = float(column.values[row])
    return "missing" if np.isnan(value) else amount(value, column, telling_gap(segments, at) / 10)


def _oddity(segments: Segments, row: int, at: int) -> str:
    mean = float(segments.profile.means[segments.labels[row], at])
    usual = amount(mean, segments.columns[at], telling_gap(segments, at))
    return f"{name_of(segments, at)} {_value(segments, row, at)}, against {usual} in its segment"
