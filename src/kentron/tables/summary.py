"""The segments as plain text."""

import textwrap
from typing import TYPE_CHECKING

from rich.cells import cell_len

from kentron.tables.errors import listing
from kentron.tables.settings import DEFAULT_KS
from kentron.tables.traits import amount
from kentron.views.text import counted, printable

if TYPE_CHECKING:
    from kentron.tables.segments import Segments

MOST_LISTED = 20
SMALLEST_LISTED = 5
ORDINARY = "close to the overall mean in every column"
WEAK = (
    "The structure is weak: the rows form no clearly separate groups, so these segments are only a "
    "convenient way to divide them."
)


def summary_of(segments: Segments, width: int = 100) -> str:
    table = segments.table
    used = counted(len(segments.columns), "column")
    if segments.skipped:
        used = f"{len(segments.columns):,} of {counted(len(table.columns), 'column')}"
    head = [f"{printable(table.source)}: {counted(table.n_rows, 'row')}, clustered on {used}"]
    head += [_wrapped(f"- {decision}", width, "  ") for decision in segments.decisions]
    verdict = [_wrapped(sentence, width) for sentence in _verdict(segments)]
    parts = head, verdict, _descriptions(segments), _means(segments, width)
    return "\n\n".join("\n".join(lines) for lines in parts if lines)


def _wrapped(text: str, width: int, indent: str = "") -> str:
    return textwrap.fill(
        text,
        max(width, 40),
        subsequent_indent=indent,
        break_on_hyphens=False,
        break_long_words=False,
    )


def _verdict(segments: Segments) -> list[str]:
    choice, clustering = segments.choice, segments.clustering
    sentence = counted(segments.n_clusters, "segment")
    if choice is not None:
        sentence += f", the best of k = {choice.scores[0].k} to {choice.scores[-1].k}"
        if choice.runners_up:
            sentence += f". Runners-up: {listing([str(k) for k in choice.runners_up])} (-k)"
    sentences = [f"{sentence}. Inertia {clustering.inertia:,.8g}."]
    if choice is not None and choice.weak_structure:
        sentences.append(WEAK)
    elif choice is not None and choice.best == choice.scores[-1].k >= DEFAULT_KS[-1]:
        sentences.append(
            f"That is the most tried, so more may fit better (-k 2-{2 * choice.best})."
        )
    if not clustering.converged:
        iterations = counted(clustering.n_iter, "iteration")
        sentences.append(f"The fit stopped after {iterations}, before it settled (--max-iter).")
    return sentences


def _listed(segments: Segments) -> list[int]:
    numbers = list(range(segments.n_clusters))
    if len(numbers) <= MOST_LISTED:
        return numbers
    return numbers[: MOST_LISTED - SMALLEST_LISTED] + numbers[-SMALLEST_LISTED:]


def _descriptions(segments: Segments) -> list[str]:
    lines, listed = [], _listed(segments)
    for number in listed:
        if number and number - 1 not in listed:
            lines.append(f"... {counted(segments.n_clusters - len(listed), 'more segment')} ...")
        size = int(segments.sizes[number])
        lines.append(
            f"Segment {number}: {counted(size, 'row')} ({size / segments.table.n_rows:.1%})"
        )
        phrases = [trait.phrase for trait in segments.traits[number]] or [ORDINARY] * (size > 0)
        lines += [f"    {phrase}" for phrase in phrases]
    return lines


def _means(segments: Segments, width: int) -> list[str]:
    """A line for each column, if there are few enough columns and segments to take in."""
    if len(segments.columns) > MOST_LISTED + 5 or not 1 < segments.n_clusters <= MOST_LISTED:
        return []
    rows = [["Mean in segment", *map(str, range(segments.n_clusters)), "all"]]
    for at, column in enumerate(segments.columns):
        means = [*segments.profile.means[:, at].tolist(), float(segments.profile.overall[at])]
        gap = (max(means) - min(means)) / 3
        rows.append([printable(column.label, 32), *(amount(mean, column, gap) for mean in means)])
    widths = [max(map(cell_len, cells)) for cells in zip(*rows, strict=True)]
    if sum(widths) + 2 * (len(widths) - 1) > width:
        return []
    return [
        label
        + " " * (widths[0] - cell_len(label))
        + "".join(cell.rjust(room + 2) for cell, room in zip(cells, widths[1:], strict=True))
        for label, *cells in rows
    ]
