import inputs
import numpy as np
import pytest
from checks import assert_means, assert_same_bits, same_groups
from numpy.testing import assert_array_equal

import kentron

# One random start seldom puts a centre in each of these blobs, and Lloyd cannot mend that.
IN_A_LINE, LINE_GROUPS = inputs.blobs([[0], [30], [60], [90], [120], [150]], 15, 1.0)


def random_starts(n_init, X=IN_A_LINE, **options):
    return kentron.fit(X, 6, init="random", effort=0, n_init=n_init, **options)


def test_one_cluster_is_the_mean():
    X = inputs.make("clustered", 333, 5)
    result = kentron.fit(X, 1)
    assert_means(result.centers, X, np.zeros(len(X), int))
    assert result.inertia == pytest.approx(len(X) * X.var(axis=0).sum(), rel=1e-12)


@pytest.mark.parametrize("init", inputs.NAMED_STARTS)
@pytest.mark.parametrize("n_rows", [1, 2, 37])
def test_as_many_clusters_as_rows_makes_each_row_a_center(init, n_rows):
    X = inputs.make("normal", n_rows, 4).astype(np.float32)
    result = kentron.fit(X, n_rows, init=init)
    assert_array_equal(result.centers[result.labels], X)
    assert result.inertia == 0


def test_more_runs_never_do_worse():
    X = inputs.make("normal", 200, 5)
    inertias = [random_starts(n_init, X).inertia for n_init in range(1, 25)]
    assert inertias == sorted(inertias, reverse=True)
    assert inertias[-1] < inertias[0]


@pytest.mark.parametrize("scale", [1.0, 1e200, 1e-200], ids=["plain", "overflow", "underflow"])
def test_the_best_run_is_kept_even_if_inertia_is_out_of_range(scale):
    X = IN_A_LINE * scale

    def successes(n_init):
        results = (random_starts(n_init, X, random_state=seed) for seed in range(8))
        return sum(same_groups(result.labels, LINE_GROUPS) for result in results)

    assert successes(1) < successes(80) == 8


def test_automatic_n_init_is_one_run():
    assert_same_bits(random_starts("auto"), random_starts(1))


@pytest.mark.parametrize(
    "options",
    [{"init": "random"}, {"init": "box"}, {"init": IN_A_LINE[:6]}, {"empty": "keep"}],
    ids=["random", "box", "given", "keep"],
)
def test_automatic_effort_is_plain_lloyd_for_the_classic_forms(options):
    plain = kentron.fit(IN_A_LINE, 6, effort=0, **options)
    assert_same_bits(kentron.fit(IN_A_LINE, 6, **options), plain)
