"""The distribution that is counted over: a formula's weights and projection, under evidence."""

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from decimal import Decimal, getcontext
from fractions import Fraction
from functools import cached_property
from itertools import chain, starmap
from typing import Any, NamedTuple

import numpy as np

from dnfcount.errors import InputError
from dnfcount.model.arrays import Flags, Floats, Ints
from dnfcount.model.control import Control
from dnfcount.model.evidence import Names, Observation
from dnfcount.model.formula import MAX_VARIABLES, Formula
from dnfcount.model.magnitudes import ONE, Interval, power_of_two, product, rounded, wide_arithmetic
from dnfcount.model.number import nonzero_float

_HALF, _WHOLE = Fraction(1, 2), Fraction(1)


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
    # Evidence on alternatives, which is already in the formula's weights.
    decided: Mapping[int, bool] = field(default_factory=dict)

    @classmethod
    def of(
        cls, formula: Formula, given: Iterable[Observation] = (), control: Control | None = None
    ) -> "Distribution":
        """Raises InputError for evidence that is unknown or impossible."""
        if not given:
            return cls(formula)
        names = Names(formula)
        evidence: dict[int, bool] = {}
        terms = [term for observation in given for term in names.literals(observation)]
        literals = np.array([literal for _, literal in terms], np.int32)
        prior = cls(formula)
        logs = prior.logs(np.abs(literals))[np.arange(len(terms)), (literals < 0).astype(int)]
        plain = ~np.isin(np.abs(literals), list(formula.alternatives))
        opposed = [evidence.setdefault(abs(each), each > 0) != (each > 0) for _, each in terms]
        for faults, problem in (
            (~prior.shows(np.abs(literals)), "is outside the projection, show it or leave it out"),
            (plain & (logs == -np.inf), "is impossible: its weight is 0"),
            (np.array(opposed), "is impossible: its opposite is given too"),
        ):
            if faults.any():
                term, _ = terms[faults.argmax()]
                raise InputError(formula.about(f"given {str(term)!r} {problem}"))
        if plain.all():
            return cls(formula, evidence)
        from dnfcount.model.building.conditioning import conditioned

        formula, decided = conditioned(formula, evidence, control or Control())
        others = {variable: true for variable, true in evidence.items() if variable not in decided}
        return cls(formula, others, decided)

    @property
    def fair(self) -> bool:
        """Whether every variable is a fair coin."""
        return not (self.formula.weights or self.evidence or self.formula.shown is not None)

    @property
    def size(self) -> int:
        """How many variables are counted over."""
        return self.formula.variables if self.formula.shown is None else len(self.formula.shown)

    @property
    def frequency(self) -> Fraction | None:
        """That of all the initiators, if the count is a frequency. It is not once one is given."""
        groups = self.formula.groups
        if not groups or any(map(self.decided.get, groups.initiators)):
            return None
        return groups.frequency

    def threshold(self, above: Decimal) -> Decimal:
        """What the probability must exceed. A frequency is compared as it is, and not its share."""
        return above / rounded(frequency, 60) if (frequency := self.frequency) else above

    @cached_property
    def observed(self) -> Ints:
        """The evidence, as literals."""
        literals = [variable if true else -variable for variable, true in self.evidence.items()]
        return np.array(literals, np.int32)

    @property
    def observations(self) -> Mapping[int, bool]:
        """The evidence on the user's events. A given alternative rules out its rivals."""
        return {**self.evidence, **self.decided}

    @cached_property
    def settled(self) -> Ints:
        """The events whose value the evidence decides."""
        return np.array(list(self.observations), np.int32)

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
        return list(starmap(Fraction, self.ratios(variables.tolist())))

    def ratios(self, variables: list[int]) -> list[tuple[int, int]]:
        """`chances` as numerators and denominators, which are quicker for not being reduced."""
        weights = self.formula.weights
        return weights.ratios(variables) if weights else [(1, 2)] * len(variables)

    def short_chances(
        self, variables: Ints, most_bits: float, control: Control
    ) -> list[Fraction] | None:
        """`chances`, unless weights make the product of their denominators longer than this."""
        if not self.formula.weights:
            return self.chances(variables)
        chances: list[Fraction] = []
        for some in _stretches(variables, control):
            if len(variables) - len(chances) > most_bits:
                return None
            chances += self.chances(some)
            most_bits -= sum(math.log2(chance.denominator) for chance in chances[-len(some) :])
        return chances if most_bits >= 0 else None

    def decimals(self, variables: Ints, control: Control) -> list[Decimal]:
        """P(true) and P(false) of each in turn, within four roundings at the current precision."""
        if not self.formula.weights:
            return [Decimal("0.5")] * (2 * len(variables))
        shares: list[Decimal] = []
        for some in _stretches(variables, control):
            if trues := self.formula.weights.plain_decimals(some):
                shares += chain.from_iterable(zip(trues, map(ONE.__sub__, trues), strict=True))
                continue
            for true, false, whole in self._decimal_weights(some):
                shares += (true, false) if whole is None else (true / whole, false / whole)
        return shares

    def doubles(self, variables: Ints, control: Control) -> Floats:
        """Rows of P(true), P(false), each within one rounding of a double."""
        with wide_arithmetic():
            return np.array([*map(nonzero_float, self.decimals(variables, control))]).reshape(-1, 2)

    def total(self) -> Decimal:
        """What a probability is multiplied by to give a count, to within `total_error()`."""
        return Decimal(2) ** self._total.doublings * power_of_two(math.fsum(self._total.logs))

    def total_error(self) -> float:
        logs = self._total.logs
        return float(np.abs(logs).sum() + len(logs)) * 2.0**-46

    def precise_total(self, most_bits: float, control: Control) -> Fraction | Interval:
        """`total` as a fraction if that is within `most_bits`, else between close bounds."""
        if self.formula.weights and self.formula.weights.log_sums is None:
            return _WHOLE
        doublings, summed, observed, _ = self._total
        if doublings + len(summed) // 8 <= most_bits:
            factors = [Fraction(1 << doublings)]
            for some in _stretches(summed, control):
                factors += [true + false for true, false in self._weights(some)]
            pairs = zip(self._weights(np.abs(observed)), observed.tolist(), strict=True)
            factors += [true if literal > 0 else false for (true, false), literal in pairs]
            bits = sum(max(factor.as_integer_ratio()).bit_length() - 1 for factor in factors)
            if bits <= most_bits:
                return control.aside_if(len(factors) > 1 and bits > 1e6, lambda: product(factors))
        total = Decimal(2) ** doublings
        for some in _stretches(summed, control):
            wholes = (whole for _, _, whole in self._decimal_weights(some) if whole)
            total *= math.prod(wholes, start=ONE)
        sides = zip(self._decimal_weights(np.abs(observed)), observed.tolist(), strict=True)
        for (true, false, _), literal in sides:
            total *= true if literal > 0 else false
        error = Decimal(5 * (len(summed) + len(observed) + 1)).scaleb(1 - getcontext().prec)
        return Interval(total * (1 - error), total * (1 + error))

    @cached_property
    def _total(self) -> _Total:
        """With probabilities the total is 1, so that a count under evidence is conditional."""
        weights, none = self.formula.weights, np.empty(0, np.int32)
        unobserved = self.size - len(self.evidence)
        if not weights or weights.log_sums is None:
            return _Total(0 if weights else unobserved, none, none, np.empty(0))
        rows, listed = weights.find(np.abs(self.observed))
        listed &= self.formula.groups is None  # a frequency is conditional too, never joint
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

    def _decimal_weights(self, variables: Ints) -> Iterator[tuple[Any, Any, Decimal | None]]:
        """The weights of true and of false, and their sum unless that is 1 by definition."""
        weights = self.formula.weights
        assert weights
        rows, listed = weights.find(variables)
        entries = weights.entries[rows]
        last, first = entries.max(axis=1), entries.min(axis=1)
        spans = weights.starts[last].tolist(), weights.starts[last + 1].tolist()
        text, half = weights.text, Decimal("0.5")
        for found, start, end, true, other in zip(
            listed.tolist(), *spans, (last == entries[:, 0]).tolist(), first.tolist(), strict=True
        ):
            if not found:
                yield half, half, None
                continue
            one, rest = decimal_pair(text[start : end - 1].decode())
            whole = None
            if other >= 0:
                rest = decimal_pair(weights.written(other))[0]
                whole = one + rest
            yield (one, rest, whole) if true else (rest, one, whole)


def decimal_pair(written: str) -> tuple[Decimal, Decimal]:
    """A weight and 1 minus it, each rounded at most once."""
    if "/" not in written:
        return (value := Decimal(written)), 1 - value
    top, bottom = map(int, written.split("/"))
    return Decimal(top) / bottom, Decimal(bottom - top) / bottom


def _stretches(variables: Ints, control: Control) -> Iterator[Ints]:
    return (variables[part] for part in control.stretches(len(variables), 512))
