"""The input is never changed, widened or copied whole."""

import sys
import tracemalloc

import inputs
import numpy as np
import pytest
from processes import run_python
from scipy.sparse import random_array

import kentron
from kentron.assign import adaptive, choice, screen
from kentron.assign.assigner import Assigner
from kentron.assign.labeller import Plan
from kentron.kernels.processor import HAS_INTEGER_PRODUCTS
from kentron.rows.dense import DenseRows

INPUT_BYTES, N_ROWS = 32 * 2**20, 2**15


def traced_peak(work):
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def peak_bytes(work):
    """The peak that recurs. Compiling, importing and the interpreter's tables allocate once."""
    work()
    return min(traced_peak(work), traced_peak(work))


def large_input(dtype):
    width = INPUT_BYTES // N_ROWS // np.dtype(dtype).itemsize
    return np.random.default_rng(0).integers(0, 100, (N_ROWS, width), np.uint8).astype(dtype)


@pytest.mark.parametrize(
    ("dtype", "layout"),
    [
        *((dtype, "c_order") for dtype in ["uint8", "float16", "float32", "int64", ">f4"]),
        *(("float32", layout) for layout in ["fortran_order", "unaligned", "memory_mapped"]),
        ("float64", "negative_strides"),
        ("longdouble", "c_order"),
    ],
)
def test_no_dtype_or_layout_is_copied(dtype, layout):
    X = inputs.LAYOUTS[layout](large_input(dtype))
    peak = peak_bytes(lambda: kentron.fit(X, 4, max_iter=2, n_threads=2).predict(X))
    assert peak < INPUT_BYTES / 2


@pytest.mark.parametrize("init", inputs.NAMED_STARTS)
def test_no_start_makes_the_estimator_copy(init):
    X, weights = large_input("float32"), np.arange(N_ROWS) % 3
    model = kentron.KMeans(4, init=init, max_iter=2, n_threads=2)
    assert peak_bytes(lambda: model.fit(X, sample_weight=weights).score(X)) < INPUT_BYTES / 2


@pytest.mark.parametrize(
    ("shape", "effort"), [((5000, 1536), 3), ((2100, 4000), 1), ((700, 12_000), 1)]
)
def test_a_projection_stays_within_the_budget(shape, effort):
    X = np.float32(inputs.make("normal", *shape))
    peak = peak_bytes(lambda: kentron.fit(X, 3, effort=effort, max_iter=2, n_threads=2))
    assert peak < X.nbytes * 0.6


def test_wide_rows_are_not_cut_into_pieces_that_pass_the_budget():
    X = np.random.default_rng(0).integers(256, size=(11_600, 2890), dtype=np.uint8)
    assert peak_bytes(lambda: kentron.fit(X, 2, effort=3, max_iter=3, n_threads=2)) < 16 * 2**20


@pytest.mark.skipif(not HAS_INTEGER_PRODUCTS, reason="no plan keeps codes")
def test_codes_are_freed_before_the_next_plan_takes_their_room(monkeypatch):
    X = large_input("float32")
    coded = Plan(screen.BYTES, 4, choice.CHUNK, keeps_bounds=True, keeps_codes=True)
    shelved = coded._replace(arithmetic=screen.PRODUCTS, keeps_codes=False, shelved_rows=8192)
    monkeypatch.setattr(adaptive, "first_plan", lambda *_: coded)
    monkeypatch.setattr(adaptive, "finer_plan", lambda *_: None)
    monkeypatch.setattr(choice.Chooser, "next_plan", lambda *_: shelved)

    def switch():
        assigner = Assigner(DenseRows(X, n_threads=1))
        assigner.start(np.float64(X[:4]))
        assigner.step(np.float64(X[4:8]))

    assert INPUT_BYTES / 4 < peak_bytes(switch) < INPUT_BYTES * 0.4  # each plan takes a quarter


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
def test_freed_arrays_do_not_stay_resident_beside_new_ones():
    code = """
        import numpy as np
        from kentron.assign.assigner import Assigner
        from kentron.rows.dense import DenseRows

        def resident():
            return 4096 * int(open("/proc/self/statm").read().split()[1])

        X = np.random.default_rng(0).random((2**15, 384), np.float32)
        Assigner(DenseRows(X)).start(np.float64(X[:12]))
        np.ones(30 * 2**20, np.uint8)  # after which glibc keeps smaller blocks
        blocks = [np.ones(2**23, np.uint8) for _ in range(16)]
        before = resident()
        del blocks[::2]
        (assigner := Assigner(DenseRows(X))).start(np.float64(X[:12]))
        print(resident() - before)
    """
    assert int(run_python(code).stdout) < -(2**24)


def test_pixels_stay_within_the_budget_through_a_failed_trial(monkeypatch):
    X = np.random.default_rng(0).integers(256, size=(600_000, 3), dtype=np.uint8)
    monkeypatch.setattr("kentron.stages.improve", lambda *_: X[:20] * 1.0)
    assert peak_bytes(lambda: kentron.fit(X, 20, n_threads=2)) < X.nbytes / 2 + 32 * len(X)


def test_mending_large_clusters_copies_none():
    X, _ = inputs.blobs(30 * np.eye(3, 190), 8000, 1)
    start = np.vstack([X[:, 0].max() * np.eye(1, 190), X[X[:, 0] > 15][:1], np.zeros(190)])
    peak = peak_bytes(lambda: kentron.fit(X, 3, init=start, effort=1, n_threads=2))
    assert peak < X.nbytes / 2


def test_no_matrix_of_rows_by_clusters_is_made():
    X, k = inputs.make("normal", 100_000, 2), 1000
    peak = peak_bytes(lambda: kentron.fit(X, k, init=X[:k], max_iter=2, n_threads=2).predict(X))
    assert peak < len(X) * k / 2


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("empty", inputs.EMPTY_RULES)
def test_the_arguments_are_left_unchanged(dtype, empty):
    X = inputs.make("clustered", 3000, 4).astype(dtype) + 100
    weights = np.linspace(1, 9, len(X), dtype=dtype)
    start = np.vstack([X[:3], -X[:1]])
    before = [array.tobytes() for array in (X, weights, start)]
    for init in (start, *inputs.NAMED_STARTS):
        result = kentron.fit(X, 4, weights, init=init, empty=empty)
        result.predict(X)
        result.distances(X)
        assert not any(np.shares_memory(result.centers, array) for array in (X, start))
    assert [array.tobytes() for array in (X, weights, start)] == before


@pytest.mark.parametrize("init", ["k-means++", "box"])
@pytest.mark.parametrize(
    ("n_rows", "width", "density"), [(16_000, 2000, 0.08), (60_000, 250, 0.01)]
)
def test_a_sparse_matrix_is_neither_copied_nor_made_dense(n_rows, width, density, init):
    X = random_array((n_rows, width), density=density, format="csr", rng=0)
    assert peak_bytes(lambda: kentron.fit(X, 4, init=init, max_iter=2)) < INPUT_BYTES / 2
