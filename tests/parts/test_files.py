"""Fits over files give what the same rows give in memory."""

import tracemalloc

import fits
import inputs
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from checks import assert_exact, assert_same_bits, assert_same_fit, same_groups
from numpy.testing import assert_allclose, assert_array_equal
from pyarrow import parquet

import kentron

X = inputs.make("clustered", 20_000, 8)
WEIGHTS = np.concatenate([np.zeros(3000), np.resize([1, 0, 2.5, 700], 17_000)])
TIGHT = {"max_memory": "1MiB"}  # so that there are many blocks, and none is held


@pytest.mark.parametrize("weights", [None, WEIGHTS], ids=["even", "weighted"])
@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize("form", ["npy", "columns", "lists"])
def test_one_start_gives_the_result_in_memory(shards, form, metric, weights):
    paths, options = getattr(shards, form)(X), {"metric": metric, "max_iter": 4}
    result = fits.lloyd(paths, X[:9], weights, **options, **TIGHT)
    assert_same_fit(result, fits.lloyd(X, X[:9], weights, **options))
    assert_array_equal(result.predict(paths), result.labels)


@pytest.mark.parametrize("kind", inputs.MAKERS)
def test_hard_inputs_are_labelled_exactly(shards, kind):
    X = inputs.make(kind, 3000, 5)
    assert_exact(kentron.fit(shards.npy(X), 4, **TIGHT), X)


@pytest.mark.parametrize("dtype", ["uint8", "float16", ">f4", "int64"])
def test_any_dtype_and_order_is_read(shards, dtype):
    X = np.asfortranarray(inputs.of_dtype(dtype, 40_000, 6))
    np.save(path := shards.folder / "one.npy", X)
    result = fits.lloyd(path, X[:5], max_iter=2, **TIGHT)
    assert isinstance(result.labels, np.memmap)  # they are too many for the budget
    assert_same_fit(result, fits.lloyd(X, X[:5], max_iter=2))


@pytest.mark.parametrize("empty", inputs.EMPTY_RULES)
def test_empty_clusters_fare_as_in_memory(shards, empty):
    start, options = np.vstack([X[:4], X[:3] + 1e4]), {"empty": empty, "max_iter": 3}
    result = fits.lloyd(shards.npy(X), start, **options, **TIGHT)
    assert_same_fit(result, fits.lloyd(X, start, **options))


@pytest.mark.parametrize("empty", inputs.EMPTY_RULES)
@pytest.mark.parametrize("options", [{}, TIGHT], ids=["whole", "sampled"])
def test_too_few_distinct_rows_warn(shards, empty, options):
    with pytest.warns(UserWarning, match="only 3 distinct rows"):
        result = kentron.fit(shards.npy(X[np.arange(9000) // 3000]), 5, empty=empty, **options)
    assert result.inertia == 0


@pytest.mark.parametrize("empty", inputs.EMPTY_RULES)
def test_rows_that_a_sample_missed_fill_its_spare_clusters(shards, empty):
    rows = X[np.arange(len(X)) % 2]
    rows[:40] = X[:40]
    result = kentron.fit(shards.npy(rows), 30, empty=empty, train_size=40)
    assert np.count_nonzero(result.sizes) == 30
    assert_exact(result, rows)


def test_choose_k_counts_only_rows_with_weight(shards):
    weights = np.arange(len(X)) % 50 == 0
    choice, expected = (kentron.choose_k(rows, [2, 3], weights) for rows in (shards.npy(X), X))
    assert choice.n_rows == expected.n_rows == 400
    assert choice.scores[0].calinski_harabasz == pytest.approx(expected.scores[0].calinski_harabasz)


@pytest.mark.parametrize("options", [{}, {"train_size": 3000}, {"n_init": 2}], ids=str)
def test_the_sample_keeps_a_rare_far_group(shards, options):
    X, groups = inputs.blobs(30 * np.eye(8), 4000, 1)
    X[12_345:12_350] += 1e3
    groups[12_345:12_350] = 8
    result = kentron.fit(shards.npy(X), 9, **options, **TIGHT)
    assert same_groups(result.labels, groups)
    assert_exact(result, X)


@pytest.mark.parametrize("form", ["npy", "columns"])
def test_few_rows_get_the_default_fit_in_memory(shards, form):
    X = inputs.make("clustered", 30_000, 5)
    result, expected = kentron.fit(getattr(shards, form)(X), 12), kentron.fit(X, 12)
    assert_array_equal(result.centers, expected.centers)
    assert_same_fit(result, expected)


def test_threads_change_no_bit(shards):
    paths = shards.npy(inputs.make("normal", 200_000, 16))
    one, three = (
        kentron.fit(paths, 20, n_threads=n, max_iter=3, max_memory="60MB") for n in (1, 3)
    )
    assert_same_bits(one, three)


def test_memory_stays_within_the_budget(shards):
    paths = shards.npy(inputs.make("normal", 2**20, 4))
    kentron.fit(paths, 8, max_iter=1)  # compiles
    tracemalloc.start()
    kentron.fit(paths, 8, max_iter=1, max_memory="8MB", n_threads=2)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8e6


def test_a_glob_a_folder_and_a_list_are_the_same(shards):
    result = kentron.fit(list(map(str, shards.npy(X))), 5)
    for given in (shards.folder, f"{shards.folder}/part-*.npy"):
        assert_same_bits(kentron.fit(given, 5), result)


def test_labels_go_to_a_file(shards, tmp_path):
    paths = shards.npy(X)
    result = kentron.fit(paths, 5, labels_file=tmp_path / "fit.npy", **TIGHT)
    result.predict(paths, labels_file=tmp_path / "files.npy")
    result.predict(X, labels_file=tmp_path / "array.npy")
    for name in ("fit", "files", "array"):
        assert_array_equal(np.load(tmp_path / f"{name}.npy"), result.predict(X))


def test_labels_never_overwrite_the_input(shards):
    paths = shards.npy(X)
    for given in (paths, shards.folder, np.load(paths[0], mmap_mode="r")[5:]):
        with pytest.raises(ValueError, match="would overwrite"):
            kentron.fit(given, 2, labels_file=paths[0])
    assert_array_equal(np.load(paths[0]), X[: len(X) // 7])


def test_the_estimator_and_choose_k_read_files(shards, tmp_path):
    X, groups = inputs.blobs(30 * np.eye(4), 15_000, 1)
    paths = shards.npy(X)
    model = kentron.KMeans(4).fit(paths)
    assert same_groups(model.predict(paths), groups)
    assert model.score(paths) == pytest.approx(model.score(X))
    model.clustering_.save(tmp_path / "model")
    assert_array_equal(kentron.load(tmp_path / "model").labels, model.labels_)
    choice = kentron.choose_k(paths, range(2, 7))
    assert (choice.best, choice.n_rows) == (4, len(X))
    assert choice.scores[2].inertia == pytest.approx(model.inertia_, rel=0.05)
    assert same_groups(choice.clustering().labels, groups)


def test_parquet_columns_are_matched_by_name(tmp_path):
    frame = pd.DataFrame({"a": [0, 1, 10.0], "name": list("xyz"), "b": [5, 5, 50]}, index=[7, 3, 9])
    frame.to_parquet(tmp_path / "1.parquet")
    frame[["b", "a"]].to_parquet(tmp_path / "2.parquet")
    with pytest.raises(TypeError, match="not numbers in column 'name'"):
        kentron.fit(tmp_path, 2)
    assert kentron.fit(tmp_path / "2.parquet", 2).columns == ("b", "a")
    result = kentron.fit(tmp_path, 2, columns=["a", "b"], init=[[0, 0], [9, 40]])
    assert_allclose(result.centers, [[0.5, 5], [10, 50]])
    assert result.predict(tmp_path).tolist() == [0, 0, 1] * 2


def test_an_empty_first_file_or_a_subfolder_changes_nothing(tmp_path):
    frame = pd.DataFrame({"x": [0.0, 1], "y": [1000.0, 1001]})
    (tmp_path / "year=2").mkdir()
    frame[:0].to_parquet(tmp_path / "0.parquet")
    frame.to_parquet(tmp_path / "1.parquet")
    (frame[["y", "x"]] + 2).to_parquet(tmp_path / "year=2" / "2.parquet")
    assert kentron.fit(tmp_path, 1).centers.tolist() == [[1.5, 1001.5]]
    frame.rename(columns={"y": "z"}).to_parquet(tmp_path / "3.parquet")
    with pytest.raises(ValueError, match=r"Only one of .*1.parquet and .*3.parquet has 'y'"):
        kentron.fit(tmp_path, 1)


@pytest.mark.parametrize("dtype", ["float32", "int64"])
def test_many_columns_are_read_in_bands(shards, dtype):
    X = (100 * inputs.make("clustered", 4000, 70)).astype(dtype)
    result = fits.lloyd(shards.columns(X), X[:5], max_iter=2, **TIGHT)
    assert_same_fit(result, fits.lloyd(X, X[:5], max_iter=2))


def test_columns_choose_among_lists_and_need_names(shards, tmp_path):
    parquet.write_table(pa.table({"a": [[0], [9]], "b": [[1], [1]]}), path := tmp_path / "v")
    result = kentron.fit(path, 2, columns=["a"])
    assert result.predict(path, columns=["a"]).tolist() == [0, 1]
    for given in X, shards.npy(X):
        with pytest.raises(ValueError, match="no column names"):
            kentron.fit(given, 2, columns=["0"])


@pytest.mark.parametrize("form", ["npy", "columns", "lists"])
@pytest.mark.parametrize("fault", ["cut", "emptied", "narrower"])
def test_a_bad_shard_is_named_before_any_is_read(shards, form, fault):
    write = getattr(shards, form)
    narrower = write(X[:, :5])[3].read_bytes()
    paths = write(np.vstack([X[:1], X[:1] * np.nan, X]))
    paths[3].write_bytes({"cut": paths[3].read_bytes()[:-99], "emptied": b""}.get(fault, narrower))
    with pytest.raises(ValueError, match=r"part-3\.\w+ (is .*damaged|has 5 columns)"):
        kentron.fit(paths, 3)


@pytest.mark.parametrize("init", ["k-means++", X[:3]], ids=["seeded", "given"])
@pytest.mark.parametrize("form", ["npy", "columns", "lists"])
def test_a_bad_value_is_named_by_its_file_and_row(shards, form, init):
    bad = X.copy()
    bad[19_000, 2] = np.nan
    with pytest.raises(ValueError, match=r"part-3\.\w+ has NaN at row 9000, column '?c?2"):
        kentron.fit(getattr(shards, form)(bad), 3, init=init, **TIGHT)


@pytest.mark.parametrize("odd", [None, [1.0]])
def test_a_ragged_list_is_named(tmp_path, odd):
    parquet.write_table(pa.table({"v": [[1.0, 2], [3, 4], odd]}), tmp_path / "v.parquet")
    with pytest.raises(ValueError, match=r"v.parquet has a list of . values at row 2"):
        kentron.fit(tmp_path / "v.parquet", 2)


def test_a_shard_that_changes_is_refused(shards):
    paths = shards.npy(X)
    with pytest.raises(ValueError, match=r"part-0.npy changed"):
        fits.lloyd(paths, X[:9], callback=lambda *_: np.save(paths[0], X[:5]), **TIGHT)


def test_what_needs_rows_in_memory_says_so(shards):
    paths = shards.npy(X)
    with pytest.raises(ValueError, match="need them in memory"):
        kentron.fit(paths, 4, max_size=9000)
    with pytest.raises(TypeError, match="Only fit, predict, score and choose_k read files"):
        kentron.fit(X, 4).distances(paths)
    with pytest.raises(ValueError, match="negative at row 7"):
        kentron.fit(paths, 4, np.where(np.arange(len(X)) == 7, -1, 1))
    with pytest.raises(FileNotFoundError):
        kentron.fit(shards.folder / "*.parquet", 4)


@pytest.mark.parametrize("train_size", [500, 5000])
def test_a_callback_follows_one_run_whatever_the_sample(train_size, tmp_path):
    np.save(path := tmp_path / "rows.npy", inputs.make("normal", 3000, 4))
    told = []

    def stop_at_third(iteration, *_):
        told.append(iteration)
        return iteration == 3

    result = kentron.fit(path, 8, train_size=train_size, effort=0, callback=stop_at_third)
    assert told == list(range(1, result.n_iter + 1))
    assert result.n_iter <= 3


def test_an_estimator_reads_the_column_of_lists_that_it_was_given(tmp_path):
    X, path = inputs.make("clustered", 100, 3), tmp_path / "two.parquet"
    parquet.write_table(pa.table({"old": list(X[::-1]), "new": list(X)}), path)
    model = kentron.KMeans(3, columns=["new"]).fit(path)
    assert (model.predict(path) == model.labels_).all()
    assert model.score(path) == pytest.approx(-model.inertia_)
