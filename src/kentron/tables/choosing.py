"""Chooses the columns to cluster on."""

import difflib
from collections.abc import Sequence
from typing import NamedTuple

from kentron.tables.columns import IDENTIFIER, has_identifier_name, unfit_columns
from kentron.tables.errors import InputError, listing, quoted
from kentron.tables.table import Column, Table, name_key


class Skipped(NamedTuple):
    """A column that was left out. `is_numeric` says whether --include would bring it back."""

    name: str
    label: str
    reason: str
    is_numeric: bool


def choose_columns(
    table: Table, only: Sequence[str], include: Sequence[str], exclude: Sequence[str]
) -> tuple[list[Column], list[Skipped]]:
    excluded = set(_find_columns(table, exclude, "--exclude"))
    forced = {*_find_columns(table, only, "--columns"), *_find_columns(table, include, "--include")}
    has_vector = any(column.vector for column in table.columns if column not in excluded)
    reasons: dict[Column, str] = {}
    for column in table.columns:
        if column in excluded:
            reasons[column] = "excluded"
        elif column in forced:
            _require_numbers(table, column)
        elif only:
            reasons[column] = "not among --columns"
        elif column.kind == "text" and has_identifier_name(column):
            reasons[column] = IDENTIFIER
        elif column.kind != "numbers":
            reasons[column] = column.kind
        elif has_vector and not column.vector:
            reasons[column] = "beside an embedding"

    judged = [c for c in table.columns if c not in reasons and c not in forced and not c.vector]
    if table.array is None:
        reasons |= unfit_columns(judged, alone=not forced)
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


def _find_columns(table: Table, names: Sequence[str], flag: str) -> list[Column]:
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
