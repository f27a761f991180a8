"""The four guarantees, over every kind of input, metric, weighting and limit."""

import copy
from concurrent.futures import ThreadPoolExecutor

import inputs
import numpy as np
import pandas as pd
import pytest
import reference
from checks import assert_exact, assert_same_bits, assert_true_inertia
from numpy.testing import assert_array_equal
from scipy.sparse import coo_matrix, csr_array, issparse
from transport import assert_no_cheaper_cycle

import kentron
from kentron.limits.sizes import SizeLimits

COUNT, K = 9001, 12  # enough to be shared among threads
VALUES = inputs.with_directions(np.rint(inputs.make("clustered", COUNT, 40).clip(0) * 4))
KINDS = {
    "float64": np.array,
    "read_only_float32": lambda X: inputs.read_only(np.asfortranarray(X, np.float32)),
    "data_frame": pd.DataFrame,
    "csr": csr_array,
    "coo": coo_matrix,
}


@pytest.mark.parametrize("limits", [None, SizeLimits(700, 800)], ids=["free", "limited"])
@pytest.mark.parametrize(
    "weights", [None, np.resize([1, 3, 0.25], COUNT)], ids=["even", "weighted"]
)
@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize("kind", KINDS)
def test_the_guarantees_hold(kind, metric, weights, limits, capfd):
    X = KINDS[kind](VALUES)
    given_weights = copy.copy(weights)
    options = {"metric": metric, "max_iter": 5}
    if limits:
        options |= {"min_size": limits.least, "max_size": limits.most}

    with ThreadPoolExecutor(2) as pool:
        result, other = pool.map(
            lambda n: kentron.fit(X, K, given_weights, n_threads=n, **options), (1, 3)
        )

    if limits:
        points = reference.unit(VALUES) if metric == "cosine" else VALUES
        assert_no_cheaper_cycle(points, result.centers, weights, result.labels, limits)
        assert_true_inertia(result, VALUES, weights)
    else:
        assert_exact(result, X, weights)
    assert_same_bits(result, other)
    assert_array_equal(X.toarray() if issparse(X) else X, VALUES)
    assert_array_equal(given_weights, weights)
    assert capfd.readouterr() == ("", "")
