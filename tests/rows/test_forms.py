"""Every dtype, layout and container is clustered by its values."""

import fits
import inputs
import numpy as np
import pandas as pd
import pytest
from checks import assert_exact, assert_means, assert_same_bits

import kentron


class ArrayHolder:
    def __init__(self, array):
        self.array = array

    def __array__(self, dtype=None, copy=None):
        return self.array


CONTAINERS = {
    "lists": np.ndarray.tolist,
    "tuples": lambda X: tuple(map(tuple, X)),
    "list_of_arrays": list,
    "objects": lambda X: X.astype(object),
    "masked_array": np.ma.array,
    "data_frame": pd.DataFrame,
    "array_protocol": ArrayHolder,
}


@pytest.mark.parametrize("dtype", inputs.DTYPES)
def test_every_real_dtype_is_exact(dtype):
    for width in (5, 37):
        X = inputs.of_dtype(dtype, 1003, width)
        result = kentron.fit(X, 11, effort=0)
        assert_exact(result, X)
        assert_means(result.centers, X, result.labels)


def test_every_finite_float16_is_read_exactly():
    values = np.arange(2**16, dtype=np.uint16).view(np.float16)
    X = values[np.isfinite(values)].reshape(2, -1)
    assert np.array_equal(fits.with_centers(X).centers, X)


@pytest.mark.parametrize("layout", inputs.LAYOUTS)
@pytest.mark.parametrize("dtype", ["uint8", "float32", "float64"])
@pytest.mark.parametrize("width", [1, 3, 70])
def test_the_layout_changes_no_bit(layout, dtype, width):
    X = inputs.LAYOUTS[layout](inputs.of_dtype(dtype, 601, width))
    result = kentron.fit(X, 33, effort=0)
    assert_same_bits(result, kentron.fit(np.array(X, order="C"), 33, effort=0))
    assert np.array_equal(result.predict(X), result.labels)


def test_one_row_broadcast_to_many():
    result = kentron.fit(np.broadcast_to([0.5, 3.0], (5000, 2)), 1)
    assert (result.centers.tolist(), result.inertia) == ([[0.5, 3]], 0)


@pytest.mark.parametrize("container", CONTAINERS.values(), ids=CONTAINERS)
def test_the_container_changes_no_bit(container):
    X = inputs.make("clustered", 101, 3)
    result = kentron.fit(container(X), 5)
    assert_same_bits(result, kentron.fit(X, 5))
    assert np.array_equal(result.predict(container(X)), result.labels)
