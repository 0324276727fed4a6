"""Applies the new probabilities that a caller has given by name."""

from collections.abc import Iterable, Iterator

import numpy as np

from dnfcount.errors import InputError
from dnfcount.model.building.probabilities import checked_frequency
from dnfcount.model.building.reweighing import reweighed
from dnfcount.model.building.widening import asked_about
from dnfcount.model.control import Control
from dnfcount.model.evidence import Change, Names
from dnfcount.model.formula import Formula
from dnfcount.model.options import Options


def changed(formula: Formula, options: Options, control: Control) -> Formula:
    """With the values that the options `set`, and a variable for each event that they name."""
    formula = asked_about(formula, options, control)
    return reweighed(formula, values_of(options.set, Names(formula), formula, "set"), control)


def values_of(
    changes: Iterable[Change], names: Names, formula: Formula, role: str
) -> dict[int, str]:
    """By variable, as written."""
    values: dict[int, str] = {}
    for term, value in (pair for change in changes for pair in _pairs(change, names, formula)):
        if is_foreign_initiator(term, names, formula):
            checked_frequency(value, formula.about(f"{role} {term!r}"))
        elif values.setdefault(event_of(term, names, formula, role), value) != value:
            raise InputError(formula.about(f"{role} {term!r} has two values, keep one"))
    return values


def is_foreign_initiator(term: str, names: Names, formula: Formula) -> bool:
    """Whether only the table has it, so that its frequency changes nothing here."""
    if not (formula.table and formula.table.is_initiator(term)):
        return False
    return not (names.knows(term) and names.literal(term) in formula.alternatives)


def event_of(term: str, names: Names, formula: Formula, role: str) -> int:
    """The variable that is to get a new value. Errors call the term a `role`."""
    variable = names.literal(term, role)
    if variable < 0:
        problem = "is a negation, name the event itself"
    elif formula.shown is not None and not np.isin(variable, formula.shown):
        problem = "is not counted over, so it has no probability"
    else:
        return variable
    raise InputError(formula.about(f"{role} {term!r} {problem}"))


def _pairs(change: Change, names: Names, formula: Formula) -> Iterator[tuple[str, str]]:
    """A value has no comma and no equals sign, but a name may have both."""
    if change.value is not None:
        yield change.subject, change.value
        return
    for term in names.terms(change.subject, lambda term: term.rpartition("=")[0].strip()):
        name, _, value = map(str.strip, term.rpartition("="))
        if not (name and value):
            raise InputError(formula.about(f"set {term!r} is not of the form name=0.3"))
        yield name, value
