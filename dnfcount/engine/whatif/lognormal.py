"""Draws the events' values from the lognormal distributions that their error factors give.

An event's value in the table is the mean, and its error factor is the 95th percentile over the
median. A probability is capped at 1, and a group that then adds up to over 1 is scaled down to 1.
An event of probability 1 stays certain, as one of 0 stays impossible.
"""

import math

import numpy as np

from dnfcount.errors import InputError
from dnfcount.model.arrays import Floats, Ints
from dnfcount.model.building.conditioning import values_given
from dnfcount.model.building.reweighing import Scenarios, event_values, largest_values, scenarios
from dnfcount.model.control import Control
from dnfcount.model.distribution import Distribution
from dnfcount.model.formula import Formula

_NORMAL_95 = 1.6448536269514722  # the 95th percentile of the standard normal distribution


class Lognormal:
    """`formula` has the values before the evidence, and `base` is that formula under it."""

    def __init__(self, formula: Formula, base: Distribution, control: Control) -> None:
        if not formula.error_factors:
            fault = "no event has an error factor, add that column to the probabilities"
            raise InputError(formula.about(fault))
        self._base, self._control = base, control
        self._groups = formula.groups.groups if formula.groups else ()
        self._means = event_values(formula, control)
        events, factors = zip(*sorted(formula.error_factors.items()), strict=True)
        self._columns, self._sigmas = np.array(events) - 1, np.log(factors) / _NORMAL_95
        self._floors = np.minimum(self._means[self._columns], math.ulp(0))  # so that 0 means 0
        self._caps = largest_values(formula)[self._columns]
        self._sigmas[self._means[self._columns] == self._caps] = 0
        self._varying = [*events, *formula.alternatives]

    @property
    def uncertain(self) -> int:
        """How many normal numbers a draw takes."""
        return len(self._columns)

    def use(self, variables: Ints) -> None:
        """Says which variables' odds are wanted."""
        self._wanted = variables - 1
        self._steady = np.flatnonzero(~np.isin(variables, self._varying))
        self._steady_odds = self._base.doubles(variables[self._steady], self._control)

    def scenarios(self, normals: Floats) -> Scenarios:
        """One for each row of standard normal numbers."""
        values = np.tile(self._means, (len(normals), 1))
        ratios = np.exp(self._sigmas * (normals - self._sigmas / 2))
        values[:, self._columns] = np.clip(
            self._means[self._columns] * ratios, self._floors, self._caps
        )
        self._fit_groups(values)
        chances, frequency = scenarios(self._base.formula, values)
        odds = chances.take(self._wanted, axis=1)
        odds[:, self._steady] = self._steady_odds  # 1 - p in doubles would lose digits near 1
        return Scenarios(odds, frequency)

    def _fit_groups(self, values: Floats) -> None:
        for group in self._groups:
            columns = [each.variable - 1 for each in group.alternatives]
            if any(column + 1 in self._base.decided for column in columns):
                self._scale_down(values, columns, group.initiators)
                own = {column + 1: values[:, column] for column in columns}
                with np.errstate(divide="ignore", invalid="ignore"):
                    given = values_given(group, own, self._base.decided)
                for variable, value in given.items():  # a draw may leave the rivals no room
                    values[:, variable - 1] = np.where(np.isfinite(value) & (value > 0), value, 0)
            self._scale_down(values, columns, group.initiators)

    @staticmethod
    def _scale_down(values: Floats, columns: list[int], initiators: bool) -> None:
        if not initiators:
            values[:, columns] /= np.maximum(1, values[:, columns].sum(axis=1, keepdims=True))
