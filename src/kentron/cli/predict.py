"""`kentron predict`. What is slow to import waits for the run, so that --help is quick."""

from json import dumps
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter
lazy import numpy as np

from kentron.cli import flags
from kentron.cli.files import are_shards, check_output, reading, writing
from kentron.cli.messages import plain_warnings, show
from kentron.tables.settings import OUTPUT_TYPES, Reading
from kentron.views.text import counted, printable
lazy from kentron.cli.shards import predict_shards, refuse_for_shards, title_of
lazy from kentron.tables.scoring import load_model, score
lazy from kentron.tables.write.output import write_output

MOST_LISTED = 20


def predict(
    model: Annotated[Path, Parameter(group=flags.FILES)],
    /,
    *files: flags.InputFile,
    output: Annotated[flags.OutputFile, Parameter(alias="-o")] = None,
    json: flags.Json = False,
    how: flags.ReadingFlags = None,
    max_memory: Annotated[str | None, Parameter(metavar="SIZE", group=flags.FITTING)] = None,
) -> None:
    """Give the rows of a new table the segments of a saved model.

    Args:
        model: The file that kentron fit --model wrote.
        files: A table with the model's columns, in any order, or - for standard input. Several
            .npy or Parquet files are streamed as one input.
        output: Write the table with a cluster column (.csv, .xlsx or .parquet), or labels (.npy).
        json: Print one JSON object in place of the summary.
        max_memory: Stream .npy or Parquet files within this much memory, such as 4GB.
    """
    streamed = are_shards(files) or max_memory
    if output:
        check_output(output, "-o", (".npy",) if streamed else OUTPUT_TYPES, *files, model)
    with reading(model):
        clustering, preparation = load_model(model)
    decisions: list[str] = []
    warnings: list[str] = []
    if streamed:
        refuse_for_shards({}, how)
        source = title_of(files)
        sizes = predict_shards(clustering, preparation, files, output, max_memory)
    else:
        with reading(files[0]), plain_warnings(files[0]) as warnings:
            table, labels, decisions = score(clustering, preparation, files[0], how or Reading())
        if output:
            with writing(output):
                decisions += write_output(output, table, labels, None)
        source = table.source
        sizes = np.bincount(labels, minlength=clustering.n_clusters).tolist()

    if json:
        result = {"n_rows": sum(sizes), "k": len(sizes), "sizes": sizes}
        print(dumps(result | {"decisions": decisions, "warnings": warnings}))
        return
    lines = [f"{printable(source)}: {counted(sum(sizes), 'row')}"]
    lines += [f"- {decision}" for decision in decisions]
    lines += ["", *_shares(sizes, clustering.sizes.tolist())]
    if output:
        lines.append(f"\nWrote {printable(str(output))}.")
    show("\n".join(lines))


def _shares(sizes: list[int], fitted: list[int]) -> list[str]:
    total, fitted_total = sum(sizes), sum(fitted) or 1
    lines = [
        f"Segment {number}: {counted(size, 'row')} "
        f"({size / total:.1%}, against {fitted[number] / fitted_total:.1%} in the fit)"
        for number, size in enumerate(sizes[:MOST_LISTED])
    ]
    if len(sizes) > MOST_LISTED:
        lines.append(f"... {counted(len(sizes) - MOST_LISTED, 'more segment')}, listed by --json.")
    return lines
