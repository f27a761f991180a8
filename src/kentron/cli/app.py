"""The commands and their flags. Nothing slow is imported here, so that --help is quick."""

import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Annotated

from kentron import __version__
from kentron.cli.palette import palette
from kentron.extras import needs_extra
from kentron.options import DEFAULTS, Auto, EmptyRule, InitName
from kentron.tables.errors import InputError

with needs_extra("cli", "The command"):
    from cyclopts import App, CycloptsError, Parameter, Token

app = App(
    name="kentron",
    help="Fast, exact k-means clustering.",
    version=__version__,
    help_format="plaintext",  # Markdown takes a third longer to load
)
app.command(palette)


def _as_typed(_: object, tokens: Sequence[Token]) -> int | float | str:
    """Leaves the checking to the library's rules. Cyclopts would round 2.5 to an int."""
    for kind in int, float:
        with suppress(ValueError):
            return kind(tokens[0].value)
    return tokens[0].value


NUMBER = Parameter(converter=_as_typed, show_choices=False)


def run(arguments: Sequence[str]) -> None:
    try:
        command, bound, _ = app.parse_args(arguments, print_error=False, exit_on_error=False)
    except CycloptsError as error:
        raise InputError(f"{' '.join(str(error).split())} See --help.") from None
    command(*bound.args, **bound.kwargs)


@app.command
def fit(
    file: Path,
    /,
    *,
    k: Annotated[int, NUMBER, Parameter(name=["--clusters", "-k"])],
    output: Annotated[Path | None, Parameter(alias="-o")] = None,
    plot: Path | None = None,
    json: Annotated[bool, Parameter(negative="", show_default=False)] = False,
    header: bool | None = None,
    seed: Annotated[int, NUMBER] = DEFAULTS["random_state"],
    threads: Annotated[int | None, NUMBER] = DEFAULTS["n_threads"],
    init: InitName = DEFAULTS["init"],
    effort: Annotated[int | Auto, NUMBER] = DEFAULTS["effort"],
    n_init: Annotated[int | Auto, NUMBER] = DEFAULTS["n_init"],
    max_iter: Annotated[int, NUMBER] = DEFAULTS["max_iter"],
    tol: Annotated[float | Auto, NUMBER] = DEFAULTS["tol"],
    empty: EmptyRule = DEFAULTS["empty"],
    train_size: Annotated[int | None, NUMBER] = DEFAULTS["train_size"],
) -> None:
    """Cluster the rows of a file.

    Args:
        file: A .npy array, or a CSV file of numbers. Every column is used, unscaled.
        k: The number of clusters.
        output: Write the input with a cluster column (.csv), or the labels alone (.npy).
        plot: Draw the clusters (.png, .svg or .pdf).
        json: Print one JSON object in place of the summary.
        header: Whether a CSV file starts with column names. Needed only if that is unclear.
        seed: The same seed gives the same clusters.
        threads: The most threads to use. By default, one for each available core.
        init: How to choose the first centres.
        effort: How long to search for a better optimum. 0 is plain Lloyd.
        n_init: The number of independent runs. The best is kept.
        max_iter: The limit on the iterations of a run.
        tol: Stop when at most this share of the rows, from 0 to 1, changes cluster.
        empty: What becomes of a cluster that loses its rows.
        train_size: Fit on a sample of this many rows, then label them all.
    """
    from kentron.cli.fit import FitRequest, run_fit

    options = {
        "random_state": seed,
        "n_threads": threads,
        "init": init,
        "effort": effort,
        "n_init": n_init,
        "max_iter": max_iter,
        "tol": tol,
        "empty": empty,
        "train_size": train_size,
        "verbose": sys.stderr.isatty(),
    }
    run_fit(FitRequest(file, header, k, options, output, plot, json))
