"""Reads scenarios: a row each, with its name first and a column for each event that changes."""

import os
import re
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple, cast

import numpy as np

from dnfcount.errors import InputError, OptionError, without_subject
from dnfcount.model.building.changing import event_of, is_foreign_initiator, values_of
from dnfcount.model.building.frames import Frame, cells_of, is_frame
from dnfcount.model.building.headings import is_remark
from dnfcount.model.building.probabilities import DECIMAL, checked_frequency
from dnfcount.model.building.widening import mentioned, widened
from dnfcount.model.control import Control
from dnfcount.model.declaration import checked_value
from dnfcount.model.evidence import Names, changes
from dnfcount.model.formula import Formula
from dnfcount.model.read_options import Keyed
from dnfcount.model.weights import make_weights, weight_lines
from dnfcount.reading.probabilities import NUMBER, cells_below, respell
from dnfcount.reading.rows import Row, top_rows
from dnfcount.reading.source import Source, name_of, text_of

_VALUE = re.compile(f"{NUMBER.pattern}|")


class Scenario(NamedTuple):
    name: str
    values: Mapping[int, str]  # by variable, as written


class _Table(NamedTuple):
    formula: Formula  # with a variable for each event that a scenario changes
    scenarios: list[Scenario]
    place: Callable[[int], str]  # of a scenario, for messages


def read_scenarios(
    given: Source | Keyed, formula: Formula, control: Control
) -> tuple[Formula, list[Scenario]]:
    """From a file, a DataFrame, or a mapping from each scenario's name to its changes.

    The formula comes back `widened` to their events.
    """
    source = "scenarios"
    if isinstance(given, str | os.PathLike) or hasattr(given, "readinto"):
        source = name_of(cast(Source, given))
        table = _from_text(text_of(cast(Source, given), control), source, formula, control)
    elif is_frame(given):
        table = _from_frame(given, formula, control)
    elif hasattr(given, "items"):
        table = _from_mapping(given, formula, control)
    else:
        raise OptionError(f"scenarios must be a path, a DataFrame or a mapping, not {given!r:.60}")
    if not table.scenarios:
        raise InputError(f"{source}: there is no scenario, give a row for each")
    _check(table, control)
    return table.formula, table.scenarios


def _from_text(text: bytes, file: str, formula: Formula, control: Control) -> _Table:
    knows = _knower(formula)
    header = _header(top_rows(text), file, knows)
    cells, lines = cells_below(text, header, file, control)
    headings, top = header.cells, f"{file}:{header.line}"
    columns = [list(map(str.strip, cells[at :: len(headings)])) for at in range(len(headings))]
    while not (headings[0] or any(columns[0])) and not knows(headings[1]):  # an empty margin
        headings, columns = headings[1:], columns[1:]
    if knows(headings[0]) and all(map(_VALUE.fullmatch, columns[0])) and any(columns[0]):
        raise InputError(
            f"{top}: the first column is for the scenarios' names, but has values "
            f"of {headings[0]!r}: put a column of names before it"
        )

    def place(row: int) -> str:
        return f"{file}:{lines[row]}"

    formula = widened(formula, headings[1:], control)
    events = _events(headings[1:], columns[1:], formula, top)
    for column in events.values():
        respell(column, header.delimiter, place, control)
    return _Table(formula, _scenarios(columns[0], events), place)


def _knower(formula: Formula) -> Callable[[str], bool]:
    """Tells whether a heading names an event of the formula, or of its table."""
    names, table = Names(formula), formula.table.rows if formula.table else {}
    return lambda heading: heading in table or names.knows(heading)


def _header(rows: list[Row], file: str, knows: Callable[[str], bool]) -> Row:
    """The first row that names an event. A row of numbers yields to one as wide above it."""
    rows = [row for row in rows if len(row.cells) > 1]
    if not rows:
        raise InputError(
            f"{file}: expected a header with a column of names, then one for each event"
        )
    found = next((row for row in rows if any(map(knows, row.cells[1:]))), rows[0])
    if not all(re.fullmatch(DECIMAL, cell) for cell in filter(None, found.cells[1:])):
        return found
    wide = (row for row in rows if len(row.cells) >= len(found.cells))
    return next(row for row in wide if row.delimiter == found.delimiter)


def _from_frame(frame: Frame, formula: Formula, control: Control) -> _Table:
    """The names are in the index, unless the first column holds no event."""
    headings = [str(heading).strip() for heading in frame.columns]
    columns = [cells_of(frame, at) for at in range(len(headings))]
    labels = list(map(str, frame.index))
    if headings and not _knower(formula)(headings[0]) and frame.dtypes.iloc[0].kind != "f":
        labels, headings, columns = columns[0], headings[1:], columns[1:]
    formula = widened(formula, headings, control)
    events = _events(headings, columns, formula, "scenarios")
    return _Table(formula, _scenarios(labels, events), lambda row: f"scenarios: row {row + 1}")


def _from_mapping(given: Keyed, formula: Formula, control: Control) -> _Table:
    entries = [
        (str(name), checked_value(f"the scenario {name!r}", entry, changes))
        for name, entry in given.items()
    ]
    formula = widened(formula, mentioned(each for _, some in entries for each in some), control)
    names = Names(formula)
    scenarios = [Scenario(key, values_of(some, names, formula, f"{key}:")) for key, some in entries]
    return _Table(formula, scenarios, lambda row: f"scenarios: {scenarios[row].name}")


def _events(
    headings: Sequence[str], columns: list[list[str]], formula: Formula, place: str
) -> dict[int, list[str]]:
    events: dict[int, list[str]] = {}
    names = Names(formula)
    for heading, column in zip(headings, columns, strict=True):
        if not (heading or any(column)) or (is_remark(heading) and not names.knows(heading)):
            continue
        if is_foreign_initiator(heading, names, formula):
            continue
        try:
            variable = event_of(heading, names, formula, "the column")
        except InputError as problem:
            fault = without_subject(str(problem), formula.file, formula.key)
            raise InputError(f"{place}: {fault}") from None
        if events.setdefault(variable, column) is not column:
            raise InputError(f"{place}: {heading!r} has two columns, keep one")
    return events


def _scenarios(labels: list[str], events: dict[int, list[str]]) -> list[Scenario]:
    return [
        Scenario(label, {event: cells[row] for event, cells in events.items() if cells[row]})
        for row, label in enumerate(labels)
    ]


def _check(table: _Table, control: Control) -> None:
    (formula, scenarios, place), seen = table, set()
    initiators = set(formula.groups.initiators if formula.groups else ())
    firsts: dict[str, tuple[int, int]] = {}  # where each probability first stands

    def about(row: int, variable: int) -> str:
        return f"{place(row)}: {formula.event_names.get(variable, str(variable))!r}"

    for row, (name, values) in enumerate(scenarios):
        control.check()
        if not name or name in seen:
            fault = f"{name!r} is listed twice" if name else "has no name"
            raise InputError(f"{place(row)}: the scenario {fault}, give each its own")
        seen.add(name)
        for variable, value in values.items():
            if variable in initiators:
                checked_frequency(value, about(row, variable))
            else:
                firsts.setdefault(value, (row, variable))
    if places := list(firsts.values()):
        literals = np.arange(1, len(places) + 1, dtype=np.int32)
        text = weight_lines(firsts)
        make_weights(literals, text, True, lambda at: about(*places[at]), control.check)
