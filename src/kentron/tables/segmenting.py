"""`segment`: from a user's table to Segments."""

from __future__ import annotations

import warnings
from collections.abc import Iterable, Sequence
from dataclasses import fields, replace
from typing import TYPE_CHECKING, Any, get_args

import numpy as np
from numpy.typing import NDArray

from kentron.clustering import Clustering
from kentron.fitting import fit
from kentron.options import Options, is_whole
from kentron.tables.choosing import Skipped, choose_columns
from kentron.tables.errors import InputError, about, listing
from kentron.tables.planning import plan
from kentron.tables.profile import profile_of
from kentron.tables.read.source import read_table
from kentron.tables.segments import Segments
from kentron.tables.settings import DEFAULT_KS, Reading, Scale
from kentron.tables.table import Table
from kentron.views.text import counted
lazy from kentron.selection.choosing import choose_k

if TYPE_CHECKING:
    from kentron.selection.choice import Choice

READING = {field.name for field in fields(Reading)}


def segment(
    table: Any,
    n_clusters: int | Iterable[int] | None = None,
    *,
    columns: Sequence[str] = (),
    include: Sequence[str] = (),
    exclude: Sequence[str] = (),
    scale: Scale = "auto",
    **options: Any,
) -> Segments:
    """Read a table, prepare its columns, cluster its rows and describe the segments.

    Args:
        table: The path of a CSV, text, Excel, Parquet or .npy file; a pandas, Polars or Arrow
            table; a dict of columns; or an array. It is never changed.
        n_clusters: The number of segments, or the numbers to choose from: by default 2 to 10.
        columns: Use exactly these. By default, all that hold measurements.
        include: Use these too, though they look like identifiers or codes.
        exclude: Leave these out.
        scale: "standard" standardises the columns, and "none" leaves them. "auto" first takes
            logarithms of skewed amounts and caps extreme values, but leaves arrays and embeddings.
        **options: How to read a file (`sheet`, `encoding`, `delimiter`, `decimal`, `header`,
            `skip` and `missing`), and any option of `fit`.

    Raises:
        ValueError: The table cannot be used. Messages name the command's flags, such as
            --exclude, each of which is the keyword of the same name.

    >>> people = {"id": [1, 2, 3, 4, 5], "age": [21, 23, 25, 61, 63]}
    >>> segments = segment(people, 2)
    >>> segments.labels.tolist(), segments.traits[1][0].phrase
    ([0, 0, 0, 1, 1], 'age 62, against 39 overall')
    """
    reading = Reading(**{name: options.pop(name) for name in READING & set(options)})
    n_threads = Options.checked(options).n_threads
    if scale not in get_args(Scale):
        raise ValueError(f"scale must be {listing(get_args(Scale), 'or')}, not {scale!r}.")

    read = read_table(table, reading)
    used, skipped = choose_columns(read, columns, include, exclude)
    preparation, decisions, doubts = plan(read, used, scale, reading.missing, n_threads)
    matrix = preparation.matrix(read, used, n_threads)
    clustering, choice = _cluster(read, matrix, n_clusters, options)
    clustering = _largest_first(clustering, matrix, options)

    text = {left.name for left in skipped if left.reason == "text"}
    doubts += [column.doubt for column in read.columns if column.doubt and column.name in text]
    for doubt in doubts:
        warnings.warn(doubt, stacklevel=2)
    return Segments(
        table=read,
        columns=used,
        skipped=skipped,
        decisions=[*read.notes, *_left_out(skipped), *decisions],
        warnings=doubts,
        preparation=preparation,
        matrix=matrix,
        clustering=clustering,
        choice=choice,
        profile=profile_of(read, used, preparation, matrix, clustering, n_threads),
    )


def _cluster(
    table: Table, matrix: NDArray[Any], ks: Any, options: dict[str, Any]
) -> tuple[Clustering, Choice | None]:
    if is_whole(ks, 1) and ks > table.n_rows:
        rows = counted(table.n_rows, "row")
        raise InputError(f"{table.source}: -k is {ks}, but it has only {rows}. Lower -k.")
    with about(table.source):
        if ks is not None and not isinstance(ks, Iterable):
            return fit(matrix, ks, **options), None
        choice = choose_k(matrix, DEFAULT_KS if ks is None else ks, **options)
        return choice.clustering(), choice


def _largest_first(
    clustering: Clustering, matrix: NDArray[Any], options: dict[str, Any]
) -> Clustering:
    order = np.argsort(-clustering.sizes, kind="stable")
    numbers = np.argsort(order).astype(np.int32)
    result = replace(
        clustering, centers=clustering.centers[order], labels=numbers[clustering.labels]
    )
    if Options.checked(options).limited:
        return result
    # A row that is equally near two centres goes to the lower number, which may now be the other.
    return replace(result, labels=result.predict(matrix))


def _left_out(skipped: list[Skipped]) -> list[str]:
    groups: dict[str, list[Skipped]] = {}
    for column in skipped:
        groups.setdefault(column.reason, []).append(column)
    sentences = []
    for reason, group in groups.items():
        chosen = reason == "excluded" or "--" in reason
        flag = " (--include)" * (not chosen and any(column.is_numeric for column in group))
        sentences.append(f"Left out {listing([c.label for c in group])}: {reason}{flag}.")
    return sentences
