"""Draws the segments as one of Excel's own scatter charts."""

from typing import TYPE_CHECKING, Any

import numpy as np

from kentron.clustering import rows_for
from kentron.kernels.arrays import Doubles, Longs
from kentron.tables.write.cells import Cells
from kentron.views.projection import principal_plane
from kentron.views.sample import sample_by_cluster
from kentron.views.styles import COLORS

if TYPE_CHECKING:
    from kentron.tables.segments import Segments

CHART_ROWS = 3000
MARKERS = "circle", "square", "triangle", "diamond"
CHART_SEGMENTS = len(COLORS) * len(MARKERS)


def chart_of(book: Any, cells: Cells, segments: Segments) -> Any:
    """A scatter chart of a sample of the rows, whose points are on a sheet of their own."""
    chosen, weights = sample_by_cluster(segments.labels, segments.sizes, CHART_ROWS)
    names, points = _points(segments, chosen, weights)
    sheet, chart = book.add_worksheet("map"), book.add_chart({"type": "scatter"})
    cells.put_row(sheet, 0, ["cluster", *names], "heading")
    row = 1
    for number in range(min(segments.n_clusters, CHART_SEGMENTS)):
        first = row
        for point in points[segments.labels[chosen] == number].tolist():
            cells.put_row(sheet, row, [number, *point])
            row += 1
        if row > first:
            color = {"color": COLORS[number % len(COLORS)]}
            marker = {"type": MARKERS[number % len(MARKERS)], "size": 5}
            chart.add_series(
                {
                    "name": f"segment {number}",
                    "categories": ["map", first, 1, row - 1, 1],
                    "values": ["map", first, 2, row - 1, 2],
                    "marker": marker | {"fill": color, "border": color},
                }
            )
    # The titles are references, since a name typed here could be taken for a formula.
    for column, set_axis in enumerate([chart.set_x_axis, chart.set_y_axis], 1):
        title = {"name": ["map", 0, column], "name_data": [names[column - 1]]}
        set_axis(title | {"label_position": "low", "major_gridlines": {"visible": False}})
    chart.set_size({"width": 760, "height": 500})
    return chart


def _points(segments: Segments, chosen: Longs, weights: Doubles) -> tuple[list[str], Doubles]:
    """One or two columns as they are; more, on their first two principal components."""
    if len(segments.columns) > 2:
        rows = rows_for(segments.clustering, segments.matrix)
        plane = principal_plane(rows, chosen, weights)
        names = [f"component {n} ({s:.0%} of the variance)" for n, s in enumerate(plane.shares, 1)]
        return names, plane.project_rows(rows, chosen)
    names = [column.label for column in segments.columns]
    pairs = zip(segments.columns, segments.preparation.rules, strict=True)
    axes = [np.nan_to_num(column.values[chosen], nan=rule.median) for column, rule in pairs]
    points = np.column_stack([*axes, segments.labels[chosen]][:2]).astype(np.float64)
    return [*names, "cluster"][:2], points
