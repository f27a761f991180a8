import io
import re
import tracemalloc

import matplotlib
import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from matplotlib.figure import Figure
from processes import run_python
from scipy.sparse import csr_array

import kentron
from kentron.views.plot import MAX_DRAWN
from kentron.views.styles import COLORS, contrasting_styles


def normal(*shape):
    return np.random.default_rng(1).normal(size=shape)


def draw(result, X):
    ax = result.plot(X, Figure().add_subplot())
    ax.figure.savefig(io.BytesIO(), dpi=30)
    return ax


def drawn(ax, zorder):
    return [np.asarray(c.get_offsets()) for c in ax.collections if c.get_zorder() == zorder]


def row_groups(ax):
    return drawn(ax, 1)


def centres(ax):
    return np.vstack(drawn(ax, 3))


def legend(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def test_size_limits_show_in_the_plot():
    X = normal(200, 2)
    result = kentron.fit(X, 4, min_size=50, random_state=0)
    assert (result.predict(X) != result.labels).any()
    assert [len(group) for group in row_groups(draw(result, X))] == [50] * 4


def test_each_cluster_has_its_own_rows_colour_and_marker():
    X = normal(200, 2)
    result = kentron.fit(X, 4)
    ax = draw(result, X)
    expected = [X[result.labels == cluster].tolist() for cluster in range(4)]
    assert sorted(group.tolist() for group in row_groups(ax)) == sorted(expected)
    np.testing.assert_array_equal(centres(ax), result.centers)
    assert len({c.get_facecolor().tobytes() for c in ax.collections[:4]}) == 4
    assert len({c.get_paths()[0].vertices.tobytes() for c in ax.collections[:4]}) == 4
    assert legend(ax) == [*(f"{j}: {size} rows" for j, size in enumerate(result.sizes)), "centre"]


def test_without_axes_it_opens_a_figure():
    matplotlib.use("agg")
    X = [[0, 0], [0, 1], [9, 9]]
    ax = kentron.fit(X, 2).plot(X)
    assert ax.figure is pyplot.gcf()
    pyplot.close(ax.figure)


def test_one_column_is_a_strip():
    X = normal(100, 1)
    ax = draw(kentron.fit(X, 3), X)
    assert sorted(np.vstack(row_groups(ax))[:, 0]) == sorted(X[:, 0])
    assert len(ax.get_yticks()) == 0


@pytest.mark.parametrize(("stretch", "aspect"), [(2, 1), (1000, "auto")])
def test_axes_are_equal_unless_that_would_flatten_the_picture(stretch, aspect):
    X = normal(50, 2) * [1, stretch]
    assert draw(kentron.fit(X, 2), X).get_aspect() == aspect


@pytest.mark.parametrize(("width", "scale"), [(3, 1), (60, 1), (5, 1e200), (5, 1e-200)])
def test_wide_rows_are_projected_onto_their_principal_components(width, scale):
    X = normal(300, width) * [9, 5, *[1] * (width - 2)] + 100
    result = kentron.fit(X * scale, 3)
    ax = draw(result, X * scale)
    _, spreads, directions = np.linalg.svd(X - X.mean(axis=0), full_matrices=False)
    shares = spreads**2 / (spreads**2).sum()
    assert ax.get_xlabel() == f"principal component 1 ({shares[0]:.1%} of variance)"
    assert ax.get_ylabel() == f"principal component 2 ({shares[1]:.1%} of variance)"
    expected = (result.centers / scale - X.mean(axis=0)) @ directions[:2].T
    np.testing.assert_allclose(abs(centres(ax) / scale), abs(expected), atol=1e-3)


@pytest.mark.parametrize("width", [1, 2, 3])
def test_identical_rows_are_drawn_at_their_centre(width):
    X = np.full((3, width), 0.1)
    ax = draw(kentron.fit(X, 1), X)
    np.testing.assert_allclose(row_groups(ax)[0][:, 0], centres(ax)[0, 0], atol=1e-15)


def test_a_tiny_cluster_survives_sampling_and_is_drawn_on_top():
    X = normal(300_000, 2)
    X[:5] += 50
    ax = draw(kentron.fit(X, 2, init=[[50, 50], [0, 0]]), X)
    large, tiny = row_groups(ax)
    np.testing.assert_array_equal(tiny, X[:5])
    assert len(large) == pytest.approx(MAX_DRAWN, rel=0.05)
    assert f"({len(large) + 5:,} drawn)" in ax.get_title()


def test_wide_bytes_are_not_copied_or_widened():
    X = np.random.default_rng(1).integers(256, size=(20_000, 600), dtype=np.uint8)
    result = kentron.fit(X, 2, init=X[:2], max_iter=1)
    ax = draw(result, X[:50])  # imports and compiles
    tracemalloc.start()
    try:
        result.plot(X, ax)
        assert tracemalloc.get_traced_memory()[1] < X.nbytes / 2
    finally:
        tracemalloc.stop()


def test_hundreds_of_clusters_have_centres_and_no_legend():
    X = normal(2000, 2)
    ax = draw(kentron.fit(X, 300), X)
    assert ax.get_legend() is None
    assert len(centres(ax)) == 300
    assert sum(map(len, row_groups(ax))) == 2000


def test_neighbouring_clusters_differ_in_colour():
    grid = np.indices((15, 15)).reshape(2, -1).T.astype(float)
    colours = (contrasting_styles(grid) % len(COLORS)).reshape(15, 15)
    assert np.diff(colours, axis=0).all()
    assert np.diff(colours, axis=1).all()


@pytest.mark.parametrize("count", [4, 3])
def test_other_rows_are_labelled_by_their_nearest_centre(count):
    result = kentron.fit([[0, 0], [0, 1], [9, 9], [9, 8]], 2, init=[[0, 0], [9, 9]])
    ax = draw(result, [[8, 8]] * count)
    assert legend(ax)[:2] == ["0: 0 rows", f"1: {count} rows"]


def test_column_names_label_the_axes_as_plain_text():
    frame = pd.DataFrame(normal(20, 2), columns=[r"$\bad{$", "two\nlines"])
    ax = draw(kentron.fit(frame, 2), frame)  # mathtext would raise as it is drawn
    assert (ax.get_xlabel(), ax.get_ylabel()) == (r"$\bad{$", r"two\nlines")


def test_a_wrong_width_is_refused():
    with pytest.raises(ValueError, match="3 columns, but the centres have 2"):
        draw(kentron.fit(normal(9, 2), 2), normal(9, 3))


def test_without_matplotlib_it_names_the_extra():
    code = """
        import sys
        import kentron

        sys.modules["matplotlib"] = None
        try:
            kentron.fit([[0], [1]], 2).plot([[0], [1]])
        except ModuleNotFoundError as error:
            print(error)
    """
    assert re.search(r'needs matplotlib.*pip install "\.\[cli\]"', run_python(code).stdout)


def test_sparse_rows_are_drawn_where_their_dense_form_is():
    X = np.random.default_rng(0).poisson(0.2, (300, 40)) * 0.7 ** np.arange(40)
    result = kentron.fit(X, 3)
    dense, sparse = (result.plot(rows, Figure().add_subplot()) for rows in (X, csr_array(X)))
    assert sparse.get_xlabel() == dense.get_xlabel()
    assert sparse.dataLim.bounds == pytest.approx(dense.dataLim.bounds)
