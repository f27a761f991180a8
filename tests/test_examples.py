import runpy
from pathlib import Path

import matplotlib
import numpy as np
import pytest
from matplotlib import pyplot
from PIL import Image, ImageSequence

EXAMPLES = Path(__file__).parents[1] / "examples"


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Runs an example, checks that it drew its picture, and returns its variables."""
    matplotlib.use("agg")
    monkeypatch.chdir(tmp_path)

    def run(name, suffix="png"):
        variables = runpy.run_path(str(EXAMPLES / f"{name}.py"), run_name="__main__")
        with Image.open(f"{name}.{suffix}") as picture:
            pixels = np.asarray(picture.convert("RGB")) / 255
        assert (np.ptp(pixels, axis=2) > 0.3).mean() > 0.002  # coloured, so not bare axes
        return variables

    yield run
    pyplot.close("all")


def test_random_partition_finds_the_three_blobs(run, capsys):
    result = run("random_partition")["result"]
    found = sorted(result.centers.round().tolist())
    assert found == [[0, 0], [5, 0], [5, 5]]
    assert result.converged
    assert capsys.readouterr().out.count("of the labels changed") == result.n_iter


def test_vanishing_clusters_are_renumbered_and_drawn_in_a_grid(run):
    variables = run("vanishing_clusters")
    results = variables["results"]
    assert list(results) == [2, 3, 4, 5]
    assert any(result.n_clusters < k for k, result in results.items())
    for result, ax in zip(results.values(), variables["grid"].flat, strict=True):
        assert np.unique(result.labels).tolist() == list(range(result.n_clusters))
        assert ax.get_aspect() == 1
        assert len(ax.get_legend().get_texts()) == result.n_clusters + 1


def test_membership_matrix_is_one_hot_and_gives_the_centres(run):
    variables = run("membership_matrix")
    result = variables["result"]
    assert variables["memberships"].shape == (50, 2)
    np.testing.assert_array_equal(variables["memberships"], np.eye(2)[result.labels])
    np.testing.assert_allclose(variables["means"], result.centers)


def test_tensors_give_one_hot_tensors(run):
    torch = pytest.importorskip("torch")
    variables = run("tensors")
    expected = torch.nn.functional.one_hot(variables["result"].labels)
    assert torch.equal(variables["memberships"].long(), expected)


def test_the_animation_shows_the_start_each_iteration_and_the_search(run):
    variables = run("watch_it_converge", "gif")
    result, searched = variables["result"], variables["searched"]
    np.testing.assert_array_equal(variables["history"][-2], result.centers)
    assert sorted(searched.centers.round().tolist()) == sorted(variables["blobs"].tolist())
    assert searched.inertia < result.inertia / 2
    with Image.open("watch_it_converge.gif") as animation:
        frames = {frame.convert("RGB").tobytes() for frame in ImageSequence.Iterator(animation)}
    assert len(frames) == 1 + result.n_iter + 1
