"""Flags that commands share. Those for the library's options come from its own definition."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, field, make_dataclass
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Group, Parameter, Token

from kentron.options import DEFAULTS, Options
from kentron.tables.errors import InputError
from kentron.tables.settings import Reading

RENAMED = {"random_state": "--seed", "n_threads": "--threads"}
NOT_DERIVED = {"verbose", "columns", "labels_file", "callback"}  # these have flags, or are Python
HELP = {
    "init": "How to choose the first centres: k-means++, random, partition or box.",
    "effort": "How long to search for a better optimum. 0 is plain Lloyd.",
    "n_init": "The number of independent runs. The best is kept.",
    "max_iter": "The limit on the iterations of a run.",
    "tol": "Stop when at most this share of the rows, from 0 to 1, changes cluster.",
    "empty": "What to do with a cluster that loses its rows: relocate, drop or keep.",
    "train_size": "Fit on a sample of this many rows, then label them all.",
    "metric": "euclidean, or cosine to compare directions, as for embeddings.",
    "min_size": "The fewest rows in a cluster.",
    "max_size": "The most rows in a cluster.",
    "max_memory": "Stream .npy or Parquet files within this much memory, such as 4GB.",
    "device": "cuda sends the rows to a GPU.",
    "checkpoint": "Record the progress in this file, and resume from it if it exists.",
    "random_state": "The same seed gives the same clusters.",
    "n_threads": "The most threads to use. By default, one for each available core.",
}

FILES, COLUMNS, READING, FITTING = map(
    Group.create_ordered, ["Input and output", "Columns", "Reading", "Fitting"]
)
InputFile = Annotated[Path, Parameter(allow_leading_hyphen=False, group=FILES)]
Scheduler = Annotated[str | None, Parameter(metavar="ADDRESS", group=FITTING)]
OutputFile = Annotated[Path | None, Parameter(group=FILES)]
Json = Annotated[bool, Parameter(negative="", show_default=False, group=FILES)]
Names = Annotated[
    list[str] | None, Parameter(negative="", json_list=False, metavar="A,B", group=COLUMNS)
]
ReadingFlags = Annotated[Reading | None, Parameter(name="*", negative_iterable="", group=READING)]


def flag_of(option: str) -> str:
    return RENAMED.get(option, f"--{option.replace('_', '-')}")


def as_typed(_: object, tokens: Sequence[Token]) -> int | float | str:
    """Leaves the checking to the library's rules. Cyclopts would round 2.5 to an int."""
    for kind in int, float:
        with suppress(ValueError):
            return kind(tokens[0].value)
    return tokens[0].value


def _field(option: str) -> tuple[str, Any, Any]:
    parameter = Parameter(
        name=flag_of(option),
        metavar="VALUE",
        help=HELP.get(option),
        converter=None if option == "checkpoint" else as_typed,
    )
    return option, Annotated[str, parameter], field(default=DEFAULTS[option])


OptionFlags: Any = make_dataclass(
    "OptionFlags", [_field(name) for name in DEFAULTS if name not in NOT_DERIVED], kw_only=True
)
OptionFlags.__module__ = __name__  # Cyclopts would not look inside a class from `types`


def checked_options(flags: Any) -> dict[str, Any]:
    """The options that differ from their defaults."""
    given = {} if flags is None else asdict(flags)
    options = {name: value for name, value in given.items() if value is not DEFAULTS[name]}
    check_options(**options)
    return options


def check_options(**options: Any) -> None:
    for name, value in options.items():
        try:
            Options.checked({name: value})
        except ValueError as error:
            # The library goes on to list Python objects, which a command line cannot pass.
            rule = re.sub(r",( a NumPy .*)? or None| or an array of centres", "", str(error))
            raise InputError(flag_of(name) + rule.removeprefix(name)) from None


def parsed_ks(text: str | None) -> int | range | None:
    """
    >>> parsed_ks("5"), parsed_ks("2-12")
    (5, range(2, 13))
    """
    if text is None:
        return None
    if match := re.fullmatch(r"([1-9][0-9]{0,9})(?:(?:-|\.\.)([1-9][0-9]{0,9}))?", text):
        first, last = int(match[1]), int(match[2] or match[1])
        if first <= last:
            return first if first == last else range(first, last + 1)
    raise InputError(f"-k must be a whole number from 1, or a range such as 2-12, not {text!r}.")
