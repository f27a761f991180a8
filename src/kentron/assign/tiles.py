"""The inner loops: load a tile of rows across the lanes, and score it against centres."""

import numpy as np

from kentron.assign.screen import (
    BASE,
    BLUR,
    BYTES,
    DIFFERENCES,
    EXCESS,
    FACTS,
    FAR,
    FUZZ,
    PAIRED_BYTES,
    PRODUCTS,
    ROUNDOFF,
    SHORTS,
    STEP,
    SUM,
    TINY,
    TOGETHER,
    ZERO,
)
from kentron.kernels.arrays import CACHE_LINE, Floats, Ints
from kentron.kernels.integer_products import ROUNDER, dot_bytes, dot_shorts, pack_shorts
from kentron.kernels.jit import Routine, helper, invoke
from kentron.kernels.lanes import (
    Lanes,
    bits_as_ints,
    fma,
    lane_bits,
    load,
    maximum,
    minimum,
    splat,
    sqrt,
    store,
    to_floats,
    where,
)
from kentron.kernels.memory import address_of, prefetch, skip, stack, transpose
from kentron.kernels.primitive import keep_rolled
from kentron.kernels.processor import LANES, WIDTH
from kentron.rows.source import READ_AHEAD, Frame, Source

# What scoring leaves for each row: the two lowest scores, and the lowest's position as int bits.
BEST, SECOND, POSITION = 0, LANES, 2 * LANES
SUMMARY = 3 * LANES
# The length of a vector of 16-bit codes, with room for the rounding of that length.
LONGEST_CODE = 32000.0


def depth_of(arithmetic: int, width: int) -> int:
    return -(-width // {BYTES: 4, PAIRED_BYTES: 4, SHORTS: 2}.get(arithmetic, 1))


def tile_size(arithmetic: int, width: int) -> int:
    """Shorts are made in place from floats, and transposing overshoots by up to a register."""
    return (
        depth_of(PRODUCTS if arithmetic == SHORTS else arithmetic, width) + FACTS + WIDTH
    ) * LANES


@helper
def round_to_shorts(tile: Floats, width: int, norm: Lanes) -> None:
    """Turn a tile of floats into 16-bit codes. Scaling by length keeps products within 32 bits."""
    length = sqrt(maximum(norm, TINY * TINY))
    step, squares = length * (1 / LONGEST_CODE), splat(np.float32(0))
    inverse, depth = LONGEST_CODE / length, (width + 1) // 2
    store(tile, width * LANES, squares)
    for f in range(depth):
        low, high = load(tile, 2 * f * LANES), load(tile, (2 * f + 1) * LANES)
        word = pack_shorts(fma(low, inverse, ROUNDER), fma(high, inverse, ROUNDER))
        store(tile, f * LANES, word)
        squares = dot_shorts(squares, word, word)
    facts, base = skip(tile, depth * LANES), to_floats(bits_as_ints(squares)) * step * step
    blur = fma(step, 0.51 * np.sqrt(width) + 0.02, TINY)
    store(facts, BASE * LANES, base)
    store(facts, EXCESS * LANES, norm - base)
    store(facts, FUZZ * LANES, fma(norm, (width / 2 + 32) * ROUNDOFF, TINY * TINY))
    store(facts, BLUR * LANES, where(norm < FAR * FAR, blur, np.inf))
    store(facts, STEP * LANES, step)


@helper
def describe_floats(facts: Floats, norm: Lanes, terms: int) -> None:
    """`terms` counts the roundings in a sum of products. It is 0 for differences."""
    # Rounding the row and a centre near it to float32 moves each by up to ROUNDOFF * |row|.
    blur = fma(sqrt(norm), 4 * ROUNDOFF, TINY)
    base = norm if terms else splat(np.float32(0))
    store(facts, BLUR * LANES, where(norm < FAR * FAR, blur, np.inf))
    store(facts, BASE * LANES, base)
    store(facts, FUZZ * LANES, base * (7 * (terms + 4) * ROUNDOFF))


@Routine
def load_tile(
    arithmetic: int,
    source: Source,
    frame: Frame,
    rows: Ints,
    codes: Floats,
    start: int,
    tile: Floats,
) -> None:
    """Fill the tile with the records of rows[:LANES]. `codes` holds those from row `start` on."""
    width, starts = source.width, stack(np.int32, WIDTH)
    if arithmetic == BYTES:
        length = (width + 3) // 4 + FACTS
        for lane in range(0, LANES, WIDTH):
            store(starts, 0, (load(rows, lane, WIDTH) - start) * length)
            for f in range(0, length, WIDTH):
                for r in range(WIDTH):
                    prefetch(address_of(codes) + 4 * (starts[r] + f) + READ_AHEAD)
                transpose(skip(codes, f), starts, skip(tile, f * LANES + lane))
        return
    invoke(source.read_tile, 0, source, frame, rows, tile)
    even = odd = splat(np.float32(0))
    for f in range(width):
        values = load(tile, f * LANES)
        even, odd = odd, fma(values, values, even)
    if arithmetic == SHORTS:
        round_to_shorts(tile, width, even + odd)
    else:
        describe_floats(skip(tile, width * LANES), even + odd, width * (arithmetic == PRODUCTS))


@helper
def summarize_scores(scores: Floats, first: int, last: int, summary: Floats) -> None:
    """The scores form a grid, TOGETHER wide. The runner-up lies in another line or column than the
    best, so their minima suffice. Only rows beyond FAR have NaNs, and those are contested."""
    for lane in range(0, LANES, WIDTH):
        best = second = w = x = y = z = splat(np.float32(np.inf), WIDTH)
        position = line = splat(np.int32(first), WIDTH)
        at = lane
        while at < (last - first) * LANES:
            a, b = load(scores, at, WIDTH), load(scores, at + LANES, WIDTH)
            c, d = load(scores, at + 2 * LANES, WIDTH), load(scores, at + 3 * LANES, WIDTH)
            w, x, y, z = minimum(w, a), minimum(x, b), minimum(y, c), minimum(z, d)
            least = minimum(minimum(a, b), minimum(c, d))
            position = where(least < best, line, position)
            second, best = minimum(maximum(least, best), second), minimum(least, best)
            at, line = at + TOGETHER * LANES, line + TOGETHER
        left, right = minimum(w, x), minimum(y, z)
        second = minimum(minimum(maximum(w, x), maximum(y, z)), second)
        position = where(right < left, position + 2, position)
        odd = ((right < left) & (z < y)) | (~(right < left) & (x < w))
        position, second = where(odd, position + 1, position), minimum(maximum(left, right), second)
        if lane_bits(second <= best):  # one's line would cross the other's column at a third
            for j in range(last - 1, first - 1, -1):
                score = load(scores, (j - first) * LANES + lane, WIDTH)
                position = where(score == best, j, position)
        store(summary, BEST + lane, best)
        store(summary, SECOND + lane, second)
        store(summary, POSITION + lane, position)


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
    upcoming: Ints,
    address: int,
    stride: int,
    size: int,
) -> None:
    """scores[(j - first) * LANES + r] = row r's squared distance to position j, less its BASE.

    Meanwhile it prefetches `size` bytes at address + stride * row for the next tile's rows.
    """
    fetched, burst = (
        0 if size else LANES,
        2 if last - first >= 2 * LANES else 4 if last - first >= LANES else 8,
    )
    length, facts = depth + FACTS, skip(tile, depth * LANES)
    words, at = skip(records, first * length), 0
    while at < (last - first) * LANES:
        if fetched < LANES:
            for lane in range(burst):
                start = address + stride * upcoming[fetched + lane]
                line = start & -CACHE_LINE
                while line < start + size:
                    keep_rolled()
                    prefetch(line)
                    line += CACHE_LINE
            fetched += burst
        if arithmetic >= SHORTS:
            a = b = c = d = splat(np.float32(0))
        else:
            a, b = splat(words[depth + BASE]), splat(words[length + depth + BASE])
            c, d = splat(words[2 * length + depth + BASE]), splat(words[3 * length + depth + BASE])
        f = 0
        if arithmetic == PAIRED_BYTES:
            while f + 1 < depth:
                keep_rolled()
                x, y, word = load(tile, f * LANES), load(tile, (f + 1) * LANES), skip(words, f)
                a = dot_bytes(a, x, word[0], y, word[1])
                b = dot_bytes(b, x, word[length], y, word[length + 1])
                c = dot_bytes(c, x, word[2 * length], y, word[2 * length + 1])
                d = dot_bytes(d, x, word[3 * length], y, word[3 * length + 1])
                f += 2
        while f < max(depth, 1):  # the compiler then spares the first test
            if WIDTH == 8:  # unrolled, it needs more than AVX2's 16 registers
                keep_rolled()
            x, p, q = load(tile, f * LANES), words[f], words[length + f]
            r, s = words[2 * length + f], words[3 * length + f]
            if arithmetic >= BYTES:
                a, b = dot_bytes(a, x, p), dot_bytes(b, x, q)
                c, d = dot_bytes(c, x, r), dot_bytes(d, x, s)
            elif arithmetic == SHORTS:
                a, b = dot_shorts(a, x, p), dot_shorts(b, x, q)
                c, d = dot_shorts(c, x, r), dot_shorts(d, x, s)
            elif arithmetic == DIFFERENCES:
                a, b = fma(x - p, x - p, a), fma(x - q, x - q, b)
                c, d = fma(x - r, x - r, c), fma(x - s, x - s, d)
            else:
                a, b, c, d = fma(x, p, a), fma(x, q, b), fma(x, r, c), fma(x, s, d)
            f += 1
        for _ in range(TOGETHER):
            score, a, b, c = a, b, c, d
            if arithmetic >= SHORTS:
                about = skip(words, depth)
                dot = to_floats(bits_as_ints(score)) * load(facts, STEP * LANES)
                score = splat(about[BASE])
                if arithmetic >= BYTES:
                    score = fma(load(facts, SUM * LANES), about[ZERO], score)
                    score = fma(load(facts, ZERO * LANES), about[SUM], score)
                score = fma(dot, about[STEP], score)
            store(scores, at, score)
            words, at = skip(words, length), at + LANES
    if summarize:
        summarize_scores(scores, first, last, summary)
