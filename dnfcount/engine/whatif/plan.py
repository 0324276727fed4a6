"""Chooses how to sweep: on the whole formula's circuit if that is affordable, else on a head."""

import math
from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from typing import TypeAlias

import numpy as np

from dnfcount.engine.auto import goal_of
from dnfcount.engine.exact_count import ExactCount
from dnfcount.engine.whatif.head_and_tail import HeadAndTail
from dnfcount.engine.whatif.structure import UNDERFLOW, Bounded, odds_of, symbolic_count
from dnfcount.model import costs
from dnfcount.model.arrays import Floats, Ints
from dnfcount.model.control import Control
from dnfcount.model.distribution import Distribution
from dnfcount.model.options import Options
from dnfcount.model.precise import Precise
from dnfcount.preparing.core import extract_core
from dnfcount.solving.evaluation import ROUNDINGS_PER_VARIABLE

_MOST_TRIALS = 256
_TRIAL_CELLS = 1 << 21


class Whole:
    """The whole formula's circuit. `odds` has the shape (vectors, variables, 2)."""

    def __init__(self, exact: ExactCount, options: Options) -> None:
        self._circuit, self.variables = exact.circuit()
        self._weighed, self._options = exact.weighed, options
        self.method, self.nodes = exact.method, len(self._circuit.rows)

    def bounds(self, odds: Floats) -> Bounded:
        """They differ only by rounding."""
        holds = odds_of(self._circuit.rows, odds)[:, 0]
        error = ROUNDINGS_PER_VARIABLE * (len(self.variables) + 2) * 2.0**-53 * holds + UNDERFLOW
        return Bounded(np.maximum(0, holds - error), np.minimum(1, holds + error))

    def precise(self, distribution: Distribution, control: Control) -> Precise:
        """In Decimals, for other weights on the same clauses."""
        weighed = replace(self._weighed, distribution=distribution)
        exact = ExactCount(weighed, self._options, control, symbolic=True)
        return exact.rounded_value(self._circuit, self.variables, control)


Plan: TypeAlias = Whole | HeadAndTail


def plan_for(
    distribution: Distribution,
    scenarios: int,
    trial: Callable[[Ints, int], Floats],
    options: Options,
    control: Control,
) -> Plan:
    """`trial(variables, count)` gives the odds of up to `count` typical scenarios."""
    budget = costs.SWEEP_COMPILING + costs.SWEEP_COMPILING_PER_ROOT * math.sqrt(scenarios)
    with closing(symbolic_count(distribution, options, control)) as exact:
        if options.exact:
            exact.finish()
        if exact.run(min(budget, costs.LONGEST_EXACT_ATTEMPT)):
            return Whole(exact, options)
        core = exact.core or extract_core(exact.weighed, control)
        if core.constant is not None:
            exact.finish()
            return Whole(exact, options)
        split = HeadAndTail(exact.weighed, core, goal_of(distribution, options), control)
        count = min(scenarios, _MOST_TRIALS, 1 + _TRIAL_CELLS // len(split.variables))
        odds = trial(split.variables, count)
        forecast = split.grow(odds, scenarios, options.memory, options.seed_used)
        if exact.run(min(costs.EXACT_SHARE * forecast, costs.LONGEST_EXACT_ATTEMPT)):
            return Whole(exact, options)
        split.check_eps()
        return split
