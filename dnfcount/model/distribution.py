"""The distribution that is counted over: a formula's weights and projection, under evidence."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple

import numpy as np

from dnfcount.errors import InputError
from dnfcount.model import costs
from dnfcount.model.arrays import Flags, Floats, Ints
from dnfcount.model.evidence import Names, Observation
from dnfcount.model.formula import MAX_VARIABLES, Formula
from dnfcount.model.magnitudes import power_of_two, product

_HALF = Fraction(1, 2)


class _Total(NamedTuple):
    """The weight of all assignments is a power of two times some other factors."""

    doublings: int
    summed: Ints  # variables whose two weights' sum is a factor
    observed: Ints  # literals of the evidence whose weight is a factor
    logs: Floats  # base-2 logarithms of both kinds of factor


@dataclass(frozen=True, eq=False)
class Distribution:
    """Gives each variable's probability, and the total weight that turns one into a count."""

    formula: Formula
    evidence: Mapping[int, bool] = field(default_factory=dict)
    normalised: bool = False

    @classmethod
    def of(cls, formula: Formula, given: Iterable[Observation] = ()) -> "Distribution":
        """Raises InputError for evidence that is unknown or impossible."""
        if not given:
            return cls(formula)
        names = Names(formula)
        evidence: dict[int, bool] = {}
        terms = [term for observation in given for term in names.literals(observation)]
        literals = np.array([literal for _, literal in terms], np.int32)
        prior = cls(formula)
        logs = prior.logs(np.abs(literals))[np.arange(len(terms)), (literals < 0).astype(int)]
        opposed = [evidence.setdefault(abs(each), each > 0) != (each > 0) for _, each in terms]
        for faults, problem in (
            (~prior.shows(np.abs(literals)), "is outside the projection, show it or leave it out"),
            (logs == -np.inf, "is impossible: its weight is 0"),
            (np.array(opposed), "is impossible: its opposite is given too"),
        ):
            if faults.any():
                term, _ = terms[faults.argmax()]
                raise InputError(formula.about(f"given {str(term)!r} {problem}"))
        return cls(formula, evidence)

    def supposing(self, variable: int, value: bool) -> "Distribution":
        """With one more variable set, even to a value of weight 0. Its total counts as 1."""
        return Distribution(self.formula, {**self.evidence, variable: value}, normalised=True)

    @property
    def fair(self) -> bool:
        """Whether every variable is a fair coin."""
        return not (self.formula.weights or self.evidence or self.formula.shown is not None)

    @property
    def size(self) -> int:
        """How many variables are counted over."""
        return self.formula.variables if self.formula.shown is None else len(self.formula.shown)

    @cached_property
    def observed(self) -> Ints:
        """The evidence, as literals."""
        literals = [variable if true else -variable for variable, true in self.evidence.items()]
        return np.array(literals, np.int32)

    def variables(self, start: int = 0, stop: int = MAX_VARIABLES) -> Ints:
        """A slice of the variables that are counted over, in order."""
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
        if self.evidence:
            table[np.isin(variables, self.observed)] = 0, -np.inf
            table[np.isin(variables, -self.observed)] = -np.inf, 0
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
        """What a probability is multiplied by to give a count, to within `total_error()`."""
        return Decimal(2) ** self._total.doublings * power_of_two(math.fsum(self._total.logs))

    def total_error(self) -> float:
        logs = self._total.logs
        return float(np.abs(logs).sum() + len(logs)) * 2.0**-46

    def exact_work(self, variables: int) -> int:
        """The steps that `exact_total` takes, with the `chances` of so many variables."""
        weights = self.formula.weights
        if not weights:
            return 0
        bits = -float(weights.logs.min(where=weights.logs > -np.inf, initial=0))
        count = min(variables, len(weights.variables)) + len(self._total.logs)
        return count * int(costs.WEIGHT_FRACTION + bits**2 / 50_000)

    def exact_total(self) -> Fraction:
        doublings, summed, observed, _ = self._total
        factors = [true + false for true, false in self._weights(summed)]
        pairs = zip(self._weights(np.abs(observed)), observed.tolist(), strict=True)
        factors += [true if literal > 0 else false for (true, false), literal in pairs]
        return product([*factors, Fraction(1 << doublings)])

    @cached_property
    def _total(self) -> _Total:
        """With probabilities the total is 1, so that a count under evidence is conditional."""
        weights, none = self.formula.weights, np.empty(0, np.int32)
        unobserved = self.size - len(self.evidence)
        if self.normalised or not weights or weights.log_sums is None:
            return _Total(0 if weights or self.normalised else unobserved, none, none, np.empty(0))
        rows, listed = weights.find(np.abs(self.observed))
        logs = weights.logs[rows, (self.observed < 0).astype(int)] + weights.log_sums[rows]
        free = self.shows(weights.variables) & ~np.isin(weights.variables, np.abs(self.observed))
        doublings = unobserved - int(free.sum())
        free &= (weights.entries >= 0).all(axis=1)  # a lone weight and its complement add up to 1
        logs = np.append(weights.log_sums[free], logs[listed])
        return _Total(doublings, weights.variables[free], self.observed[listed], logs)

    def _weights(self, variables: Ints) -> list[tuple[Fraction, Fraction]]:
        weights = self.formula.weights
        if not weights:
            return []
        unlisted = _HALF if weights.log_sums is None else Fraction(1)
        rows, listed = weights.find(variables)
        pairs = zip(rows.tolist(), listed.tolist(), strict=True)
        return [weights.exact(row) if found else (unlisted, unlisted) for row, found in pairs]
