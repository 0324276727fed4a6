"""The output formats, and the fields that JSON and CSV give a count."""

from collections.abc import Mapping
from decimal import ROUND_CEILING, ROUND_FLOOR, ROUND_HALF_EVEN, Decimal
from enum import StrEnum
from operator import attrgetter

from dnfcount.batch.records import Record
from dnfcount.batch.records import csv_line as csv_line
from dnfcount.batch.records import json_line as json_line
from dnfcount.display.text import is_long, number, visible
from dnfcount.model.result import COLUMNS, Result

_values = attrgetter(*COLUMNS)
_USERS_TEXT = frozenset(["file", "error", "given", "name", "key"])


class OutputFormat(StrEnum):
    REPORT = "report"
    PLAIN = "plain"
    JSON = "json"
    CSV = "csv"
    COMPETITION = "competition"


def count_text(result: Result) -> str | None:
    """Only `exact`, which has no eps, prints more than 100,000 digits."""
    return _text(result.count, result.eps is None)


def fraction_text(result: Result) -> str | None:
    if result.fraction is None:
        return None
    if result.eps is not None and any(map(is_long, result.fraction.as_integer_ratio())):
        return None
    text = str(result.fraction)
    return text if "/" in text else f"{text}/1"


def fields(result: Result) -> Record:
    """The JSON object."""
    row, in_full = dict(zip(COLUMNS, _values(result), strict=True)), result.eps is None
    row["count"], row["fraction"] = count_text(result), fraction_text(result)
    row["probability"], row["above"] = _text(result.probability), _text(result.above)
    row["lower"] = _text(result.lower, in_full, ROUND_FLOOR)
    row["upper"] = _text(result.upper, in_full, ROUND_CEILING)
    row["seconds"] = round(result.seconds, 4)
    return row


def _text(
    value: int | Decimal | None, in_full: bool = False, way: str = ROUND_HALF_EVEN
) -> str | None:
    if value is None:
        return None
    return str(value) if in_full and isinstance(value, int) else number(value, rounding=way)


def text_cell(text: str) -> str:
    """A leading quote keeps a spreadsheet from running the text as a formula.

    It also tells empty text from a cell with no value.
    """
    text = visible(text)
    return f"'{text}" if text.lstrip()[:1] in ("", "=", "+", "-", "@", "'") else text


def csv_cells(row: Mapping[str, object]) -> Record:
    """Numbers and None are left to the CSV writer."""
    cells = dict(row)
    for name, value in row.items():
        if type(value) is bool:
            cells[name] = "true" if value else "false"
        elif value is not None and name in _USERS_TEXT:
            cells[name] = text_cell(str(value))
    return cells
