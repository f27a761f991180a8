"""Prepares the centres for scoring, and notes how far each has moved."""

import numpy as np

from kentron.assign.codes import highest_paired_code, quantize
from kentron.assign.screen import (
    BASE,
    BLUR,
    BYTES,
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
    UP,
    ZERO,
    Panel,
)
from kentron.assign.tiles import LONGEST_CODE, depth_of
from kentron.kernels.arrays import Doubles, Floats, Ints, round_up
from kentron.kernels.integer_products import SIGNED_LIMIT
from kentron.kernels.jit import Routine, helper, invoke, kernel
from kentron.kernels.lanes import (
    fma,
    lane_numbers,
    lane_sum,
    load,
    splat,
    store,
    to_floats,
    to_ints,
    to_shorts,
    where,
)
from kentron.kernels.memory import skip
from kentron.rows.exact import squared_distance
from kentron.rows.source import Frame
from kentron.rows.stored import RUN


def new_panel(
    centers: Doubles, frame: Frame, slack: float, arithmetic: int, order: Ints, group_size: int
) -> Panel:
    """The panel takes over `centers`, which `move_panel` overwrites."""
    (k, width), depth = centers.shape, depth_of(arithmetic, centers.shape[1])
    groups = -(-k // group_size)
    records = np.zeros((round_up(k, TOGETHER) + 1, depth + FACTS), np.float32)
    records[k:, depth + BASE] = np.inf
    return Panel(
        k,
        width,
        depth,
        arithmetic >= SHORTS,
        frame,
        slack and (slack**0.5 + 8 * ROUNDOFF) * frame.scale,
        pack_center.address(arithmetic=arithmetic),
        centers,
        order,
        (np.argsort(order) // group_size).astype(np.int32) if groups > 1 else order,
        records,
        group_size,
        groups,
        np.empty(groups, np.float32),
        np.empty(groups, np.float32),
        np.empty(groups, np.float32),
        np.empty(k, np.float32),
        np.empty(groups, np.float32),
    )


@helper
def _pack_shorts(values: Floats, width: int, norm: float, record: Floats) -> None:
    step = np.sqrt(max(norm, TINY * TINY)) / LONGEST_CODE
    errors, squares = splat(np.float32(0), RUN), splat(np.int32(0), RUN)
    for f in range(0, width, RUN):
        scaled = where(lane_numbers(RUN) < width - f, load(values, f, RUN), 0) * (1 / step)
        code = to_ints(scaled + where(scaled < 0, splat(np.float32(-0.5), RUN), 0.5))
        lost = scaled - to_floats(code)
        errors, squares = fma(lost, lost, errors), squares + code * code
        store(record, f // 2, to_shorts(code))
    facts = skip(record, (width + 1) // 2)
    facts[BASE], facts[STEP] = lane_sum(squares) * step * step, -2 * step
    facts[FUZZ] = 16 * ROUNDOFF * norm + TINY * TINY
    facts[BLUR] = (1.01 * np.sqrt(lane_sum(errors)) + 0.02) * step + TINY


@Routine
def pack_center(arithmetic: int, values: Floats, width: int, record: Floats) -> None:
    """Write a centre's record, with the factor -2 of its products folded in."""
    if arithmetic >= BYTES:
        most = SIGNED_LIMIT
        if arithmetic == PAIRED_BYTES:
            most = highest_paired_code(values, width, TINY * TINY)
        quantize(values, width, -most, most, TINY * TINY, record)
        facts = skip(record, (width + 3) // 4)
        facts[SUM] = -2 * (np.float64(facts[ZERO]) * width + facts[SUM])
        facts[STEP], facts[ZERO] = -2 * facts[STEP], -2 * facts[ZERO]
        return
    norm = 0.0
    for f in range(width):
        norm += values[f] * values[f]
    if arithmetic == SHORTS:
        _pack_shorts(values, width, norm, record)
        return
    for f in range(width):
        record[f] = -2 * values[f] if arithmetic == PRODUCTS else values[f]
    record[width + BASE] = norm if arithmetic == PRODUCTS else 0


@kernel
def move_panel(panel: Panel, centers: Doubles, fresh: bool, values: Floats) -> None:
    """Bring the panel to `centers`. Unless it is fresh, only those that moved are packed again."""
    width, frame = panel.width, panel.frame
    for group in range(panel.groups):
        fuzz = blur = norm = drift = 0.0
        first = group * panel.group_size
        for position in range(first, min(first + panel.group_size, panel.k)):
            j, record = panel.order[position], skip(panel.records, position * (panel.depth + FACTS))
            new, old = skip(centers, j * width), skip(panel.centers, j * width)
            same = 0
            while same < width and new[same] == old[same]:
                same += 1
            shift = 0.0
            if same < width:
                shift = np.sqrt(squared_distance(new, old, width, frame.scale)) * UP + TINY
                for f in range(width):
                    old[f] = new[f]
            if fresh or same < width:
                wild = 0
                for f in range(width):
                    values[f] = new[f] * frame.scale + frame.offset[f]
                    wild += not abs(values[f]) < 8 * FAR
                for f in range(width if wild else 0):
                    values[f] = 4 * FAR * (f == 0)
                invoke(panel.pack, 0, values, width, record)
            facts = skip(record, panel.depth)
            panel.shift[j], drift, norm = shift, max(drift, shift), max(norm, facts[BASE])
            fuzz, blur = max(fuzz, facts[FUZZ]), max(blur, facts[BLUR])
        panel.fuzz[group], panel.blur[group], panel.drift[group] = fuzz, blur + panel.haze, drift
        panel.radius[group] = np.sqrt(norm + fuzz) * UP if panel.integer else np.inf
