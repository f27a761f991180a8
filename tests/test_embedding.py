"""Kentron is safe to use inside another program."""

import os
import shutil
from concurrent.futures import ThreadPoolExecutor

import inputs
import pytest
from checks import assert_same_bits
from numpy.testing import assert_array_equal
from processes import PACKAGE, run_python

import kentron


def test_only_the_estimator_imports_scikit_learn():
    code = """
        import sys
        import inputs, kentron

        print("sklearn" in sys.modules)
        X = inputs.make("clustered", 50_000, 4)
        result = kentron.fit(X, 7)
        result.predict(X), result.distances(X), result.memberships(), repr(result)
        print(any(name in sys.modules for name in ("sklearn", "torch", "dask", "ml_dtypes")))
        kentron.KMeans
        print("sklearn" in sys.modules)
    """
    assert run_python(code).stdout.split() == ["False", "False", "True"]


def test_concurrent_callers_get_what_they_would_alone():
    X = inputs.make("clustered", 300_000, 8)

    def fit(k):
        return kentron.fit(X, k, effort=0, max_iter=6, n_threads=2)

    with ThreadPoolExecutor(4) as pool:
        for k, result in zip(range(5, 13), list(pool.map(fit, range(5, 13))), strict=True):
            assert_same_bits(result, fit(k))


def test_concurrent_callers_can_share_a_result():
    batches = [inputs.make("normal", 200_000, 8, seed) for seed in range(4)]
    result = kentron.fit(batches[0], 30, effort=0, max_iter=1)
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(result.predict, batches))
    assert_array_equal(together, [result.predict(batch) for batch in batches])


def test_concurrent_callers_can_be_the_first():
    code = """
        from concurrent.futures import ThreadPoolExecutor
        import inputs, kentron

        X = inputs.make("clustered", 2_000, 4)
        with ThreadPoolExecutor(4) as pool:
            print(len(set(pool.map(lambda _: kentron.fit(X, 7).inertia, range(4)))))
    """
    assert run_python(code).stdout.split() == ["1"]


@pytest.mark.skipif(not hasattr(os, "fork"), reason="this system has no fork")
def test_a_forked_child_fits_on_threads_of_its_own():
    code = """
        import os, signal, threading
        import inputs, kentron

        X = inputs.make("clustered", 400_000, 8)

        def report():
            result = kentron.fit(X, 20, effort=0, max_iter=4, n_threads=2)
            print(result.inertia, threading.active_count() > 1, flush=True)

        report()
        if os.fork() == 0:
            signal.alarm(60)  # so that a child that hangs does not outlive the test
            report()
            os._exit(0)
        os.wait()
        report()
    """
    before, child, after = run_python(code).stdout.splitlines()
    assert before == child == after
    assert child.endswith("True")


@pytest.mark.parametrize("backend", ["loky", "multiprocessing"])
def test_joblib_workers_get_what_the_parent_does(backend):
    code = f"""
        from joblib import Parallel, delayed
        import inputs, kentron

        X = inputs.make("clustered", 200_000, 8)  # large enough to arrive as a read-only map
        own = [kentron.fit(X, k).inertia for k in (5, 6)]
        theirs = Parallel(2, "{backend}")(delayed(kentron.fit)(X, k) for k in (5, 6))
        print(own == [result.inertia for result in theirs])
    """
    assert run_python(code).stdout.split() == ["True"]


def test_ctrl_c_ends_long_work_and_leaves_the_library_usable():
    code = """
        import signal, threading
        import numpy as np
        import inputs, kentron

        def interrupt(work):
            threading.Timer(0.3, signal.raise_signal, [signal.SIGINT]).start()
            try:
                work()
            except KeyboardInterrupt:
                print("interrupted")

        def fit(n_init):
            return kentron.fit(X, 20, effort=0, max_iter=5, n_init=n_init, n_threads=2)

        signal.signal(signal.SIGINT, signal.default_int_handler)  # background jobs ignore it
        X = inputs.make("normal", 400_000, 8)
        inertia = fit(1).inertia
        interrupt(lambda: fit(10**9))

        # Overlapping rows take little memory, yet one pass over them takes many minutes.
        series = np.random.default_rng(0).standard_normal(2**25, np.float32)
        windows = np.lib.stride_tricks.sliding_window_view(series, 1024)
        model = kentron.KMeans(1, n_threads=2).fit(windows[:2])
        model.cluster_centers_ = windows[:4096]
        model.predict(windows[:1024])
        interrupt(lambda: model.predict(windows))
        print(fit(1).inertia == inertia)
    """
    assert run_python(code, timeout=60).stdout.split() == ["interrupted", "interrupted", "True"]


def test_ctrl_c_does_not_wait_for_a_long_pass_over_one_column():
    code = """
        import signal, threading
        import kentron
        from kentron.refine import column_cuts

        def deaf_pass(*_):
            assert threading.current_thread() is not threading.main_thread()
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
            print(heard.wait(30))

        heard = threading.Event()
        signal.signal(signal.SIGINT, signal.default_int_handler)
        column_cuts.CYCLES_EACH, column_cuts._cut = 1e9, deaf_pass
        try:
            kentron.fit([[0], [1], [5], [7]], 2)
        except KeyboardInterrupt:
            heard.set()
    """
    assert run_python(code).stdout.split() == ["True"]


def test_a_read_only_installation_compiles_in_silence(tmp_path):
    # Permissions would not stop root, so a file stands wherever a cache folder would go.
    package = tmp_path / "kentron"
    shutil.copytree(PACKAGE, package, ignore=shutil.ignore_patterns("__pycache__"))
    for folder in {path.parent for path in package.rglob("*.py")}:
        (folder / "__pycache__").touch()
    homes = dict.fromkeys(
        ["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], str(package / "__pycache__")
    )
    code = """
        import kentron

        print(kentron.__path__[0])
        print(kentron.fit([[0], [1], [10], [11]], 2, init=[[0], [5]]).inertia)
    """
    process = run_python(code, package=package, **homes)
    assert process.stdout.splitlines() == [str(package), "1.0"]
    assert process.stderr == ""
