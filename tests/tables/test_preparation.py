import numpy as np
import pytest
from checks import assert_exact

import kentron

COUNT = 300


def draws():
    return np.random.default_rng(3)


def with_column(name, values):
    rng = draws()
    return {name: values, "x": rng.normal(size=COUNT), "y": rng.normal(size=COUNT)}


WHOLE = np.random.default_rng(4).integers(1, 90, COUNT)


@pytest.mark.parametrize(
    ("name", "values", "reason"),
    [
        ("CustomerID", WHOLE, "an identifier"),
        ("zip", WHOLE, "an identifier"),
        ("Invoice No.", WHOLE + 5000, "an identifier"),
        ("n", np.arange(COUNT) + 7, "an identifier"),
        ("kunde", [f"{n:04}" for n in WHOLE], "an identifier"),
        ("konto", 10**10 + np.arange(COUNT) ** 2, "an identifier"),
        ("kunde", draws().permutation(3 * COUNT)[:COUNT], "an identifier"),
        ("userid", WHOLE, "an identifier"),
        ("start date", WHOLE + 45_000, "dates"),
        ("when", WHOLE % 28 + 2024_01_01, "dates"),
        ("year", WHOLE % 3 + 2007, "dates"),
        ("cluster", WHOLE % 4, "category codes"),
        ("cost", np.full(COUNT, 3), "constant"),
        ("complained", np.arange(COUNT) % 100 == 0, "a rare flag"),
        ("extra", np.where(WHOLE < 10, WHOLE, np.nan), "mostly empty"),
    ],
)
def test_a_misleading_column_is_left_out_unless_included(name, values, reason):
    table = with_column(name, values)
    segments = kentron.segment(table, 2)
    assert [(left.name, left.reason) for left in segments.skipped] == [(name, reason)]
    assert f"Left out {name}: {reason} (--include)." in segments.decisions
    assert len(kentron.segment(table, 2, include=[name]).columns) == 3


@pytest.mark.parametrize(
    "name", ["paid", "Year_Birth", "number of calls", "phone calls", "year to date", "width"]
)
def test_a_measurement_with_a_suggestive_name_is_used(name):
    assert kentron.segment(with_column(name, WHOLE), 2).skipped == []


def test_a_count_is_used_if_there_is_nothing_else_but_a_constant_is_not():
    assert [c.name for c in kentron.segment({"n": range(20), "c": [1] * 20}, 2).columns] == ["n"]
    with pytest.raises(ValueError, match=r'no column to cluster on, among "c" \(constant\)'):
        kentron.segment({"c": [1, 1]}, 1)


def test_columns_are_named_in_any_case_and_with_commas():
    table = with_column("a, b", WHOLE)
    assert [c.name for c in kentron.segment(table, 2, columns=["Y,x"]).columns] == ["x", "y"]
    assert [c.name for c in kentron.segment(table, 2, exclude=["A, B"]).columns] == ["x", "y"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"exclude": ["incme"]}, '"incme", which is not a column. Did you mean "income"'),
        ({"columns": ["name"]}, '"name" holds text'),
        ({"exclude": ["income"]}, r'no column to cluster on, among "name" \(text\)'),
        ({"scale": "log"}, "scale must be auto, standard or none"),
    ],
)
def test_a_bad_choice_of_columns_is_explained(options, message):
    with pytest.raises(ValueError, match=message):
        kentron.segment({"name": ["a", "b"], "income": [1, 5]}, 1, **options)


def test_standard_scaling_fills_with_the_median_and_standardises():
    values = draws().lognormal(size=COUNT)
    values[:7] = np.nan
    segments = kentron.segment(with_column("spend", values), 3, scale="standard")
    filled = np.where(np.isnan(values), np.nanmedian(values), values)
    np.testing.assert_allclose(segments.matrix[:, 0], (filled - filled.mean()) / filled.std())
    assert segments.profile.missing.tolist() == [7, 0, 0]
    means = [np.nanmean(values[segments.labels == number]) for number in range(3)]
    np.testing.assert_allclose(segments.profile.means[:, 0], means)
    assert_exact(segments.clustering, segments.matrix)


def test_skewed_amounts_are_logged_in_a_way_that_ignores_their_unit():
    values = draws().lognormal(5, 2, size=COUNT) * (WHOLE > 9)
    euros, cents = (kentron.segment(with_column("spend", values * n), 3) for n in (1, 100))
    assert [rule.log_unit is not None for rule in euros.preparation.rules] == [True, False, False]
    np.testing.assert_allclose(euros.matrix, cents.matrix)
    assert euros.sizes.min() > COUNT / 10


def test_one_extreme_value_forms_no_segment():
    income = 50_000 + 500.0 * WHOLE
    income[5] = 6_666_666
    table = with_column("income", income)
    assert kentron.segment(table, 4, scale="standard").sizes.min() == 1
    segments = kentron.segment(table, 4)
    assert segments.sizes.min() > COUNT / 10
    assert segments.profile.overall[0] == pytest.approx(income.mean())


@pytest.mark.parametrize("stand_in", [-200, -1, 999])
def test_a_stand_in_for_missing_is_pointed_out(stand_in):
    table = with_column("level", np.where(np.arange(COUNT) % 20, WHOLE, stand_in))
    with pytest.warns(UserWarning, match=f"occurs 15 times.* pass --missing {stand_in}"):
        kentron.segment(table, 2)
    assert kentron.segment(table, 2, missing=[stand_in]).profile.missing[0] == 15


def test_a_large_table_is_prepared_alike_on_any_number_of_threads():
    table = {name: draws().lognormal(size=150_000) + at for at, name in enumerate("abcdefgh")}
    one, two = (kentron.segment(table, 1, n_threads=n) for n in (1, 2))
    np.testing.assert_array_equal(one.matrix, two.matrix)
    np.testing.assert_allclose(one.matrix.std(axis=0), 1)


def test_k_is_chosen_and_segments_run_from_the_largest():
    group = np.repeat([0, 1, 2], [50, 150, 100])
    rng = draws()
    table = {"a": rng.normal(group * 9), "b": rng.normal((group == 1) * 9)}
    segments = kentron.segment(table)
    assert segments.labels.tolist() == np.array([2, 0, 1])[group].tolist()
    assert "3 segments, the best of k = 2 to 10. Runners-up: " in repr(segments)
    assert "weak" not in repr(segments)
    assert "The structure is weak" in repr(kentron.segment(with_column("z", WHOLE), range(2, 6)))


def test_traits_are_in_the_files_own_units():
    table = {
        "price": ["$1,000.00"] * 30 + ["$4,000.00"] * 10,
        "share": ["2.5%"] * 30 + ["0.5%"] * 10,
        "member": [0] * 30 + [1] * 10,
    }
    assert [trait.phrase for trait in kentron.segment(table, 2).traits[1]] == [
        "price $4,000, against $1,750 overall",
        "share 0.5%, against 2% overall",
        "member in 100% of rows, against 25% overall",
    ]


def test_a_skewed_column_is_described_by_its_median():
    segments = kentron.segment({"spend": (values := draws().lognormal(9, 1.5, size=COUNT))}, 2)
    own, overall = np.median(values[segments.labels == 0]), np.median(values)
    assert (
        segments.traits[0][0].phrase == f"median spend {own:,.0f}, against {overall:,.0f} overall"
    )


@pytest.mark.parametrize(
    ("name", "lowest", "reasons"),
    [
        ("joined", 45_000, ["dates"]),
        ("created_at", 1_700_000_000, ["dates"]),
        ("joined", 45, []),
        ("registered voters", 45_000, []),
        ("郵便番号", 1_000_000, ["an identifier"]),
        ("Kundennummer", 1000, ["an identifier"]),
    ],
)
def test_names_give_away_counted_days_and_foreign_codes(name, lowest, reasons):
    table = {"x": [1.5, 2, 8, 9], name: [lowest + step for step in (7, 0, 30, 12)]}
    assert [left.reason for left in kentron.segment(table, 2).skipped] == reasons
