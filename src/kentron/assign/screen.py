"""What the screening kernels share: their data layout, and the bounds on their errors.

All distances here are in the scoring frame. With `score` from a tile, a true distance lies
within `blur` of the square root of a number within `fuzz` of `score + base`, give or take a
relative error. Base, fuzz and blur each have a part from the row and a part from the centre.
"""

from typing import NamedTuple

import numpy as np

from kentron.kernels.arrays import Doubles, Floats, Ints, Longs
from kentron.kernels.jit import helper
from kentron.kernels.lanes import Lanes, fma, load, maximum, minimum, sqrt, where
from kentron.kernels.memory import skip
from kentron.kernels.processor import LANES, WIDTH
from kentron.kernels.structs import struct
from kentron.rows.passes import Table
from kentron.rows.source import Frame

# The arithmetics, from the most precise to the coarsest. IN_PLACE takes products without a tile.
DIFFERENCES, IN_PLACE, PRODUCTS, SHORTS, BYTES = range(5)
PAIRED_BYTES = 5  # a way to pack and score BYTES, for processors without VNNI

# A row's or a centre's record is `depth` 32-bit words of coordinates, then these facts.
# The last four describe integer codes: a coordinate is rounded to ZERO + STEP * code, SUM is STEP
# times the sum of the codes, and EXCESS is what the rounding took from the squared length.
BLUR, BASE, FUZZ, STEP, EXCESS, ZERO, SUM = range(7)
FACTS = 7
# The first so many are those that a row has, in each arithmetic. The others stay 0.
FACTS_IN_USE = 1, 3, 3, 5, 7

# Centres are scored this many at a time.
TOGETHER = 4

ROUNDOFF = 2.0**-24
SPARE_TERMS = 8  # roundings of a sum that runs along a row, beyond one for each register of values
UP, DOWN = 1 + 4 * ROUNDOFF, 1 - 4 * ROUNDOFF
TINY = 2.0**-50  # covers whatever underflows
# Bounds end at FAR, and a row beyond it gets none. A centre that could overflow float32 is scored
# as a stand-in at 4 FAR, which is as far from every other row as bounds can tell.
FAR = 2.0**40

# What a sweep counts.
ENTRIES, SCORED, RECHECKED, NOT_FINITE = range(4)


@struct
class Panel(NamedTuple):
    """The centres, ready to be scored, in groups of consecutive positions."""

    k: int
    width: int
    depth: int
    integer: bool  # whether the records hold codes
    frame: Frame
    haze: float  # widens every bound, for the cosine metric's rounding
    pack: int  # the Routine that fills a record
    centers: Doubles  # in their own order and coordinates
    order: Ints  # the centre at each position
    group_of: Ints  # of each centre
    records: Floats
    group_size: int
    groups: int
    fuzz: Floats  # the worst in each group
    blur: Floats
    radius: Floats  # the longest in each group, or infinity without integer codes
    shift: Floats  # how far each centre last moved
    drift: Floats  # the farthest in each group


@struct
class Screen(NamedTuple):
    table: Table
    panel: Panel
    load: int  # Routines, for the arithmetic in use
    score: int
    in_place: int  # which does the work of those two, or 0
    encode: int  # 0 where rows have no codes
    enter: int
    settle: int
    relative_error: float  # of a squared distance
    chunk: int  # rows are finished this many at a time
    labels: Ints
    keeps_codes: bool
    codes: Floats
    keeps_bounds: bool
    upper: Floats
    lower: Floats  # group by group
    stride: int  # from one group's bounds to the next
    row_bytes: int  # how much of a row to prefetch
    shelved_rows: int  # the first so many rows have their tiles kept on the shelf
    shelf: Floats
    shelf_words: int  # for each row
    worth_whole: int  # a tile is scored whole beyond this many stale pairs of a row and a group


@struct
class Desk(NamedTuple):
    """One thread's scratch space."""

    tile: Floats  # LANES records, transposed: word f of row r is at f * LANES + r
    scores: Floats
    staging: Floats
    batch: Doubles
    codes: Floats
    bounds: Floats
    active: Ints
    waiting: Ints
    own_groups: Ints
    listed: Ints
    latest: Ints  # for each row of the chunk, 1 + its last entry in the contest
    capacity: int
    entries: Ints
    lows: Floats
    counters: Longs


def relative_error(arithmetic: int, width: int) -> float:
    terms = width // WIDTH + SPARE_TERMS if arithmetic == IN_PLACE else width
    return ROUNDOFF * (32 if arithmetic >= SHORTS else 32 + 4 * terms)


# A tile's base, fuzz and blur against one group.
Tolerance = tuple[Lanes, Lanes, Lanes]


@helper
def tolerance_for(screen: Screen, desk: Desk, group: int, best: Lanes) -> Tolerance:
    """Rounding a row by e changes a distance by at most e. If the row's true length is used, it
    also changes a squared distance by at most 2 e |centre|, which is less for short centres."""
    panel, facts = screen.panel, skip(desk.tile, screen.panel.depth * LANES)
    base, blur, radius = load(facts, BASE * LANES), load(facts, BLUR * LANES), panel.radius[group]
    fuzz, short = load(facts, FUZZ * LANES) + panel.fuzz[group], best + base > radius * radius
    return (
        where(short, base + load(facts, EXCESS * LANES), base),
        where(short, fma(blur, 2 * radius, fuzz), fuzz),
        where(short, 0, blur) + panel.blur[group],
    )


@helper
def lower_bound(screen: Screen, tolerance: Tolerance, score: Lanes) -> Lanes:
    """At most the distance from each row of the tile to a centre with this score or higher."""
    base, fuzz, blur = tolerance
    squared = minimum(maximum(score + base - fuzz, 0), FAR * FAR)
    return maximum(sqrt(squared * max(1 - screen.relative_error, 0.0)) - blur, 0)


@helper
def upper_bound(screen: Screen, tolerance: Tolerance, score: Lanes) -> Lanes:
    base, fuzz, blur = tolerance
    bound = sqrt((score + base + fuzz) * (1 / max(1 - screen.relative_error, 0.0))) + blur
    return where(bound < FAR, bound, np.inf)


@helper
def highest_score(screen: Screen, tolerance: Tolerance, distance: Lanes) -> Lanes:
    """A centre that scores above this is farther away than `distance`."""
    base, fuzz, blur = tolerance
    return (distance + blur) * (distance + blur) * (1 + screen.relative_error) + fuzz - base
