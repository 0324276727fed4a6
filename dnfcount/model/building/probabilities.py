"""Probabilities by name, checked once however many formulas use them."""

import re
from collections.abc import Callable, Mapping, Sequence
from itertools import compress, count, repeat
from typing import NamedTuple
from unicodedata import normalize

import numpy as np

from dnfcount.errors import InputError
from dnfcount.model.arrays import Floats, Ints
from dnfcount.model.building.named import any_negated
from dnfcount.model.control import Control
from dnfcount.model.evidence import NEGATIONS, misspelt
from dnfcount.model.weights import SUM_TOLERANCE, make_weights, weight_lines

INDEPENDENT, INITIATORS = -1, 0  # in place of a group's number
DECIMAL = r"\+?(\d+\.?\d*|\.\d+)([eE][+-]?\d{1,6})?"


class ProbabilityTable(NamedTuple):
    """A row for each event. An initiator's value is its frequency."""

    source: str  # as messages call it
    rows: dict[str, int]
    values: list[str]  # as written
    logs: Floats  # as in Weights
    groups: Ints
    group_names: list[str]
    members: Mapping[int, list[str]]  # the names of each group's alternatives
    error_factors: Floats | None  # 0 where blank; None if there is no such column

    def __repr__(self) -> str:
        return f"<ProbabilityTable: {len(self.rows)} events>"

    def find(self, names: Sequence[str], control: Control) -> Ints:
        """Each name's row, or -1."""
        rows = np.empty(len(names), np.int32)
        for part in control.stretches(len(names)):
            rows[part] = list(map(self.rows.get, names[part], repeat(-1)))
        return rows

    def is_initiator(self, name: str) -> bool:
        return name in self.rows and self.groups[self.rows[name]] == INITIATORS

    def lacks(self, name: str) -> str:
        """The message for a name with no row."""
        return f"{name!r} has no probability in {self.source}, add it{misspelt(name, self.rows)}"


class Events(NamedTuple):
    """The columns of a table. A blank cell is "", and a column that is absent is empty."""

    names: Sequence[str]
    probabilities: Sequence[str]
    frequencies: Sequence[str] = ()
    groups: Sequence[str] = ()
    error_factors: Sequence[str] = ()


def make_table(
    source: str, events: Events, place: Callable[[int], str], control: Control
) -> ProbabilityTable:
    """Check the events. Errors begin with `place(row)`."""

    def about(row: int) -> str:
        return f"{place(row)}: {events.names[row]!r}"

    rows = _index(events.names, about, control)
    values = list(events.probabilities) or [""] * len(rows)
    logs = np.zeros((len(values), 2))
    if listed := list(compress(range(len(values)), values)):
        literals = np.arange(1, len(listed) + 1, dtype=np.int32)
        text = weight_lines(filter(None, values))
        weights = make_weights(literals, text, True, lambda at: about(listed[at]), control.check)
        logs[listed] = weights.logs
    groups, group_names = _groups(events, values, logs, about, control)
    for row in compress(range(len(values)), events.frequencies):
        if values[row]:
            raise InputError(f"{about(row)} has a probability and a frequency, keep one")
        values[row] = checked_frequency(events.frequencies[row], about(row))
        groups[row] = INITIATORS
        control.check()
    if not all(values):  # a blank matters only if a formula needs it
        rows = {name: row for name, row in rows.items() if values[row]}
    members: dict[int, list[str]] = {}
    for row in np.flatnonzero(groups > INITIATORS).tolist():
        members.setdefault(groups.item(row), []).append(events.names[row])
    factors = _error_factors(events.error_factors, about, control)
    return ProbabilityTable(source, rows, values, logs, groups, group_names, members, factors)


def _error_factors(
    cells: Sequence[str], about: Callable[[int], str], control: Control
) -> Floats | None:
    if not any(cells):
        return None
    factors = {"": 0.0}
    for cell in dict.fromkeys(filter(None, cells)):
        control.check()
        factors[cell] = float(cell) if re.fullmatch(DECIMAL, cell, re.ASCII) else 0
        if not 1 <= factors[cell] < np.inf:
            raise InputError(
                f"{about(cells.index(cell))} has the error factor {cell[:40]!r}, "
                "give a number that is at least 1, or leave it blank"
            )
    return np.fromiter(map(factors.__getitem__, cells), float)


def _index(names: Sequence[str], about: Callable[[int], str], control: Control) -> dict[str, int]:
    rows: dict[str, int] = {}
    for part in control.stretches(len(names)):
        rows.update(zip(names[part], count(part.start)))
    if len(rows) < len(names):
        first: dict[str, int] = {}
        again = next(row for row, name in enumerate(names) if first.setdefault(name, row) != row)
        raise InputError(f"{about(again)} is listed twice, keep one")
    for name in names if any_negated(names) else ():
        if name.startswith(NEGATIONS) and name[1:] in rows:
            raise InputError(f"{about(rows[name])} is the negation of {name[1:]!r}, keep only that")
    return rows


def checked_frequency(written: str, about: str) -> str:
    """Unlike a probability, a weight that has an opposite may be any size."""
    make_weights(np.array([1, -1]), weight_lines([written, "1"]), False, lambda _: about)
    return written


def _groups(
    events: Events, values: list[str], logs: Floats, about: Callable[[int], str], control: Control
) -> tuple[Ints, list[str]]:
    groups = np.full(len(values), INDEPENDENT, np.int32)
    numbers = {"": INITIATORS}
    for row in compress(range(len(values)), events.groups):
        control.check()
        if values[row]:
            groups[row] = numbers.setdefault(events.groups[row], len(numbers))
    for row in compress(range(len(values)), events.groups):
        if not values[row] and (group := events.groups[row]) in numbers:
            raise InputError(f"{about(row)} is in the group {group!r}, so give it a probability")
    names, members = list(numbers), np.flatnonzero(groups != INDEPENDENT)
    alike: dict[str, str] = {}
    for number, name in enumerate(names[1:], 1):
        control.check()
        other = alike.setdefault(normalize("NFKC", name).casefold().rstrip("."), name)
        if other != name:  # a slip here would make rival events independent, with no sign of it
            raise InputError(
                f"{about(int(np.argmax(groups == number)))} is in the group {name!a}, which "
                f"looks like {other!a}: spell them the same, or more differently"
            )
    sums = np.bincount(groups[members], np.exp2(logs[members, 0]))
    for number in np.flatnonzero(sums > 1 + SUM_TOLERANCE)[:1]:
        raise InputError(
            f"{about(int(np.flatnonzero(groups == number)[-1]))} brings the group "
            f"{names[number]!r} to {sums[number]:.13g}, but alternatives add up to 1 at most"
        )
    return groups, names
