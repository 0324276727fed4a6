"""Shapley values of the game in which a set of events wins if it alone makes the formula true.

They do not depend on the probabilities. An event's value is its Birnbaum measure when every event
has probability t, integrated over t from 0 to 1 (Owen, 1972). Gauss-Legendre quadrature does that.
"""

import math
from contextlib import closing
from dataclasses import replace
from decimal import Decimal

import numpy as np

from dnfcount.engine.exact_count import ExactCount
from dnfcount.engine.importance.ranking import Estimate, printed
from dnfcount.engine.layouts import layout_for
from dnfcount.errors import UnfinishedError
from dnfcount.model import costs
from dnfcount.model.arrays import Floats, Ints
from dnfcount.model.control import Control, Progress
from dnfcount.model.distribution import Distribution
from dnfcount.model.magnitudes import ZERO
from dnfcount.model.options import Options
from dnfcount.model.precise import printed_digits
from dnfcount.preparing.core import Core, extract_core
from dnfcount.preparing.weighing import Weighed, weigh
from dnfcount.sampling.layout import LANES, thresholds
from dnfcount.sampling.pivot_batches import SharedRunner
from dnfcount.sampling.pivot_rule import STREAMS
from dnfcount.solving.circuit import evaluate

_PLACES = 12  # after the decimal point, of an exact value
_POINTS_AT_ONCE = 16


def shapley_values(
    distribution: Distribution, options: Options, budget: float, control: Control
) -> dict[int, Estimate]:
    """Exact if the clauses compile within `budget`. Otherwise each is within eps, absolutely."""
    formula = distribution.formula
    if formula.groups:
        from dnfcount.model.building.reweighing import ungrouped

        formula = ungrouped(formula)
    weighed = weigh(
        Distribution(replace(formula, weights=None), distribution.observations), control
    )
    with closing(ExactCount(weighed, options, control, symbolic=True)) as exact:
        if exact.run(budget):
            circuit, variables = exact.circuit()
            return _exact(circuit.rows, variables, len(circuit.variables()), control)
        if options.exact:
            raise exact.out_of_memory()
        if (core := extract_core(weighed, control)).constant is None:
            return _sampled(weighed, core, options, control)
    return shapley_values(distribution, options, math.inf, control)


def _quadrature(variables: int) -> tuple[Floats, Floats]:
    """Points and weights on (0, 1). The integrand is a polynomial of degree under `variables`.

    Half as many points are exact. Its Bernstein coefficients are at most 1, so with m points the
    error is also under a few times exp(-2 m^2 / variables).
    """
    points, weights = np.polynomial.legendre.leggauss(
        min(variables // 2 + 1, math.isqrt(20 * variables) + 8)
    )
    return (1 + points) / 2, weights / 2


def _exact(rows: Ints, variables: Ints, used: int, control: Control) -> dict[int, Estimate]:
    (points, weights), values = _quadrature(used), np.zeros(len(variables))
    for start in range(0, len(points), _POINTS_AT_ONCE):
        control.report(Progress("integrating", start, len(points)))
        some = slice(start, start + _POINTS_AT_ONCE)
        trues = np.broadcast_to(points[some, None], (len(points[some]), len(variables)))
        values += weights[some] @ evaluate(rows, trues, 1 - trues, True)[1]
    return {
        variable: printed(_PLACES, round(Decimal(value), _PLACES) + ZERO)
        for variable, value in zip(variables.tolist(), values.tolist(), strict=True)
    }


def _sampled(
    weighed: Weighed, core: Core, options: Options, control: Control
) -> dict[int, Estimate]:
    """A value is a sum of independent terms of at most `grain` for each sign, so Bernstein applies.

    The common literals go back into the clauses, to be sampled like the others.
    """
    common, first = weighed.common, len(core.variables)
    guard = np.tile(2 * np.arange(first, first + len(common)) + (common < 0), core.clauses.size)
    core = core._replace(
        literals=np.insert(core.literals, core.offsets[1:].repeat(len(common)), guard),
        offsets=core.offsets + len(common) * np.arange(len(core.offsets), dtype=np.int32),
        variables=np.append(core.variables, np.abs(common)),
        stages=np.array([core.clauses.size, first + len(common)], np.int32),
    )
    count = len(core.variables)
    log_risk = math.log(16 * count) - math.log(options.delta)
    grain = options.eps**2 / (10 * log_risk)
    layout = layout_for(core, weighed.distribution, None, control)
    points, weights = _quadrature(count)
    work = (weights / np.minimum(points, 1 - points)).sum() / grain * layout.most_work / LANES
    if work > costs.HOPELESS:
        raise UnfinishedError(f"Shapley values would take {work / 1e9:.0e} s: use a larger eps")
    sums = np.zeros((count, 2))
    for at, (point, weight) in enumerate(zip(points.tolist(), weights.tolist(), strict=True)):
        control.report(Progress("integrating", at, len(points)))
        limits = thresholds(np.log2(np.tile([point, 1 - point], (count, 1))))
        blocks = 1 + int(weight / min(point, 1 - point) / grain / LANES)
        at_point = layout._replace(thresholds=limits)
        runner = SharedRunner(at_point, None, options.seed_used, STREAMS + at, control)
        hits = runner.run(blocks)[:, 0].reshape(-1, 2)
        sums += weight * hits / (blocks * LANES) / [1 - point, point]
    spread = grain * log_risk
    lowers = np.maximum(0, sums - np.sqrt(2 * spread * sums))
    uppers = sums + spread + np.sqrt(spread * (2 * sums + spread))
    signs = np.zeros(2 * count, bool)
    signs[core.literals] = True
    uppers *= signs.reshape(-1, 2)
    rows = np.column_stack(
        [sums @ [1, -1], lowers[:, 0] - uppers[:, 1], uppers[:, 0] - lowers[:, 1]]
    )
    digits = printed_digits(options.eps)
    return {
        variable: printed(digits, *map(Decimal, row))
        for variable, row in zip(
            core.variables.tolist(), np.clip(rows, -1, 1).tolist(), strict=True
        )
    }
