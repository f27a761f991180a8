"""`choose_k`: from the user's input to a Choice."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import nullcontext
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING, Any

import numpy as np

from kentron.clustering import Clustering
from kentron.fitting import fit
from kentron.inputs import open_input
from kentron.kernels.arrays import Longs
from kentron.limits.sizes import SizeLimits
from kentron.options import Options, is_whole
from kentron.progress import ProgressBar
from kentron.rows.base import Rows
from kentron.selection.choice import Choice
from kentron.selection.comparison import compare
from kentron.selection.sample import study_of, study_of_parts
from kentron.selection.verdict import ranking

if TYPE_CHECKING:
    from numpy.typing import ArrayLike
    from scipy.sparse import csr_array

MOST_VALUES, LARGEST_K = 500, 4096
RUNNERS_UP = 3
# The options that shape the comparison. The others concern only the final fit.
SWEEP_OPTIONS = "metric", "effort", "n_init", "max_iter", "tol", "n_threads"


def choose_k(
    X: Any,
    ks: Iterable[int] = range(2, 21),
    sample_weight: ArrayLike | None = None,
    **options: Any,
) -> Choice:
    """Find the number of clusters that suits the rows of X.

    Args:
        X: The rows, as for `fit`. Many rows are compared on a weighted sample.
        ks: The numbers to try. Those that X has too few distinct rows for are left out, as are
            those that cannot meet the size limits.
        sample_weight: A weight of 0 or more for each row.
        **options: As for `fit`, except `init`. `train_size` sets the size of the sample.

    >>> choose_k([[10 * (i % 3), i / 100] for i in range(60)], range(2, 9)).best
    3
    """
    checked, asked = Options.checked(options), _checked_ks(ks)
    if not checked.is_plus_plus:
        raise ValueError("choose_k takes no init, since it starts each k from the one before.")
    if checked.train_size is not None and checked.train_size <= asked[-1]:
        raise ValueError(f"train_size is {checked.train_size}, too few to try k={asked[-1]}.")
    rng = checked.generator()
    sweeping = Options(random_state=rng, **{name: getattr(checked, name) for name in SWEEP_OPTIONS})
    rows = open_input(X, sample_weight, checked)
    if checked.limited:
        asked = _able_to_meet_limits(asked, checked, rows.count)
    if isinstance(rows, Rows):
        study = study_of(rows, int(asked[-1]), checked.train_size, rng)
    else:
        study = study_of_parts(rows, int(asked[-1]), checked.train_size, rng)
    with ProgressBar() if checked.verbose else nullcontext() as bar:
        scores, centers, clear = compare(study, asked, sweeping, bar)
    best, *others = ranking(scores, clear)

    # The scored solution stands, unless it has seen only a sample.
    effort = checked.search_effort if study.rows.count < study.population else 0
    final = options | {
        "effort": effort,
        "train_size": None,
        "random_state": int(rng.integers(2**63)),
    }
    return Choice(
        best=best,
        runners_up=others[:RUNNERS_UP],
        weak_structure=not clear,
        scores=scores,
        n_rows=study.population,
        n_scored=study.rows.count,
        _fit=partial(_fit_from, centers, X, sample_weight, final),
    )


def _able_to_meet_limits(ks: Longs, options: Options, count: int) -> Longs:
    least, most = options.min_size or 0, min(options.max_size or count, count)
    able = (ks * min(least, count + 1) <= count) & (ks * most >= count)
    if not able.any():  # refuse with the arithmetic of the k that comes closest
        closest = ks[min(int(np.searchsorted(ks * most, count)), len(ks) - 1)]
        SizeLimits.checked(options.min_size, options.max_size, count, int(closest))
    return ks[able]


def _fit_from(
    centers: dict[int, csr_array], X: Any, sample_weight: Any, options: dict[str, Any], k: int
) -> Clustering:
    return fit(X, k, sample_weight, **options | {"init": centers[k].toarray()})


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
