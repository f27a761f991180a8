"""Tensors in, tensors out."""

import fits
import inputs
import ml_dtypes
import numpy as np
import pytest
from checks import assert_exact, assert_same_bits
from numpy.testing import assert_array_equal

import kentron
from kentron.rows.open import open_rows

X = inputs.make("clustered", 3000, 20)


@pytest.fixture
def torch():
    return pytest.importorskip("torch")


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize("width", [3, 70])
def test_bfloat16_is_read_in_place(width, metric):
    X = inputs.make("clustered", 3000, width).astype(ml_dtypes.bfloat16)
    assert open_rows(X).array is X
    assert_exact(kentron.fit(X, 40, metric=metric), X)
    X[5, 2] = np.inf
    with pytest.raises(ValueError, match="infinity at row 5, column 2"):
        kentron.fit(X, 4, metric=metric)


def test_anything_with_dlpack_is_taken():
    class Exporter:
        __dlpack__, __dlpack_device__ = X.__dlpack__, X.__dlpack_device__

    assert_same_bits(kentron.fit(Exporter(), 5), kentron.fit(X, 5))


@pytest.mark.parametrize("dtype", ["float64", "float16", "bfloat16"])
def test_a_tensor_is_not_copied_and_gives_tensors(torch, dtype):
    tensor = torch.from_numpy(X).to(getattr(torch, dtype)).requires_grad_()
    assert open_rows(tensor).array.ctypes.data == tensor.data_ptr()
    values, weights = tensor.detach().double().numpy(), torch.arange(3000) % 3
    result = fits.lloyd(tensor, tensor[:5], weights)
    expected = fits.lloyd(values, values[:5], weights.numpy())
    assert (result.centers.dtype, result.labels.dtype) == (torch.float64, torch.int64)
    for found, wanted in [
        (result.labels, expected.labels),
        (result.sizes, expected.sizes),
        (result.predict(tensor), expected.labels),
        (result.nearest(tensor, 2)[0], expected.nearest(values, 2)[0]),
        (result.representatives(tensor, 2), expected.representatives(values, 2)),
        (result.distances(tensor).argmin(dim=1), expected.labels),
        (result.memberships().to_dense(), expected.memberships().toarray()),
    ]:
        assert torch.is_tensor(found)
        assert_array_equal(found.numpy(), wanted)
    assert type(result.predict(values)) is np.ndarray
    assert repr(result) == repr(expected)


def test_the_other_entry_points_take_tensors(torch, tmp_path):
    tensor = torch.from_numpy(X)
    for model in (
        kentron.KMeans(4).fit(tensor),
        kentron.MiniBatchKMeans(4).partial_fit(tensor).partial_fit(tensor),
    ):
        assert torch.equal(model.predict(tensor), model.labels_)
        assert torch.equal(model.transform(tensor).argmin(dim=1), model.labels_)
        assert model.score(tensor) == -model.inertia_
    result = kentron.choose_k(tensor, [3, 4]).clustering()
    result.save(tmp_path / "model")
    assert_array_equal(kentron.load(tmp_path / "model").centers, result.centers.numpy())


def test_another_device_is_refused(torch):
    with pytest.raises(TypeError, match=r"X is on meta.*Pass X\.cpu"):
        kentron.fit(torch.ones(9, 2, device="meta"), 2)
