"""Collects the offers of all the rows."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from kentron.assign.blockwise import distance_blocks
from kentron.assign.choice import CHUNK, cycles_per_row, finer_plan, first_plan
from kentron.assign.labeller import Labeller, Plan
from kentron.assign.screen import DOWN, SHORTS, TOGETHER, UP
from kentron.kernels.arrays import Doubles, Ints, round_up
from kentron.kernels.processor import LANES
from kentron.kernels.threads import share, split, thread_count
from kentron.limits.offers import (
    BEYOND,
    MISPLACED,
    OFFERED,
    Basket,
    Market,
    Offers,
    joined,
    new_basket,
    offer_from_distances,
)
from kentron.limits.screening import Lifts, offer_screened
from kentron.rows.base import Rows
from kentron.rows.dense import DenseRows

MOST_GROUPS, SMALLEST_GROUP = 8, 48
FEW_TERMS = 2**17  # are measured sooner than the screen is set up
# Their product stays within float32.
HIGHEST, LIGHTEST = 2.0**40, 2.0**-80


class Findings(NamedTuple):
    offers: Offers
    total_cost: float
    misplaced: int  # the rows that another cluster would suit better, at the present prices


def _summed(parts: Iterable[Findings]) -> Findings:
    offers, costs, misplaced = zip(*parts, strict=True)
    return Findings(joined(offers), sum(costs), sum(misplaced))


def _emptied(basket: Basket) -> Findings:
    count, (rows, clusters, costs) = basket.counts[OFFERED], basket.offers
    offers = Offers(rows[:count].copy(), clusters[:count].copy(), costs[:count].copy())
    findings = Findings(offers, float(basket.total_cost[0]), int(basket.counts[MISPLACED]))
    basket.counts.fill(0)
    basket.total_cost.fill(0)
    return findings


class PlainSurvey:
    """Measures every distance, a block of rows at a time. It suits any kind of rows."""

    def __init__(self, rows: Rows, centers: Doubles) -> None:
        self.rows = rows
        self.move_to(centers)

    def move_to(self, centers: Doubles) -> None:
        self.centers = centers
        self.kept: list[tuple[slice, Doubles]] = []  # a sole block serves every round

    def _measured(self) -> Iterator[tuple[slice, Doubles]]:
        for block, distances in distance_blocks(self.rows, self.centers):
            if distances.max() == np.inf:
                for row, center in np.argwhere(np.isinf(distances)):
                    values = self.rows.take([block.start + row])[0]
                    gaps = values * BEYOND - self.centers[center] * BEYOND
                    distances[row, center] = -np.hypot.reduce(gaps, initial=0)
            yield block, distances

    def collect(self, market: Market) -> Findings:
        parts = []
        for block, distances in self.kept or self._measured():
            basket = new_basket(1, len(distances))
            offer_from_distances(market, basket, block.start, block.stop, distances)
            parts.append(_emptied(basket))
        if len(parts) == 1:
            self.kept = [(block, distances)]
        return _summed(parts)


class ScreenedSurvey:
    """Keeps bounds on dense rows, and measures only the pairs that may be offered."""

    def __init__(self, rows: DenseRows, centers: Doubles, labels: Ints, weights: Doubles) -> None:
        k = len(centers)
        self.rows, self.labels = rows, labels
        self.spans = split(rows.count, 20 + cycles_per_row(rows.width, k), fewest=2048)
        threads, span = thread_count(rows.n_threads, len(self.spans)), self.spans[0][1]
        self.baskets = [new_basket(round_up(min(span, CHUNK), LANES), span) for _ in range(threads)]
        self.lightness = (1 / np.maximum(weights, LIGHTEST)).astype(np.float32)
        self.left_out = labels.copy()
        self.own = np.empty(rows.count)
        self.own_scale: float | None = None  # None once the centres have moved
        self.heights = np.zeros(k, np.float32)
        groups = min(max(k // SMALLEST_GROUP, 1), MOST_GROUPS)
        arithmetic = min(first_plan(rows, k, iterating=True).arithmetic, SHORTS)
        plan = Plan(arithmetic, round_up(-(-k // groups), TOGETHER), CHUNK, True, False)
        self.labeller = Labeller(rows, plan, centers, labels, threads)

    def move_to(self, centers: Doubles) -> None:
        """The offers must have been collected since the last move."""
        plan, rows = self.labeller.plan, self.rows
        self.own_scale = None
        if finer := finer_plan(rows, len(centers), plan, rows.count, *self.work):
            plan = plan._replace(arithmetic=finer.arithmetic)
            self.labeller = Labeller(rows, plan, centers, self.labels, len(self.baskets))
        else:
            self.labeller.move_to(centers)

    def collect(self, market: Market) -> Findings:
        screen, desks, lifts = self.labeller.screen, self.labeller.desks, self._lifts(market)
        found: dict[int, Findings] = {}

        def survey_span(number: int, worker: int) -> None:
            basket = self.baskets[worker]
            offer_screened(screen, desks[worker], market, lifts, basket, *self.spans[number])
            found[number] = _emptied(basket)

        share(survey_span, len(self.spans), len(self.baskets))
        work = self.labeller.finish()
        if lifts.stale:
            self.work = work
        screen.panel.drift.fill(0)  # the bounds have taken it in
        self.own_scale = market.scale
        return _summed(found[number] for number in sorted(found))

    def _lifts(self, market: Market) -> Lifts:
        panel = self.labeller.screen.panel
        magnify = min(panel.frame.scale / market.scale, 2.0**1000)
        lows, firsts = market.lows[panel.order], np.arange(0, panel.k, panel.group_size)
        bases = np.minimum.reduceat(lows, firsts)
        with np.errstate(over="ignore", under="ignore"):
            exact = (lows - bases.repeat(panel.group_size)[: panel.k]) * magnify * magnify
            heights = (np.minimum(exact, HIGHEST) * DOWN).astype(np.float32)
        falls = np.maximum.reduceat(self.heights - heights, firsts) * np.float32(UP)
        self.heights = heights
        stale = self.own_scale != market.scale
        positions = np.argsort(panel.order).astype(np.int32)
        return Lifts(
            magnify,
            positions,
            bases,
            heights,
            falls,
            self.lightness,
            self.left_out,
            self.own,
            stale,
        )


def new_survey(
    rows: Rows, centers: Doubles, labels: Ints, weights: Doubles
) -> ScreenedSurvey | PlainSurvey:
    if isinstance(rows, DenseRows) and rows.count * len(centers) * (rows.width + 16) > FEW_TERMS:
        return ScreenedSurvey(rows, centers, labels, weights)
    return PlainSurvey(rows, centers)
