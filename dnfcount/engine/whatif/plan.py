"""Chooses how to sweep: on the whole formula's circuit if that is affordable, else on a head."""

import math
from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from typing import TypeAlias

import numpy as np

from dnfcount.engine.auto import goal_of
from dnfcount.engine.exact_count import ExactCount
from dnfcount.engine.whatif.head_and_tail import OUT_OF_REACH, HeadAndTail, Sweep
from dnfcount.engine.whatif.head_choice import best_split
from dnfcount.engine.whatif.structure import UNDERFLOW, symbolic_count
from dnfcount.errors import UnfinishedError
from dnfcount.model import costs
from dnfcount.model.arrays import Floats, Ints
from dnfcount.model.control import Control
from dnfcount.model.distribution import Distribution
from dnfcount.model.options import Options
from dnfcount.model.precise import Precise
from dnfcount.preparing.core import extract_core
from dnfcount.preparing.problem import simplify
from dnfcount.sampling.layout import Layout
from dnfcount.solving.circuit import odds_of
from dnfcount.solving.evaluation import ROUNDINGS_PER_VARIABLE

_LOG_MARGIN = 2.0**-33  # for the logarithms of probabilities as small as doubles hold
_LEAST_ERROR = 2.0**-47  # so that the digits shown seldom depend on the size of a long double
_MOST_TRIALS = 256
_TRIAL_CELLS = 1 << 19


class Whole:
    """The whole formula's circuit. `odds` has the shape (vectors, variables, 2)."""

    def __init__(self, exact: ExactCount, options: Options) -> None:
        self._circuit, self.variables = exact.circuit()
        self._weighed, self._options = exact.weighed, options
        self.method, self.work = exact.method, costs.SWEPT_NODE * len(self._circuit.rows)

    def bounds(self, odds: Floats) -> tuple[Floats, Floats]:
        """They differ only by rounding, which is less if `odds` are long doubles."""
        holds = odds_of(self._circuit.rows, odds)[:, 0]
        roundings = ROUNDINGS_PER_VARIABLE * (len(self.variables) + 2)
        error = max(roundings * np.finfo(odds.dtype).epsneg, _LEAST_ERROR) * holds + UNDERFLOW
        return np.maximum(0, holds - error), np.minimum(1, holds + error)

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
        goal, layout = goal_of(distribution, options), Layout.of(core, distribution)
        margin = float(simplify(exact.weighed, core).margin) + _LOG_MARGIN
        sweep = Sweep(core, exact.weighed.common, layout, goal, margin, options.seed_used, control)
        count = min(scenarios, _MOST_TRIALS, 2 + _TRIAL_CELLS // len(sweep.variables))
        split = best_split(sweep, trial(sweep.variables, count), scenarios, options.memory)
        if exact.run(min(costs.EXACT_SHARE * scenarios * split.work, costs.LONGEST_EXACT_ATTEMPT)):
            return Whole(exact, options)
        if 4 * margin > goal.eps:
            raise UnfinishedError(OUT_OF_REACH)
        return split
