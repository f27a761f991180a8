"""What every Assigner must do, however the centres move."""

import inputs
import numpy as np
import reference
from checks import assert_means
from numpy.testing import assert_array_equal

from kentron.rows.tensors import to_host

K = 29


def journey(X, metric, k=K):
    """Centres that start on rows, creep, stand still, jump, coincide and leave the data."""
    rng, points = np.random.default_rng(0), reference.as_float64(X)
    nearest = reference.nearest
    if metric == "cosine":
        points, nearest = reference.unit(X), reference.nearest_by_cosine
    centers = inputs.some_rows(points, k)
    for step in range(9):
        if metric == "cosine":
            centers = reference.unit(inputs.with_directions(centers))
        labels = nearest(X, centers)
        yield centers, labels
        centers = centers.copy()
        if step in (0, 1, 7):
            means = [points[labels == j] / np.sum(labels == j) for j in range(k)]
            centers = np.array(
                [m.sum(0) if len(m) else c for m, c in zip(means, centers, strict=True)]
            )
        elif step == 3:
            centers[rng.integers(k)] = points[np.abs(points).max(axis=1).argmax()]
        elif step == 4:
            centers[[0, k - 1]] = centers[k // 2]
        elif step == 5:
            centers[0] = np.nextafter(centers[0], 0)
        elif step == 6:
            centers[3] = 1e100


def assert_assigner_follows(assigner, X, weights, metric="euclidean", k=K):
    points, totals = reference.unit(X) if metric == "cosine" else X, None
    for centers, labels in journey(X, metric, k):
        if totals is None:
            totals = assigner.start(centers)
        else:
            totals.add(assigner.step(centers))
        if totals.eroded:
            totals = assigner.recount()
        assert_array_equal(to_host(assigner.labels), labels)
        assert_means(to_host(totals.means(centers)), points, labels, weights, rtol=1e-9)
