"""The scatter plot of a clustering."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
lazy from matplotlib import pyplot

from kentron.assign.nearest import nearest_centers
from kentron.clustering import Clustering, centers_of, rows_for
from kentron.extras import needs_extra
from kentron.kernels.arrays import Doubles, Ints, Longs
from kentron.rows.base import Rows, to_float
from kentron.views.projection import principal_plane
from kentron.views.sample import SEED, sample_by_cluster
from kentron.views.styles import color_and_marker, contrasting_styles
from kentron.views.text import counted, printable

with needs_extra("cli", "Plotting"):
    from matplotlib.axes import Axes
    from matplotlib.lines import Line2D

FIGURE_SIZE = (8, 5.5)
MAX_DRAWN = 30_000  # more rows only paint over each other
MAX_LISTED = 14  # clusters in a legend
MAX_ELONGATION = 5  # beyond it, equal axes would flatten the picture to a line
SPOT_CHECKS = 256


@dataclass(frozen=True)
class Picture:
    """The drawn rows and the centres, in the plot's two coordinates."""

    points: Doubles
    centers: Doubles
    axis_names: Sequence[str]


def plot_clustering(
    clustering: Clustering, X: Any, ax: Axes | None = None, names: Sequence[str] | None = None
) -> Axes:
    """Draw the rows of X by cluster. `names` are those of its columns, if X doesn't carry them."""
    rows = rows_for(clustering, X)
    labels = _labels_of(rows, clustering)
    sizes = np.bincount(labels, minlength=clustering.n_clusters)
    chosen, weights = sample_by_cluster(labels, sizes, MAX_DRAWN)
    names = names or rows.columns or [f"column {place}" for place in range(rows.width)]
    picture = _flatten(rows, chosen, weights, centers_of(clustering), names)

    if ax is None:
        ax = pyplot.figure(figsize=FIGURE_SIZE, layout="compressed").add_subplot()
    if clustering.n_clusters <= MAX_LISTED:
        _draw_few(ax, picture, labels[chosen], sizes)
    else:
        _draw_many(ax, picture, labels[chosen])
    _label_axes(ax, picture)
    sampled = f" ({len(chosen):,} drawn)" * (len(chosen) < rows.count)
    ax.set_title(f"{counted(len(sizes), 'cluster')} of {counted(rows.count, 'row')}{sampled}")
    return ax


def _labels_of(rows: Rows, clustering: Clustering) -> Ints:
    centers = centers_of(clustering)
    if _are_fitted(rows, centers, clustering):
        return clustering.labels
    return nearest_centers(rows, centers)


def _are_fitted(rows: Rows, centers: Doubles, clustering: Clustering) -> bool:
    """Other data can have as many rows, as the two halves of a split do."""
    labels, spread = clustering.labels, slice(None, None, rows.count // SPOT_CHECKS + 1)
    if rows.count != len(labels):
        return False
    if np.array_equal(nearest_centers(rows.subset(spread, None), centers), labels[spread]):
        return True
    # Under size limits, a row's label need not be its nearest centre.
    return math.isclose(to_float(rows.inertia(centers, labels)), clustering.inertia)


def _flatten(
    rows: Rows, chosen: Longs, weights: Doubles, centers: Doubles, names: Sequence[str]
) -> Picture:
    if rows.width == 1:
        jitter = np.random.default_rng(SEED).uniform(-1, 1, len(chosen))
        points = np.column_stack([rows.take(chosen), jitter])
        return Picture(points, np.column_stack([centers, np.zeros(len(centers))]), names)
    if rows.width == 2:
        return Picture(rows.take(chosen), centers, names)
    plane = principal_plane(rows, chosen, weights)
    axis_names = [
        f"principal component {number} ({share:.1%} of variance)"
        for number, share in enumerate(plane.shares, 1)
    ]
    return Picture(plane.project_rows(rows, chosen), plane.project(centers), axis_names)


def _draw_rows(ax: Axes, points: Doubles, styles: Ints | Longs) -> None:
    area = float(np.clip(1200 / np.sqrt(len(points)), 6, 36))
    counts = np.bincount(styles)
    for style in sorted(np.flatnonzero(counts), key=lambda s: -counts[s]):  # small ones on top
        color, marker = color_and_marker(int(style))
        x, y = points[styles == style].T
        crowded = len(points) > 2000  # as vectors, these would swell a PDF or an SVG
        ax.scatter(x, y, area, color, marker=marker, alpha=0.75, linewidths=0, rasterized=crowded)


def _draw_few(ax: Axes, picture: Picture, labels: Ints, sizes: Longs) -> None:
    _draw_rows(ax, picture.points, labels)
    keys = []
    for cluster, (x, y) in enumerate(picture.centers):
        color, marker = color_and_marker(cluster)
        # In the cluster's own style, since it may cover a tiny cluster completely.
        ax.scatter(x, y, 130, color, marker=marker, edgecolors="black", linewidths=1.8, zorder=3)
        label = f"{cluster}: {counted(sizes[cluster], 'row')}"
        keys.append(Line2D([], [], ls="", marker=marker, color=color, label=label))
    keys.append(Line2D([], [], ls="", marker="o", ms=9, mfc="w", mec="k", mew=1.8, label="centre"))
    # Only a layout engine makes room for a legend beside the axes.
    figure = ax.figure.figure
    beside = {"loc": "upper left", "bbox_to_anchor": (1.01, 1), "borderaxespad": 0}
    place: dict[str, Any] = beside if figure.get_layout_engine() else {"loc": "best"}
    ax.legend(handles=keys, fontsize="small", handletextpad=0.2, **place)


def _draw_many(ax: Axes, picture: Picture, labels: Ints) -> None:
    _draw_rows(ax, picture.points, contrasting_styles(picture.centers)[labels])
    x, y = picture.centers.T
    area = float(np.clip(200 / np.sqrt(len(x)), 3, 30))
    ax.scatter(x, y, area, "black", edgecolors="white", linewidths=0.4, zorder=3)


def _label_axes(ax: Axes, picture: Picture) -> None:
    for axis, name in zip((ax.xaxis, ax.yaxis), picture.axis_names, strict=False):
        axis.set_label_text(printable(name, 60), parse_math=False, usetex=False)
    if len(picture.axis_names) == 1:
        ax.set_yticks([])
        ax.set_ylim(-1.5, 1.5)
        return
    narrow, wide = sorted(np.ptp(np.vstack([picture.points, picture.centers]), axis=0))
    if wide / MAX_ELONGATION < narrow:
        ax.set_aspect("equal")
