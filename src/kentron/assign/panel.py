"""Prepares the centres for scoring, and notes how far each has moved."""

import numpy as np

from kentron.assign.codes import quantize
from kentron.assign.screen import (
    BASE,
    BLUR,
    BYTES,
    FACTS,
    FAR,
    FUZZ,
    PRODUCTS,
    STEP,
    SUM,
    TINY,
    TOGETHER,
    UP,
    ZERO,
    Panel,
)
from kentron.assign.tiles import depth_of
from kentron.kernels.arrays import Doubles, Floats, Ints, round_up
from kentron.kernels.byte_product import SIGNED_LIMIT
from kentron.kernels.jit import Routine, invoke, kernel
from kentron.kernels.memory import skip
from kentron.rows.exact import squared_distance
from kentron.rows.source import Frame


def new_panel(
    centers: Doubles, frame: Frame, arithmetic: int, order: Ints, group_size: int
) -> Panel:
    """The panel takes over `centers`, which `move_panel` overwrites."""
    (count, width), depth = centers.shape, depth_of(arithmetic, centers.shape[1])
    groups = -(-count // group_size)
    records = np.zeros((round_up(count, TOGETHER), depth + FACTS), np.float32)
    records[count:, depth + BASE] = np.inf
    pack, shift = pack_center.address(arithmetic=arithmetic), np.empty(count, np.float32)
    fuzz, blur, drift = np.empty((3, groups), np.float32)
    sizes = count, width, depth
    return Panel(
        *sizes, frame, pack, centers, order, records, group_size, groups, fuzz, blur, shift, drift
    )


@Routine
def pack_center(arithmetic: int, values: Floats, width: int, record: Floats) -> None:
    """Write a centre's record, with the factor -2 of its products folded in."""
    if arithmetic == BYTES:
        quantize(values, width, -SIGNED_LIMIT, SIGNED_LIMIT, record)
        facts = skip(record, (width + 3) // 4)
        facts[SUM] = -2 * (np.float64(facts[ZERO]) * width + facts[SUM])
        facts[STEP], facts[ZERO] = -2 * facts[STEP], -2 * facts[ZERO]
        return
    norm = np.float32(0)
    for f in range(width):
        record[f] = -2 * values[f] if arithmetic == PRODUCTS else values[f]
        norm += values[f] * values[f]
    record[width + BASE] = norm if arithmetic == PRODUCTS else 0


@kernel
def move_panel(panel: Panel, centers: Doubles, fresh: bool, values: Floats) -> None:
    """Bring the panel to `centers`. Unless it is fresh, only those that moved are packed again."""
    width, frame = panel.width, panel.frame
    for group in range(panel.groups):
        fuzz = blur = drift = 0.0
        first = group * panel.group_size
        for position in range(first, min(first + panel.group_size, panel.count)):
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
            panel.shift[j], drift = shift, max(drift, shift)
            fuzz, blur = (
                max(fuzz, record[panel.depth + FUZZ]),
                max(blur, record[panel.depth + BLUR]),
            )
        panel.fuzz[group], panel.blur[group], panel.drift[group] = fuzz, blur, drift
