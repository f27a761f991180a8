"""The inner loops: load a tile of rows across the lanes, and score it against centres."""

import numpy as np

from kentron.assign.screen import (
    BASE,
    BLUR,
    BYTES,
    DIFFERENCES,
    FACTS,
    FAR,
    FUZZ,
    PRODUCTS,
    ROUNDOFF,
    STEP,
    SUM,
    TINY,
    TOGETHER,
    ZERO,
)
from kentron.kernels.arrays import Floats, Ints
from kentron.kernels.byte_product import dot_bytes
from kentron.kernels.jit import Routine, invoke
from kentron.kernels.lanes import (
    bits_as_ints,
    fma,
    lane_numbers,
    load,
    maximum,
    minimum,
    splat,
    sqrt,
    store,
    to_floats,
    where,
)
from kentron.kernels.memory import skip, stack, transpose
from kentron.kernels.processor import LANES, WIDTH
from kentron.rows.source import Frame, Source

# What scoring leaves for each row: the two lowest scores, and the lowest's position as int bits.
BEST, SECOND, POSITION = 0, LANES, 2 * LANES
SUMMARY = 3 * LANES


def depth_of(arithmetic: int, width: int) -> int:
    return -(-width // 4) if arithmetic == BYTES else width


def tile_size(depth: int) -> int:
    return (depth + FACTS + WIDTH) * LANES


@Routine
def load_tile(
    arithmetic: int,
    source: Source,
    frame: Frame,
    rows: Ints,
    codes: Floats,
    start: int,
    staging: Floats,
    tile: Floats,
) -> None:
    """Fill the tile with the records of rows[:LANES]. `codes` holds those from row `start` on."""
    width, starts = source.width, stack(np.int32, WIDTH)
    if arithmetic == BYTES:
        length = (width + 3) // 4 + FACTS
        for lane in range(0, LANES, WIDTH):
            store(starts, 0, (load(rows, lane, WIDTH) - start) * length)
            for f in range(0, length, WIDTH):
                transpose(skip(codes, f), starts, skip(tile, f * LANES + lane))
        return
    if source.last_run == 0:
        invoke(source.read_floats, 0, source, frame, rows, LANES, tile, 1, LANES)
    else:
        store(starts, 0, lane_numbers(WIDTH) * source.pitch)
        for lane in range(0, LANES, WIDTH):
            some = skip(rows, lane)
            invoke(source.read_floats, 0, source, frame, some, WIDTH, staging, source.pitch, 1)
            for f in range(0, width, WIDTH):
                transpose(skip(staging, f), starts, skip(tile, f * LANES + lane))
    even = odd = zero = splat(np.float32(0))
    for f in range(width):
        values = load(tile, f * LANES)
        even, odd = odd, fma(values, values, even)
    norm, facts = even + odd, skip(tile, width * LANES)
    # Rounding the row and a centre near it to float32 moves each by up to ROUNDOFF * |row|.
    blur = fma(sqrt(norm), 4 * ROUNDOFF, TINY)
    store(facts, BLUR * LANES, where(norm < FAR * FAR, blur, np.inf))
    store(facts, BASE * LANES, norm if arithmetic == PRODUCTS else zero)
    store(
        facts, FUZZ * LANES, norm * (7 * (width + 4) * ROUNDOFF) if arithmetic == PRODUCTS else zero
    )


@Routine
def score_tile(
    arithmetic: int,
    summarize: int,
    tile: Floats,
    depth: int,
    records: Floats,
    first: int,
    last: int,
    scores: Floats,
    summary: Floats,
) -> None:
    """scores[(j - first) * LANES + r] = row r's squared distance to position j, less its BASE."""
    length, facts = depth + FACTS, skip(tile, depth * LANES)
    best = second = splat(np.float32(np.inf))
    position = splat(np.int32(first))
    for j in range(first, last, TOGETHER):
        words = skip(records, j * length)
        if arithmetic == BYTES:
            a = b = c = d = splat(np.float32(0))
        else:
            a, b = splat(words[depth + BASE]), splat(words[length + depth + BASE])
            c, d = splat(words[2 * length + depth + BASE]), splat(words[3 * length + depth + BASE])
        for f in range(depth):
            x, p, q = load(tile, f * LANES), words[f], words[length + f]
            r, s = words[2 * length + f], words[3 * length + f]
            if arithmetic == BYTES:
                a, b = dot_bytes(a, x, p), dot_bytes(b, x, q)
                c, d = dot_bytes(c, x, r), dot_bytes(d, x, s)
            elif arithmetic == DIFFERENCES:
                a, b = fma(x - p, x - p, a), fma(x - q, x - q, b)
                c, d = fma(x - r, x - r, c), fma(x - s, x - s, d)
            else:
                a, b, c, d = fma(x, p, a), fma(x, q, b), fma(x, r, c), fma(x, s, d)
        for member in range(TOGETHER):
            score, a, b, c = a, b, c, d
            if arithmetic == BYTES:
                about = skip(words, member * length + depth)
                dot = to_floats(bits_as_ints(score)) * load(facts, STEP * LANES)
                score = fma(load(facts, SUM * LANES), about[ZERO], about[BASE])
                score = fma(dot, about[STEP], fma(load(facts, ZERO * LANES), about[SUM], score))
            store(scores, (j + member - first) * LANES, score)
            position = where(score < best, j + member, position)
            second, best = minimum(maximum(score, best), second), minimum(score, best)
    if summarize:
        store(summary, BEST, best)
        store(summary, SECOND, second)
        store(summary, POSITION, position)
