"""Solves and scores each k."""

from fractions import Fraction
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from kentron.kernels.arrays import Longs
from kentron.options import Options
from kentron.progress import ProgressBar
from kentron.rows.base import Rows, to_float
from kentron.selection.choice import Score
from kentron.selection.noise import noise_curves
from kentron.selection.sample import Study
from kentron.selection.scores import Silhouette, calinski_harabasz, davies_bouldin
from kentron.selection.sweep import sweep
from kentron.selection.verdict import weigh

# More draws of noise would change no verdict once a gap has this many errors, or once none is clear
# even with a few added.
BEYOND_DOUBT, FLATTERY, DRAWS_TO_DISMISS = 15, 1.5, 5


class Comparison(NamedTuple):
    scores: list[Score]
    centers: dict[int, csr_array]  # by k; those of wide sparse rows are mostly zeros
    clear: bool  # whether any k does better than on noise


def compare(study: Study, asked: Longs, options: Options, bar: ProgressBar | None) -> Comparison:
    rows = study.rows
    ks, distinct = _to_solve(rows, asked)
    silhouette = Silhouette(rows, options.generator())
    squares: list[Fraction] = []  # about the means, which for the cosine metric are not the centres
    classic, centers = {}, {}
    for k, (run, labels, inertia) in zip(ks.tolist(), sweep(rows, ks, options), strict=True):
        if bar:
            bar.phase(f"scoring k = {k}")
        means = rows.means(labels, k)
        # With a cluster for each distinct row, only the means' rounding is left.
        squares.append(rows.inertia(means, labels) if k < distinct else Fraction(0))
        if k in asked:
            centers[k] = csr_array(run.centers)
            classic[k] = (
                to_float(inertia * study.inertia_factor),
                calinski_harabasz(squares[0], squares[-1], k, study.population),
                davies_bouldin(rows, means, labels),
                silhouette(labels, k),
            )
    if bar:
        bar.phase("comparing with noise")
    listed = np.isin(ks, asked)
    for curves in noise_curves(rows, ks, options):
        evidence = weigh(ks, squares, curves)
        if (evidence.clear & (evidence.gap > BEYOND_DOUBT * evidence.error))[listed].any():
            break
        flattered = weigh(ks, squares, curves + FLATTERY * evidence.error)
        if len(curves) >= DRAWS_TO_DISMISS and not flattered.clear[listed].any():
            break
    figures = np.column_stack([evidence.gap, evidence.error, evidence.elbow, evidence.merit])
    scores = [
        Score(k, *classic[k], *more)
        for k, more in zip(classic, figures[listed].tolist(), strict=True)
    ]
    return Comparison(scores, centers, bool(evidence.clear[listed].any()))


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
