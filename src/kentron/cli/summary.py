"""Prints the result of a fit, for a person or for a program."""

import json
import math
import sys

import numpy as np
from rich.cells import cell_len
from rich.console import Console
from rich.table import Table as Grid

from kentron.clustering import Clustering
from kentron.kernels.arrays import Longs
from kentron.tables.profile import Profile
from kentron.tables.table import Table, is_npy
from kentron.views.text import counted, printable

MAX_CLUSTERS = 20
SMALLEST_SHOWN = 5
MAX_COLUMNS = 12
GAP = 2  # spaces between the columns


def print_json(table: Table, clustering: Clustering, profile: Profile) -> None:
    means = zip(table.names, profile.overall_means.tolist(), strict=True)
    result = {
        "n_rows": len(table.values),
        "k": clustering.n_clusters,
        "inertia": clustering.inertia if math.isfinite(clustering.inertia) else None,
        "n_iter": clustering.n_iter,
        "converged": clustering.converged,
        "sizes": clustering.sizes.tolist(),
        "centers": profile.cluster_means.tolist(),
        "columns": [{"name": name, "mean": mean, "missing": 0} for name, mean in means],
        "skipped": [],
    }
    print(json.dumps(result, allow_nan=False))


def print_summary(table: Table, clustering: Clustering, profile: Profile) -> None:
    console = Console(markup=False, emoji=False, highlight=False)
    listed = _listed_clusters(clustering.sizes)
    sizes = [*clustering.sizes[listed], len(table.values)]
    columns = [
        ["cluster", *map(str, listed), "all"],
        ["rows", *(f"{size:,}" for size in sizes)],
        ["share", *(f"{size / len(table.values):.1%}" for size in sizes)],
    ]
    means = _mean_columns(table, profile, listed, console.width - sum(map(_width, columns)))

    grid = Grid(box=None, pad_edge=False)
    for heading, *_ in columns + means:
        grid.add_column(heading, justify="right", overflow="fold")
    for row in list(zip(*columns, *means, strict=True))[1:]:
        grid.add_row(*row)

    console.print(_encodable(_headline(table, clustering)), end="\n\n", soft_wrap=True)
    console.print(grid)
    console.print(f"\n{_caption(table, clustering, len(means))}", soft_wrap=True)


def _headline(table: Table, clustering: Clustering) -> str:
    count, width = table.values.shape
    headless = ", no header" * (table.header is None and not is_npy(table.path))
    ending = "converged after" if clustering.converged else "stopped by --max-iter after"
    return (
        f"{printable(str(table.path))}: {counted(count, 'row')}, {counted(width, 'column')}"
        f"{headless}\n{counted(clustering.n_clusters, 'cluster')}, "
        f"inertia {clustering.inertia:,.8g}, {ending} {counted(clustering.n_iter, 'iteration')}"
    )


def _caption(table: Table, clustering: Clustering, columns_shown: int) -> str:
    columns, clusters = "each column", ""
    if columns_shown < table.values.shape[1]:
        columns = f"the {counted(columns_shown, 'column')} in which the clusters differ most"
    if clustering.n_clusters > MAX_CLUSTERS:
        largest = MAX_CLUSTERS - SMALLEST_SHOWN
        clusters = f", for the {largest} largest and {SMALLEST_SHOWN} smallest clusters"
    abridged = clusters or columns_shown < table.values.shape[1]
    return f"Means of {columns}{clusters}.{' --json has them all.' if abridged else ''}"


def _listed_clusters(sizes: Longs) -> Longs:
    if len(sizes) <= MAX_CLUSTERS:
        return np.arange(len(sizes))
    by_size = np.argsort(-sizes, kind="stable")
    return np.append(by_size[: MAX_CLUSTERS - SMALLEST_SHOWN], by_size[-SMALLEST_SHOWN:])


def _mean_columns(table: Table, profile: Profile, listed: Longs, room: int) -> list[list[str]]:
    """As many as fit, in the file's order. Those in which the clusters differ least give way."""
    means, names = np.vstack([profile.cluster_means[listed], profile.overall_means]), table.names
    shown: dict[int, list[str]] = {}
    spread = np.ptp(means / 2, axis=0)  # halved, so that it cannot overflow
    for at in np.argsort(-spread, kind="stable")[:MAX_COLUMNS]:
        column = [_encodable(printable(names[at], 24)), *_aligned(means[:, at].tolist())]
        room -= _width(column)
        if room < -GAP and shown:  # the last column needs no gap
            break
        shown[int(at)] = column
    return [shown[at] for at in sorted(shown)]


def _aligned(values: list[float]) -> list[str]:
    """One format for the column, with four digits of a typical value."""
    sizes = sorted(abs(value) for value in values if value) or [1.0]
    typical = sizes[len(sizes) // 2]
    if typical < 1e-4 or sizes[-1] >= 1e12:
        return [f"{value:.3e}" for value in values]
    decimals = max(3 - math.floor(math.log10(typical)), 0)
    return [f"{value:z,.{decimals}f}" for value in values]


def _width(column: list[str]) -> int:
    return max(map(cell_len, column)) + GAP


def _encodable(text: str) -> str:
    """Redirected output on Windows, for one, cannot hold every character of a name."""
    encoding = sys.stdout.encoding or "utf-8"
    return text.encode(encoding, "backslashreplace").decode(encoding)
