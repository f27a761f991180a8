"""`choose_k`: from the user's input to a Choice."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import nullcontext
from fractions import Fraction
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING, Any

import numpy as np

from kentron.fitting import fit
from kentron.kernels.arrays import Longs
from kentron.options import Options, is_whole
from kentron.progress import ProgressBar
from kentron.rows.base import to_float
from kentron.rows.dense import DenseRows
from kentron.selection.choice import Choice, Score
from kentron.selection.noise import noise_curves
from kentron.selection.sample import study_of
from kentron.selection.scores import Silhouette, calinski_harabasz, davies_bouldin
from kentron.selection.sweep import sweep
from kentron.selection.verdict import ranking, weigh

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

MOST_VALUES, LARGEST_K = 500, 4096
RUNNERS_UP = 3
# The options that shape the comparison. The others concern only the final fit.
SWEEP_OPTIONS = "effort", "n_init", "max_iter", "tol", "n_threads"


def choose_k(
    X: ArrayLike,
    ks: Iterable[int] = range(2, 21),
    sample_weight: ArrayLike | None = None,
    **options: Any,
) -> Choice:
    """Find the number of clusters that suits the rows of X.

    Args:
        X: The rows, as for `fit`. Many rows are compared on a weighted sample.
        ks: The numbers to try. Those that X has too few distinct rows for are left out.
        sample_weight: A weight of 0 or more for each row.
        **options: As for `fit`, except `init`. `train_size` sets the size of the sample.

    >>> choose_k([[10 * (i % 3), i / 100] for i in range(60)], range(2, 9)).best
    3
    """
    checked, asked = Options.checked(options), _checked_ks(ks)
    if not (isinstance(checked.init, str) and checked.init == Options().init):
        raise ValueError("choose_k takes no init, since it starts each k from the one before.")
    if checked.train_size is not None and checked.train_size <= asked[-1]:
        raise ValueError(f"train_size is {checked.train_size}, too few to try k={asked[-1]}.")
    rng = checked.generator()
    sweeping = Options(random_state=rng, **{name: getattr(checked, name) for name in SWEEP_OPTIONS})
    whole = DenseRows(X, sample_weight, checked.n_threads)
    rows, population, factor = study_of(whole, int(asked[-1]), checked.train_size, rng)
    solved, distinct = _to_solve(rows, asked)
    asked = np.intersect1d(asked, solved)

    silhouette = Silhouette(rows, rng)
    inertias: list[Fraction] = []
    classic, starts = {}, {}
    with ProgressBar() if checked.verbose else nullcontext() as bar:
        for k, solution in zip(
            solved.tolist(), sweep(rows, solved.tolist(), sweeping), strict=True
        ):
            if bar:
                bar.phase(f"scoring k = {k}")
            inertias.append(solution.inertia * (k < distinct))  # a mean's rounding is no error
            if k in asked:
                starts[k] = solution.run.centers
                classic[k] = (
                    to_float(inertias[-1] * factor),
                    calinski_harabasz(inertias[0], inertias[-1], k, population),
                    davies_bouldin(rows, starts[k], solution.labels),
                    silhouette(solution.labels, k),
                )
        if bar:
            bar.phase("comparing with noise")
        evidence = weigh(solved, inertias, noise_curves(rows, solved, sweeping))

    ranked, weak = ranking(solved, evidence, asked)
    figures = np.column_stack([evidence.gap, evidence.error, evidence.elbow, evidence.merit])
    by_k = dict(zip(solved.tolist(), figures.tolist(), strict=True))
    scores = [Score(k, *classic[k], *by_k[k]) for k in classic]
    # The scored solution stands, unless it has seen only a sample.
    effort = checked.search_effort if rows.count < population else 0
    final = options | {"effort": effort, "random_state": int(rng.integers(2**63))}
    fits = {k: partial(fit, X, k, sample_weight, **final | {"init": starts[k]}) for k in starts}
    return Choice(ranked[0], ranked[1:][:RUNNERS_UP], weak, scores, population, rows.count, fits)


def _checked_ks(ks: Any) -> Longs:
    if not isinstance(ks, Iterable) or isinstance(ks, str):
        raise TypeError(f"ks must list the values of k to try, as range(2, 21) does, not {ks!r}.")
    values = list(islice(ks, MOST_VALUES + 1))
    if not values:
        raise ValueError("ks is empty. List the values of k to try, as range(2, 21) does.")
    if len(values) > MOST_VALUES:
        raise ValueError(f"ks has over {MOST_VALUES} values. Use a shorter range, or a step.")
    for k in values:
        if not is_whole(k, 1) or k > LARGEST_K:
            raise ValueError(f"Each k must be a whole number from 1 to {LARGEST_K}, not {k!r}.")
    return np.unique(np.array(values, np.int64))


def _to_solve(rows: DenseRows, asked: Longs) -> tuple[Longs, int]:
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
