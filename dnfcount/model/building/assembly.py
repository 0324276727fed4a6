"""Joins named clauses with their probabilities, to make formulas.

A file may hold very many small formulas. So all arrays are built and checked once for the file,
and each formula gets slices of them, at a cost that depends on nothing but its own size.
"""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import count

import numpy as np

from dnfcount.errors import InputError
from dnfcount.model.arrays import Flags, Ints, offsets_of
from dnfcount.model.building.named import NamedClauses
from dnfcount.model.building.partition import partition
from dnfcount.model.building.probabilities import INDEPENDENT, INITIATORS, ProbabilityTable
from dnfcount.model.control import Control
from dnfcount.model.formula import Formula, largest_variable
from dnfcount.model.formulas import Formulas
from dnfcount.model.weights import Weights, weight_lines

_NUMBER = re.compile(r"[1-9][0-9]{0,9}")


def assemble(
    parts: Sequence[NamedClauses], table: ProbabilityTable | None, control: Control
) -> Formulas:
    """`table` overrides a file's own probabilities. Faults of names are raised by this call."""
    makers = [_maker(part, table or part.table, control) for part in parts]
    if len(parts) == 1:
        return Formulas(len(parts[0].keys), makers[0])
    pairs = zip(makers, parts, strict=True)
    places = [(maker, index) for maker, part in pairs for index in range(len(part.keys))]
    return Formulas(len(places), lambda at: places[at][0](places[at][1]))


def _maker(
    clauses: NamedClauses, table: ProbabilityTable | None, control: Control
) -> Callable[[int], Formula]:
    control.check()
    order, starts = _by_formula(clauses)
    largest = None
    if clauses.over_all_names:
        literals, offsets = clauses.literals, clauses.offsets
        members, largest = np.arange(len(clauses.names)), largest_variable(literals)
        bounds = np.array([[0, 0], [len(literals), len(members)]])
    else:
        literals, offsets, members, bounds = partition(
            clauses.literals, clauses.offsets, order, starts, len(clauses.names)
        )
    literals.flags.writeable = offsets.flags.writeable = False
    names = list(map(clauses.names.__getitem__, members.tolist()))
    weigher = None
    if table is not None and len(members):
        rows = table.find(clauses.names, control)
        for index in members[rows[members] < 0][:1]:
            raise InputError(f"{clauses.place_of_name(index)}: {table.lacks(clauses.names[index])}")
        weigher = _Weigher(table, rows[members], bounds[:, 1])
        initiators = np.append(False, (table.groups[rows] == INITIATORS) & (rows >= 0))
        _check_initiators(clauses, initiators, clauses.place)
    spans = np.column_stack([starts + np.arange(len(starts)), bounds]).ravel().tolist()
    file, keys = clauses.file, clauses.keys

    def make(index: int) -> Formula:
        top, left, first, bottom, right, last = spans[3 * index : 3 * index + 6]
        own = weigher if last > first else None
        formula = Formula.unchecked(
            literals[left:right],
            offsets[top:bottom],
            last - first,
            own.weights(first, last) if own else None,
            dict(enumerate(names[first:last], 1)),
            file,
            keys[index],
            last - first if largest is None else largest,
            own.error_factors(first, last, count(1)) if own else {},
            table if own else None,
        )
        return own.lowered(formula, index, first, last, control) if own else formula

    return make


def with_probabilities(formula: Formula, table: ProbabilityTable, control: Control) -> Formula:
    """A numbered formula with the table's weights. A variable with no name goes by its number."""
    variables = formula.shown
    if variables is None:
        named = np.array(list(formula.names), np.int32)
        variables = np.union1d(np.abs(formula.literals), named)
        if formula.numbered and len(variables) < formula.variables:
            variables = np.union1d(variables, _unused_but_listed(formula, variables, table))
    if not len(variables):
        return replace(formula, weights=None, table=table)
    names = [formula.names.get(variable) or str(variable) for variable in variables.tolist()]
    rows = table.find(names, control)
    for index in np.flatnonzero(rows < 0)[:1]:
        raise InputError(formula.about(table.lacks(names[index])))
    for row in np.flatnonzero(np.bincount(rows) > 1)[:1]:
        first, second = np.flatnonzero(rows == row)[:2]
        twins = f"variables {variables[first]} and {variables[second]}"
        raise InputError(formula.about(f"{names[first]!r} names {twins}, rename one"))
    if len(initiators := variables[table.groups[rows] == INITIATORS]):
        marks = np.zeros(int(max(formula.largest, variables[-1])) + 1, bool)
        marks[initiators] = True
        clauses = NamedClauses(
            None, [], formula.literals, formula.offsets, rows[:0], over_all_names=True
        )
        _check_initiators(clauses, marks, lambda clause: formula.about(f"clause {clause + 1}"))
    weigher = _Weigher(table, rows, np.array([0, len(rows)]))
    weights = weigher.weights(0, len(rows))._replace(variables=variables)
    factors = weigher.error_factors(0, len(rows), variables.tolist())
    formula = replace(formula, weights=weights, error_factors=factors, table=table)
    return weigher.lowered(formula, 0, 0, len(rows), control)


def _unused_but_listed(formula: Formula, known: Ints, table: ProbabilityTable) -> Ints:
    """The declared variables that are in no clause and have no name, but have a row by number.

    An initiator is left out, since its frequency is none of the formula's.
    """
    taken = set(formula.names.values())
    numbers = [
        int(name)
        for name, row in table.rows.items()
        if _NUMBER.fullmatch(name) and name not in taken and table.groups[row] != INITIATORS
    ]
    return np.setdiff1d([each for each in numbers if each <= formula.variables], known).astype(
        np.int32
    )


def _by_formula(clauses: NamedClauses) -> tuple[Ints, Ints]:
    """The clauses in order of their formulas, and where each formula begins."""
    if clauses.owners is None:
        return np.arange(len(clauses.lines)), np.array([0, len(clauses.lines)], np.int32)
    counts = np.bincount(clauses.owners, minlength=len(clauses.keys))
    return np.argsort(clauses.owners, kind="stable"), offsets_of(counts)


def _check_initiators(clauses: NamedClauses, marks: Flags, place: Callable[[int], str]) -> None:
    """`marks` tells for each variable whether it is an initiator."""
    if not marks.any():
        return
    found = np.flatnonzero(marks[np.abs(clauses.literals)])
    holders = clauses.offsets.searchsorted(found, "right") - 1
    for clause in holders[clauses.literals[found] < 0][:1]:
        raise InputError(f"{place(clause)}: an initiator has a frequency, so it cannot be negated")
    counts = np.bincount(holders, minlength=len(clauses.offsets) - 1)
    owners = np.zeros_like(counts) if clauses.owners is None else clauses.owners
    liable = clauses.over_all_names or np.isin(owners, owners[holders])
    for clause in np.flatnonzero((counts != 1) & liable)[:1]:
        raise InputError(
            f"{place(clause)}: found {counts[clause]} initiators in a clause, "
            "give each clause exactly one event that has a frequency"
        )


class _Weigher:
    """The weights of many formulas. Formula f has the table's `rows[starts[f]:starts[f + 1]]`."""

    def __init__(self, table: ProbabilityTable, rows: Ints, starts: Ints) -> None:
        self._table, self._rows = table, rows
        self._logs = table.logs.take(rows, axis=0)
        self._text = weight_lines(map(table.values.__getitem__, rows.tolist()))
        line_ends = np.flatnonzero(np.frombuffer(self._text, np.uint8) == ord("\n"))
        self._lines = np.append(0, line_ends + 1)
        sizes = np.diff(starts)
        self._variables = np.arange(1, sizes.max() + 1, dtype=np.int32)
        self._entries = np.column_stack([self._variables - 1, np.full_like(self._variables, -1)])
        # An alternative whose rivals are all absent is an independent event.
        groups, owners = table.groups[rows], np.repeat(np.arange(len(sizes)), sizes)
        grouped = groups != INDEPENDENT
        pairs = owners[grouped] * len(table.group_names) + groups[grouped]
        pairs, counts = np.unique(pairs, return_counts=True)
        owners, groups = np.divmod(pairs, len(table.group_names))
        self._with_groups = set(owners[(counts > 1) | (groups == INITIATORS)].tolist())

    def weights(self, first: int, last: int) -> Weights:
        lines, size = self._lines[first : last + 1], last - first
        start = lines.item(0)
        text = self._text[start : lines.item(size)]
        logs = self._logs[first:last]
        return Weights(
            self._variables[:size], logs, None, self._entries[:size], text, lines - start
        )

    def error_factors(self, first: int, last: int, variables: Iterable[int]) -> dict[int, float]:
        if self._table.error_factors is None:
            return {}
        factors = self._table.error_factors[self._rows[first:last]].tolist()
        return {variable: each for variable, each in zip(variables, factors, strict=False) if each}

    def lowered(
        self, formula: Formula, index: int, first: int, last: int, control: Control
    ) -> Formula:
        if index not in self._with_groups:
            return formula
        from dnfcount.model.building.lowering import lower

        return lower(formula, self._table, self._rows[first:last], control)
