"""The search of a few very wide rows, in the space that they span."""

import inputs
import numpy as np
import pytest
from checks import assert_exact, assert_same_bits, same_groups
from scipy.spatial.distance import pdist

import kentron
from kentron.refine.span import spanned
from kentron.rows.dense import DenseRows

WIDE = inputs.make("normal", 203, 1501)


def distances_in_span(X, cosine=False):
    rows = DenseRows(X, cosine=cosine)
    return pdist(np.float64(spanned(rows).array)[: len(WIDE)]) / rows.scale


@pytest.mark.parametrize(("scale", "offset"), [(1, 0), (1, 1e9), (1e300, 0), (1e-300, 0)])
def test_rows_keep_their_distances(scale, offset):
    assert distances_in_span(WIDE * scale + offset) / scale == pytest.approx(pdist(WIDE), rel=2e-4)


def test_directions_keep_their_distances():
    unit = WIDE / np.linalg.norm(WIDE, axis=1, keepdims=True)
    lengthened = WIDE * np.geomspace(1e-200, 1e200, len(WIDE))[:, None]
    assert distances_in_span(lengthened, cosine=True) == pytest.approx(pdist(unit), rel=2e-4)


def test_rows_of_few_dimensions_keep_their_distances():
    flat = WIDE[:, :3] @ WIDE[:3]
    assert distances_in_span(flat) == pytest.approx(pdist(flat), abs=0.03 * pdist(flat).mean())


@pytest.mark.parametrize("distance", [1e2, 1e9, 1e300])
def test_a_far_row_stays_far_and_blurs_no_others(distance):
    X = WIDE.copy()
    X[0] *= distance
    to_far, others = np.split(distances_in_span(X), [len(X) - 1])
    assert others == pytest.approx(pdist(X[1:]), rel=2e-4)
    assert to_far.min() > 50 * others.max()


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_every_blob_gets_its_own_centre(metric):
    X, groups = inputs.blobs(inputs.make("normal", 12, 900), 20, 0.5)
    start = np.vstack([X[groups == max(blob, 5)][blob] for blob in range(12)])
    assert not same_groups(kentron.fit(X, 12, init=start, metric=metric).labels, groups)
    assert same_groups(kentron.fit(X, 12, init=start, effort=1, metric=metric).labels, groups)


@pytest.mark.filterwarnings("ignore:X has only")
@pytest.mark.parametrize("kind", inputs.MAKERS)
def test_it_is_exact_and_the_same_on_any_threads(kind):
    X, weights = inputs.make(kind, 310, 1000), np.arange(310) % 3
    result = kentron.fit(X, 4, weights, n_threads=1, max_iter=3)
    assert_same_bits(kentron.fit(X, 4, weights, n_threads=2, max_iter=3), result)
    assert_exact(result, X, weights)
