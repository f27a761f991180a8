import json
from pathlib import Path

import numpy as np
import pytest

import kentron

TESTS = Path(__file__).parents[1]
TABLES = TESTS.parents[1] / "shared/data/tables"
EXPECTED = json.loads((TABLES / "expected.json").read_bytes()) if TABLES.exists() else []
shared = pytest.mark.skipif(not EXPECTED, reason="needs ../shared")


@pytest.mark.filterwarnings("ignore:-200 looks like a stand-in")
@pytest.mark.parametrize("expected", EXPECTED, ids=lambda expected: expected["file"])
def test_a_real_file_is_read_rightly_with_no_flags(expected):
    segments = kentron.segment(TABLES / expected["file"], 3, effort=0)
    columns = {column.name: column for column in segments.table.columns}
    numeric = [columns[name].values for name in expected["numeric_columns"]]
    assert len(segments.labels) == expected["n_rows"]
    assert np.isnan(numeric).sum() == expected["missing_numeric_cells"]
    used = [column.name for column in segments.columns]
    assert set(used) <= set(expected["numeric_columns"])
    mean = segments.profile.overall[used.index(expected["mean_column"])]
    assert mean == pytest.approx(expected["mean"], rel=1e-12)


@shared
@pytest.mark.parametrize(("name", "least"), [("CC GENERAL", 1400), ("marketing_campaign", 150)])
def test_skew_and_outliers_make_no_tiny_segment(name, least):
    assert kentron.segment(TABLES / f"{name}.csv", 4).sizes.min() > least


def test_the_worked_example():
    segments = kentron.segment(TESTS / "data/fifty_points.csv", 2, exclude=["group"], scale="none")
    assert segments.labels.tolist() == segments.table.columns[2].values.tolist()
    assert segments.clustering.inertia == pytest.approx(3818.5378, abs=1e-4)
    centres = [[9.92731, 22.3002], [-4.42058, 7.96426]]
    np.testing.assert_allclose(segments.profile.means, centres, atol=1e-4)
