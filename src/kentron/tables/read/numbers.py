"""Reads a column of text as numbers, in one format for all its cells."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import polars as pl
from numpy.typing import NDArray

from kentron.kernels.arrays import Doubles
from kentron.tables.read.spelling import (
    CURRENCY,
    DIGITS,
    DOTTED_DATES,
    MISSING,
    NUMBER,
    PLAIN_SIGNS,
    RESPELLINGS,
    SHORT_DATE,
)
from kentron.tables.settings import DecimalMark

DOMINANT = 0.9  # the share of the telling cells that settles the decimal mark of a whole file


@dataclass(frozen=True)
class Numbers:
    """`values` has NaN for both the missing cells and the `bad` ones."""

    values: Doubles
    bad: NDArray[np.bool_]
    unit: str = ""


@dataclass(frozen=True)
class Evidence:
    """The cells that are numbers only with a decimal point, or only with a decimal comma.

    `unclear` is a cell such as 1,234, which is a different number with each.
    """

    point: int
    comma: int
    unclear: str | None

    def mark(self, share: float = 0.5) -> DecimalMark | None:
        needed = (self.point + self.comma) * share
        return "." if self.point > needed else "," if self.comma > needed else None


def filled_cells(text: pl.Series, missing: Sequence[str]) -> pl.Series:
    """The cells with plain signs and no outer spaces, and null for each that means "missing"."""
    plain = text.str.normalize("NFKC").str.replace_many(PLAIN_SIGNS).str.strip_chars()
    is_named = plain.is_in(list(missing))
    for pattern, spelling in RESPELLINGS.items():
        plain = plain.str.replace(pattern, spelling.replace("\\", "$"))
    return plain.set(plain.str.contains(MISSING) | is_named, None)


def digits_of(cells: pl.Series) -> pl.Series:
    """The digits and separators of the cells that look like numbers."""
    cells = cells.filter(~cells.str.contains(SHORT_DATE))
    digits = cells.str.extract_groups(NUMBER).struct.field("digits")
    return digits.filter(digits.str.contains("|".join(DIGITS.values())))


def evidence_in(digits: pl.Series) -> Evidence:
    marked = digits.filter(digits.str.contains("[.,]"))
    point, comma = marked.str.contains(DIGITS["."]), marked.str.contains(DIGITS[","])
    unclear = marked.filter(point & comma)
    return Evidence(
        int((point & ~comma).sum()),
        int((comma & ~point).sum()),
        unclear[0] if len(unclear) else None,
    )


def is_padded[Text: (pl.Series, pl.Expr)](text: Text) -> Text:
    """Whether a whole number has a leading zero, or the plus of a telephone number."""
    return text.str.contains(r"^(?:0[0-9][0-9 ']*|\+[0-9]{10,})$")


def are_dotted_dates(text: pl.Series) -> bool:
    start = [cell.strip() for cell in text.head(100).to_list() if cell][:10]
    for pattern, sign in DOTTED_DATES.items():
        if any(map(re.compile(pattern).match, start)):  # which spares a wide table the rest
            cells = text.str.strip_chars()
            cells = cells.filter(cells.str.contains("^[-+]?[0-9]"))
            if cells.str.contains(pattern).all() and cells.str.contains(sign).any():
                return True
    return False


def may_group_by_points(head: pl.DataFrame) -> bool:
    """Whether a column mixes 1.234 with 987, as fixed decimals would not."""
    text = pl.col(pl.String)
    pointed = text.str.contains(r"^[^0-9.]*[1-9][0-9]{0,2}\.[0-9]{3}[^0-9]*$").sum() > 2
    whole = text.str.contains(r"^[^0-9.]*[1-9][0-9]{2}[^0-9]*$").any()
    return any(verdict.item() for verdict in head.select(pointed & whole))


def plain_numbers[Text: (pl.Series, pl.Expr)](text: Text, decimal: DecimalMark) -> Text:
    """Null where a cell is more than a sign, digits, the decimal mark and an exponent."""
    if decimal == ",":
        text = text.str.replace(".", "?", literal=True).str.replace(",", ".", literal=True)
    return text.cast(pl.Float64, strict=False)


@lru_cache
def named_numbers(marks: tuple[str, ...], decimal: DecimalMark) -> list[float]:
    """The bare numbers among the marks, each read with `decimal` unless only the other will do."""
    cells = filled_cells(pl.Series(marks, dtype=pl.String), ()).drop_nulls()
    own, other = (_parts(cells, mark) for mark in (decimal, "," if decimal == "." else "."))
    values = plain_numbers(cells, decimal).fill_null(own["value"]).fill_null(other["value"])
    return values.filter(own["unit"].fill_null("") == "").drop_nulls().to_list()


def read_numbers(text: pl.Series, decimal: DecimalMark, missing: Sequence[str]) -> Numbers:
    """Only the cells that are not plain numbers take the slow way."""
    quick = plain_numbers(text, decimal)
    values = quick.to_numpy(writable=True)
    bad = np.zeros(len(text), bool)
    others = (quick.is_null() & text.is_not_null()).arg_true()
    cells = filled_cells(text.gather(others), missing)
    places = others.filter(cells.is_not_null()).to_numpy()
    if not len(places):
        return Numbers(values, bad)

    parts = _parts(cells.drop_nulls(), decimal)
    n_bare = np.count_nonzero(~np.isnan(values))
    unit = _column_unit(parts.drop_nulls("value")["unit"], int(n_bare))
    # $5 and 5 are the same amount, but 5% and 5, or 5k and 5, may not be.
    allowed = [unit, ""] if re.fullmatch(CURRENCY, unit) else [unit]
    if "" not in allowed:
        bad = np.abs(values) > 0
    fits = pl.col("unit").is_in(allowed) | (pl.col("value") == 0)
    values[places] = parts.select(pl.when(fits).then("value")).to_series().to_numpy()
    bad[places] = np.isnan(values[places])
    values[bad] = np.nan
    return Numbers(values, bad, unit)


def _column_unit(units: pl.Series, n_bare: int) -> str:
    """The commonest unit, if it is a currency or if most cells have it."""
    written = units.filter(units != "")
    if written.is_empty():
        return ""
    unit = str(written.mode().min())
    usual = 2 * (written == unit).sum() > len(units) + n_bare
    return unit if usual or re.fullmatch(CURRENCY, unit) else ""


def _parts(cells: pl.Series, decimal: DecimalMark) -> pl.DataFrame:
    """The value and the unit of each cell. The value is null if it is not a number."""
    digits = pl.col("digits")
    bare = digits.str.replace_all(f"[^0-9{decimal}]", "").str.replace(",", ".", literal=True)
    size = (bare + pl.col("exponent")).cast(pl.Float64, strict=False)
    bracketed = (pl.col("open") == "(") | (pl.col("inner") == "(")
    negative = bracketed | pl.any_horizontal(pl.col("sign", "inner", "minus") == "-")
    valid = digits.str.contains(DIGITS[decimal]) & (bracketed == (pl.col("close") == ")"))
    return (
        cells.str.extract_groups(NUMBER)
        .struct.unnest()
        .select(
            value=pl.when(valid).then(pl.when(negative).then(-size).otherwise(size)),
            unit=pl.col("currency") + pl.col("unit"),
        )
    )
