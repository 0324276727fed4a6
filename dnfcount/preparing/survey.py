"""Weighs every clause, factors out common literals, and copies out the core to be counted."""

from decimal import Decimal
from fractions import Fraction
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from dnfcount.model.arrays import Flags, Floats, Ints
from dnfcount.model.control import Control, Progress
from dnfcount.model.distribution import Distribution
from dnfcount.model.magnitudes import ZERO, power_of_two, product
from dnfcount.preparing.arrange import Arranger
from dnfcount.preparing.union import Union
from dnfcount.preparing.weigh import common_literals, heaviest_first, weigh_clauses

_THREADS_FROM_LITERALS = 1 << 21
_LITERALS_PER_CALL = 1 << 25


class Core(NamedTuple):
    """Clauses that can hold, heaviest first, as codes over variables numbered by first use.

    No literal is repeated, certain, projected away or common to all clauses.
    """

    literals: Ints
    offsets: Ints
    variables: Ints  # each one's number in the formula
    stages: Ints  # see `preparing.arrange`
    logs: Floats  # log2 of each clause's probability
    disjoint: Flags  # marks some clauses of which no two share a variable
    unate: bool  # no variable occurs in both signs
    constant: bool | None  # its value if it has no clause, or an empty one
    tail: Decimal  # the most that clauses left out could add to its probability


class Survey:
    """The formula is the AND of the literals in `common` and of its core.

    With `keep_certain`, variables of probability 0 or 1 stay in, and all count as fair coins:
    the core then shows the formula's structure, and its `logs` mean nothing.
    """

    def __init__(
        self, distribution: Distribution, control: Control, keep_certain: bool = False
    ) -> None:
        self.distribution, self._control = distribution, control
        control.report(Progress("preparing"))
        formula = distribution.formula
        self._literals, self._numbers = _compact(formula.literals, formula.largest)
        self._table, self._erased = np.empty((0, 2)), np.zeros(len(self._numbers), bool)
        if not distribution.fair:
            self._table = distribution.logs(self._numbers)
            true, false = self._table.T
            self._erased = (np.minimum(true, false) == -np.inf) | ((true == 0) & (false == 0))
            if keep_certain:
                known = np.isin(self._numbers, list(distribution.evidence))
                self._erased = known | ~distribution.shows(self._numbers)
                self._table[~self._erased] = -1
        logs = self._weigh()
        self.common, self.log_factor = self._factor_out(logs)
        if len(self.common):
            logs = np.where(logs == -np.inf, logs, self._weigh())
        self.heaviest = float(logs.max(initial=-np.inf))
        self._order = heaviest_first(logs, self.heaviest)
        self.logs: Floats = logs.take(self._order)

    def core(self, negligible: float = 0) -> Core:
        """Leaves out a tail of clauses that adds under `negligible` times the lower bound."""
        arranger = Arranger(
            self._literals,
            self.distribution.formula.offsets,
            self._repeats,
            self._table.ravel(),
            len(self._numbers),
            self._erased,
        )
        cuts = self._slices()
        later = self._weight_from(cuts) if negligible and len(cuts) > 2 else []
        flags, lower, tail = [np.empty(0, bool)], Union(self.heaviest), ZERO
        for index, (start, end) in enumerate(pairwise(cuts), 1):
            self._control.report(Progress("preparing", start, cuts[-1]))
            flags.append(arranger.add(self._order[start:end]))
            if arranger.has_empty:
                break
            if index < len(later):
                least = lower.add(self.logs[start:end][flags[-1]]).probability()
                most_added = min(later[index], power_of_two(max(lower.log_none, -100)))
                if most_added < Decimal(negligible) * least:
                    tail = most_added
                    break
        literals, offsets, origins, stages = arranger.arrays()
        clauses = len(offsets) - 1
        return Core(
            literals,
            offsets,
            self._numbers.take(origins),
            stages,
            self.logs[:clauses],
            np.concatenate(flags),
            unate=not arranger.mixed,
            constant=True if arranger.has_empty else None if clauses else False,
            tail=tail,
        )

    def with_common(self, core_probability: Fraction) -> Fraction:
        """The formula's exact probability, from its core's."""
        chances = zip(
            self.common.tolist(), self.distribution.chances(np.abs(self.common)), strict=True
        )
        factors = [chance if literal > 0 else 1 - chance for literal, chance in chances]
        return product([core_probability, *factors]) if factors else core_probability

    def certain(self) -> Ints:
        """The variables that occur in a clause and have probability 0 or 1 by their weights."""
        places = np.flatnonzero((self._table == -np.inf).any(axis=1))
        if len(places):
            places = places[np.isin(places, np.abs(self._literals))]
        return np.setdiff1d(
            self._numbers[places], np.array(list(self.distribution.evidence), np.int32)
        )

    def heaviest_clauses(self, count: int) -> list[tuple[list[int], float]]:
        """Clauses as written, each with log2 of its probability."""
        if not (count := min(count, len(self.logs))):
            return []
        places = np.flatnonzero(self.logs >= np.partition(self.logs, -count)[-count])
        places = places[np.lexsort((self._order[places], -self.logs[places]))[:count]]
        literals, offsets = self.distribution.formula.literals, self.distribution.formula.offsets
        return [
            (literals[offsets[clause] : offsets[clause + 1]].tolist(), log + self.log_factor)
            for clause, log in zip(self._order[places], self.logs[places].tolist(), strict=True)
        ]

    def _weigh(self) -> Floats:
        offsets, size = self.distribution.formula.offsets, len(self._literals)
        clauses = len(offsets) - 1
        logs, self._repeats = np.empty(clauses), np.empty(clauses, np.uint8)
        small = size < _THREADS_FROM_LITERALS
        calls = 1 if small else max(min(self._control.jobs, 8), size // _LITERALS_PER_CALL)

        def weigh(call: int, table: Floats) -> None:
            first, last = clauses * call // calls, clauses * (call + 1) // calls
            stamps = np.zeros(len(self._numbers), np.uint32)
            weigh_clauses(self._literals, offsets, first, last, table, stamps, logs, self._repeats)

        list(self._control.map(weigh, range(calls), lambda: small, self._table.ravel()))
        return logs

    def _factor_out(self, logs: Floats) -> tuple[Ints, float]:
        """Erase the common literals. Returns them, and log2 of the chance that all hold."""
        stamps = np.zeros(len(self._numbers), np.uint32)
        found = common_literals(self._literals, self.distribution.formula.offsets, logs, stamps)
        found = found[~self._erased[np.abs(found)]]
        if not len(found):
            return found, 0.0
        if not len(self._table):
            self._table = np.full((len(self._numbers), 2), -1.0)
        variables = np.abs(found)
        log_factor = float(self._table[variables, (found < 0).astype(int)].sum())
        self._table[variables], self._erased[variables] = 0, True
        return self._numbers[variables] * np.sign(found), log_factor

    def _slices(self) -> list[int]:
        """Clause counts at which to look up: close at first, then as far as fits the cache."""
        clauses, cuts = len(self._order), [0]
        most = max(1, clauses * (1 << 17) // (len(self._literals) + 1))
        while cuts[-1] < clauses:
            cuts.append(min(clauses, cuts[-1] + min(most, max(1024, cuts[-1] // 4))))
        return cuts

    def _weight_from(self, cuts: list[int]) -> list[Decimal]:
        """For each cut but the last, at least the weight of the clauses from there on."""
        slices = np.exp2(np.maximum.reduceat(self.logs, cuts[:-1]) - self.heaviest) * np.diff(cuts)
        unit = power_of_two(self.heaviest)
        return [unit * Decimal(weight) for weight in np.cumsum(slices[::-1])[::-1].tolist()]


def _compact(literals: Ints, largest: int) -> tuple[Ints, Ints]:
    """The literals, renumbered if few variables are used, and each new variable's old number."""
    if largest <= 2 * len(literals) + 4096:
        return literals, np.arange(largest + 1, dtype=np.int32)
    used, ranks = np.unique(np.abs(literals), return_inverse=True)
    return ((ranks + 1) * np.sign(literals)).astype(np.int32), np.insert(used, 0, 0)
