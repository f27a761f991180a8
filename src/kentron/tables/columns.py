"""Chooses the columns to cluster on."""

import difflib
import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from kentron.kernels.arrays import Doubles
from kentron.tables.errors import InputError, listing, quoted
from kentron.tables.sample import sorted_sample
from kentron.tables.table import Column, Table, name_key

RARE = 0.03  # of the rows; standardised, rarer values lie so far out that they become a segment
MOSTLY_EMPTY = 0.6
FEWEST_TO_JUDGE = 10  # rows, below which a run or a lack of repeats may be chance
JUDGED_ROWS = 1000
MOST_CATEGORIES = 30
FEWEST_IN_VECTOR = 32
VECTOR_SPREAD = 10  # how many times a typical column's spread the widest may have

# The last word of a column's name often says what its numbers are.
IDENTIFIERS = {"id", "uid", "key", "code", "zip", "zipcode", "postcode", "phone", "sku", "fips"}
SERIALS = {"no", "nr", "num", "number", "#", "idx", "row", "rownames"}
DATES = {"date", "datetime", "timestamp", "datum", "fecha"}
CATEGORIES = {"category", "channel", "class", "cluster", "group", "label", "region", "segment"}
CATEGORIES |= {"species", "target", "type"}
_WORDS = re.compile(r"#|[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_OWNED_ID = re.compile(r"(?:cust|customer|client|user|member|account|order|item|product|row)id")

IDENTIFIER, CONSTANT = "an identifier", "constant"


class Skipped(NamedTuple):
    """A column that was left out. `is_numeric` says whether --include would bring it back."""

    name: str
    label: str
    reason: str
    is_numeric: bool


def choose_columns(
    table: Table, only: Sequence[str], include: Sequence[str], exclude: Sequence[str]
) -> tuple[list[Column], list[Skipped]]:
    excluded = set(find_columns(table, exclude, "--exclude"))
    forced = {*find_columns(table, only, "--columns"), *find_columns(table, include, "--include")}
    has_vector = any(column.vector for column in table.columns if column not in excluded)
    reasons: dict[Column, str] = {}
    for column in table.columns:
        if column in excluded:
            reasons[column] = "excluded"
        elif column in forced:
            _require_numbers(table, column)
        elif only:
            reasons[column] = "not among --columns"
        elif column.kind != "numbers":
            reasons[column] = column.kind
        elif has_vector and not column.vector:
            reasons[column] = "beside an embedding"

    judged = [c for c in table.columns if c not in reasons and c not in forced and not c.vector]
    if table.array is None:
        reasons |= _unfit(judged, alone=not forced)
    used = [column for column in table.columns if column not in reasons]
    skipped = _skipped(table, reasons)
    if not used:
        found = listing([f"{quoted(left.label)} ({left.reason})" for left in skipped], most=4)
        raise InputError(
            f"{table.source}: no column to cluster on, among {found}. If it has measurements, "
            "name them with --columns, or check --delimiter and --skip."
        )
    require_readable(used)
    return used, skipped


def require_readable(columns: Sequence[Column]) -> None:
    for column in columns:
        if column.fault:
            raise InputError(column.fault)


def find_columns(table: Table, names: Sequence[str], flag: str) -> list[Column]:
    """Each name may be several, with commas between. An embedding's name means all of it."""
    if not names:
        return []
    known: dict[str, list[Column]] = {}
    for column in table.columns:
        for key in {name_key(name) for name in (column.name, column.label, column.vector) if name}:
            known.setdefault(key, []).append(column)
    found = []
    for given in [names] if isinstance(names, str) else map(str, names):
        for name in [given] if name_key(given) in known else filter(None, given.split(",")):
            if name_key(name) not in known:
                close = difflib.get_close_matches(name_key(name), known, n=1)
                choices = [known[key][0] for key in close] or table.columns
                cure = listing([quoted(column.label) for column in choices], "or")
                raise InputError(
                    f"{table.source}: {flag} names {quoted(name)}, which is not a column. "
                    f"Did you mean {cure}?"
                )
            found += known[name_key(name)]
    return found


def form_a_vector(columns: Sequence[Column]) -> bool:
    """Whether they are an embedding or pixels: many numbered columns of a similar spread."""
    if all(column.vector for column in columns):
        return True
    stems = {re.sub(r"\d+", "0", column.name) for column in columns}
    if len(columns) < FEWEST_IN_VECTOR or len(stems) > 1:
        return False
    spreads = [sorted_sample(column, 2000).std() for column in columns]
    return bool(max(spreads) <= VECTOR_SPREAD * np.median(spreads))


def _require_numbers(table: Table, column: Column) -> None:
    if column.kind != "numbers":
        holds = "is empty" if column.kind == "empty" else f"holds {column.kind}, not numbers"
        cause = column.doubt or f"{quoted(column.label)} {holds}. Leave it out."
        raise InputError(f"{table.source}: {cause}")


def _skipped(table: Table, reasons: dict[Column, str]) -> list[Skipped]:
    found = (
        Skipped(c.vector or c.name, c.vector or c.label, reasons[c], c.kind == "numbers")
        for c in table.columns
        if c in reasons
    )
    return list(dict.fromkeys(found))


def _unfit(columns: list[Column], alone: bool) -> dict[Column, str]:
    """The numeric columns that would mislead, and why. Suspects stay if nothing else would."""
    unfit, suspects = {}, {}
    for column in columns:
        sample = sorted_sample(column)
        if not len(sample):  # it has only bad cells, which will be reported
            continue
        if reason := _not_a_measurement(column, sample):
            unfit[column] = reason
        elif not column.fault and (reason := _suspicion(column, sample)):
            suspects[column] = reason
    rest = [column for column in columns if column not in unfit]
    if rest and form_a_vector(rest):  # an image's corner is as much a pixel as its middle
        return unfit | {c: reason for c, reason in suspects.items() if reason == IDENTIFIER}
    if alone and len(suspects) == len(rest):
        return unfit | {c: reason for c, reason in suspects.items() if reason == CONSTANT}
    return unfit | suspects


def _not_a_measurement(column: Column, sample: Doubles) -> str | None:
    words = [word.lower() for word in _WORDS.findall(column.name)] or [""]
    if words[-1] in DATES and "to" not in words:  # but not "year to date"
        return "dates"
    if column.unit or not _are_whole(sample):
        return None
    if column.padded or _is_named_identifier(column, sample, words):
        return IDENTIFIER
    if _are_dates(sample, words[0], name_key(column.name)):
        return "dates"
    if words[-1] in CATEGORIES and np.ptp(sample) < MOST_CATEGORIES:
        return "category codes"
    return None


def _are_whole(sample: Doubles) -> bool:
    return bool((sample == np.rint(sample)).all())


def _is_named_identifier(column: Column, sample: Doubles, words: list[str]) -> bool:
    if words[-1] in IDENTIFIERS or words[0] == "id" or _OWNED_ID.fullmatch(words[-1]):
        return True
    start = column.values[:JUDGED_ROWS]
    if words[-1] in SERIALS or words == ["index"]:
        return bool(len(np.unique(start)) == len(start) or sample[0] >= 1000)
    is_unnamed = not column.named or column.name.startswith("Unnamed: ")
    return is_unnamed and column.at == 0 and np.array_equal(start, range(max(len(start), 3)))


def _looks_like_identifier(column: Column) -> bool:
    """It counts up, or has no repeats though they are to be expected, or has long numbers."""
    start = column.values[:JUDGED_ROWS]
    if len(np.unique(start)) < max(len(start), FEWEST_TO_JUDGE) or not _are_whole(start):
        return False
    if (np.diff(start) == 1).all():
        return True
    expected_repeats = len(start) ** 2 / (2 * np.ptp(start))
    lengths = {len(f"{value:.0f}") for value in (start.min(), start.max())}
    is_long = len(start) >= 3 * FEWEST_TO_JUDGE and len(lengths) == 1 and start.min() >= 1e8
    return bool(is_long or (column.at == 0 and expected_repeats > 10))


def _are_dates(sample: Doubles, first_word: str, name: str) -> bool:
    low, high = sample[0], sample[-1]
    if name in ("year", "yr") and low >= 1800 and high < 2200:
        return True
    if first_word in (*DATES, "dt") and low > 10_000:  # a spreadsheet's count of days, or seconds
        return True
    day, month = sample % 100, sample // 100 % 100
    calendar = (day >= 1) & (day <= 31) & (month >= 1) & (month <= 12)
    return bool(low > 1900_00_00 and high < 2100_00_00 and calendar.all())


def _suspicion(column: Column, sample: Doubles) -> str | None:
    values = column.values
    if len(values) > 1 and sample[0] == sample[-1] and np.nanmin(values) == np.nanmax(values):
        return CONSTANT
    if not column.unit and _looks_like_identifier(column):
        return IDENTIFIER
    if np.count_nonzero(np.isnan(values)) > MOSTLY_EMPTY * len(values):
        return "mostly empty"
    usual = sample[len(sample) // 2]
    if np.mean(sample != usual) < RARE:
        is_flag = np.isin(sample, (0, 1)).all()
        return "a rare flag" if is_flag else "nearly constant"
    return None
