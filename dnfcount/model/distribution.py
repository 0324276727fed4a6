"""The assignments being counted: the formula's weights and projection, under some evidence."""

import math
import re
from collections.abc import Iterable
from decimal import Decimal
from fractions import Fraction
from typing import NoReturn

import numpy as np

from dnfcount.errors import InputError
from dnfcount.model.arrays import Flags, Floats, Ints
from dnfcount.model.formula import MAX_VARIABLES, Formula
from dnfcount.model.magnitudes import power_of_two, product

_HALF = Fraction(1, 2)


class Distribution:
    """Gives each variable's probability, and the total weight that turns one into a count."""

    def __init__(self, formula: Formula, given: Iterable[str] = ()) -> None:
        self.formula = formula
        self.evidence: dict[int, bool] = {}
        self._supposed = False
        terms = list(given)
        by_name: dict[str, list[int]] = {}
        for variable, name in formula.names.items() if terms else ():
            by_name.setdefault(name, []).append(variable)
        for term in terms:
            self._observe(term, by_name)

    def supposing(self, variable: int, value: bool) -> "Distribution":
        """With one more variable set, even to a value of weight 0. Its total counts as 1."""
        other = Distribution(self.formula)
        other._supposed = True
        other.evidence = {**self.evidence, variable: value}
        return other

    @property
    def fair(self) -> bool:
        """Whether every variable is a fair coin."""
        return not (self.formula.weights or self.evidence or self.formula.shown is not None)

    @property
    def size(self) -> int:
        """How many variables are counted over."""
        return self.formula.variables if self.formula.shown is None else len(self.formula.shown)

    def variables(self, start: int = 0, stop: int = MAX_VARIABLES) -> Ints:
        """A slice of those variables, in order."""
        if self.formula.shown is not None:
            return self.formula.shown[start:stop]
        return np.arange(start + 1, min(stop, self.size) + 1, dtype=np.int32)

    def shows(self, variables: Ints) -> Flags:
        shown = self.formula.shown
        return np.ones(len(variables), bool) if shown is None else np.isin(variables, shown)

    def logs(self, variables: Ints) -> Floats:
        """Rows of log2 P(true), log2 P(false). Both are 0 for a variable projected away."""
        table: Floats
        if weights := self.formula.weights:
            rows, listed = weights.find(variables)
            table = weights.logs.take(rows, axis=0)
            table[~listed] = -1
        else:
            table = np.full((len(variables), 2), -1.0)
        if self.formula.shown is not None:
            table[~self.shows(variables)] = 0
        for value in set(self.evidence.values()):
            known = [variable for variable, seen in self.evidence.items() if seen == value]
            table[np.isin(variables, known)] = (0, -np.inf) if value else (-np.inf, 0)
        return table

    def chances(self, variables: Ints) -> list[Fraction]:
        """The exact probability that each is true, for variables with no evidence."""
        if not self.formula.weights:
            return [_HALF] * len(variables)
        weights = self._weights(variables)
        if self.formula.weights.log_sums is None:
            return [true for true, _ in weights]
        return [true / (true + false) for true, false in weights]

    def total(self) -> Decimal:
        """The weight of all assignments that agree with the evidence, to `total_error()`."""
        doublings, _, logs = self._total_parts()
        return Decimal(2) ** doublings * power_of_two(math.fsum(logs))

    def total_error(self) -> float:
        _, _, logs = self._total_parts()
        return float(np.abs(logs).sum() + len(logs)) * 2.0**-46

    def exact_work(self, variables: int) -> int:
        """Steps of about a nanosecond for `exact_total`, and the `chances` of so many variables."""
        weights = self.formula.weights
        if not weights:
            return 0
        bits = -float(weights.logs.min(where=weights.logs > -np.inf, initial=0))
        count = min(variables, len(weights.variables)) + len(self._total_parts()[1])
        return count * int(6000 + bits**2 / 50_000)

    def exact_total(self) -> Fraction:
        doublings, summed, _ = self._total_parts()
        factors = [true + false for true, false in self._weights(summed)]
        if self.formula.weights:
            known = self._weights(np.array(list(self.evidence), np.int32))
            pairs = zip(known, self.evidence.values(), strict=True)
            factors += [true if value else false for (true, false), value in pairs]
        return product([*factors, Fraction(1 << doublings)])

    def _total_parts(self) -> tuple[int, Ints, Floats]:
        """The total is a power of two, times the weight sums of some variables, times the weights
        of the evidence. Returns the power, those variables, and logarithms of the other factors.
        """
        weights = self.formula.weights
        summed, sums = np.empty(0, np.int32), np.empty(0)
        if self._supposed:
            return 0, summed, sums
        if not weights:
            return self.size - len(self.evidence), summed, sums
        known = np.array(list(self.evidence), np.int32)
        rows, listed = weights.find(known)
        logs = weights.logs[rows, [int(not value) for value in self.evidence.values()]]
        if weights.log_sums is None:
            return 0, summed, np.where(listed, logs, -1.0)
        free = self.shows(weights.variables) & ~np.isin(weights.variables, known)
        doublings = self.size - len(known) - int(free.sum())
        free &= (weights.entries >= 0).all(axis=1)  # a lone weight and its complement add up to 1
        observed = (logs + weights.log_sums[rows])[listed]
        return doublings, weights.variables[free], np.append(weights.log_sums[free], observed)

    def _weights(self, variables: Ints) -> list[tuple[Fraction, Fraction]]:
        weights = self.formula.weights
        if not weights:
            return []
        unlisted = _HALF if weights.log_sums is None else Fraction(1)
        rows, listed = weights.find(variables)
        pairs = zip(rows.tolist(), listed.tolist(), strict=True)
        return [weights.exact(row) if found else (unlisted, unlisted) for row, found in pairs]

    def _observe(self, term: str, by_name: dict[str, list[int]]) -> None:
        def refuse(problem: str) -> NoReturn:
            raise InputError(self.formula.about(f"given {term!r} {problem}"))

        value = term in by_name or not term.startswith("-")
        name = term if value else term[1:]
        if re.fullmatch(r"[+-]?[0-9]{1,20}", term):
            value, found = int(term) > 0, [abs(int(term))]
        else:
            found = by_name.get(name, [])
        if len(found) > 1:
            refuse(f"names variables {found[0]} and {found[1]}, give a number instead")
        if not found or found[0] > self.formula.variables:
            refuse(f"is none of the {self.formula.variables} variables or their names")
        variable = np.array(found)
        if not self.shows(variable)[0]:
            refuse("is outside the projection, show it or leave it out")
        weights = self.formula.weights
        rows, listed = weights.find(variable) if weights else ([0], [False])
        if weights and listed[0] and weights.logs[rows[0], int(not value)] == -np.inf:
            refuse("is impossible: its weight is 0")
        if self.evidence.setdefault(found[0], value) != value:
            refuse("is impossible: its opposite is given too")
