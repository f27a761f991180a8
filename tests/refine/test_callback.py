import fits
import inputs
import numpy as np
import pytest
from checks import assert_same_bits
from numpy.testing import assert_array_equal

import kentron

X, START = inputs.slow_to_settle()


def test_it_hears_of_every_iteration():
    result, reports = fits.watched_lloyd(X, START)
    assert [report.iteration for report in reports] == list(range(1, result.n_iter + 1))
    assert_array_equal(reports[2].centers, fits.lloyd(X, START, max_iter=3).centers)
    assert_array_equal(reports[-1].centers, result.centers)
    assert reports[0].changed > reports[-1].changed == 0


def test_it_hears_only_of_the_final_lloyd_run():
    heard = []
    result = kentron.fit(X, 12, callback=lambda iteration, *_: heard.append(iteration))
    assert heard == list(range(1, result.n_iter + 1))


@pytest.mark.parametrize("truth", [bool, np.bool_])
def test_returning_true_stops_the_fit(truth):
    result = fits.lloyd(X, START, callback=lambda iteration, *_: truth(iteration == 4))
    assert not result.converged
    assert_same_bits(result, fits.lloyd(X, START, max_iter=4))


def test_stopping_cancels_the_remaining_runs():
    heard = []

    def stop(iteration, centers, changed):
        heard.append(iteration)
        return True

    kentron.fit(X, 5, init="random", n_init=4, callback=stop)
    assert heard == [1]


def test_returning_something_else_does_not_stop_the_fit():
    # A callback such as `lambda *told: file.write(...)` returns a count by accident.
    assert fits.lloyd(X, START, callback=lambda *_: 1).converged


def test_editing_the_centers_does_not_disturb_the_fit():
    result = fits.lloyd(X, START, callback=lambda _, centers, __: centers.fill(0))
    assert_same_bits(result, fits.lloyd(X, START))


def test_its_error_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        fits.lloyd(X, START, callback=lambda *_: 1 / 0)


@pytest.mark.parametrize("k", [3, 4, 10])
def test_watching_changes_no_result_of_a_loose_fit(k):
    X, seen = inputs.make("clustered", 30_000, 3), []
    watched = kentron.fit(X, k, callback=lambda _, centers, __: seen.append(centers))
    assert_array_equal(watched.centers, kentron.fit(X, k).centers)
    assert_array_equal(seen[-1], watched.centers)
