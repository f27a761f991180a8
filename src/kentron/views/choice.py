"""The plot of the scores that choose k."""

import numpy as np
lazy from matplotlib import pyplot

from kentron.extras import needs_extra
from kentron.selection.choice import Choice
from kentron.views.styles import COLORS

with needs_extra("cli", "Plotting"):
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure
    from matplotlib.ticker import MaxNLocator

FIGURE_SIZE = (10, 5.5)
LINE, BEST = COLORS[0], COLORS[5]
PANELS = {
    "inertia": "Inertia: look for an elbow",
    "gap": "Gap: above 0 beats noise",
    "merit": "Merit (gap and elbow): highest wins",
    "silhouette": "Silhouette: higher is better",
    "calinski_harabasz": "Calinski-Harabasz: higher is better",
    "davies_bouldin": "Davies-Bouldin: lower is better",
}


def plot_choice(choice: Choice, figure: Figure | None = None) -> Figure:
    if figure is None:
        figure = pyplot.figure(figsize=FIGURE_SIZE, layout="constrained")
    grid = figure.subplots(2, 3, sharex=True)
    for ax, name in zip(grid.flat, PANELS, strict=True):
        _draw_score(ax, choice, name)
    for ax in grid[-1]:
        ax.set_xlabel("k")
    figure.suptitle(choice.summary)
    return figure


def _draw_score(ax: Axes, choice: Choice, name: str) -> None:
    ks = np.array([score.k for score in choice.scores])
    values = np.ma.masked_invalid([getattr(score, name) for score in choice.scores])
    ax.plot(ks, values, ".-", color=LINE, markersize=4)
    if name == "gap":
        errors = np.array([score.gap_error for score in choice.scores])
        ax.fill_between(ks, values - errors, values + errors, color=LINE, alpha=0.2, linewidth=0)
        ax.axhline(0, color="grey", linewidth=0.8)
    if name == "inertia" and values.count() and 0 < values.min() < values.max() / 20:
        ax.set_yscale("log")  # or the first few would flatten the elbow
    close = np.isin(ks, choice.runners_up)
    ax.plot(ks[close], values[close], "o", color=BEST, markerfacecolor="none")
    ax.plot(choice.best, values[ks == choice.best], "o", color=BEST)
    ax.axvline(choice.best, color=BEST, linewidth=0.8, zorder=0)
    ax.set_title(PANELS[name], fontsize="medium")
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    ax.spines[["top", "right"]].set_visible(False)
