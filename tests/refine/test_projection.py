"""The search of wide rows along their principal axes."""

import inputs
import numpy as np
import pytest
from checks import assert_exact, assert_same_bits, same_groups
from scipy.spatial.distance import pdist

import kentron
from kentron.refine.improve import SMALL_ROWS
from kentron.refine.projection import AXES, Projection, project, projection_for
from kentron.rows.dense import DenseRows

RNG = np.random.default_rng(0)
FLAT = RNG.normal(size=(300, 10)) @ RNG.normal(size=(10, 200))


def projected(X, dtype=np.float32):
    rows, projection = DenseRows(X), Projection(16, 128, dtype)
    found = project(rows, rows.take(slice(-5, None)), projection, np.random.default_rng(0))
    return np.float64(found.array), rows.scale


@pytest.mark.parametrize(("scale", "offset"), [(1, 0), (1, 1e9), (1e300, 0), (1e-300, 0)])
def test_rows_of_few_dimensions_keep_their_distances(scale, offset):
    found, unit = projected(FLAT * scale + offset)
    assert pdist(found) / (unit * scale) == pytest.approx(pdist(FLAT), rel=1e-4)


@pytest.mark.parametrize("distance", [1e2, 1e9, 1e300])
@pytest.mark.parametrize(("dtype", "error"), [(np.float32, 1e-3), (np.float16, 3e-3)])
def test_a_far_row_stays_far_and_blurs_no_others(distance, dtype, error):
    found, unit = projected(np.vstack([FLAT, distance * inputs.make("normal", 1, 200)]), dtype)
    assert pdist(found[:-1]) / unit == pytest.approx(pdist(FLAT), rel=error)
    assert np.linalg.norm(found[-1]) > 5 * np.linalg.norm(found[:-1], axis=1).max()


def test_short_memory_costs_digits_before_axes():
    rows = DenseRows(np.broadcast_to(np.float16(0), (60_000, 384)))
    projection = projection_for(rows, rows.count, effort=1)
    assert (projection.axes, projection.dtype) == (AXES, np.float16)


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize("n_rows", [3000, SMALL_ROWS + 5000])
def test_every_wide_blob_gets_its_own_centre(n_rows, metric):
    X, groups = inputs.blobs(inputs.make("normal", 50, 200), n_rows // 50, 1)
    X, start = np.float32(X), np.vstack([X[groups == max(blob, 3)][blob] for blob in range(50)])
    assert not same_groups(kentron.fit(X, 50, init=start, metric=metric).labels, groups)
    result = kentron.fit(X, 50, init=start, effort=1, metric=metric)
    assert same_groups(result.labels, groups)


@pytest.mark.filterwarnings("ignore:X has only")
@pytest.mark.parametrize("kind", inputs.MAKERS)
def test_it_is_exact_and_the_same_on_any_threads(kind):
    X = inputs.make(kind, 2100, 192)
    result = kentron.fit(X, 4, n_threads=1, max_iter=3)
    assert_same_bits(kentron.fit(X, 4, n_threads=2, max_iter=3), result)
    assert_exact(result, X)
