from pathlib import Path

import numpy as np
import pytest

from kentron.tables.read.source import read_table
from kentron.tables.settings import Reading


@pytest.fixture(autouse=True)
def _in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def save():
    def save(content, name="in.csv"):
        Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return name

    return save


@pytest.fixture
def read(save):
    """Each column of a file: its numbers with None for a gap, or else its kind."""

    def read(content, **reading):
        source = content if isinstance(content, Path) else save(content)
        columns = read_table(source, Reading(**reading)).columns
        assert [column.fault for column in columns if column.fault] == []
        return {
            c.name: np.where(np.isnan(c.values), None, c.values).tolist()
            if c.kind == "numbers"
            else c.kind
            for c in columns
        }

    return read
