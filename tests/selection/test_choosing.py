"""What `choose_k` accepts, refuses and returns."""

import pickle
import tracemalloc

import inputs
import numpy as np
import pandas as pd
import pytest
from checks import assert_exact, assert_same_bits, same_groups
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.figure import Figure

import kentron

X, GROUPS = inputs.blobs(np.eye(4), 40, 0.1)


@pytest.fixture(scope="module")
def choice():
    return kentron.choose_k(X, range(2, 9))


def test_the_clustering_is_that_of_the_best_k(choice):
    assert same_groups(choice.clustering().labels, GROUPS)
    assert_same_bits(pickle.loads(pickle.dumps(choice)).clustering(), choice.clustering())


def test_a_k_that_was_not_scored_has_no_clustering(choice):
    with pytest.raises(ValueError, match="k=9 was not scored"):
        choice.clustering(9)


def test_the_scores_make_a_table(choice):
    table = pd.DataFrame(choice.scores).set_index("k")
    assert table["merit"].nlargest(4).index.tolist() == [choice.best, *choice.runners_up]
    assert table["inertia"].is_monotonic_decreasing


def test_the_repr_gives_the_verdict_and_marks_the_best_row(choice):
    verdict, headings, *rows = repr(choice).splitlines()
    assert verdict.startswith("Best k: 4 (then ")
    assert "silhouette" in headings
    assert [row.split()[0] for row in rows if row.endswith("<")] == ["4"]
    assert len(rows) == 7


def test_the_repr_of_a_long_range_stays_short_and_warns():
    noise = inputs.make("normal", 400, 2)
    lines = repr(kentron.choose_k(noise, range(2, 24), train_size=300)).splitlines()
    assert "weak" in lines[0]
    assert "of 400 rows" in lines[-1]
    assert len(lines) == 8


def test_the_plot_draws_each_score_and_marks_the_best(choice):
    figure = choice.plot(Figure())
    drawn = {tuple(ax.lines[0].get_ydata()) for ax in figure.axes}
    columns = set(zip(*choice.scores, strict=True))
    assert len(drawn & columns) == 6
    assert all(list(ax.lines[-1].get_xdata()) == [4, 4] for ax in figure.axes)
    assert figure.get_suptitle() == choice.summary


@pytest.mark.parametrize("ks", [[1], range(1, 9)])
def test_the_plot_copes_with_scores_that_are_not_finite(ks):
    choice = kentron.choose_k(np.eye(4).repeat(5, axis=0) * 1e200, ks)
    figure = choice.plot(Figure(dpi=20))
    figure.draw_without_rendering()
    assert figure.get_suptitle().startswith(f"Best k: {min(max(ks), 4)}")


def test_a_data_frame_keeps_its_column_names():
    choice = kentron.choose_k(pd.DataFrame(X, columns=list("abcd")), range(2, 6))
    assert choice.best == 4
    assert choice.clustering().columns == tuple("abcd")


def test_one_seed_gives_the_same_scores_on_any_number_of_threads():
    rows = inputs.make("clustered", 60_000, 5)
    alone, shared = (kentron.choose_k(rows, [2, 3], n_threads=n) for n in (1, 3))
    assert shared.scores == alone.scores
    assert_same_bits(shared.clustering(), alone.clustering())
    assert kentron.choose_k(rows, [2, 3], random_state=1).scores != alone.scores


def test_many_rows_are_never_copied():
    rows = np.random.default_rng(0).integers(256, size=(400_000, 100), dtype=np.uint8)
    kentron.choose_k(rows[:3000], [2], train_size=1000)  # loads the kernels
    tracemalloc.start()
    choice = kentron.choose_k(rows, [2], train_size=1000)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert choice.n_scored <= 1000
    assert peak < rows.nbytes / 2


def test_repeated_rows_get_a_cluster_each_and_no_more():
    choice = kentron.choose_k(np.array([[0.1, 0.2], [0.3, 0.7], [5, 1]]).repeat(30, axis=0))
    assert (choice.best, choice.weak_structure) == (3, False)
    assert [score.k for score in choice.scores] == [2, 3]


def test_a_cluster_for_each_row_is_not_scored():
    assert [score.k for score in kentron.choose_k(X[:5]).scores] == [2, 3, 4]


@given(
    problem=inputs.problems(n_rows=st.integers(4, 40), k=st.integers(2, 6)),
    decades=st.sampled_from([None, 1, 30]),
)
def test_awkward_rows_get_sound_scores_or_a_reason(problem, decades):
    rows = problem.rows()
    weights = decades and 10 ** np.random.default_rng(0).uniform(-decades, 0, len(rows))
    if len(np.unique(rows, axis=0)) == 1:
        with pytest.raises(ValueError, match="only 1 distinct"):
            kentron.choose_k(rows, [2, 3], weights)
        return
    choice = kentron.choose_k(rows, [2, 3], weights)
    assert not np.isnan(choice.scores).any()
    assert all(-1 <= score.silhouette <= 1 for score in choice.scores)
    assert_exact(choice.clustering(), rows, weights)


@pytest.mark.parametrize(
    ("rows", "ks", "options", "message"),
    [
        (X, 5, {}, "ks must list the values of k"),
        (X, "2-9", {}, "ks must list the values of k"),
        (X, range(5, 2), {}, "ks is empty"),
        (X, [0, 1, 2], {}, "whole number from 1 to 4096, not 0"),
        (X, [2.5], {}, "not 2.5"),
        (X, [5000], {}, "not 5000"),
        (X, range(2, 10**12), {}, "over 500 values"),
        (X, [200], {}, "only 160 distinct"),
        (np.ones((50, 2)), [2, 3], {}, "only 1 distinct"),
        (X[:2], [2, 3], {}, "only 2 distinct"),
        (X[:, 0], [2, 3], {}, "1-D"),
        (X, [2, 3], {"init": X[:2]}, "takes no init"),
        (X, [2, 9], {"train_size": 9}, "train_size is 9"),
        (X, [2, 3], {"efort": 2}, "Did you mean 'effort'"),
        (X, [2, 3], {"sample_weight": [1, 2]}, "sample_weight has shape"),
    ],
)
def test_bad_input_is_named(rows, ks, options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        kentron.choose_k(rows, ks, **options)


@pytest.mark.parametrize("n_rows", [100, 30_000])
@pytest.mark.parametrize("bad", [np.nan, np.inf])
@pytest.mark.parametrize("weighted", [False, True])
def test_a_value_that_is_not_finite_is_named_even_outside_the_sample(n_rows, bad, weighted):
    rows = inputs.make("normal", n_rows, 3)
    rows[77, 1] = bad
    with pytest.raises(ValueError, match="at row 77, column 1"):
        kentron.choose_k(rows, sample_weight=np.arange(n_rows) != 77 if weighted else None)


def test_only_a_verbose_call_prints(capsys):
    kentron.choose_k(X, [2, 3])
    assert capsys.readouterr() == ("", "")
    kentron.choose_k(X, [2, 3], verbose=True)
    assert "done" in capsys.readouterr().err


def test_one_row_may_outweigh_the_rest_beyond_the_range_of_float32():
    rows, weights = inputs.make("normal", 300, 5), np.append(1e100, np.ones(299))
    assert_exact(kentron.choose_k(rows, [2, 3], weights).clustering(), rows, weights)
