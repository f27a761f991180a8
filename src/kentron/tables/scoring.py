"""Gives the rows of a later table their segments."""

import math
import warnings
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from kentron.clustering import Clustering
from kentron.kernels.arrays import Ints
from kentron.model_file import read_model
from kentron.tables.choosing import require_readable
from kentron.tables.errors import InputError, about, listing, quoted
from kentron.tables.preparation import Preparation, Rule
from kentron.tables.read.source import read_table
from kentron.tables.sample import sorted_sample
from kentron.tables.settings import Reading
from kentron.tables.table import Column, Table, name_key
from kentron.tables.traits import amount
from kentron.views.text import counted

DRIFT_SAMPLE_ROWS = 5000
SHIFT = 0.5  # standard deviations by which a mean may move, beyond what chance explains
CHANCE = 5  # standard errors
STRETCH = 4  # how many times wider or narrower a column may become
FEWEST_FOR_SPREAD = 20
MOST_DRIFTS = 5


class Scored(NamedTuple):
    table: Table
    labels: Ints
    notes: list[str]


def load_model(path: Path) -> tuple[Clustering, Preparation | None]:
    """A model from `Clustering.save` has no preparation."""
    try:
        clustering, stored = read_model(path)
    except ValueError as error:
        raise InputError(str(error)) from None
    if stored is None:
        return clustering, None
    with about(str(path)):
        return clustering, Preparation.from_json(stored, clustering.centers.shape[1])


def score(
    clustering: Clustering, preparation: Preparation | None, source: Any, reading: Reading
) -> Scored:
    """Warns of each column that no longer looks as it did in the fit."""
    missing = (*reading.missing, *(preparation.missing if preparation else ()))
    table = read_table(source, replace(reading, missing=missing))
    names = [rule.name for rule in preparation.rules] if preparation else clustering.columns
    columns = _matched(table, names, clustering.centers.shape[1])
    require_readable(columns)

    notes = list(table.notes)
    gaps = 0 if table.array is not None else sum(int(np.isnan(c.values).sum()) for c in columns)
    if preparation is None:
        if gaps:
            raise InputError(
                f"{table.source}: {counted(gaps, 'missing cell')}, and the model has no medians "
                "to fill them with. Fill them in, or save the model with kentron fit --model."
            )
        preparation = Preparation(tuple(Rule(c.name, 0) for c in columns), standardised=False)
    else:
        _warn_of_drift(preparation, columns)
    if gaps:
        notes.append(f"Filled {counted(gaps, 'missing cell')} with the medians of the fit.")
    with about(table.source):
        labels = clustering.predict(preparation.matrix(table, columns, None))
    return Scored(table, labels, notes)


def _matched(table: Table, names: list[str] | tuple[str, ...] | None, width: int) -> list[Column]:
    """By name, or in order when the model is of an unnamed array."""
    if names is None or list(names) == [str(at) for at in range(width)]:
        columns = [column for column in table.columns if column.kind == "numbers"]
        by_name = names is not None and {c.name for c in columns if c.named} >= set(names)
        if not by_name:
            if len(columns) == width:
                return columns
            raise InputError(
                f"{table.source}: {counted(len(columns), 'numeric column')}, but the model was "
                f"fitted to {width:,}. Give it the same columns, in the same order."
            )
    assert names is not None
    known = {name_key(column.name): column for column in table.columns}
    if absent := [quoted(name) for name in names if name_key(name) not in known]:
        raise InputError(
            f"{table.source}: it lacks {listing(absent)}, which the model needs. "
            f"Add or rename the column{'s' * (len(absent) > 1)}."
        )
    return [_numeric(table, known[name_key(name)]) for name in names]


def _numeric(table: Table, column: Column) -> Column:
    if column.kind == "empty":
        return replace(column, values=np.full(table.n_rows, np.nan))
    if column.kind != "numbers":
        cause = column.doubt or f"{quoted(column.label)} holds {column.kind}."
        raise InputError(f"{table.source}: the model needs numbers, but {cause}")
    return column


def _warn_of_drift(preparation: Preparation, columns: list[Column]) -> None:
    pairs = zip(preparation.rules, columns, strict=True)
    with np.errstate(all="ignore"):
        drifts = [drift for rule, column in pairs if (drift := _drift(rule, column))]
    if len(drifts) > MOST_DRIFTS:
        drifts[MOST_DRIFTS:] = [f"{counted(len(drifts) - MOST_DRIFTS, 'more column')} drifted."]
    for message in drifts:
        warnings.warn(message, stacklevel=4)


def _drift(rule: Rule, column: Column) -> str | None:
    sample, name = sorted_sample(column, DRIFT_SAMPLE_ROWS), quoted(column.label)
    if not len(sample):
        return f"{name} is empty, so every row gets the median of the fit."
    if not rule.deviation:
        return None
    shaped = rule.shaped(sample)
    shift = abs(shaped.mean() - rule.mean) / rule.deviation
    stretch = shaped.std() / rule.deviation
    # A flag or a count can be the same in every row of a small file.
    varied = len(np.unique(sample)) >= FEWEST_FOR_SPREAD
    capped = np.mean(shaped != rule.logged(sample)) > 0.5
    moved = shift > SHIFT + CHANCE / math.sqrt(len(sample))
    if not (moved or capped or (varied and not 1 / STRETCH < stretch < STRETCH)):
        return None
    median = float(np.median(sample))
    now, then = (
        amount(value, column, abs(median - rule.median)) for value in (median, rule.median)
    )
    change = f"its median is {now}, against {then} in the fit"
    if not (moved or capped) or now == then:
        change += f", and its spread is {stretch:.2g} times as wide"
    return f"{name} has drifted: {change}. Check its units, or fit again."
