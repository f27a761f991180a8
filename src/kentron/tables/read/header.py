"""Tells the column names from the titles above them and the data below."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import pairwise
from math import inf

from kentron.tables.errors import InputError, quoted
from kentron.tables.read.spelling import has_unit, is_gap, is_number

LOOKED_AT_COLUMNS = 100
LOOKED_AT_ROWS = 10  # below an empty row, for another table's header
LONGEST_PREAMBLE = 30  # rows of "Exported:, 2024" and the like
YEARS = range(1800, 2200)
LONG_RUN = 8  # evenly spaced numbers, which are not likely to be chance
_UNIT = re.compile(
    r"[(\[].*[)\]]|in .*|\W+|°[CF]|k?[$€£]|[kmcµ]?[gml]|[sh]|USD|EUR|pcs|years?|days|units?|count"
)

Row = list[str]


@dataclass(frozen=True)
class Line:
    """A row that is not empty, and which of its cells hold what."""

    at: int
    cells: Row
    filled: frozenset[int]
    numbers: frozenset[int]

    @classmethod
    def of(cls, at: int, row: Row) -> Line:
        cells = [cell.strip() for cell in row[:LOOKED_AT_COLUMNS]]
        filled = frozenset(i for i, cell in enumerate(cells) if not is_gap(cell))
        return cls(at, cells, filled, frozenset(i for i in filled if is_number(cells[i])))

    @property
    def distinct(self) -> int:
        return len({self.cells[at] for at in self.filled})

    @property
    def is_units(self) -> bool:
        return 2 * sum(bool(_UNIT.fullmatch(self.cells[at])) for at in self.filled) > len(
            self.filled
        )

    def values(self) -> list[float]:
        """Its numbers in order, if all are as a program writes them."""
        try:
            return [float(self.cells[at]) for at in sorted(self.numbers)]
        except ValueError:
            return []


class Shape:
    """What rows of data look like, judged by the lower half of the lines."""

    def __init__(self, lines: list[Line]) -> None:
        lower = lines[len(lines) // 2 :]
        filled = Counter(at for line in lower for at in line.filled)
        numbers = Counter(at for line in lower for at in line.numbers)
        self.numeric = {at for at, count in numbers.items() if 2 * count >= filled[at]}
        self.with_units = {at for line in lower for at in line.numbers if has_unit(line.cells[at])}
        self.width = max(len(line.cells) for line in lower)
        self.typical = sorted(len(line.filled) for line in lower)[len(lower) // 2]

    def words(self, line: Line) -> set[int]:
        """The numeric columns in which the line has something else, such as 100m above 10.4."""
        return {
            at
            for at in line.filled & self.numeric
            if at not in line.numbers or (at not in self.with_units and has_unit(line.cells[at]))
        }

    def is_full(self, line: Line) -> bool:
        return 2 * len(line.filled) > self.typical

    def is_names(self, line: Line) -> bool:
        return self.is_full(line) and 2 * len(self.words(line)) > len(line.filled & self.numeric)

    def is_data(self, line: Line) -> bool:
        return self.is_full(line) and bool(line.numbers & self.numeric) and not self.is_names(line)


def find_header(source: str, lines: list[Line], certain: bool) -> tuple[Line | None, int]:
    """The line of names, if there is one, and the row at which the body starts."""
    shape = Shape(lines)
    if not shape.numeric:
        return lines[0], lines[0].at + 1
    lines = _without_preamble(lines, shape)
    count = next((count for count, line in enumerate(lines) if shape.is_data(line)), 0)
    top, first, below = lines[:count], lines[count], lines[count + 1 :]

    for above, line, after in zip(lines[:count], lines[1:], lines[2:], strict=False):
        if _are_years_under_merged_names(above, line, after):
            return line, line.at + 1
    names = _best_names([line for line in top if shape.is_names(line)], shape)
    if _has_numbers_for_names(first, below, names):
        return first, first.at + 1
    if names:
        rest = (line.at for line in lines if line.at > names.at and not _is_subheading(line, shape))
        return names, next(rest, names.at + 1)
    if top and top[-1].at == first.at - 1:
        words = top[-1].filled - top[-1].numbers
        # Too few names for the cells, which is reported later, or two with "" or "#" for the first.
        if len(words) > 1 or (shape.width == 2 and words == {1}):
            return top[-1], first.at
    if certain:
        return first, first.at + 1
    if shape.words(first) or _counts_columns(first):
        raise InputError(
            f"{source}, line {first.at + 1}: {quoted(', '.join(first.cells))} could be column "
            "names or a row of data. Pass --header or --no-header."
        )
    sparse = (line.at for line in top if line.numbers and line.filled <= line.numbers)
    return None, next(sparse, first.at)


def opening_names(lines: list[Line]) -> Line | None:
    """The line of names with which these lines start, perhaps after a title, if numbers follow."""
    count = next((count for count, line in enumerate(lines) if len(line.filled) > 1), len(lines))
    if not (below := lines[count + 1 :]):
        return None
    names = lines[count]
    if names.numbers:
        are_consecutive = all(
            abs(second - first) == 1 for first, second in pairwise(names.values())
        )
        is_names = are_consecutive and _are_years(names) and not any(map(_are_years, below))
    else:
        is_names = Shape(below).is_names(names) and names.distinct == len(names.filled)
    return names if is_names else None


def first_table(lines: list[Line]) -> list[Line]:
    """Without a second table below, unless the first is so short as to be its preamble."""
    for count in range(min(LONGEST_PREAMBLE, len(lines) // 2 + 1), len(lines)):
        is_set_apart = lines[count].at > lines[count - 1].at + 1
        if is_set_apart and opening_names(lines[count:][:LOOKED_AT_ROWS]):
            return lines[:count] if len(Shape(lines[:count]).numeric) > 1 else lines
    return lines


def _without_preamble(lines: list[Line], shape: Shape) -> list[Line]:
    """Details of an export look like data. Names follow an empty row, or are wider than they."""
    preamble = lines[: min(LONGEST_PREAMBLE, len(lines) // 2 + 1)]
    for count, line in enumerate(preamble[1:], 1):
        before = preamble[:count]
        set_apart = line.at > before[-1].at + 1
        wider = all(len(line.filled) > len(other.filled) for other in before)
        is_repeat = any(line.cells == other.cells for other in before)
        follows_numbers = any(other.numbers for other in before)
        if shape.is_names(line) and not is_repeat and (set_apart or (wider and follows_numbers)):
            return lines[count:]
    return lines


def _best_names(candidates: list[Line], shape: Shape) -> Line | None:
    """The one that tells the columns apart best, and then the lowest."""
    # With one numeric column beside text, a second line of words is a row with a bad cell.
    order = -1 if len(shape.numeric) == 1 < shape.typical else 1
    return max(
        candidates,
        # Commas in a title can give it more cells than the table has columns.
        key=lambda line: (not line.is_units, min(line.distinct, shape.width), order * line.at),
        default=None,
    )


def _is_subheading(line: Line, shape: Shape) -> bool:
    """A rule, or a line of units or types, between the names and the data."""
    if not line.filled:
        return not "".join(line.cells).strip("-+=:| ")
    if len(shape.words(line)) < len(line.filled & shape.numeric):
        return False
    return line.is_units or line.filled <= shape.numeric or len(shape.words(line)) > 2


def _has_numbers_for_names(line: Line, below: list[Line], names: Line | None) -> bool:
    """Years, wavelengths or pandas' 0, 1, 2, above rows that are nothing of the kind."""
    others = [other for other in below if other.numbers][:5]
    if not others or (names and names.distinct >= line.distinct):
        return False
    if _are_years(line):
        return not all(value in YEARS for value in others[0].values() or [0])
    if names:
        return False
    if _is_long_run(line):
        return not any(map(_is_long_run, others))
    has_fractions = any(value % 1 for value in others[0].values())
    return _counts_columns(line) and (has_fractions or not line.cells[0])


def _are_years(line: Line) -> bool:
    values = line.values()
    in_order = values in (sorted(set(values)), sorted(set(values), reverse=True))
    return len(values) > 1 and in_order and all(value in YEARS for value in values)


def _are_years_under_merged_names(above: Line, line: Line, after: Line) -> bool:
    """A name that spans several years is saved in the first of their columns alone."""
    spans = len(above.filled) > 1 and line.numbers - above.filled - {0}
    own, following = ([value in YEARS for value in row.values()] for row in (line, after))
    return bool(spans) and len(own) > 1 and all(own) and not all(following or [False])


def _is_long_run(line: Line) -> bool:
    steps = [second - first for first, second in pairwise(line.values())]
    return len(steps) + 1 >= LONG_RUN and all(0.5 < step / (steps[0] or inf) < 2 for step in steps)


def _counts_columns(line: Line) -> bool:
    cells = line.cells if line.cells[0] else line.cells[1:]
    return len(cells) > 1 and cells == [str(at) for at in range(len(cells))]
