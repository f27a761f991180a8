"""The real kernels, on a GPU or under the interpreter."""

import inputs
import numpy as np
import pytest
import reference
import torch
from contract import assert_assigner_follows
from numpy.testing import assert_array_equal
from processes import run_python

from kentron.gpu import labeller
from kentron.inputs import open_input
from kentron.options import Options
from kentron.rows.tensors import to_host


def on_gpu(X, weights=None, metric="euclidean"):
    return open_input(X, weights, Options(device="cuda", metric=metric))


@pytest.mark.parametrize(("width", "metric"), [(3, "euclidean"), (70, "euclidean"), (9, "cosine")])
@pytest.mark.parametrize("kind", inputs.MAKERS)
def test_the_assigner_keeps_the_contract(kind, width, metric):
    X, weights = inputs.with_directions(inputs.make(kind, 150, width)), np.arange(150) % 4
    rows = on_gpu(X, weights, metric)
    assert_assigner_follows(rows.assigner(rows.survey(0, None).frame), X, weights, metric)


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


@pytest.mark.parametrize("seed", range(3))
def test_rows_that_rounding_moves_across_a_boundary_are_exact(seed):
    rng = np.random.default_rng(seed)
    centers = rng.normal(size=(130, 48))
    one, other = centers[rng.integers(130, size=(2, 500))]
    X = (one + other) / 2 + (one - other) * rng.normal(size=(500, 1)) * np.logspace(-17, -2, 500)[
        :, None
    ]
    assert_array_equal(to_host(on_gpu(X).predict(centers)), reference.nearest(X, centers))


def test_the_kernels_compile_for_ampere_and_hopper(tmp_path):
    code = """
        import triton
        from triton.backends.compiler import GPUTarget
        from triton.compiler import ASTSource
        from triton.runtime.jit import mangle_type
        import torch
        from kentron.gpu import labeller, reading, rows

        def compile_instead(kernel, grid, X, *arguments, num_warps=4, num_stages=2, **fixed):
            fixed["WIDTH"] = X.shape[1]
            kinds = [mangle_type(a) for a in (X, *X.stride(), *arguments)]
            signature = dict(zip(kernel.arg_names, kinds)) | dict.fromkeys(fixed, "constexpr")
            for capability in 80, 90:
                compiled = triton.compile(
                    ASTSource(kernel, signature, fixed),
                    GPUTarget("cuda", capability, 32),
                    {"num_warps": num_warps, "num_stages": num_stages},
                )
                ptx = compiled.asm["ptx"]
                assert compiled.asm["cubin"] and "atom." not in ptx
                print(kernel.__name__, capability, "wgmma" in ptx, "mma.sync" in ptx)

        labeller.launch = rows.launch = compile_instead
        labeller.CudaLabeller._decide = lambda *_: 0
        X = rows.CudaRows(torch.ones(64, 100, dtype=torch.bfloat16), cosine=True)
        X.weigh_as_part(range(64), 6)
        centers, labels = torch.ones(200, 100).double(), torch.zeros(64, dtype=torch.int32)
        labeller.CudaLabeller(X, True).nearest(centers)
        X.change(centers[0], None, labels, 200)
        X._sum_distances(centers, labels, 1.0, [])
    """
    process = run_python(code, TRITON_INTERPRET="0", TRITON_CACHE_DIR=str(tmp_path), timeout=300)
    lines = process.stdout.splitlines()
    assert {line.split()[0] for line in lines} == {"encode", "label", "sum_moves", "measure"}
    assert {"label 80 False True", "label 90 True False"} <= set(lines)
