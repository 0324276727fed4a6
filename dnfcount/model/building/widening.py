"""Adds the events that a question names, where the table has them but the formula does not.

Such an event is in no clause, yet it may be the rival of one that is. And one question may be put
to all of a query's answers, each of which has only some of the events.
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain

import numpy as np

from dnfcount.model.building.assembly import with_probabilities
from dnfcount.model.building.probabilities import INITIATORS
from dnfcount.model.control import Control
from dnfcount.model.evidence import NEGATIONS, Change, Observation
from dnfcount.model.formula import Formula
from dnfcount.model.options import Options

_MOST_COMMAS = 8  # in a name that is looked up in the table


def asked_about(formula: Formula, options: Options, control: Control) -> Formula:
    return widened(formula, mentioned([*options.set, *options.given]), control)


def widened(formula: Formula, events: Iterable[str], control: Control) -> Formula:
    """With those of the events that its table has, and all their rivals, as variables.

    The formula must still have the table's values. Its variables keep their numbers.
    """
    if (table := formula.table) is None:
        return formula
    groups = {name: table.groups[table.rows[name]] for name in events if name in table.rows}
    if not (formula.groups and formula.groups.initiators):  # one would make the count a frequency
        groups = {name: group for name, group in groups.items() if group != INITIATORS}
    rivals = (table.members[group] for group in groups.values() if group > INITIATORS)
    wanted = dict.fromkeys(chain(groups, *rivals))
    if not wanted:
        return formula
    names, variables, present = dict(formula.event_names), formula.variables, _present(formula)
    for name in (name for name in wanted if name not in present):
        number = int(name) if formula.numbered and name.isascii() and name.isdecimal() else 0
        if not 0 < number <= formula.variables or number in names or str(number) != name:
            number = variables = variables + 1
        names[number] = name
    if len(names) == len(formula.event_names):
        return formula
    written, shown = formula.as_written(), formula.shown
    if shown is not None:
        shown = np.append(shown, np.arange(formula.variables, variables) + 1).astype(np.int32)
    wider = replace(written, variables=variables, names=names, shown=shown)
    return with_probabilities(wider, table, control)


def _present(formula: Formula) -> set[str]:
    """The names that are taken: by a variable with a weight, or by one that is projected away."""
    names, weighed = (
        formula.event_names,
        formula.weights.variables.tolist() if formula.weights else [],
    )
    return {*names.values(), *(str(variable) for variable in weighed if variable not in names)}


def mentioned(terms: Iterable[Observation | Change]) -> Iterator[str]:
    """Whatever in evidence or in changes may be a name. A name can hold commas, signs and `=`."""
    for term in terms:
        pieces = str(term.subject).split(",")
        for start in range(len(pieces)):
            for end in range(start + 1, min(len(pieces), start + 1 + _MOST_COMMAS) + 1):
                text = ",".join(pieces[start:end]).strip()
                if isinstance(term, Change) and term.value is None:
                    text = text.rpartition("=")[0].strip()
                yield text
                if text.startswith(NEGATIONS):
                    yield text[1:]
