"""The steps of `kentron fit`."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from kentron.cli.files import check_input, check_output, reading, writing
from kentron.cli.messages import plain_warnings
from kentron.cli.summary import print_json, print_summary
from kentron.clustering import Clustering
from kentron.fitting import fit
from kentron.options import Options, is_whole
from kentron.tables.csv_reader import read_csv
from kentron.tables.errors import InputError
from kentron.tables.labels import write_labels
from kentron.tables.npy import read_npy
from kentron.tables.profile import profile_of
from kentron.tables.table import Table, is_npy
from kentron.views.text import counted

LABEL_TYPES = (".csv", ".txt", ".npy")
PICTURE_TYPES = (".png", ".svg", ".pdf")
RENAMED_FLAGS = {"random_state": "--seed", "n_threads": "--threads"}


@dataclass(frozen=True)
class FitRequest:
    file: Path
    has_header: bool | None
    k: int
    options: dict[str, Any]
    output: Path | None
    plot: Path | None
    as_json: bool


def run_fit(request: FitRequest) -> None:
    file, output, plot = request.file, request.output, request.plot
    _check_options(request)
    check_input(file)
    if output:
        check_output(output, "-o", LABEL_TYPES, file)
    if plot:
        check_output(plot, "--plot", PICTURE_TYPES, file)
        # Imported now, so that a missing Matplotlib is found before the long work.
        from kentron.views.picture_file import save_picture

    with reading(file):
        table = read_npy(file) if is_npy(file) else read_csv(file, request.has_header)
    clustering = _cluster(table, request)

    if output:
        with writing(output):
            write_labels(table, clustering.labels, output)
    if plot:
        with writing(plot), plain_warnings():
            save_picture(clustering, table.values, table.names, plot)
    show = print_json if request.as_json else print_summary
    show(table, clustering, profile_of(table, clustering, request.options["n_threads"]))


def _check_options(request: FitRequest) -> None:
    if not is_whole(request.k, 1):
        raise InputError(f"-k must be a whole number from 1, not {request.k!r}.")
    for name, value in request.options.items():
        try:
            Options.checked({name: value})
        except ValueError as error:
            flag = RENAMED_FLAGS.get(name, f"--{name.replace('_', '-')}")
            # The library goes on to list Python objects, which a command line cannot pass.
            rule = re.sub(r", (a NumPy .* )?or None", "", str(error).removeprefix(name))
            raise InputError(f"{flag}{rule}") from None


def _cluster(table: Table, request: FitRequest) -> Clustering:
    if request.k > len(table.values):
        rows = counted(len(table.values), "row")
        raise InputError(f"{table.path}: -k is {request.k}, but it has only {rows}. Lower -k.")

    def about_file(message: object) -> str:
        return f"{table.path}: {re.sub('^X ', 'it ', str(message))}"

    try:
        with plain_warnings(about_file):
            return fit(table.values, request.k, **request.options)
    except ValueError as error:
        raise InputError(about_file(error)) from None
