"""Reads a table with a clause in each row: cut sets, or the rows of an SQL query."""

import re
from typing import NamedTuple

from dnfcount.errors import InputError
from dnfcount.model.building.headings import EventColumns, event_columns
from dnfcount.model.building.named import NamedClauses
from dnfcount.model.control import Control
from dnfcount.model.read_options import ReadOptions
from dnfcount.reading.cells import EVENT, KEY, SKIPPED, SURPLUS, Cells
from dnfcount.reading.rows import TOP_LINES, Row, clauses_of, top_rows

_SUMMARY = re.compile(r"(?i)displaying \d+ .*cut ?sets")


class _Header(NamedTuple):
    row: Row
    columns: EventColumns


def read(text: bytes, file: str, options: ReadOptions, control: Control) -> list[NamedClauses]:
    rows = top_rows(text)
    header, columns = _find_header(rows, file, options)
    roles = bytearray([SKIPPED] * len(header.cells) + [SURPLUS if options.columns else EVENT])
    for column in columns.events:
        roles[column] = EVENT
    if columns.key is not None:
        if options.columns and roles[columns.key] == EVENT:
            raise InputError(f"{file}: {options.by!r} is in both --by and --columns, drop one")
        roles[columns.key] = KEY
    below = [row for row in rows if row.line > header.line and row.delimiter == header.delimiter]
    above = header
    if below and any(map(_SUMMARY.match, below[0].cells)):
        above = below[0]
    if below and _is_shifted(header.cells, below[0].cells):
        del roles[0]
    cells = Cells(text, above.end, above.line + 1, header.delimiter.encode(), bytes(roles), False)
    clauses = clauses_of(cells, len(text), bytes(roles), file, control)
    if not options.columns:
        _check_names(clauses, header.cells[columns.events[0]])
    return [clauses.with_signs(control)]


def _find_header(rows: list[Row], file: str, options: ReadOptions) -> _Header:
    """A row of one cell may be a title that reads like a heading, so a later header beats it."""
    found = fault = None
    for row in rows:
        if found and found.row.line == row.line:
            continue
        try:
            columns = event_columns(row.cells, options.columns, options.by, f"{file}:{row.line}")
        except InputError as problem:
            if not fault or row.filled > 1:
                fault, found = problem, None
            continue
        if columns:
            found = _Header(row, columns)
            if row.filled > 1:
                break
    if found:
        return found
    if not rows:
        raise InputError(f"{file}: the formula is empty, give a header and a row for each clause")
    widest = max(rows, key=lambda row: min(row.filled, 2 + len(options.columns)))
    wanted = f"has all of --columns {','.join(options.columns)}: correct them"
    if not options.columns:
        wanted = (
            "has a column headed cut set, MCS, clause or events: name the columns of events "
            "with --columns, or use --from sets if there is no header"
        )
    raise fault or InputError(
        f"{file}:{widest.line}: found {', '.join(widest.cells)[:100]!r}, "
        f"and none of the first {TOP_LINES} lines {wanted}"
    )


def _is_shifted(headings: list[str], cells: list[str]) -> bool:
    """SAPHIRE's header starts with a blank cell that its rows lack."""
    pairs = zip(headings[1:], cells, strict=False)
    return not headings[0] and any(
        (heading.endswith("%") and cell.endswith("%"))
        or (heading.casefold().startswith("cut") and _SUMMARY.match(cell))
        for heading, cell in pairs
    )


def _check_names(clauses: NamedClauses, heading: str) -> None:
    """Refuses cells that would pass for names, but are not."""
    single = len(clauses.literals) == len(clauses.lines)
    if heading in clauses.names:
        place = clauses.place_of_name(clauses.names.index(heading))
        raise InputError(f"{place}: found the header again, give one table a file")
    for index, name in enumerate(clauses.names if single else ()):
        if re.search(r"[,;*&\n]| (AND|\.) ", name):
            raise InputError(
                f"{clauses.place_of_name(index)}: {name[:60]!r} looks like several events: give "
                f"each a cell of its own, or confirm that it is one with --columns {heading!r}"
            )
