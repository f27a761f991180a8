"""Whole fits with device="cuda"."""

import json

import dask.array as da
import fits
import inputs
import numpy as np
import pytest
import torch
from checks import assert_exact, assert_same_bits, assert_same_fit, same_groups
from numpy.testing import assert_array_equal
from processes import run_python
from scipy.sparse import csr_array

import kentron
from kentron.cli import main

X = inputs.make("clustered", 500, 6)
WEIGHTS = np.resize([1, 0, 2.5, 700], 500)
needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")


@pytest.fixture(params=["resident", "in_blocks"])
def placement(request, monkeypatch):
    if request.param == "in_blocks":
        monkeypatch.setattr("kentron.gpu.open.RESIDENT_SHARE", 0)
        monkeypatch.setattr("kentron.parts.streamed.LARGEST_BLOCK", 20_000)


@pytest.mark.parametrize("empty", inputs.EMPTY_RULES)
@pytest.mark.parametrize(("metric", "weights"), [("euclidean", None), ("cosine", WEIGHTS)])
def test_one_start_gives_the_result_on_the_cpu(placement, metric, weights, empty):
    start, options = X[[0, 1, 2, 3, 3]], {"metric": metric, "empty": empty, "max_iter": 3}
    result = fits.lloyd(X, start, weights, device="cuda", **options)
    assert_same_fit(result, fits.lloyd(X, start, weights, **options))
    assert_exact(result, X, weights)


def test_the_default_fit_draws_its_sample_there(placement, monkeypatch):
    X, groups = inputs.blobs(30 * np.eye(4), 200, 1)
    result = kentron.fit(X, 4, device="cuda", train_size=100)
    assert same_groups(result.labels, groups)
    assert kentron.KMeans(4, device="cuda").fit(X).score(X) == pytest.approx(-result.inertia, 0.1)


@pytest.mark.parametrize("scale", [1e-200, 1, 1e200])
def test_seeding_there_finds_every_group(scale, monkeypatch):
    monkeypatch.setattr("kentron.gpu.parts.QUICK_SEARCH", 0)
    monkeypatch.setattr("kentron.stages.seed", None)
    X, groups = inputs.blobs(1e3 + 100 * np.eye(20), 8, 1)
    assert same_groups(kentron.fit(X * scale, 20, device="cuda").labels, groups)


@pytest.mark.parametrize("effort", [0, 1])
def test_too_few_distinct_rows_warn(placement, effort):
    with pytest.warns(UserWarning, match="only 2 distinct rows"):
        assert kentron.fit(X[np.arange(400) // 200], 3, device="cuda", effort=effort).inertia == 0


def test_a_checkpoint_resumes_to_the_same_bits(tmp_path):
    options = {"device": "cuda", "max_iter": 4, "checkpoint": tmp_path / "checkpoint"}
    fits.lloyd(X, X[:5], callback=lambda iteration, *_: iteration == 2, **options)
    result, reports = fits.watched_lloyd(X, X[:5], **options)
    assert reports[0].iteration == 3
    assert_same_bits(result, fits.lloyd(X, X[:5], device="cuda", max_iter=4))


def test_files_of_different_dtypes_keep_their_values(placement, tmp_path):
    np.save(tmp_path / "a.npy", np.array([[2**24 + 1], [2**24 + 3]]))
    np.save(tmp_path / "b.npy", np.float16([[0.5]]))
    start = np.array([[2**24 + 1], [2**24 + 3], [0.5]])
    assert_array_equal(fits.lloyd(tmp_path, start, device="cuda").centers, start)


def test_a_bad_row_is_named(placement):
    bad = X.copy()
    bad[333, 4] = np.nan
    with pytest.raises(ValueError, match="X has NaN at row 333, column 4"):
        kentron.fit(X, 3).predict(bad, device="cuda")
    bad[333] = 0
    with pytest.raises(ValueError, match="only zeros in row 333"):
        kentron.fit(bad, 3, device="cuda", metric="cosine")


@pytest.mark.parametrize("files", ["a.npy", "a.npy a.npy"])
def test_the_command_takes_a_device(files, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    np.save("a.npy", inputs.blobs(30 * np.eye(3), 50, 1)[0])
    assert main(f"fit {files} -k 3 --device cuda --json".split()) == 0
    assert json.loads(capsys.readouterr().out)["sizes"] == [50 * len(files.split())] * 3


@pytest.mark.parametrize(
    ("given", "options", "message"),
    [
        (X, {"max_size": 200}, "min_size and max_size .* on a GPU"),
        (csr_array(X), {}, "A GPU takes no sparse rows"),
        (da.from_array(X), {}, "does not combine with Dask"),
        (X, {"device": "gpu"}, "device must be 'cpu', 'cuda'"),
    ],
)
def test_what_a_gpu_cannot_serve_is_refused(given, options, message):
    with pytest.raises(ValueError, match=message):
        kentron.fit(given, 3, **{"device": "cuda"} | options)


def test_no_gpu_is_an_error():
    code = """
        import kentron
        try:
            kentron.fit([[0], [1]], 2, device="cuda")
        except ValueError as error:
            print(error)
    """
    assert (
        "finds no CUDA GPU"
        in run_python(code, TRITON_INTERPRET="0", CUDA_VISIBLE_DEVICES="").stdout
    )


@needs_gpu
@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16, torch.float32])
def test_a_large_tensor_is_fitted_where_it_lies(dtype):
    X = torch.randn(200_000, 100, generator=torch.Generator().manual_seed(0)).to(dtype)
    result, again = (kentron.fit(X.cuda(), 300, max_iter=5) for _ in range(2))
    assert result.centers.is_cuda
    assert result.labels.is_cuda
    assert torch.equal(result.centers, again.centers)
    assert_array_equal(result.labels.cpu(), result.predict(X))
