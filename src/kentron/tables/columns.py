"""Recognises the columns whose numbers are not measurements, and those that form a vector."""

import re
from collections.abc import Sequence

import numpy as np

from kentron.kernels.arrays import Doubles
from kentron.tables.sample import sorted_sample
from kentron.tables.table import Column, name_key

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
EVENTS = {"joined", "created", "updated", "modified", "registered", "signup", "dob", "birthday"}
CATEGORIES = {"category", "channel", "class", "cluster", "group", "label", "region", "segment"}
CATEGORIES |= {"species", "target", "type"}
VERSIONS = {"version", "firmware"}
_WORDS = re.compile(r"#|[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_OWNED_ID = re.compile(r"(?:cust|customer|client|user|member|account|order|item|product|row)id")
_JOINED_ID = re.compile(r"(?:番号|コード|nummer|\bplz)$")  # in languages that join their words

IDENTIFIER, CONSTANT = "an identifier", "constant"


def form_a_vector(columns: Sequence[Column]) -> bool:
    """Whether they are an embedding or pixels: many numbered columns of a similar spread."""
    if all(column.vector for column in columns):
        return True
    stems = {re.sub(r"\d+", "0", column.name) for column in columns}
    if len(columns) < FEWEST_IN_VECTOR or len(stems) > 1:
        return False
    spreads = [sorted_sample(column, 2000).std() for column in columns]
    return bool(max(spreads) <= VECTOR_SPREAD * np.median(spreads))


def unfit_columns(columns: list[Column], alone: bool) -> dict[Column, str]:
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
    words = _words_of(column)
    if words[-1] in VERSIONS:
        return "category codes"
    if column.dated or (words[-1] in DATES and "to" not in words):  # but not "year to date"
        return "dates"
    if column.unit or not are_whole(sample):
        return None
    if column.padded or _is_named_identifier(column, sample, words):
        return IDENTIFIER
    if _are_dates(sample, words, name_key(column.name)):
        return "dates"
    if words[-1] in CATEGORIES and np.ptp(sample) < MOST_CATEGORIES:
        return "category codes"
    return None


def has_identifier_name(column: Column) -> bool:
    words = _words_of(column)
    if _JOINED_ID.search(name_key(column.name)):
        return True
    return words[-1] in IDENTIFIERS or words[0] == "id" or bool(_OWNED_ID.fullmatch(words[-1]))


def _words_of(column: Column) -> list[str]:
    return [word.lower() for word in _WORDS.findall(column.name)] or [""]


def are_whole(sample: Doubles) -> bool:
    return bool((sample == np.rint(sample)).all())


def _is_named_identifier(column: Column, sample: Doubles, words: list[str]) -> bool:
    if has_identifier_name(column):
        return True
    start = column.values[:JUDGED_ROWS]
    if words[-1] in SERIALS or words == ["index"]:
        return bool(len(np.unique(start)) == len(start) or sample[0] >= 1000)
    is_unnamed = not column.named or column.name.startswith("Unnamed: ")
    return is_unnamed and column.at == 0 and np.array_equal(start, range(max(len(start), 3)))


def _looks_like_identifier(column: Column) -> bool:
    """It counts up, or has no repeats though they are to be expected, or has long numbers."""
    start = column.values[:JUDGED_ROWS]
    if len(np.unique(start)) < max(len(start), FEWEST_TO_JUDGE) or not are_whole(start):
        return False
    if (np.diff(start) == 1).all():
        return True
    expected_repeats = len(start) ** 2 / (2 * np.ptp(start))
    lengths = {len(f"{value:.0f}") for value in (start.min(), start.max())}
    is_long = len(start) >= 3 * FEWEST_TO_JUDGE and len(lengths) == 1 and start.min() >= 1e8
    return bool(is_long or (column.at == 0 and expected_repeats > 10))


def _are_dates(sample: Doubles, words: list[str], name: str) -> bool:
    low, high = sample[0], sample[-1]
    if name in ("year", "yr") and low >= 1800 and high < 2200:
        return True
    is_event = words[0] in EVENTS and words[1:] in ([], ["at"], ["on"])
    # A spreadsheet's count of days, or seconds.
    if (words[0] in (*DATES, "dt") or is_event) and low > 10_000:
        return True
    if low > 1900_00 and high < 2100_00:  # a year and a month
        return bool(np.isin(sample % 100, range(1, 13)).all())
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
