"""Chooses a picture's palette by k-means on its distinct colours."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kentron.assign.nearest import nearest_centers
from kentron.fitting import fit
from kentron.kernels.arrays import Doubles, Ints, Longs
from kentron.rows.dense import DenseRows

Channels = NDArray[np.uint8]  # red, green, blue and alpha along the last axis
Codes = NDArray[np.uint32]  # the same four bytes as one number, with alpha highest

CODE = np.dtype("<u4")
OPAQUE = 255
FIRST_VISIBLE = 1 << 24  # lower codes have an alpha of 0
FIRST_OPAQUE = OPAQUE << 24
BLOCK = 2**16  # pixels looked up at once
ALPHA_SCALE = 3**0.5 / 2


@dataclass(frozen=True)
class Palette:
    """A picture in a few colours, of which the commonest comes first."""

    colors: Channels
    counts: Longs  # of the pixels in each colour
    indices: NDArray[np.uint8]  # each pixel's colour
    original_colors: int
    psnr: float  # in decibels, averaged over a black and a white background


def quantize(pixels: Channels, k: int, seed: int = 0, n_threads: int | None = None) -> Palette:
    """At most k colours, up to 256, for a height x width x RGBA array.

    Opaque pixels stay opaque, and invisible ones share one invisible colour.
    """
    codes = np.ascontiguousarray(pixels).view(CODE).ravel()
    distinct, counts = _count_colors(codes)
    originals = distinct.view(np.uint8).reshape(-1, 4)
    points = _coordinates(originals)
    if len(distinct) <= k:
        colors, labels = originals, np.arange(len(distinct), dtype=np.int32)
    else:
        options = {"random_state": seed, "n_threads": n_threads}
        colors = _choose_colors(points, originals[:, 3], counts, k, options)
        labels = _nearest_colors(points, originals[:, 3], colors, n_threads)
    squared_error = counts @ np.square(points - _coordinates(colors)[labels]).sum(axis=1)
    with np.errstate(divide="ignore"):
        psnr = 10 * np.log10(OPAQUE**2 * 3 * len(codes) / squared_error)

    totals = np.bincount(labels, counts, len(colors)).astype(np.int64)
    order = np.argsort(-totals, kind="stable")
    ranks = np.argsort(order).astype(np.uint8)
    used = order[: np.count_nonzero(totals)]
    indices = _look_up(codes, distinct, ranks[labels]).reshape(pixels.shape[:2])
    return Palette(colors[used], totals[used], indices, len(distinct), float(psnr))


def _count_colors(codes: Codes) -> tuple[Codes, Longs]:
    """In rising order, with every invisible colour counted as code 0."""
    distinct, counts = np.unique(codes, return_counts=True)
    invisible = int(np.searchsorted(distinct, CODE.type(FIRST_VISIBLE)))
    if not invisible:
        return distinct, counts
    merged = counts[:invisible].sum()
    return np.insert(distinct[invisible:], 0, 0), np.insert(counts[invisible:], 0, merged)


def _coordinates(colors: Channels) -> Doubles:
    """Where a squared distance is the mean of those seen over black and over white."""
    points = colors.astype(np.float64)
    points[:, :3] -= OPAQUE / 2
    points[:, :3] *= points[:, 3:] / OPAQUE
    points[:, 3] *= ALPHA_SCALE
    return points


def _colors_at(points: Doubles) -> Channels:
    alphas = points[:, 3:] / ALPHA_SCALE
    colors = np.hstack([points[:, :3] * (OPAQUE / alphas) + OPAQUE / 2, alphas])
    return np.rint(colors).clip(0, OPAQUE).astype(np.uint8)


def _choose_colors(
    points: Doubles, alphas: Channels, counts: Longs, k: int, options: dict[str, Any]
) -> Channels:
    reserved = int(alphas[0] == 0)
    if k == reserved:
        raise ValueError("it has transparent pixels, which take one colour. Raise -k.")
    points, alphas, counts = points[reserved:], alphas[reserved:], counts[reserved:]
    centers, labels = _cluster(points, counts, k - reserved, options)
    colors = _colors_at(centers)

    # A few soft edge pixels must not make a solid colour see-through.
    solid = np.bincount(labels, counts * (alphas == OPAQUE), len(colors))
    if solid.any():
        shares = solid / np.bincount(labels, counts, len(colors))
        colors[shares >= min(shares.max(), 0.5), 3] = OPAQUE
    return np.pad(colors, ((reserved, 0), (0, 0)))


def _cluster(
    points: Doubles, counts: Longs, k: int, options: dict[str, Any]
) -> tuple[Doubles, Ints]:
    """Fits only the columns that matter. Greys are one column, which is solved exactly."""
    if np.ptp(points[:, 3]):
        clustering = fit(points, k, counts, **options)
        return clustering.centers, clustering.labels
    is_grey = np.array_equal(points[:, :2], points[:, 1:3])
    clustering = fit(points[:, : 1 if is_grey else 3], k, counts, **options)
    centers = np.full((clustering.n_clusters, 4), points[0, 3])
    centers[:, :3] = clustering.centers
    return centers, clustering.labels


def _nearest_colors(
    points: Doubles, alphas: Channels, colors: Channels, n_threads: int | None
) -> Ints:
    """Rounding has moved the centres, so the labels are found again."""
    labels = np.zeros(len(points), np.int32)  # an invisible colour comes first
    first_visible, first_opaque = np.searchsorted(alphas, [1, OPAQUE])
    for part, least_alpha in (
        (slice(first_visible, first_opaque), 0),
        (slice(first_opaque, None), OPAQUE),
    ):
        if len(points[part]):
            allowed = np.flatnonzero(colors[:, 3] >= least_alpha)
            rows = DenseRows(points[part], None, n_threads)
            labels[part] = allowed[nearest_centers(rows, _coordinates(colors[allowed]))]
    return labels


def _look_up(codes: Codes, distinct: Codes, entries: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """Each pixel's entry: from a table of all opaque colours, or else by search."""
    opaque = distinct >= FIRST_OPAQUE
    table = np.zeros(FIRST_VISIBLE, np.uint8)
    table[distinct[opaque] - FIRST_OPAQUE] = entries[opaque]
    indices = np.empty(len(codes), np.uint8)
    for first in range(0, len(codes), BLOCK):
        block, found = codes[first : first + BLOCK], indices[first : first + BLOCK]
        table.take(block & (FIRST_VISIBLE - 1), out=found)
        others = block < FIRST_OPAQUE
        # Searching from the right takes every invisible colour to code 0.
        found[others] = entries[np.searchsorted(distinct, block[others], "right") - 1]
    return indices
