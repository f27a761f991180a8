"""Scores wide rows where they lie, with the lanes across their columns.

With few centres, making a tile would cost more than scoring it, and memory would idle meanwhile.
Each lane also sums only a share of the columns, so the error bounds are tighter.
"""

import numpy as np

from kentron.assign.screen import BASE, FACTS, SPARE_TERMS, TOGETHER
from kentron.assign.tiles import describe_floats, summarize_scores
from kentron.kernels.arrays import Floats, Ints
from kentron.kernels.jit import Routine
from kentron.kernels.lanes import cast_like, fma, lane_numbers, lane_sum, load, splat, where
from kentron.kernels.memory import prefetch, skip, stack
from kentron.kernels.primitive import keep_rolled
from kentron.kernels.processor import LANES, WIDTH
from kentron.rows.source import Frame, Source
from kentron.rows.stored import UNIT, fitting, load_stored, stored_size

ROWS_AHEAD = 4


@Routine
def score_in_place(
    stored: int,
    source: Source,
    frame: Frame,
    rows: Ints,
    records: Floats,
    count: int,
    facts: Floats,
    scores: Floats,
    summary: Floats,
) -> None:
    """`load_tile` and `score_tile` in one, for rows in one piece and at least a register wide."""
    width, length, size = source.width, source.width + FACTS, stored_size(stored)
    offset, norms = fitting(stored, facts, frame.offset32, frame.offset), stack(np.float32, LANES)
    passes = (count + TOGETHER - 1) // TOGETHER
    step = (WIDTH * size + passes - 1) // passes  # so that fetching lasts as long as scoring
    for r in range(0, LANES, 2):
        one = source.address + rows[r] * source.row_stride
        other = source.address + rows[r + 1] * source.row_stride
        ahead = source.address + rows[r + ROWS_AHEAD] * source.row_stride
        beside = (rows[r + ROWS_AHEAD + 1] - rows[r + ROWS_AHEAD]) * source.row_stride
        factor = source.factors[rows[r]] if stored & UNIT else 1.0
        other_factor = source.factors[rows[r + 1]] if stored & UNIT else 1.0
        for j in range(0, count, TOGETHER):
            keep_rolled()
            words = skip(records, j * length)
            a = b = c = d = w = x = y = z = m = n = splat(np.float32(0), WIDTH)
            for start in range(0, width, WIDTH):
                keep_rolled()
                prefetch(ahead)
                prefetch(ahead + beside)
                f, ahead = min(start, width - WIDTH), ahead + step
                shift = load(offset, f, WIDTH)
                run = cast_like(load_stored(stored, one + f * size, WIDTH), offset)
                u = cast_like(fma(run * factor * factor, frame.scale, shift), facts)
                run = cast_like(load_stored(stored, other + f * size, WIDTH), offset)
                v = cast_like(fma(run * other_factor * other_factor, frame.scale, shift), facts)
                if f < start:  # the last run overlaps the one before
                    keep_rolled()
                    fresh = lane_numbers(WIDTH) >= start - f
                    u, v = where(fresh, u, 0), where(fresh, v, 0)
                p, q = load(words, f, WIDTH), load(words, length + f, WIDTH)
                s, t = load(words, 2 * length + f, WIDTH), load(words, 3 * length + f, WIDTH)
                a, b, c, d = fma(u, p, a), fma(u, q, b), fma(u, s, c), fma(u, t, d)
                w, x, y, z = fma(v, p, w), fma(v, q, x), fma(v, s, y), fma(v, t, z)
                m, n = fma(u, u, m), fma(v, v, n)
            norms[r], norms[r + 1] = lane_sum(m), lane_sum(n)
            for place in range(TOGETHER):
                base, out = words[place * length + width + BASE], (j + place) * LANES + r
                scores[out], scores[out + 1] = lane_sum(a) + base, lane_sum(w) + base
                a, b, c, w, x, y = b, c, d, x, y, z
    describe_floats(facts, load(norms, 0), width // WIDTH + SPARE_TERMS)
    summarize_scores(scores, 0, count, summary)
