"""The second step of preprocessing: copies out the clauses that are left to count."""

from decimal import Decimal
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from dnfcount.model.arrays import Flags, Floats, Ints
from dnfcount.model.control import Control, Progress
from dnfcount.model.magnitudes import ZERO, power_of_two
from dnfcount.preparing.arrange import Arranger
from dnfcount.preparing.clauses import Clauses
from dnfcount.preparing.union import Union
from dnfcount.preparing.weighing import Weighed


class Core(NamedTuple):
    """Clauses that can hold, heaviest first, as codes over variables numbered by first use.

    No literal is repeated, certain, projected away or common to all clauses.
    """

    literals: Ints
    offsets: Ints
    variables: Ints  # each one's number in the formula
    stages: Ints  # see `arrange`
    logs: Floats  # log2 of each clause's probability
    disjoint: Flags  # marks some clauses of which no two share a variable
    unate: bool  # no variable occurs in both signs
    constant: bool | None  # its value if it has no clause, or an empty one
    omitted: Decimal  # the most that clauses left out could add to its probability

    @property
    def clauses(self) -> Clauses:
        return Clauses(self.literals, self.offsets, len(self.variables))


def extract_core(weighed: Weighed, control: Control, negligible: float = 0) -> Core:
    """Omits the lightest clauses, if they add under `negligible` times the lower bound."""
    arranger = Arranger(
        weighed.literals,
        weighed.distribution.formula.offsets,
        weighed.repeats,
        weighed.literal_logs.ravel(),
        len(weighed.numbers),
        weighed.erased,
    )
    cuts = _slices(weighed)
    later = _weight_from(weighed, cuts) if negligible and len(cuts) > 2 else []
    flags, lower, omitted = [np.empty(0, bool)], Union(weighed.heaviest), ZERO
    for index, (start, end) in enumerate(pairwise(cuts), 1):
        control.report(Progress("preparing", start, cuts[-1]))
        flags.append(arranger.add(weighed.order[start:end]))
        if arranger.has_empty:
            break
        if index < len(later):
            least = lower.add(weighed.logs[start:end][flags[-1]]).probability()
            most_added = min(later[index], power_of_two(max(lower.log_none, -100)))
            if most_added < Decimal(negligible) * least:
                omitted = most_added
                break
    literals, offsets, origins, stages = arranger.arrays()
    clauses = len(offsets) - 1
    return Core(
        literals,
        offsets,
        weighed.numbers.take(origins),
        stages,
        weighed.logs[:clauses],
        np.concatenate(flags),
        unate=not arranger.mixed,
        constant=True if arranger.has_empty else None if clauses else False,
        omitted=omitted,
    )


def _slices(weighed: Weighed) -> list[int]:
    """Clause counts at which to look up: close at first, then as far as fits the cache."""
    clauses, cuts = len(weighed.order), [0]
    most = max(1, clauses * (1 << 17) // (len(weighed.literals) + 1))
    while cuts[-1] < clauses:
        cuts.append(min(clauses, cuts[-1] + min(most, max(1024, cuts[-1] // 4))))
    return cuts


def _weight_from(weighed: Weighed, cuts: list[int]) -> list[Decimal]:
    """For each cut but the last, at least the weight of the clauses from there on."""
    tops = np.maximum.reduceat(weighed.logs, cuts[:-1])
    slices = np.exp2(tops - weighed.heaviest) * np.diff(cuts)
    unit = power_of_two(weighed.heaviest)
    return [unit * Decimal(weight) for weight in np.cumsum(slices[::-1])[::-1].tolist()]
