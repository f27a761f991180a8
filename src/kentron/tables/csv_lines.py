"""The lines of a CSV file, on which reading and writing must agree."""

import csv
from collections.abc import Iterable, Iterator

BOM = "\ufeff"


def is_blank(line: str) -> bool:
    """Spreadsheets save an empty row as commas alone."""
    return not line.lstrip(f", \t\r\n{BOM}")


def first_record(lines: Iterator[str]) -> tuple[list[str], list[str]]:
    """The cells of the first row, and all the lines taken: a quoted name can span several."""
    taken: list[str] = []

    def recorded() -> Iterable[str]:
        started = False
        for line in lines:
            taken.append(line)
            if started := started or not is_blank(line):
                yield line.removeprefix(BOM)

    cells = next(csv.reader(recorded(), skipinitialspace=True), [])
    return [cell.strip() for cell in cells], taken
