"""One seed gives the same bits on any number of threads. The inputs are large enough to split."""

import itertools

import inputs
import numpy as np
import pytest
from checks import assert_same_bits
from inputs import Problem
from numpy.testing import assert_array_equal
from processes import run_python

import kentron
from kentron.kernels.threads import side_by_side

NARROW = Problem("clustered", 400_001, 3, 11)
WIDE = Problem("normal", 30_001, 100, 40, single=True)
MANY_SUMS = Problem("normal", 9_001, 301, 250)


@pytest.mark.parametrize(
    ("problem", "weighted", "options"),
    [
        pytest.param(NARROW, False, {}, id="narrow_default"),
        pytest.param(NARROW, True, {"effort": 0}, id="narrow_weighted"),
        pytest.param(NARROW, False, {"init": "partition"}, id="narrow_partition"),
        pytest.param(
            Problem("heavy_tails", 300_001, 5, 9), False, {"init": "box"}, id="relocating"
        ),
        pytest.param(WIDE, False, {}, id="wide_default"),
        pytest.param(WIDE, True, {"init": "random"}, id="wide_weighted"),
        pytest.param(MANY_SUMS, False, {"effort": 0}, id="many_sums"),
    ],
)
def test_a_fit_gives_the_same_bits(problem, weighted, options):
    X = problem.rows()
    weights = np.random.default_rng(0).random(len(X)) if weighted else None
    alone, *shared = (
        kentron.fit(X, problem.k, weights, max_iter=8, n_threads=n_threads, **options)
        for n_threads in (1, 2, 3, 4)
    )
    for result in shared:
        assert_same_bits(result, alone)
        assert_array_equal(result.predict(X), alone.labels)


def test_distances_give_the_same_bits():
    X = inputs.make("normal", 30_001, 9)
    alone, shared = (kentron.fit(X[:99], 7, n_threads=n).distances(X) for n in (1, 3))
    assert_array_equal(shared, alone)


@pytest.mark.parametrize("order", [1, -1])
def test_an_error_in_one_stream_ends_an_endless_one(order):
    failing = (1 / number for number in (2, 1, 0))
    endless = itertools.repeat(None, 10**8)
    with pytest.raises(ZeroDivisionError):
        side_by_side([failing, endless][::order], 2)
    assert next(endless, "exhausted") is None


def test_the_limit_on_threads_is_obeyed():
    code = """
        import threading
        import inputs, kentron

        X = inputs.make("normal", 400_000, 8)
        for n_threads in (None, 1, 2):
            kentron.fit(X, 20, effort=0, max_iter=3, n_threads=n_threads).predict(X)
            print(threading.active_count() > 1)
    """
    assert run_python(code, OMP_NUM_THREADS="1").stdout.split() == ["False", "False", "True"]
