"""Decides how to prepare each column, and words each decision."""

import re
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from kentron.kernels.arrays import Doubles
from kentron.tables.columns import are_whole, form_a_vector
from kentron.tables.errors import InputError, listing
from kentron.tables.preparation import Preparation, Rule, in_threads, pieces_of
from kentron.tables.sample import SAMPLE_ROWS, sorted_sample
from kentron.tables.settings import Scale
from kentron.tables.table import Column, Table
from kentron.views.text import counted

SKEWED = 1.0  # the textbook's "highly skewed", here of all but the outermost values
FEWEST_AMOUNTS = 15  # different values; fewer make a rating or a small count
FEWEST_TO_CAP = 30  # rows
CODES = range(3, 11)  # different values in an unnamed column that may be a class
TAIL = 0.01  # of the rows at each end, outside the bulk
VECTOR_SAMPLE_ROWS = 2000


class Plan(NamedTuple):
    preparation: Preparation
    decisions: list[str]
    warnings: list[str]


class _Finding(NamedTuple):
    label: str
    rule: Rule
    missing: int = 0
    capped: int = 0
    stand_in: tuple[float, int] | None = None
    is_coded: bool = False


def plan(
    table: Table,
    columns: list[Column],
    scale: Scale,
    missing: tuple[str, ...],
    n_threads: int | None,
) -> Plan:
    is_vector = scale != "standard" and (table.array is not None or form_a_vector(columns))
    untouched = is_vector and table.is_whole_array(columns)

    def examine(column: Column) -> _Finding:
        if table.array is not None and not untouched:
            _require_some_numbers(table, column)
        if is_vector:
            return _examine_coordinate(column, untouched)
        return _examine(column, reshape=scale == "auto")

    findings = in_threads(examine, columns, table.n_rows * len(columns), n_threads)
    standardised = scale != "none" and not is_vector
    preparation = Preparation(tuple(found.rule for found in findings), standardised, missing)
    decisions = _decisions(findings)
    if standardised:
        decisions.append("Standardised the columns, so that each counts equally (--scale none).")
    elif scale == "auto":
        what = "an array" if table.array is not None else "the parts of one vector"
        decisions.append(f"Did not scale the columns, since they are {what} (--scale standard).")
    return Plan(preparation, decisions, _stand_in_warnings(findings))


def _require_some_numbers(table: Table, column: Column) -> None:
    if np.isinf(column.values).any() or np.isnan(column.values).all():
        raise InputError(
            f"{table.source}: {column.label} has an infinity, or nothing but NaN. "
            f"Correct it, or pass --exclude {column.name}."
        )


def _examine_coordinate(column: Column, untouched: bool) -> _Finding:
    """Its figures serve only to notice drift, so a few rows are enough."""
    sample = sorted_sample(column, VECTOR_SAMPLE_ROWS)
    with np.errstate(all="ignore"):  # an array's values are checked by the fit
        figures = [np.median(sample), sample.mean(), sample.std()] if len(sample) else [0] * 3
    median, mean, deviation = np.nan_to_num(figures).tolist()
    missing = 0 if untouched else int(np.isnan(column.values).sum())
    return _Finding(
        column.label, Rule(column.name, median, mean=mean, deviation=deviation), missing
    )


def _examine(column: Column, reshape: bool) -> _Finding:
    values, sample = column.values, sorted_sample(column, SAMPLE_ROWS)
    distinct = int(np.count_nonzero(np.diff(sample))) + 1
    rule, capped = Rule(column.name, float(np.median(sample))), 0
    if reshape and distinct >= FEWEST_AMOUNTS:
        rule = _with_caps(replace(rule, log_unit=_log_unit(sample)), sample, values)
    figures = []
    for piece in pieces_of(values):
        shaped = rule.shaped(piece)
        for cap in {rule.low, rule.high} - {None}:
            capped += int(np.count_nonzero(shaped == cap))
        figures.append((len(piece) / len(values), shaped.mean(), shaped.var()))
    shares, means, variances = np.transpose(figures)
    mean = float((shares * means).sum())
    variance = float((shares * (variances + (means - mean) ** 2)).sum())
    rule = replace(rule, mean=mean, deviation=variance**0.5)
    return _Finding(
        label=column.label,
        rule=rule,
        missing=int(np.count_nonzero(np.isnan(values))),
        capped=capped,
        stand_in=_stand_in(sample, values) if distinct > 5 else None,
        is_coded=are_whole(sample) and not column.named and distinct in CODES and len(sample) > 50,
    )


def _bulk(sample: Doubles) -> tuple[float, float]:
    outer = max(int(len(sample) * TAIL), min(len(sample) // FEWEST_TO_CAP, 3), 1)
    return float(sample[outer]), float(sample[-1 - outer])


def _skewness(sample: Doubles) -> float:
    low, high = _bulk(sample)
    offsets = (np.clip(sample, low, high) - low) / (high - low or 1)
    offsets -= offsets.mean()
    squares = offsets * offsets
    return float((squares * offsets).mean() / (squares.mean() ** 1.5 or 1))


def _log_unit(sample: Doubles) -> float | None:
    """A small amount in the column's own units, so that cents and euros give the same result."""
    skewness = _skewness(sample)
    if skewness <= SKEWED or _bulk(sample)[0] < 0:
        return None
    positive = sample[sample > 0]
    unit = float(positive[len(positive) // 20])
    logged = Rule("", 0, unit).logged(sample)
    return unit if abs(_skewness(logged)) < skewness else None


def _with_caps(rule: Rule, sample: Doubles, values: Doubles) -> Rule:
    """Caps an end at which some value lies beyond the bulk by more than the bulk's width.

    In a normal column that is 7 standard deviations out, and the cap is at 4.7.
    """
    low, high = _bulk(rule.logged(sample))
    width = high - low
    if len(sample) < FEWEST_TO_CAP or not width:
        return rule
    least, greatest = rule.logged(np.array([np.fmin.reduce(values), np.fmax.reduce(values)]))
    return replace(
        rule,
        low=low - width / 2 if least < low - width else None,
        high=high + width / 2 if greatest > high + width else None,
    )


def _stand_in(sample: Doubles, values: Doubles) -> tuple[float, int] | None:
    """A round number that repeats at one end, well apart from the rest, and how often."""
    for value in float(sample[0]), float(sample[-1]):
        rest = sample[sample != value]
        nines = re.fullmatch(r"-?9{2,}(\.9+)?", f"{value:.15g}")
        if not (nines or (value < 0 and value % 1 == 0)) or len(rest) > len(sample) - 2:
            continue
        gap = min(abs(rest[0] - value), abs(rest[-1] - value))
        middle_half = rest[3 * len(rest) // 4] - rest[len(rest) // 4]
        only_negative = value < 0 <= rest[0] and len(rest) < 0.99 * len(sample)
        if gap > max(2 * middle_half, 3) or only_negative:
            return value, int(np.count_nonzero(values == value))
    return None


def _decisions(findings: list[_Finding]) -> list[str]:
    decisions = []
    if gaps := {found.label: found.missing for found in findings if found.missing}:
        cells = counted(sum(gaps.values()), "missing cell")
        decisions.append(f"Filled {cells} with the median, in {_tally(gaps)} (--exclude).")
    if logged := [found.label for found in findings if found.rule.log_unit is not None]:
        decisions.append(
            f"Took logarithms of heavily skewed amounts: {listing(logged)} (--scale standard)."
        )
    if caps := {found.label: found.capped for found in findings if found.capped}:
        values = counted(sum(caps.values()), "extreme value")
        decisions.append(
            f"Capped {values}, so that they form no segment, in {_tally(caps)} (--scale standard)."
        )
    if coded := [found.label for found in findings if found.is_coded]:
        decisions.append(
            f"Used {listing(coded)}, though so few whole numbers may be category codes (--exclude)."
        )
    return decisions


def _tally(counts: dict[str, int]) -> str:
    if len(counts) == 1:
        return next(iter(counts))
    ranked = sorted(counts, key=lambda label: -counts[label])
    return listing([f"{label} ({counts[label]:,})" for label in ranked], most=5)


def _stand_in_warnings(findings: list[_Finding]) -> list[str]:
    places: dict[float, dict[str, int]] = {}
    for found in findings:
        if found.stand_in:
            value, count = found.stand_in
            places.setdefault(value, {})[found.label] = count
    return [
        f"{value:.15g} looks like a stand-in for a missing value: it occurs "
        f"{counted(sum(counts.values()), 'time')}, apart from the other values, in "
        f"{_tally(counts)}. It was read as a number. If it means missing, pass "
        f"--missing {_unmistakable(value)}."
        for value, counts in places.items()
    ]


def _unmistakable(value: float) -> str:
    """Beside decimal commas, 99.999 would be read as a whole number."""
    return re.sub(r"\.\d{3}$", r"\g<0>0", f"{value:.15g}")
