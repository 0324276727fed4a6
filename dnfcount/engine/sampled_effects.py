"""Each variable's effect, from how often it is true in sampled solutions.

With q = P(v | F) and p = P(v), Bayes' rule gives P(F | v) / P(F) = q / p, so one set of solutions
serves every variable. Each q gets a Chernoff interval, with delta shared among the variables.
"""

import math
from decimal import Decimal
from typing import Any

import numpy as np

from dnfcount.engine.ranking import Effect, Estimate
from dnfcount.model.arrays import Floats, Ints
from dnfcount.model.control import Control
from dnfcount.model.magnitudes import ONE, ZERO, power_of_two
from dnfcount.model.options import Options
from dnfcount.preparing.core import Core, extract_core
from dnfcount.preparing.problem import simplify
from dnfcount.preparing.weighing import Weighed
from dnfcount.sampling.solutions import count_true, rejection_sampler

_CLAUSES_AT_ONCE = 1 << 15


class SampledEffects:
    """An `Effects`. `reversals` holds P(F) with each certain variable set to its other value."""

    def __init__(
        self,
        weighed: Weighed,
        whole: Estimate,
        reversals: dict[int, Estimate],
        options: Options,
        control: Control,
    ) -> None:
        self._whole, self._reversals = whole, reversals
        core, common = extract_core(weighed, control), weighed.common
        self.solutions = 0
        # A row a variable: the guess at q, its bounds, and the weight of the clauses that have
        # each of its literals, in units of `self._unit`.
        table = np.empty((0, 5))
        self._unit = ONE
        variables: Ints = np.empty(0, np.int32)
        if core.constant is None:
            problem = simplify(weighed, core)
            log_risk = math.log(4 * len(core.variables)) - math.log(options.delta)
            wanted = math.ceil(log_risk / 2 / options.eps**2)
            blocks = rejection_sampler(problem)
            self.solutions, ones = count_true(blocks, options.seed_used, wanted, control)
            shares = _chernoff_intervals(ones, self.solutions, log_risk, float(problem.margin))
            table = np.column_stack([shares, _literal_weights(core, weighed.heaviest)])
            heaviest = power_of_two(weighed.heaviest + weighed.log_factor)
            self._unit = heaviest * (1 + problem.margin) / whole.lower
            variables = core.variables
        # A common literal holds in every solution, so no weight limits it.
        known = np.column_stack([*[common > 0] * 3, np.full((len(common), 2), 1e300)])
        table, variables = np.concatenate([table, known]), np.append(variables, np.abs(common))
        true, false = np.exp2(np.maximum(weighed.distribution.logs(variables), -1000)).T
        with np.errstate(over="ignore"):
            shift = _shift(table[:, 0], true, false, *(table[:, 3:] * float(self._unit)).T)
        order = np.lexsort((variables, -np.abs(shift / false)))
        self._table = table[order]
        self.ranked: Ints = np.append(variables[order], np.array(list(reversals), np.int32))

    def __call__(self, place: int, true: Decimal, false: Decimal) -> tuple[Effect, Effect, Effect]:
        if place >= len(self._table):
            other, whole = self._reversals[int(self.ranked[place])], self._whole
            ratios = other.value / whole.value, other.lower / whole.upper, other.upper / whole.lower
            effects = [Effect(ONE, r, 1 - r) if true else Effect(r, ONE, r - 1) for r in ratios]
        else:
            *shares, up, down = map(Decimal, self._table[place].tolist())
            shifts = (_shift(q, true, false, up * self._unit, down * self._unit) for q in shares)
            effects = [
                Effect(max(ZERO, 1 + d / true), max(ZERO, 1 - d / false), d / (true * false))
                for d in shifts
            ]
        return effects[0], effects[1], effects[2]


def _shift(share: Any, true: Any, false: Any, up: Any, down: Any) -> Any:
    """q - p, for numbers or arrays, kept within what the clauses allow.

    Setting v can add no more than the weight of its clauses. `up` and `down` are those weights
    for each sign, over P(F).
    """
    least, most = (min, max) if isinstance(share, Decimal) else (np.minimum, np.maximum)
    return least(most(share * false - (1 - share) * true, -true * down), false * up)


def _literal_weights(core: Core, heaviest: float) -> Floats:
    sums = np.zeros(2 * len(core.variables))
    for start in range(0, len(core.logs), _CLAUSES_AT_ONCE):
        offsets = core.offsets[start : start + _CLAUSES_AT_ONCE + 1]
        logs = core.logs[start : start + _CLAUSES_AT_ONCE] - heaviest
        weights = np.exp2(np.maximum(logs, -1000)).repeat(np.diff(offsets))
        np.add.at(sums, core.literals[offsets[0] : offsets[-1]], weights)
    return sums.reshape(-1, 2)


def _chernoff_intervals(ones: Ints, total: int, log_risk: float, margin: float) -> Floats:
    """Rows (share, lower, upper): each end is where total * KL(share, q) reaches `log_risk`."""
    counts, places = np.unique(ones, return_inverse=True)
    shares = counts / total
    inside = np.stack([shares, shares])
    outside = np.stack([np.zeros(len(shares)), np.ones(len(shares))])
    for _ in range(40):
        middle = (inside + outside) / 2
        with np.errstate(divide="ignore", invalid="ignore"):
            sides = [(shares, middle), (1 - shares, 1 - middle)]
            divergence = sum(np.where(a > 0, a * np.log(a / b), 0) for a, b in sides)
        far = total * divergence > log_risk
        inside, outside = np.where(far, inside, middle), np.where(far, middle, outside)
    lower, upper = np.clip(outside + np.array([[-margin], [margin]]), 0, 1)
    rows: Floats = np.column_stack([shares, lower, upper])[places]
    return rows
