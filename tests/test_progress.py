import fits
import inputs
from checks import assert_same_bits

import kentron

X, START = inputs.slow_to_settle()


def test_a_fit_is_silent_unless_asked(capfd):
    result = kentron.fit(X, 5, n_init=2)
    result.predict(X)
    assert capfd.readouterr() == ("", "")


def test_a_verbose_fit_reports_on_standard_error(capfd, monkeypatch):
    monkeypatch.setenv("COLUMNS", "120")
    result = fits.lloyd(X, START, verbose=True)
    printed = capfd.readouterr()
    assert f"iteration {result.n_iter}, 0 rows changed" in printed.err
    assert printed.out == ""


def test_verbose_leaves_the_result_alone():
    assert_same_bits(kentron.fit(X, 5, n_init=2, verbose=True), kentron.fit(X, 5, n_init=2))


def test_a_callback_can_stop_a_verbose_fit():
    assert fits.lloyd(X, START, verbose=True, callback=lambda *_: True).n_iter == 1
