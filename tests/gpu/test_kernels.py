"""The real kernels, on a GPU or under the interpreter."""

from itertools import cycle, product, repeat

import inputs
import numpy as np
import pytest
import reference
import torch
from checks import assert_means
from contract import assert_assigner_follows
from numpy.testing import assert_array_equal
from processes import run_python

from kentron.gpu import labeller
from kentron.inputs import open_input
from kentron.options import Options
from kentron.rows.tensors import to_host


def on_gpu(X, weights=None, metric="euclidean"):
    return open_input(X, weights, Options(device="cuda", metric=metric))


FORMS = [(3, "euclidean"), (140, "euclidean"), (9, "cosine")]
if torch.cuda.is_available():
    CASES = list(product(inputs.MAKERS, FORMS, [(48, 5), (150, 29), (3000, 300)]))
else:  # the interpreter takes about 10 ms for each program
    CASES = list(zip(inputs.MAKERS, cycle(FORMS), repeat((48, 5))))


@pytest.mark.parametrize(("kind", "form", "size"), CASES, ids=str)
def test_the_assigner_keeps_the_contract(kind, form, size):
    (width, metric), (count, k) = form, size
    X, weights = inputs.with_directions(inputs.make(kind, count, width)), np.arange(count) % 4
    rows = on_gpu(X, weights, metric)
    assert_assigner_follows(rows.assigner(rows.survey(0, None).frame), X, weights, metric, k)


def test_long_runs_of_moves_are_summed_whole():
    X, rng = inputs.make("normal", 2100, 2), np.random.default_rng(0)
    earlier, labels = rng.choice(3, (2, len(X)), p=[0.9, 0.1, 0]).astype(np.int32)
    rows = on_gpu(X).part.rows
    totals = rows.totals(earlier, 3)
    totals.add(rows.totals(labels, 3, earlier).lines[None])
    assert totals.changed_weight == np.sum(earlier != labels)
    assert_means(totals.means(X[:3]), X, labels, None)


@pytest.mark.parametrize("dtype", ["float16", "bfloat16", "float32", "uint8", "int64", "bool"])
def test_any_dtype_is_labelled_exactly_by_block(dtype, monkeypatch):
    monkeypatch.setattr(labeller, "CODES_AT_ONCE", 1)
    X = (
        torch.from_numpy(3 * inputs.make("normal", 300, 20))
        .clamp(min=-2)
        .abs()
        .to(getattr(torch, dtype))
    )
    values = X.double().numpy()
    centers = values[:150] + inputs.make("normal", 150, 20, seed=1) / 8
    assert_array_equal(to_host(on_gpu(X).predict(centers)), reference.nearest(values, centers))


@pytest.mark.parametrize("dtype", [np.float16, np.float32])
def test_the_first_step_decides_nearly_every_row(dtype, monkeypatch):
    X, left = inputs.make("normal", 1000, 64).astype(dtype), []
    decide = labeller.CudaLabeller._decide
    monkeypatch.setattr(
        labeller.CudaLabeller, "_decide", lambda *given: left.extend(given[1]) or decide(*given)
    )
    centers = np.vstack([inputs.make("normal", 200, 64, seed=1) / 3, np.full((1, 64), 1e9)])
    assert_array_equal(to_host(on_gpu(X).predict(centers)), reference.nearest(X, centers))
    assert len(left) < 10


@pytest.mark.parametrize("seed", range(2))
def test_rows_that_rounding_moves_across_a_boundary_are_exact(seed):
    rng = np.random.default_rng(seed)
    centers = rng.normal(size=(130, 48))
    one, other = centers[rng.integers(130, size=(2, 500))]
    X = (one + other) / 2 + (one - other) * rng.normal(size=(500, 1)) * np.logspace(-17, -2, 500)[
        :, None
    ]
    assert_array_equal(to_host(on_gpu(X).predict(centers)), reference.nearest(X, centers))


def test_a_gap_that_overflows_decides_nothing():
    X = np.array([[1e308, 0, 0], [-1e308, 1e308, 0], [0, -1e308, 1e308]])
    centers = np.array([[1e308, 1.3436e308, 1.3436e308], [-0.9e308, 0, 0]])
    assert_array_equal(to_host(on_gpu(X).predict(centers)), reference.nearest(X, centers))


@pytest.mark.parametrize(("capability", "instruction"), [(80, "mma.sync"), (90, "wgmma")])
def test_the_kernels_compile_with_no_floating_point_atomics(capability, instruction, tmp_path):
    code = f"""
        import re
        from types import SimpleNamespace
        import torch
        import triton
        from triton.backends.compiler import GPUTarget
        from kentron.gpu import labeller, launching, rows, tally

        def compile_instead(kernel, programs, *arguments, **fixed):
            compiled = kernel.warmup(*arguments, grid=(programs,), **launching.OPTIONS, **fixed)
            ptx = compiled.asm["ptx"]
            assert compiled.metadata.shared <= 99 * 1024  # the least of any Ampere or later
            assert not re.search(r"\\b(atom|red)\\.\\S*f(16|32|64)", ptx)
            print(kernel.__name__, "{instruction}" in ptx)

        triton.runtime.driver.set_active(SimpleNamespace(
            get_current_target=lambda: GPUTarget("cuda", {capability}, 32),
            get_current_device=lambda: 0,
            get_current_stream=lambda device: 0,
        ))
        labeller.launch = rows.launch = tally.launch = compile_instead
        X = rows.CudaRows(torch.ones(64, 100, dtype=torch.bfloat16), cosine=True)
        X.weigh_as_part(range(64), 6)
        labelling = labeller.CudaLabeller(X, 200, True)
        labelling.label()
        tally.Tally(X, X.scoring_frame, 200).follow(labelling.labels)
        labeller.CudaLabeller(rows.CudaRows(torch.ones(64, 256), False), 300, True).label()
        X.extent()
        X._sum_distances(labelling.centers, labelling.labels, 1.0, [])
    """
    process = run_python(code, TRITON_INTERPRET="0", TRITON_CACHE_DIR=str(tmp_path), timeout=300)
    assert len({line.split()[0] for line in process.stdout.splitlines()}) == 10
    assert "label True" in process.stdout
    assert process.stderr == ""
