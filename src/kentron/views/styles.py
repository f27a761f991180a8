"""A colour and a marker for each cluster."""

import numpy as np

from kentron.kernels.arrays import Doubles, Longs

# Okabe and Ito's colour-blind-safe palette, without the black that marks centres.
COLORS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#F0E442")
# The two counts share no factor, so the first 70 styles all differ.
MARKERS = ("o", "s", "^", "D", "v", "P", "X", "<", "*", ">")


def color_and_marker(style: int) -> tuple[str, str]:
    return COLORS[style % len(COLORS)], MARKERS[style % len(MARKERS)]


def contrasting_styles(centers: Doubles) -> Longs:
    """A style for each 2-D centre, in the colour that is farthest from it so far."""
    gaps = np.full((len(COLORS), len(centers)), np.inf)  # to the nearest centre of each colour
    styles = np.empty(len(centers), np.int64)
    for number, cluster in enumerate(np.argsort(centers[:, 0])):
        color = gaps[:, cluster].argmax()
        gaps[color] = np.minimum(gaps[color], np.hypot(*(centers - centers[cluster]).T))
        styles[cluster] = color + len(COLORS) * (number % len(MARKERS))
    return styles
