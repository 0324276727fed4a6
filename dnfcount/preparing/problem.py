"""The reduced problem that every method solves, with the bounds that need no counting."""

from decimal import Decimal
from typing import NamedTuple

import numpy as np

from dnfcount.model.distribution import Distribution
from dnfcount.model.magnitudes import ONE, ZERO, Interval, power_of_two
from dnfcount.preparing.core import Core
from dnfcount.preparing.union import NEARLY_CERTAIN, Union, one_minus
from dnfcount.preparing.weighing import Weighed


class Problem(NamedTuple):
    """The probability asked for is `base + factor * P(core)`, to within `factor * core.omitted`.

    For a complement, read P(not core). Nothing is ever subtracted from an estimate.
    """

    distribution: Distribution
    core: Core
    complement: bool
    base: Decimal
    factor: Decimal
    weight: Decimal  # W, the sum of the probabilities of the core's clauses
    free: Interval  # certain bounds on the probability asked for
    margin: Decimal  # bounds the relative error of all that was computed in doubles


def simplify(weighed: Weighed, core: Core, complement: bool = False) -> Problem:
    heaviest, log_factor = weighed.heaviest, weighed.log_factor
    factor = power_of_two(log_factor)
    base = one_minus(log_factor) if complement else ZERO
    size = len(core.logs) + len(core.variables) + len(weighed.common) + abs(log_factor) + 64
    margin = Decimal(2.0**-44 * (size + (abs(heaviest) if len(core.logs) else 0)))
    if core.constant is None:
        relative = core.logs - heaviest
        weight = power_of_two(heaviest) * Decimal(np.exp2(relative, out=relative).sum())
        del relative
        inner = (_of_complement if complement else _of_core)(heaviest, core, weight, margin)
    else:
        weight = Decimal(core.constant)
        inner = Interval(*[Decimal(core.constant != complement)] * 2)
    # A `base` too small for a double has lost its digits, and may be off either way.
    lost = Decimal(-NEARLY_CERTAIN) if complement and len(weighed.common) else ZERO
    lower = (max(ZERO, base - lost) + factor * inner.lower) * (1 - margin)
    upper = (base + lost + factor * inner.upper) * (1 + margin)
    free = Interval(lower, min(ONE, upper))
    return Problem(weighed.distribution, core, complement, base, factor, weight, free, margin)


def _of_core(heaviest: float, core: Core, weight: Decimal, margin: Decimal) -> Interval:
    """Disjoint clauses are independent. In a unate formula all are positively correlated."""
    lower = Union(heaviest).add(core.logs[core.disjoint]).probability()
    upper = Union(heaviest).add(core.logs).probability() if core.unate else weight
    return Interval(max(lower, power_of_two(heaviest)), min(ONE, upper + core.omitted))


def _of_complement(heaviest: float, core: Core, weight: Decimal, margin: Decimal) -> Interval:
    """The same two facts, from the other side. A power's error grows with its exponent."""
    upper = power_of_two(Union(heaviest).add(core.logs[core.disjoint]).log_none * float(1 - margin))
    lower = max(ZERO, 1 - weight * (1 + margin))
    if core.unate and heaviest < NEARLY_CERTAIN:
        lower = power_of_two(Union(heaviest).add(core.logs).log_none * float(1 + margin))
    return Interval(lower, upper)
