"""Saves the plot of a clustering, with no need of a display."""

import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from kentron.atomic import atomic_write
from kentron.clustering import Clustering
from kentron.extras import needs_extra
from kentron.views.plot import FIGURE_SIZE, plot_clustering

with needs_extra("cli", "Plotting"):
    from matplotlib.figure import Figure


def save_picture(clustering: Clustering, X: Any, names: Sequence[str], path: Path) -> None:
    """The suffix of `path` chooses the format."""
    figure = Figure(FIGURE_SIZE, layout="compressed")
    plot_clustering(clustering, X, figure.add_subplot(), names)
    with atomic_write(path) as file, warnings.catch_warnings():
        # One warning for each character would bury the summary, and the picture shows the gaps.
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        figure.savefig(file, format=path.suffix[1:].lower(), dpi=130, bbox_inches="tight")
