"""Reads a table of probabilities by name, as a spreadsheet or a database saves it."""

import csv
import re
from array import array
from collections.abc import Callable

from dnfcount.errors import InputError
from dnfcount.model.building.headings import ProbabilityColumns, probability_columns
from dnfcount.model.building.probabilities import DECIMAL, Events, ProbabilityTable, make_table
from dnfcount.model.control import Control
from dnfcount.reading.rows import TOP_LINES, Row, top_rows
from dnfcount.reading.source import lines_of

_MISSING = frozenset(["NA", "N/A", "n/a", "NULL", "null", "\\N", "None", "-"])
_FAILED_LOOKUP = "#N/A"
NUMBER = re.compile(r"[+-]?[.,]?\d[\d.,/eE+-]*\s*%?")
_THOUSANDS = re.compile(r"[1-9]\d{0,2},\d{3}")
_ROWS_BETWEEN_CHECKS = 1 << 14


def read(text: bytes, file: str, control: Control) -> ProbabilityTable:
    above, columns = _find_header(text, file)
    width = len(above.cells)
    cells, lines = cells_below(text, above, file, control)

    def place(row: int) -> str:
        return f"{file}:{lines[row]}"

    names, probabilities, frequencies, groups, factors = (
        [] if at is None else list(map(str.strip, cells[at::width])) for at in columns
    )
    # A failed lookup may pass for a blank only where a blank that is needed is an error.
    for values in (probabilities, frequencies):
        if _FAILED_LOOKUP in values:
            values[:] = ["" if cell == _FAILED_LOOKUP else cell for cell in values]
    for numbers in (probabilities, frequencies, factors):
        respell(numbers, above.delimiter, place, control)
    if "" in names:
        raise InputError(f"{place(names.index(''))}: the row has no name, fill it in or remove it")
    for word in {*_MISSING, _FAILED_LOOKUP}.intersection(groups):
        raise InputError(
            f"{place(groups.index(word))}: the group {word!r} may mean no group: "
            "leave the cell blank, or rename the group"
        )
    return make_table(
        file, Events(names, probabilities, frequencies, groups, factors), place, control
    )


def _find_header(text: bytes, file: str) -> tuple[Row, ProbabilityColumns]:
    """The row above the first event, and the columns. Without a header, one is made up."""
    rows = top_rows(text)
    if all(row.filled == 1 for row in rows):
        rows = top_rows(text, " ")
    for row in rows:
        columns = probability_columns(row.cells, f"{file}:{row.line}")
        if columns and columns.name is not None and row.filled > 1 and not _is_event(row):
            return row, columns
    # A decimal comma looks like a delimiter, so the other delimiters are tried first.
    for delimiter in "\t;|, ":
        split = [row for row in rows if row.delimiter == delimiter]
        first = next((at for at, row in enumerate(split) if row.filled > 1), None)
        if first is not None and _is_event(split[first]):
            line, end = split[first - 1][:2] if first else (0, 0)
            return Row(line, end, delimiter, ["", ""]), ProbabilityColumns(0, 1, None, None, None)
    raise InputError(
        f"{file}: none of the first {TOP_LINES} lines has a column of names and one headed "
        "probability, prob, calc prob, p or frequency: add or correct the header"
    )


def _is_event(row: Row) -> bool:
    """Whether it is a name and a number. The name may well be `p`."""
    return len(row.cells) == 2 and bool(NUMBER.fullmatch(row.cells[1]))


def cells_below(
    text: bytes, above: Row, file: str, control: Control
) -> "tuple[list[str], array[int]]":
    """The rows below `above`, each as wide as it, end to end; and their lines."""
    reader = csv.reader(
        lines_of(text[above.end :]), delimiter=above.delimiter, skipinitialspace=True
    )
    cells: list[str] = []
    lines, width = array("i"), len(above.cells)
    try:
        for count, row in enumerate(reader):
            if not count % _ROWS_BETWEEN_CHECKS:
                control.check()
            if not (row and row[0].strip()) and not "".join(row).strip():
                continue
            if len(row) != width:
                if "".join(row[width:]).strip():
                    raise csv.Error("more cells than the header: quote any that holds a comma")
                row = (row + [""] * width)[:width]
            cells += row
            lines.append(above.line + reader.line_num)
    except csv.Error as problem:
        raise InputError(f"{file}:{above.line + reader.line_num}: the row has {problem}") from None
    return cells, lines


def respell(
    cells: list[str], delimiter: str, place: Callable[[int], str], control: Control
) -> None:
    """Turns decimal commas and percentages into plain numbers, and marks of absence into blanks."""
    joined = "".join(cells)
    if "," not in joined and "%" not in joined and _MISSING.isdisjoint(cells):
        return
    for row, cell in enumerate(cells):
        if not row % _ROWS_BETWEEN_CHECKS:
            control.check()
        if delimiter != ";" and _THOUSANDS.fullmatch(cell):
            raise InputError(
                f"{place(row)}: the comma in {cell!r} may mark decimals or thousands, "
                "write a point or nothing"
            )
        number = cell.replace(",", ".").removesuffix("%").rstrip()
        if cell in _MISSING:
            cells[row] = ""
        elif re.fullmatch(DECIMAL, number, re.ASCII):
            digits, _, exponent = number.lower().partition("e")
            cells[row] = f"{digits}e{int(exponent or 0) - 2}" if "%" in cell else number
