"""The importance measures, all derived from what setting a variable does to the probability."""

from collections.abc import Callable, Iterator
from decimal import Decimal
from itertools import chain
from typing import NamedTuple, TypeAlias

import numpy as np

from dnfcount.model.arrays import Ints
from dnfcount.model.magnitudes import (
    ONE,
    ZERO,
    Interval,
    outward,
    power_of_two,
    rounded,
    wide_arithmetic,
)
from dnfcount.model.number import Number
from dnfcount.model.result import Result
from dnfcount.preparing.weighing import Weighed

MEASURES = ("posterior", "birnbaum", "criticality", "raw", "rrw")
_ROWS_AT_ONCE = 256


class Estimate(NamedTuple):
    value: Decimal
    lower: Decimal
    upper: Decimal


class Effect(NamedTuple):
    """P(F | v) / P(F), P(F | not v) / P(F), and their difference, which may be tiny."""

    if_true: Decimal
    if_false: Decimal
    slope: Decimal


NO_EFFECT = Effect(ONE, ONE, ZERO)

# From a variable's place in the ranking, its probability and the complement of that: the best
# guess at its effect, and two effects between which the truth lies.
Effects: TypeAlias = Callable[[int, Decimal, Decimal], tuple[Effect, Effect, Effect]]


class Importance(NamedTuple):
    variable: int
    name: str | None
    prior: Decimal  # p = P(v)
    posterior: Estimate  # P(v | F)
    birnbaum: Estimate  # P(F | v) - P(F | not v)
    criticality: Estimate  # birnbaum * p / P(F)
    raw: Estimate  # P(F | v) / P(F)
    rrw: Estimate  # P(F) / P(F | not v)


class HeavyClause(NamedTuple):
    literals: list[int]
    probability: Decimal
    share: Decimal  # of the formula's probability


class Ranking:
    """Iterates over every variable that is not given, by falling size of criticality.

    `result` is the count. `solutions` is how many were sampled for the measures, if any.
    """

    def __init__(
        self,
        result: Result,
        weighed: Weighed,
        probability: Estimate,
        ranked: Ints,
        effects: Effects,
        digits: int,
        solutions: int | None = None,
    ) -> None:
        self.result, self.solutions = result, solutions or 0
        self.exact = solutions is None
        self.names = weighed.distribution.formula.names
        self._weighed, self._probability = weighed, probability
        self._ranked, self._effects, self._digits = ranked, effects, digits

    def __len__(self) -> int:
        return self._weighed.distribution.size - len(self._weighed.distribution.evidence)

    def __iter__(self) -> Iterator[Importance]:
        distribution, ranked, place = self._weighed.distribution, self._ranked, 0
        listed = np.concatenate([ranked, np.array(list(distribution.evidence), int)])
        starts = range(0, distribution.size, 1 << 16)
        others = (
            np.setdiff1d(distribution.variables(start, start + starts.step), listed)
            for start in starts
        )
        for variables in chain([ranked], others):
            for start in range(0, len(variables), _ROWS_AT_ONCE):
                some, rows = variables[start : start + _ROWS_AT_ONCE], []
                with wide_arithmetic():  # not held across a yield, where the caller's code runs
                    for variable, chance in zip(
                        some.tolist(), distribution.chances(some), strict=True
                    ):
                        true, false = rounded(chance, 40), rounded(1 - chance, 40)
                        known = place < len(ranked)
                        effects = self._effects(place, true, false) if known else (NO_EFFECT,) * 3
                        rows.append(self._row(variable, true, *effects))
                        place += 1
                yield from rows

    def heaviest_clauses(self, count: int = 5) -> list[HeavyClause]:
        with wide_arithmetic():
            return [
                HeavyClause(
                    literals,
                    rounded(power_of_two(log), 6).normalize(),
                    rounded(min(ONE, power_of_two(log) / self._probability.value), 6).normalize(),
                )
                for literals, log in self._weighed.heaviest_clauses(count)
            ]

    def _row(self, variable: int, prior: Decimal, best: Effect, *ends: Effect) -> Importance:
        whole, digits = self._probability, self._digits

        def measures(effect: Effect, probability: Decimal) -> tuple[Decimal, ...]:
            return (
                min(ONE, prior * effect.if_true),
                max(-ONE, min(ONE, effect.slope * probability)),
                effect.slope * prior,
                effect.if_true,
                1 / effect.if_false if effect.if_false else Decimal("Infinity"),
            )

        values = [rounded(value, digits).normalize() for value in measures(best, whole.value)]
        if self.exact:
            bounds = [Interval(value, value) for value in values]
        else:
            corners = [measures(end, total) for end in ends for total in (whole.lower, whole.upper)]
            spans = (Interval(min(column), max(column)) for column in zip(*corners, strict=True))
            bounds = [outward(span, digits) for span in spans]
        estimates = [
            Estimate(Number(value), Number(lower.normalize()), Number(upper.normalize()))
            for value, (lower, upper) in zip(values, bounds, strict=True)
        ]
        return Importance(
            variable, self.names.get(variable), Number(rounded(prior, 20)), *estimates
        )
