"""`kentron fit`. What is slow to import waits for the run, so that --help is quick."""

import math
import os
import shutil
import sys
from dataclasses import asdict
from json import dumps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Parameter

from kentron.cli import flags
from kentron.cli.files import are_shards, check_distinct, check_output, reading, writing
from kentron.cli.messages import plain_warnings, show
from kentron.options import DEFAULTS
from kentron.tables.errors import InputError
from kentron.tables.settings import OUTPUT_TYPES, Reading, Scale
from kentron.views.text import printable
lazy from kentron.cli.shards import fit_shards, refuse_for_shards
lazy from kentron.tables.segmenting import segment
lazy from kentron.tables.summary import summary_of

if TYPE_CHECKING:
    from kentron.tables.segments import Segments

SUFFIXES = {
    "-o": OUTPUT_TYPES,
    "--report": (".html", ".htm"),
    "--plot": (".png", ".svg", ".pdf"),
}


def fit(
    *files: flags.InputFile,
    k: Annotated[
        str | None, Parameter(name=["--clusters", "-k"], metavar="N", group=flags.FILES)
    ] = None,
    output: Annotated[flags.OutputFile, Parameter(alias="-o")] = None,
    report: flags.OutputFile = None,
    plot: flags.OutputFile = None,
    model: flags.OutputFile = None,
    json: flags.Json = False,
    verbose: Annotated[bool | None, Parameter(group=flags.FILES)] = None,
    columns: flags.Names = None,
    include: flags.Names = None,
    exclude: flags.Names = None,
    scale: Annotated[Scale, Parameter(group=flags.COLUMNS)] = "auto",
    how: flags.ReadingFlags = None,
    scheduler: flags.Scheduler = None,
    fitting: Annotated[flags.OptionFlags, Parameter(name="*", group=flags.FITTING)] = None,
) -> None:
    """Divide the rows of a table into segments, and say what sets each apart.

    Args:
        files: A CSV, text, Excel, Parquet or .npy file, or - for standard input. Several .npy or
            Parquet files are streamed as one input.
        k: The number of segments, or a range to choose from. By default, 2-10.
        output: Write the table with a cluster column (.csv, .xlsx or .parquet), or labels (.npy).
        report: Write a report on one page (.html).
        plot: Draw the segments (.png, .svg or .pdf).
        model: Save the centres and the preparation, for kentron predict.
        json: Print one JSON object in place of the summary.
        verbose: Whether to draw a progress bar. By default, only on a terminal.
        columns: Use exactly these columns. By default, all that hold measurements.
        include: Use these too, though they look like identifiers or codes.
        exclude: Leave these out.
        scale: standard gives the columns one spread. auto also tames skew, but spares embeddings.
        scheduler: Fit .npy or Parquet files on this Dask scheduler's workers.
    """
    ks, options = flags.parsed_ks(k), flags.checked_options(fitting)
    if options.get("init", DEFAULTS["init"]) != DEFAULTS["init"] and not isinstance(ks, int):
        raise InputError("--init needs one number of segments. Pass it with -k.")
    options["verbose"] = sys.stderr.isatty() if verbose is None else verbose
    checkpoint = options.get("checkpoint") and Path(options["checkpoint"])
    paths = {"-o": output, "--model": model, "--report": report, "--plot": plot}
    outputs = {flag: path for flag, path in (paths | {"--checkpoint": checkpoint}).items() if path}
    if are_shards(files) or scheduler or "max_memory" in options:
        table_flags = {"--include": include, "--exclude": exclude, "--scale": scale == "standard"}
        refuse_for_shards(table_flags | {"--report": report, "--plot": plot}, how)
        fit_shards(files, ks, options, columns, scheduler, outputs, json)
        return
    file = files[0]
    for flag, path in outputs.items():
        check_output(path, flag, SUFFIXES.get(flag, ()), file)
    check_distinct(outputs)
    # Not lazily, so that a missing extra is found before the long work.
    if plot:
        from kentron.views.picture_file import save_picture
    if report:
        from kentron.views.report import write_report
    if "n_threads" in options:  # Polars reads this when it is imported
        os.environ.setdefault("POLARS_MAX_THREADS", str(options["n_threads"]))
    options |= asdict(how or Reading())
    options |= {"columns": columns or (), "include": include or (), "exclude": exclude or ()}
    with reading(file), plain_warnings(file):
        segments = segment(file, ks, scale=scale, **options)

    notes = []
    if output:
        with writing(output):
            notes = segments.write(output)
    if model:
        with writing(model):
            segments.save(model)
    if report:
        with writing(report):
            write_report(segments, report)
    if plot:
        scaled = " (scaled)" * segments.preparation.standardised
        names = [f"{column.label}{scaled}" for column in segments.columns]
        with writing(plot), plain_warnings(plot):
            save_picture(segments.clustering, segments.matrix, names, plot)

    if json:
        print(dumps(_as_json(segments, notes), allow_nan=False))
        return
    show(summary_of(segments, shutil.get_terminal_size((100, 24)).columns))
    if written := [printable(str(path)) for path in (output, model, report, plot) if path]:
        show(" ".join([f"\nWrote {', '.join(written)}.", *notes]))


def _as_json(segments: Segments, notes: list[str]) -> dict[str, Any]:
    clustering, profile, choice = segments.clustering, segments.profile, segments.choice
    columns = zip(segments.columns, profile.overall.tolist(), profile.missing.tolist(), strict=True)
    return {
        "n_rows": segments.table.n_rows,
        "k": segments.n_clusters,
        "inertia": clustering.inertia if math.isfinite(clustering.inertia) else None,
        "n_iter": clustering.n_iter,
        "converged": clustering.converged,
        "sizes": segments.sizes.tolist(),
        "centers": profile.means.tolist(),
        "traits": [[trait.phrase for trait in traits] for traits in segments.traits],
        "columns": [{"name": c.name, "mean": mean, "missing": gaps} for c, mean, gaps in columns],
        "skipped": [{"name": left.name, "reason": left.reason} for left in segments.skipped],
        "runners_up": choice.runners_up if choice else None,
        "weak_structure": choice.weak_structure if choice else None,
        "decisions": segments.decisions + notes,
        "warnings": segments.warnings,
    }
