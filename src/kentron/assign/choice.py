"""Picks the plan, from the shape, the dtype, the processor and what the last step measured.

Costs are rough cycles for one row, fitted on AVX-512. They decide speed alone, never a label.
"""

from typing import NamedTuple

from kentron.assign.boxes import ROOT, tree_bytes
from kentron.assign.codes import MAX_WIDTH, ROUNDED, VERBATIM
from kentron.assign.labeller import Plan, encoding
from kentron.assign.screen import (
    BYTES,
    DIFFERENCES,
    FACTS,
    FACTS_IN_USE,
    IN_PLACE,
    PRODUCTS,
    SHORTS,
    TOGETHER,
)
from kentron.assign.tiles import depth_of
from kentron.kernels.arrays import round_up
from kentron.kernels.processor import HAS_INTEGER_PRODUCTS, HAS_VNNI, LANES, WIDTH
from kentron.rows.base import Rows
from kentron.rows.dense import DenseRows
from kentron.rows.source import NARROW

CHUNK = 4096
CHUNK_BYTES = 2**20  # of codes that are not kept
FIXED_BYTES = 16  # for each row: its label, the label it was counted under, and two bounds
SCAN_BYTES = 12  # with a single bound
BOXED_BYTES = 16  # with no bounds, but its label in the boxes' order, and before the search
SCRATCH_BYTES = 6 * 2**20  # of the screen
TILE_CYCLES = 2  # for a row's bounds and label
GROUP_CYCLES, GATHER_CYCLES = 3, 6  # to bound a group for a row, and to do so out of order
LINE_CYCLES = 10  # to fetch a value that lies in a cache line of its own
SHELVED_LOAD = 0.1  # of the usual, over a run
SHELF_GAIN = 0.15
BYTES_PER_CYCLE = 6  # that a core streams from memory
SMALLEST_GROUP = 24
IN_PLACE_WIDTH, IN_PLACE_CENTERS = 64, 8  # the least and the most
BATCH_GROUP = 8
BATCH_ROWS, BATCH_WIDTH = 256, 128  # from which group bounds repay a batch's second pass
EARLY_DISCOUNT = 0.6  # a start's ties and rough centres need more rechecks than later steps
SMALL = 50_000  # cycles of a scan, below which choosing costs more than it saves


def memory_budget(rows: Rows) -> float:
    return rows.allowance * 0.95 - SCRATCH_BYTES


def cycles_per_row(width: int, k: int) -> float:
    """What a scan costs, by the shape alone: spans, and so the order of sums, follow from it."""
    return 10 + width / 2 + k * (width + 5) / 32


def _code_bytes(rows: DenseRows) -> int:
    return round_up(rows.width, 4) + 4 * FACTS


def _spare_bytes(rows: DenseRows, keeps_codes: bool) -> float:
    return memory_budget(rows) / rows.count - FIXED_BYTES - keeps_codes * _code_bytes(rows)


def _can_keep_codes(rows: DenseRows, k: int) -> bool:
    return _spare_bytes(rows, True) >= 4 * min(k // SMALLEST_GROUP, 8)


class Costs(NamedTuple):
    pair: float  # to score one row against one centre
    load: float  # to bring one row into a tile
    prepare: float  # for each row that is scored at all
    recheck: float
    usual_rechecks: float


def _costs(rows: DenseRows, k: int, arithmetic: int, iterating: bool) -> Costs:
    d, fused = rows.width, 1 if HAS_VNNI else 1.5
    load, prepare, usual = 8 + d * (0.2 + rows.array.itemsize / 32), 0.0, 0.0
    if arithmetic == DIFFERENCES:
        pair = 1.6 + 0.6 * d
    elif arithmetic == IN_PLACE:
        pair, load, usual = 4 * WIDTH + 0.75 * d, 8, 0.02
    elif arithmetic == PRODUCTS:
        pair, usual = max(1.7 + 0.35 * d, 0.6 + 0.5 * d), 0.02 + d / 4000
    elif arithmetic == SHORTS:
        pair, load, usual = 2.4 + 0.25 * d * fused, load + 3 + d / 10, 0.04
    else:
        how = encoding(rows)[0] if d >= 32 else ROUNDED
        pair = 3.4 + 0.125 * d * fused**2
        usual = 0.7 if how == ROUNDED else min(k**0.5 / 32, 0.25)
        prepare = 30 + d / 6 if how == VERBATIM else load + 70 + d / 2
        prepare, load = prepare / (16 if iterating and _can_keep_codes(rows, k) else 1), 8 + d / 10
    return Costs(pair / WIDTH, load, prepare, 80 + d * 0.5, usual)


def _useful_groups(k: int, costs: Costs) -> int:
    """A group should take longer to score than a row takes to load, and all far longer."""
    groups = int(k / max(1.5 * costs.load / costs.pair, SMALLEST_GROUP, k**0.5))
    return groups if groups >= 3 and k * costs.pair >= 90 else 1


def _tile_bytes(rows: DenseRows, arithmetic: int) -> int:
    return 4 * (depth_of(arithmetic, rows.width) + FACTS_IN_USE[arithmetic])


def _shelf_cycles(rows: DenseRows, arithmetic: int) -> float:
    return _tile_bytes(rows, arithmetic) / BYTES_PER_CYCLE


def _shelf_room(rows: DenseRows, arithmetic: int) -> int:
    room = (memory_budget(rows) - SCAN_BYTES * rows.count) / _tile_bytes(rows, arithmetic)
    return int(min(max(room, 0), rows.count)) // LANES * LANES


def _scan_cycles(
    rows: DenseRows, arithmetic: int, costs: Costs, centers: float, shelving: bool
) -> float:
    """To load a row and score it against so many centres."""
    scoring = centers * costs.pair
    cycles = costs.load + scoring
    if shelving and arithmetic not in (IN_PLACE, BYTES):
        shelved = max(scoring + SHELVED_LOAD * costs.load, _shelf_cycles(rows, arithmetic))
        cycles += min(shelved - cycles, 0) * _shelf_room(rows, arithmetic) / rows.count
    return cycles


def _best_arithmetic(rows: DenseRows, k: int, iterating: bool, below: int) -> int:
    def cycles(arithmetic: int) -> float:
        costs, centers = _costs(rows, k, arithmetic, iterating), round_up(k, TOGETHER) * share
        scan = _scan_cycles(rows, arithmetic, costs, centers, iterating and share == 1)
        return scan + costs.prepare + costs.usual_rechecks * costs.recheck

    share = 0.4 if iterating and k >= 8 * SMALLEST_GROUP else 1  # that group bounds leave
    integers = HAS_INTEGER_PRODUCTS and 8 <= rows.width <= MAX_WIDTH
    in_place = rows.source.last_run > 0 and rows.width >= IN_PLACE_WIDTH and k <= IN_PLACE_CENTERS
    usable = range(min(below, BYTES + 1 if integers else SHORTS))
    return min((a for a in usable if in_place or a != IN_PLACE), key=cycles)


def _plan(rows: DenseRows, k: int, arithmetic: int, iterating: bool, grouped: bool) -> Plan:
    keeps_codes = arithmetic == BYTES and iterating and _can_keep_codes(rows, k)
    group_size, chunk = k, CHUNK
    if grouped:
        useful = _useful_groups(k, _costs(rows, k, arithmetic, iterating))
        groups = min(useful, int(_spare_bytes(rows, keeps_codes) / 4) + 1)
        if groups >= 3:
            group_size = round_up(-(-k // groups), TOGETHER)
            chunk = CHUNK * min(groups // 16 + 1, 4)  # so that each group's tiles are full
    if arithmetic == BYTES and not keeps_codes:
        room = CHUNK_BYTES * (2 if group_size < k else 0.25)
        chunk = min(chunk, round_up(int(room / _code_bytes(rows)) + 1, 256))
    plan = Plan(arithmetic, group_size, chunk, iterating, keeps_codes)
    if group_size < k:
        return plan._replace(worth_whole=_worth_whole(_costs(rows, k, arithmetic, True), k, plan))
    return _with_shelf(rows, k, plan) if iterating and arithmetic not in (IN_PLACE, BYTES) else plan


def _worth_whole(costs: Costs, k: int, plan: Plan) -> int:
    scoring = plan.group_size * costs.pair + GROUP_CYCLES
    share = scoring / (scoring + costs.load + GATHER_CYCLES)
    return int(LANES * max(-(-k // plan.group_size) * share, 1))


def _with_shelf(rows: DenseRows, k: int, plan: Plan) -> Plan:
    """Keep as many tiles as memory allows, if loading is a fair share of the work."""
    costs = _costs(rows, k, plan.arithmetic, True)
    scoring = TILE_CYCLES + round_up(k, TOGETHER) * costs.pair
    if costs.load < SHELF_GAIN * scoring:
        return plan
    scoring = max(scoring, _shelf_cycles(rows, plan.arithmetic))
    scattered = costs.load + LINE_CYCLES * rows.width * rows.is_by_column
    worth_whole = LANES * scoring / (scoring + scattered)
    return plan._replace(
        shelved_rows=_shelf_room(rows, plan.arithmetic),
        worth_whole=int(worth_whole),
    )


def first_plan(rows: DenseRows, k: int, iterating: bool) -> Plan:
    if rows.count * cycles_per_row(rows.width, k) < SMALL:
        return Plan(DIFFERENCES, k, CHUNK, iterating, False)
    arithmetic = _best_arithmetic(
        rows, k, iterating, below=BYTES + 1 if rows.width > 2 else PRODUCTS
    )
    return _plan(rows, k, arithmetic, iterating, grouped=iterating and k >= 3 * SMALLEST_GROUP)


def plan_for_a_batch(rows: DenseRows, k: int) -> Plan | None:
    """For a few passes over a batch. Wide rows get groups so small that they need no sorting."""
    groups = -(-k // BATCH_GROUP)
    if rows.width < BATCH_WIDTH or groups < 4 or not BATCH_ROWS <= rows.count <= 2 * CHUNK:
        # A larger batch repays a second set-up, and gets its arithmetic probed.
        return (
            first_plan(rows, k, False)._replace(keeps_bounds=True) if rows.count < CHUNK else None
        )
    arithmetic = _best_arithmetic(rows, k, False, below=BYTES + 1)
    keeps_codes = arithmetic == BYTES
    if _spare_bytes(rows, keeps_codes) < 4 * groups:
        return None
    plan = Plan(arithmetic, BATCH_GROUP, CHUNK, True, keeps_codes, sorts_centers=False)
    return plan._replace(worth_whole=_worth_whole(_costs(rows, k, arithmetic, False), k, plan))


def finer_plan(
    rows: DenseRows, k: int, plan: Plan, count: int, scored: int, rechecked: float
) -> Plan | None:
    """A plan with more precise arithmetic, if the rechecks cost more than the cheap one saved."""
    if plan.arithmetic == DIFFERENCES or rechecked < 0.05 * count:
        return None
    finer = _best_arithmetic(rows, k, plan.keeps_bounds, below=plan.arithmetic)
    now, then = (_costs(rows, k, a, plan.keeps_bounds) for a in (plan.arithmetic, finer))
    size, shelving = min(plan.group_size, k), plan.keeps_bounds and plan.group_size >= k
    cheap = _scan_cycles(rows, plan.arithmetic, now, size, shelving) + now.prepare
    dear = (
        _scan_cycles(rows, finer, then, size, shelving)
        + then.usual_rechecks * then.recheck * size / k
    )
    saved = scored / size * (dear - cheap)
    if rechecked * now.recheck < 1.2 * saved:
        return None
    return _plan(rows, k, finer, plan.keeps_bounds, grouped=plan.group_size < k)


class Chooser:
    """Follows one Lloyd run, and changes its plan when the measurements call for it."""

    PATIENCE = 6  # steps that a plan gets to prove itself

    def __init__(self, rows: DenseRows, k: int) -> None:
        self.rows, self.k = rows, k
        self.steps = self.poor_steps = 0
        self.groups_failed = False

    def next_plan(self, plan: Plan, scored: int, rechecked: int) -> Plan:
        rows, k = self.rows, self.k
        self.steps += 1
        expected = rechecked * (EARLY_DISCOUNT if self.steps <= 2 else 1)
        if finer := finer_plan(rows, k, plan, rows.count, scored, expected):
            return finer
        share = scored / (rows.count * k)
        if plan.group_size < k:
            self.poor_steps = self.poor_steps + 1 if share > 0.85 else 0
            if self.poor_steps < self.PATIENCE:
                return plan
            self.groups_failed, self.poor_steps = True, 0
            return _plan(rows, k, plan.arithmetic, True, grouped=False)
        # Where margins begin to pay, group bounds pay more.
        if self.groups_failed and share < 0.75:
            self.groups_failed = False
            return _plan(rows, k, plan.arithmetic, True, grouped=True)
        return plan


def suits_boxes(rows: DenseRows, k: int, iterating: bool, warm: bool) -> bool:
    """Each column needs more rows to make the boxes small. The sort takes more centres to repay
    on a single pass, and on the short run from a `warm` start."""
    if rows.width > NARROW or rows.cosine or rows.count < max(ROOT, 32 * 8**rows.width):
        return False
    fits = (BOXED_BYTES + tree_bytes(rows.width)) * rows.count < rows.allowance
    registers = 5 if warm else rows.width / 2  # of centres
    return fits and k >= WIDTH * (registers if iterating else 24)


def suits_bytes(rows: DenseRows, k: int) -> bool:
    return HAS_INTEGER_PRODUCTS and 64 <= rows.width <= MAX_WIDTH and k >= 32
