"""Puts values in a workbook's cells. Text stays text, whatever it looks like."""

import datetime
import math
from collections.abc import Iterable
from decimal import Decimal
from typing import Any

from kentron.tables.errors import InputError, quoted

LONGEST_TEXT = 32_767
EXACT_BELOW = 10**15  # Excel keeps 15 digits
FIRST_YEAR = 1900
FORMATS: dict[Any, dict[str, Any]] = {
    datetime.date: {"num_format": "yyyy-mm-dd"},
    datetime.datetime: {"num_format": "yyyy-mm-dd hh:mm:ss"},
    datetime.time: {"num_format": "hh:mm:ss"},
    datetime.timedelta: {"num_format": "[h]:mm:ss"},
    "heading": {"bold": True, "bottom": 1},
    "share": {"num_format": "0.0%", "valign": "top"},
    "large": {"num_format": "#,##0", "valign": "top"},
    "small": {"num_format": "0.00#", "valign": "top"},
    "lines": {"text_wrap": True, "valign": "top"},
}


class Cells:
    def __init__(self, book: Any) -> None:
        self.formats = {name: book.add_format(style) for name, style in FORMATS.items()}

    def put_row(
        self, sheet: Any, row: int, values: Iterable[Any], style: str | None = None
    ) -> None:
        for column, value in enumerate(values):
            self.put(sheet, row, column, value, style)

    def put(self, sheet: Any, row: int, column: int, value: Any, style: str | None = None) -> None:
        look = self.formats.get(style)
        if value is None or value == "" or value != value:
            return
        if isinstance(value, bool):
            sheet.write_boolean(row, column, value, look)
        elif _is_exact_number(value):
            sheet.write_number(row, column, value, look)
        elif type(value) in self.formats and _fits_calendar(value):
            sheet.write_datetime(row, column, value, self.formats[type(value)])
        else:
            _put_text(sheet, row, column, str(getattr(value, "value", value)), look)


def _is_exact_number(value: Any) -> bool:
    if isinstance(value, float):
        return math.isfinite(value)
    return isinstance(value, int | Decimal) and -EXACT_BELOW < value < EXACT_BELOW


def _fits_calendar(value: Any) -> bool:
    return getattr(value, "year", FIRST_YEAR) >= FIRST_YEAR and not getattr(value, "tzinfo", None)


def _put_text(sheet: Any, row: int, column: int, text: str, look: Any) -> None:
    if len(text) > LONGEST_TEXT:
        raise InputError(
            f"The cell {quoted(text)} has {len(text):,} characters, and an .xlsx cell holds "
            f"{LONGEST_TEXT:,}. Write .csv or .parquet instead."
        )
    if text.startswith("<r>") and text.endswith("</r>"):
        # XlsxWriter would copy this into the file as XML. In pieces, it is escaped.
        sheet.write_rich_string(row, column, text[0], text[1], text[2:])
    else:
        sheet.write_string(row, column, text, look)
