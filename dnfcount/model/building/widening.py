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
from dnfcount.model.evidence import NEGATIONS, Change, Names, Observation
from dnfcount.model.formula import Formula
from dnfcount.model.options import Options

_MOST_COMMAS = 8  # in a name that is looked up in the table


def asked_about(formula: Formula, options: Options, control: Control) -> Formula:
    return widened(formula, mentioned(options.set), control, mentioned(options.given))


def widened(
    formula: Formula, changed: Iterable[str], control: Control, given: Iterable[str] = ()
) -> Formula:
    """With those of the events that its table has, and all their rivals, as variables.

    The formula must still have the table's values. Its variables keep their numbers. An initiator
    would add to its total frequency, so one is added only to be given, and only beside others.
    """
    if (table := formula.table) is None:
        return formula
    has_initiators = bool(formula.groups and formula.groups.initiators)
    events = [name for name in changed if not table.is_initiator(name)]
    events += [name for name in given if has_initiators or not table.is_initiator(name)]
    groups = {name: table.groups[table.rows[name]] for name in events if name in table.rows}
    rivals = (table.members[group] for group in groups.values() if group > INITIATORS)
    wanted = dict.fromkeys(chain(groups, *rivals))
    if not wanted:
        return formula
    known = Names(formula)
    new = [name for name in wanted if not known.knows(name)]
    if not new:
        return formula
    numbers = np.arange(len(new), dtype=np.int32) + formula.variables + 1
    wider = replace(
        formula.as_written(),
        variables=formula.variables + len(new),
        added=formula.added + len(new),
        names={**formula.event_names, **dict(zip(numbers.tolist(), new, strict=True))},
        shown=None if formula.shown is None else np.append(formula.shown, numbers),
    )
    return with_probabilities(wider, table, control)


def mentioned(terms: Iterable[Observation | Change]) -> Iterator[str]:
    """Whatever in evidence or in changes may be a name. A name can hold commas, signs and `=`."""
    for term in terms:
        pieces = term.subject.split(",") if isinstance(term.subject, str) else []
        for start in range(len(pieces)):
            for end in range(start + 1, min(len(pieces), start + 1 + _MOST_COMMAS) + 1):
                text = ",".join(pieces[start:end]).strip()
                if isinstance(term, Change) and term.value is None:
                    text = text.rpartition("=")[0].strip()
                yield text
                if text.startswith(NEGATIONS):
                    yield text[1:]
