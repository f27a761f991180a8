"""`kentron fit` and `kentron predict` on files that are streamed, or that Dask reads."""

import math
import re
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import replace
from json import dumps
from pathlib import Path
from typing import Any

import numpy as np

from kentron.cli.files import check_distinct, check_output, writing
from kentron.cli.messages import plain_warnings, show
from kentron.clustering import Clustering
from kentron.extras import needs_extra
from kentron.fitting import fit
from kentron.inputs import open_input
from kentron.kernels.arrays import Doubles
from kentron.labels_file import AT_ONCE
from kentron.options import Options
from kentron.parts.shards import paths_in
from kentron.rows.base import Rows
from kentron.selection.choice import Choice
from kentron.tables.errors import InputError, reworded
from kentron.tables.preparation import Preparation
from kentron.tables.settings import DEFAULT_KS, Reading
from kentron.views.text import counted, printable
lazy from kentron.selection.choosing import choose_k

AS_STORED = "Streamed files are clustered as they are, with no scaling."
FLAGS = {"`columns`": "--columns", "max_memory": "--max-memory", "labels_file": "-o"}


def title_of(files: Sequence[Path]) -> str:
    return str(files[0]) + f" and {counted(len(files) - 1, 'more file')}" * (len(files) > 1)


def refuse_for_shards(flags: dict[str, Any], reading: Reading | None) -> None:
    for flag, given in (flags | {"A flag for reading": reading not in (None, Reading())}).items():
        if given:
            raise InputError(f"{flag} needs one table in memory, and these files are streamed.")


@contextmanager
def _worded() -> Iterator[None]:
    """The library's errors name the file already."""
    try:
        yield
    except OSError as error:
        raise InputError(
            f"{error.filename}: {error.strerror}." if error.filename else str(error)
        ) from None
    except (TypeError, ValueError) as error:
        raise InputError(
            re.sub("|".join(FLAGS), lambda name: FLAGS[name[0]], reworded(error))
        ) from None


def _client(scheduler: str | None) -> AbstractContextManager[Any]:
    if scheduler is None:
        return nullcontext()
    with needs_extra("dask", "--scheduler"):
        from distributed import Client
    return Client(scheduler)


def fit_shards(
    files: Sequence[Path],
    ks: int | range | None,
    options: dict[str, Any],
    columns: list[str] | None,
    scheduler: str | None,
    outputs: dict[str, Path],
    json: bool,
) -> None:
    with _worded():
        paths = paths_in(files)
    for flag, path in outputs.items():
        check_output(path, flag, (".npy",) if flag == "-o" else (), *paths)
    check_distinct(outputs)
    names = columns and [name for given in columns for name in given.split(",")]
    options = options | {"columns": names, "labels_file": outputs.get("-o")}
    with plain_warnings(title_of(files)) as warnings, _worded(), _client(scheduler):
        rows = open_input(paths, None, Options.checked(options), on_dask=scheduler is not None)
        assert not isinstance(rows, Rows)
        choice = None
        if isinstance(ks, int):
            result = fit(rows, ks, **options)
        else:
            choice = choose_k(rows, ks or DEFAULT_KS, **options)
            result = choice.clustering()
        if model := outputs.get("--model"):
            with writing(model):
                result.save(model)
        means = rows.means(result.centers) if json else None

    if means is not None:
        print(dumps(_as_json(result, means, choice, warnings), allow_nan=False))
        return
    lines = [f"{printable(title_of(files))}: {counted(rows.count, 'row')}", f"- {AS_STORED}", ""]
    lines += [choice.summary] if choice else []
    lines += [
        f"{counted(result.n_clusters, 'cluster')}, of {result.sizes.min():,} to "
        f"{result.sizes.max():,} rows. Inertia {result.inertia:,.8g}."
    ]
    if written := [printable(str(outputs[flag])) for flag in ("-o", "--model") if flag in outputs]:
        lines.append(f"\nWrote {', '.join(written)}.")
    show("\n".join(lines))


def _as_json(
    result: Clustering, means: Doubles, choice: Choice | None, warnings: list[str]
) -> dict[str, Any]:
    overall = (result.sizes / result.sizes.sum() @ means).tolist()
    names = result.columns or map(str, range(len(overall)))
    return {
        "n_rows": int(result.sizes.sum()),
        "k": result.n_clusters,
        "inertia": result.inertia if math.isfinite(result.inertia) else None,
        "n_iter": result.n_iter,
        "converged": result.converged,
        "sizes": result.sizes.tolist(),
        "centers": np.where(result.sizes[:, None] > 0, means, result.centers).tolist(),
        "traits": [[]] * result.n_clusters,
        "columns": [
            {"name": name, "mean": mean, "missing": 0}
            for name, mean in zip(names, overall, strict=True)
        ],
        "skipped": [],
        "runners_up": choice.runners_up if choice else None,
        "weak_structure": choice.weak_structure if choice else None,
        "decisions": [AS_STORED],
        "warnings": warnings,
    }


def predict_shards(
    clustering: Clustering,
    preparation: Preparation | None,
    files: Sequence[Path],
    output: Path | None,
    max_memory: str | None,
) -> list[int]:
    """Returns the clusters' sizes."""
    if preparation:
        if preparation.standardised:
            raise InputError(
                "The model scales its columns, and streamed files are taken as they are. Score "
                "one file at a time, without --max-memory."
            )
        names = tuple(rule.name for rule in preparation.rules)
        # An array's or an embedding's columns are known by their positions.
        numbered = all(re.search(rf"\b{place}\W*$", name) for place, name in enumerate(names))
        clustering = replace(clustering, columns=None if numbered else names)
    with _worded():
        labels = clustering.predict(list(files), labels_file=output, max_memory=max_memory)
    pieces = np.array_split(labels, len(labels) // AT_ONCE + 1)
    return np.sum([np.bincount(p, minlength=clustering.n_clusters) for p in pieces], 0).tolist()
