import dataclasses
import io
import json
import pickle
import re
import tracemalloc
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import kentron
from kentron.model_file import read_model, write_model

VERSION_1 = Path(__file__).parent / "data" / "version_1.kentron"
ROWS = np.random.default_rng(0).normal(size=(600, 3))


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model"


def npy_bytes(value):
    stream = io.BytesIO()
    np.save(stream, value)
    return stream.getvalue()


def rewrite(path, header=None, compression=zipfile.ZIP_STORED, **arrays):
    """The version 1 file with some parts replaced. An array of None is left out."""
    with np.load(VERSION_1) as archive:
        parts = dict(archive)
    edited = json.loads(parts["header"].item()) | (header or {})
    parts |= {"header": np.bytes_(json.dumps(edited))} | arrays
    with zipfile.ZipFile(path, "w", compression) as archive:
        for name, value in parts.items():
            if value is not None:
                archive.writestr(f"{name}.npy", value if type(value) is bytes else npy_bytes(value))
    return path


def assert_same(loaded, saved):
    for field in dataclasses.fields(saved):
        if not field.name.startswith("_"):
            found, wanted = getattr(loaded, field.name), getattr(saved, field.name)
            assert type(found) is type(wanted), field.name
            np.testing.assert_array_equal(found, wanted, field.name, strict=True)


@pytest.mark.parametrize("k", [1, 256, 257])
def test_every_public_field_comes_back(path, k):
    saved = kentron.fit(ROWS, k, effort=0)
    write_model(path, saved)
    loaded = kentron.load(str(path))
    assert_same(loaded, saved)
    np.testing.assert_array_equal(loaded.predict(ROWS), saved.labels)
    assert list(path.parent.iterdir()) == [path]


def test_names_metric_infinite_inertia_and_preparation_come_back(path):
    names = ("年齢", "ends in nul\0", "stray byte \udcff")
    saved = dataclasses.replace(
        kentron.fit(ROWS, 2), columns=names, metric="cosine", inertia=float("inf")
    )
    preparation = {"steps": [{"name": "年齢", "scale": 0.1 + 0.2}]}
    write_model(path, saved, preparation)
    loaded, found = read_model(path)
    assert_same(loaded, saved)
    assert loaded.columns == names
    assert found == preparation


def test_a_version_1_file_still_opens():
    clustering, preparation = read_model(VERSION_1)
    assert clustering.centers.tolist() == [[0, 1], [10, 11]]
    assert clustering.labels.tolist() == [0, 0, 1, 1]
    assert (clustering.inertia, clustering.n_iter, clustering.converged) == (4, 1, True)
    assert (clustering.metric, clustering.columns, preparation) == ("euclidean", ("x", "年"), None)
    assert clustering.predict([[9, 9], [1, 1]]).tolist() == [1, 0]


def test_the_documented_way_to_read_it_with_numpy_alone(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    saved = kentron.fit(ROWS, 8)
    write_model("shops.kentron", saved)
    page = (Path(__file__).parents[1] / "docs" / "model-format.md").read_text("utf-8")
    names = {"X_new": ROWS}
    exec(re.search(r"```python\n(import json.*?)```", page, re.DOTALL)[1], names)
    assert names["header"]["version"] == 1
    np.testing.assert_array_equal(names["labels"], saved.labels)


def test_starting_from_loaded_centres_keeps_the_cluster_numbers(path):
    saved = kentron.fit(ROWS, 8)
    write_model(path, saved)
    updated = kentron.fit(ROWS + 0.01, 8, init=kentron.load(path).centers)
    np.testing.assert_array_equal(updated.labels, saved.labels)


def test_a_failed_save_leaves_the_old_file(path):
    path.write_bytes(b"old")
    with pytest.raises(TypeError):
        write_model(path, kentron.fit(ROWS, 2), {"not JSON": object()})
    assert path.read_bytes() == b"old"
    assert list(path.parent.iterdir()) == [path]


def test_a_file_cut_anywhere_is_refused(path):
    whole = VERSION_1.read_bytes()
    for length in range(4, len(whole)):
        path.write_bytes(whole[:length])
        with pytest.raises(ValueError, match="model: the model file is cut short or damaged"):
            kentron.load(path)


def test_a_changed_byte_is_refused_or_harmless(path):
    whole, original = VERSION_1.read_bytes(), kentron.load(VERSION_1)
    refusals = []
    for at in range(len(whole)):
        path.write_bytes(whole[:at] + bytes([whole[at] ^ 0xFF]) + whole[at + 1 :])
        try:
            assert_same(kentron.load(path), original)
        except ValueError as error:
            refusals.append(str(error))
    assert len(refusals) > len(whole) / 2
    assert all(message.startswith(f"{path}: ") for message in refusals)


@pytest.mark.parametrize(
    "write",
    [
        lambda path: path.touch(),
        lambda path: path.write_text("x,y\n1,2\n"),
        lambda path: path.write_bytes(pickle.dumps(ROWS)),
        lambda path: path.write_bytes(npy_bytes(ROWS)),
        lambda path: rewrite(path, {"format": "another"}),
    ],
)
def test_a_foreign_file_is_refused(path, write):
    write(path)
    with pytest.raises(ValueError, match="not a Kentron model"):
        kentron.load(path)


def test_a_plain_archive_of_arrays_is_refused(tmp_path):
    np.savez_compressed(tmp_path / "plain.npz", centers=ROWS)
    with pytest.raises(ValueError, match="not a Kentron model"):
        kentron.load(tmp_path / "plain.npz")


def test_a_newer_file_asks_for_an_upgrade_whatever_else_changed(path):
    rewrite(path, {"version": 2, "metric": "new"}, centers=None)
    with pytest.raises(ValueError, match=r"format version 2.*Upgrade Kentron"):
        kentron.load(path)


def test_unknown_parts_and_other_byte_orders_are_accepted(path):
    original = kentron.load(VERSION_1)
    rewrite(path, {"note": 1}, extra=ROWS, centers=original.centers.astype(">f8", order="F"))
    assert_same(kentron.load(path), original)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"header": {"version": "1"}}, "no version"),
        ({"header": {"metric": "manhattan"}}, "metric entry"),
        ({"header": {"columns": [1, 2]}}, "columns entry"),
        ({"header": {"columns": ["x"]}}, "a column has no name"),
        ({"header": {"n_iter": -1}}, "n_iter entry"),
        ({"header": {"converged": "yes"}}, "converged entry"),
        ({"header": {"preparation": []}}, "preparation entry"),
        ({"centers": None}, "no centers"),
        ({"centers": np.full((2, 2), np.nan)}, "not all numbers"),
        ({"centers": np.zeros((0, 2))}, "not all numbers"),
        ({"centers": np.zeros(2)}, "wrong type"),
        ({"centers": np.zeros((2, 2), object)}, "wrong type"),
        ({"centers": b"\x93NUMPY\x01\x00\x04\x00{'a("}, "damaged"),
        ({"labels": np.uint8([0, 2])}, "a label has no centre"),
        ({"labels": np.int8([0, -1])}, "wrong type"),
        ({"inertia": np.nan}, "inertia"),
    ],
)
def test_an_inconsistent_file_is_refused(path, change, cause):
    with pytest.raises(ValueError, match=cause):
        kentron.load(rewrite(path, **change))


def claims_many_labels(path):
    stream = io.BytesIO()
    claim = {"descr": "|u1", "fortran_order": False, "shape": (2**30,)}
    np.lib.format.write_array_header_1_0(stream, claim)
    rewrite(path, labels=stream.getvalue())


def unpacks_to_many_labels(path):
    rewrite(path, compression=zipfile.ZIP_DEFLATED, labels=np.zeros(2**24, np.uint8))


@pytest.mark.parametrize("write", [claims_many_labels, unpacks_to_many_labels])
def test_a_small_file_cannot_take_much_memory(path, write):
    write(path)
    load = kentron.load
    tracemalloc.start()
    try:
        with pytest.raises(ValueError, match=r"wrong length|compressed"):
            load(path)
        assert tracemalloc.get_traced_memory()[1] < 2**20
    finally:
        tracemalloc.stop()


def test_a_saved_cosine_fit_predicts_by_direction_and_by_name(path):
    frame = pd.DataFrame(ROWS, columns=["a", "b", "c"])
    saved = kentron.fit(frame, 4, metric="cosine")
    saved.save(path)
    predicted = kentron.load(path).predict(frame[["c", "a", "b"]] * 8)
    np.testing.assert_array_equal(predicted, saved.labels)
