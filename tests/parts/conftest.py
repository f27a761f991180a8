import numpy as np
import pyarrow as pa
import pytest
from pyarrow import parquet


class Shards:
    """Cuts rows into files of unequal lengths, and returns their paths."""

    def __init__(self, folder):
        self.folder = folder

    def _pieces(self, X, suffix):
        for number, piece in enumerate(np.split(X, [len(X) // 7, len(X) // 7, len(X) // 2])):
            yield self.folder / f"part-{number}.{suffix}", piece

    def npy(self, X):
        for path, piece in self._pieces(X, "npy"):
            np.save(path, piece)
        return sorted(self.folder.glob("*.npy"))

    def columns(self, X):
        for path, piece in self._pieces(X, "parquet"):
            table = pa.table({f"c{place}": column for place, column in enumerate(piece.T)})
            parquet.write_table(table, path, row_group_size=1500)
        return sorted(self.folder.glob("*.parquet"))

    def lists(self, X):
        for path, piece in self._pieces(X, "parquet"):
            vectors = pa.array(list(piece), pa.list_(pa.from_numpy_dtype(X.dtype)))
            table = pa.table(
                {"title": pa.array(["a"] * len(piece), pa.string()), "vector": vectors}
            )
            parquet.write_table(table, path, row_group_size=1500)
        return sorted(self.folder.glob("*.parquet"))


@pytest.fixture
def shards(tmp_path):
    (tmp_path / "shards").mkdir()
    return Shards(tmp_path / "shards")
