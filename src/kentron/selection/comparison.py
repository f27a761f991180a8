"""Solves and scores each k."""

from collections.abc import Iterator
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from kentron.kernels.arrays import Longs
from kentron.kernels.threads import MAX_THREADS, side_by_side, thread_count
from kentron.options import Options
from kentron.progress import ProgressBar
from kentron.rows.base import Rows, to_float
from kentron.selection.axes import MOST_AXES
from kentron.selection.choice import Score
from kentron.selection.noise import FEWEST_DRAWS, Noise
from kentron.selection.sample import Study
from kentron.selection.scores import Silhouette, calinski_harabasz, davies_bouldin
from kentron.selection.sweep import sweep
from kentron.selection.verdict import Evidence, weigh

# More draws of noise would change no verdict once a gap has this many errors, or once none is clear
# even with a few added.
BEYOND_DOUBT, FLATTERY, DRAWS_TO_DISMISS = 15, 1.5, 5


class Comparison(NamedTuple):
    scores: list[Score]
    centers: dict[int, csr_array]  # by k; those of wide sparse rows are mostly zeros
    clear: bool  # whether any k does better than on noise


class Solved(NamedTuple):
    squares: Fraction  # about the means, which for the cosine metric are not the centres
    centers: csr_array
    classic: tuple[float, float, float, float] | None  # the scores, if this k was asked for


def compare(study: Study, asked: Longs, options: Options, bar: ProgressBar | None) -> Comparison:
    rows = study.rows
    ks, distinct = _to_solve(rows, asked)
    silhouette, noise = Silhouette(rows, options.generator()), Noise(rows, ks, options)

    def solve(rows: Rows) -> Iterator[Solved]:
        for k, (run, labels, inertia) in zip(ks.tolist(), sweep(rows, ks, options), strict=True):
            if bar:
                bar.phase(f"scoring k = {k}")
            means, classic = rows.means(labels, k), None
            # With a cluster for each distinct row, only the means' rounding is left.
            squares = rows.inertia(means, labels) if k < distinct else Fraction(0)
            if k == 1:  # which always comes first
                total = squares
            if k in asked:
                classic = (
                    to_float(inertia * study.inertia_factor),
                    calinski_harabasz(total, squares, k, study.population),
                    davies_bouldin(rows, means, labels),
                    silhouette(labels, k),
                )
            yield Solved(squares, csr_array(run.centers), classic)
        if bar:
            bar.phase("comparing with noise")

    at_once, threads = _share_threads(rows, 1 + FEWEST_DRAWS)
    sweeps: list[Iterator[Any]] = [solve(rows.on_threads(threads))]
    sweeps += [noise.draw(threads) for _ in range(FEWEST_DRAWS)]
    solved, *draws = side_by_side(sweeps, at_once)
    listed = np.isin(ks, asked)
    evidence = _settle(ks, [each.squares for each in solved], listed, noise, draws)
    figures = np.column_stack([evidence.gap, evidence.error, evidence.elbow, evidence.merit])
    scores, centers = [], {}
    for k, each, more in zip(ks.tolist(), solved, figures.tolist(), strict=True):
        if each.classic:
            scores.append(Score(k, *each.classic, *more))
            centers[k] = each.centers
    return Comparison(scores, centers, bool(evidence.clear[listed].any()))


def _share_threads(rows: Rows, sweeps: int) -> tuple[int, int]:
    """The sweeps to run at once, and the threads of each. Wide rows are much more work than their
    noise, and so keep all the threads."""
    threads = thread_count(rows.n_threads, MAX_THREADS)
    at_once = min(threads, sweeps) if rows.values_per_row <= MOST_AXES else 1
    return at_once, threads // at_once


def _settle(
    ks: Longs,
    squares: list[Fraction],
    listed: NDArray[np.bool_],
    noise: Noise,
    draws: list[list[Fraction]],
) -> Evidence:
    """Draw more noise while that might change the verdict on the listed ks."""
    while True:
        curves = np.array([noise.curve(inertias) for inertias in draws])
        evidence = weigh(ks, squares, curves)
        certain = (evidence.clear & (evidence.gap > BEYOND_DOUBT * evidence.error))[listed].any()
        flattered = weigh(ks, squares, curves + FLATTERY * evidence.error)
        dismissed = len(draws) >= DRAWS_TO_DISMISS and not flattered.clear[listed].any()
        if certain or dismissed or len(draws) >= noise.most_draws:
            return evidence
        draws = [*draws, list(noise.draw(noise.rows.n_threads))]


def _to_solve(rows: Rows, asked: Longs) -> tuple[Longs, int]:
    """The feasible ks with 1 and a step beyond each end, for the elbows; and the distinct rows,
    counted as far as matters."""
    steps = np.diff(asked) if len(asked) > 1 else [1]
    wanted = np.union1d(asked, [1, max(asked[0] - steps[0], 1), asked[-1] + steps[-1]])
    distinct = len(rows.distinct(rows.in_order(), int(wanted[-1]) + 1))
    # A cluster for each distinct row fits perfectly, which means something only if they repeat.
    most = distinct if rows.count >= 2 * distinct else distinct - 1
    if most < max(asked[0], 2):
        raise ValueError(
            f"X has only {distinct} distinct row(s), too few to judge k={max(asked[0], 2)}."
        )
    return np.unique(np.minimum(wanted, most)), distinct
