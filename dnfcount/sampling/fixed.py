"""The textbook budgets, fixed before sampling from the free lower bound.

With rho = range / lower bound, a score's relative variance is at most rho. The Chebyshev budget
grows as 1 / delta, so it makes no FPRAS.
"""

import math
from collections.abc import Generator
from contextlib import closing
from decimal import ROUND_CEILING, Decimal
from typing import NamedTuple

from dnfcount.model.control import Control
from dnfcount.model.magnitudes import ONE, Interval
from dnfcount.model.options import Rule
from dnfcount.sampling.batches import NO_SAMPLES, growing_sizes, run_batches
from dnfcount.sampling.goal import Goal, RunningEstimate
from dnfcount.sampling.sampler import Sampler

_UNREACHABLE = Decimal(10**30)


class Budget(NamedTuple):
    """The answer is the median of `groups` averages, each of `size` samples."""

    groups: int
    size: Decimal

    @property
    def samples(self) -> Decimal:
        return self.groups * self.size


def budget(rule: Rule, sampler: Sampler, goal: Goal) -> Budget:
    problem = sampler.problem
    reference = ONE if goal.absolute else problem.free.lower
    if not reference:
        return Budget(1, Decimal("Infinity"))
    # Rounding takes its share of eps. Where that would be half, the budget is out of reach anyway.
    bias = problem.margin + sampler.slack / reference
    eps = goal.eps - min(2 * bias, goal.eps / 2)
    rho = sampler.range / reference
    if goal.absolute:
        rho = sampler.range**2 / (1 if rule is Rule.CHERNOFF else 4)
    groups = 1
    if rule is Rule.CHERNOFF:
        size = 3 * rho * Decimal(goal.log_two_over_delta) / eps**2
    elif rule is Rule.CHEBYSHEV:
        size = rho * Decimal(goal.log_risk).exp() / eps**2
    else:
        groups = 2 * math.ceil(goal.log_risk / math.log(2.5)) + 1
        size = 10 * rho / eps**2
    return Budget(groups, max(ONE, size.to_integral_value(ROUND_CEILING)))


def fixed(
    rule: Rule, sampler: Sampler, goal: Goal, seed: int, control: Control
) -> Generator[RunningEstimate, Sampler | None, None]:
    """It keeps to its one sampler, whatever is sent."""
    plan, free = budget(rule, sampler, goal), sampler.problem.free
    size = int(min(plan.size, _UNREACHABLE))
    sizes = (part for _ in range(plan.groups) for part in growing_sizes(size))
    seen = group = NO_SAMPLES
    means = []
    with closing(run_batches(sampler, seed, sizes, control)) as batches:
        for batch in batches:
            seen, group = seen.plus(batch), group.plus(batch)
            if group.samples == size:
                means.append(group.mean)
                group = NO_SAMPLES
            if len(means) < plan.groups:
                estimate = free.clip(sampler.value(seen.mean))
                yield RunningEstimate(
                    estimate, free, seen, batch, NO_SAMPLES, plan.samples, plan.samples, False
                )
    estimate = sampler.value(sorted(means)[plan.groups // 2])
    if goal.absolute:
        ends = estimate - goal.eps, estimate + goal.eps
    else:
        ends = estimate / (1 + goal.eps), estimate / (1 - goal.eps)
    bounds = Interval(*map(free.clip, ends))
    yield RunningEstimate(
        free.clip(estimate), bounds, seen, batch, NO_SAMPLES, plan.samples, plan.samples, True
    )
