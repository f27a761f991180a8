"""Reads CSV files in which every cell below the header is a number."""

import csv
import math
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path

import numpy as np

from kentron.kernels.arrays import Doubles
from kentron.tables.csv_lines import BOM, first_record, is_blank
from kentron.tables.errors import InputError
from kentron.tables.table import Table
from kentron.views.text import counted, printable

BLOCK_CELLS = 2**15  # parsed at once, and searched one by one if any is bad
YEARS = range(1800, 2200)
SEPARATORS = {";": "semicolons", "\t": "tabs", "|": "bars", " ": "spaces"}


def read_csv(path: Path, has_header: bool | None = None) -> Table:
    """With `has_header` None, the first row must make it plain whether it is a header."""
    try:
        with path.open(encoding="utf-8", newline="") as file:
            return _read(path, file, has_header)
    except (UnicodeDecodeError, csv.Error):
        raise InputError(
            f'{path}: not a CSV file in UTF-8. Save it as "CSV UTF-8", or as a .npy array.'
        ) from None


def _read(path: Path, lines: Iterator[str], has_header: bool | None) -> Table:
    first, taken = first_record(lines)
    if not first:
        raise InputError(f"{path}: the file is empty. It needs a line for each row of numbers.")
    place = f"{path}, line {len(taken)}"
    if has_header is None:
        has_header = _is_header(first, place)
    if has_header and "" in first:
        raise InputError(
            f"{place}: column {first.index('') + 1} has no name. "
            "Name it, or remove it if it numbers the rows. Remove any title above the header."
        )
    if has_header:
        columns, numbered = [_quoted(name) for name in first], enumerate(lines, len(taken) + 1)
    else:
        columns = [str(at + 1) for at in range(len(first))]
        numbered = enumerate(chain((line.removeprefix(BOM) for line in taken), lines), 1)
    values = _read_rows(path, numbered, columns)
    if not len(values):
        raise InputError(f"{place}: a header with no rows below it. Add rows of numbers.")
    return Table(path, values, first if has_header else None)


def _is_header(cells: list[str], place: str) -> bool:
    numbers = [_number(cell) for cell in cells if cell]
    if all(number is None for number in numbers) and not any(map(_is_numeral, cells)):
        return True
    if None not in numbers and not _counts_columns(cells):
        return False
    _refuse_other_separators(",".join(cells), place)
    raise InputError(
        f"{place}: {_quoted(','.join(cells))} could be column names or a row of data. "
        "Pass --header or --no-header."
    )


def _is_numeral(cell: str) -> bool:
    """Such as 5%, $5 or 1 200: probably a value, though not one that can be read."""
    return any(map(str.isdigit, cell)) and not any(map(str.isalpha, cell))


def _counts_columns(cells: list[str]) -> bool:
    """pandas names columns 0, 1, 2 by default, and people name them by year."""
    if len(cells) < 2 or not re.fullmatch(r"\d{1,4}", cells[0]):
        return False
    start = int(cells[0])
    return (start == 0 or start in YEARS) and cells == [str(start + n) for n in range(len(cells))]


def _read_rows(path: Path, numbered: Iterable[tuple[int, str]], columns: list[str]) -> Doubles:
    filled = (item for item in numbered if not is_blank(item[1]))
    values = bytearray()  # grows in place, where joining blocks would double the memory
    while block := list(islice(filled, BLOCK_CELLS // len(columns) + 1)):
        parsed = _parse([line for _, line in block], len(columns))
        if parsed is None:
            parsed = np.array([_row(line, f"{path}, line {at}", columns) for at, line in block])
        values += parsed.data
    return np.frombuffer(values, np.float64).reshape(-1, len(columns))


def _parse(lines: list[str], width: int) -> Doubles | None:
    """The fast way, which gives None unless each line is `width` finite numbers."""
    try:
        values = np.loadtxt(lines, delimiter=",", quotechar='"', comments=None, ndmin=2)
    except ValueError:
        return None
    return values if values.shape == (len(lines), width) and np.isfinite(values).all() else None


def _row(line: str, place: str, columns: list[str]) -> list[float]:
    """The slow way, which says what is wrong."""
    _refuse_other_separators(line, place)
    if line.startswith("# "):
        raise InputError(f"{place}: a comment among the rows. Remove it.")
    if line.count('"') % 2:
        raise InputError(f"{place}: a quotation mark is not closed on this line. Correct it.")
    cells = next(csv.reader([line], skipinitialspace=True))
    if len(cells) != len(columns):
        raise InputError(
            f"{place}: {counted(len(cells), 'cell')}, but the first row has {len(columns):,}. "
            "Give every row the same columns, with no title above them or note below."
        )
    return [_cell(cell.strip(), place, name) for cell, name in zip(cells, columns, strict=True)]


def _cell(cell: str, place: str, column: str) -> float:
    number = _number(cell)
    if number is not None and math.isfinite(number):
        return number
    if not cell:
        problem = "the cell is empty. Fill it in, or remove the row."
    elif number is not None:
        problem = f"{_quoted(cell)} is not a finite number. Correct it, or remove the row."
    else:
        problem = f"{_quoted(cell)} is not a number. Write it like 1234.5, or remove the column."
    raise InputError(f"{place}, column {column}: {problem}")


def _number(cell: str) -> float | None:
    try:
        return None if "_" in cell else float(cell)  # Python alone reads 2024_01 as 202401
    except ValueError:
        return None


def _refuse_other_separators(line: str, place: str) -> None:
    for separator, name in SEPARATORS.items():
        if separator == " " and "," in line:  # more likely a thousands mark
            continue
        if re.search(rf'[\d"] ?{re.escape(separator)} *[-+\d"]', line):
            raise InputError(
                f"{place}: the cells are separated by {name}. "
                "Save the file with commas between cells and a point for decimals."
            )


def _quoted(text: str) -> str:
    return f'"{printable(text, 40)}"'
