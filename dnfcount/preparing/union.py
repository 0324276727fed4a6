"""The probability that at least one of some independent clauses holds."""

import math
from decimal import Decimal

import numpy as np

from dnfcount.model.arrays import Floats
from dnfcount.model.magnitudes import ZERO, power_of_two
from dnfcount.preparing.weighing import Weighed

NEARLY_CERTAIN = -1e-290  # a log2 above this has lost the digits of 1 - w
_TINY = -900  # below this log2, 1 - prod(1 - w) is the sum of the w to every digit of a double


class Union:
    """1 - prod(1 - w), kept so that neither it nor its complement vanishes in doubles."""

    def __init__(self, heaviest: float) -> None:
        self._heaviest = heaviest
        self._relative_sum = 0.0
        self.log_none = 0.0  # log2 of prod(1 - w)

    def add(self, logs: Floats) -> "Union":
        if self._heaviest < _TINY:
            self._relative_sum += float(np.exp2(logs - self._heaviest).sum())
            return self
        heavy = logs > -1
        misses = -np.expm1(np.minimum(logs[heavy], NEARLY_CERTAIN) * math.log(2))
        light = np.log1p(-np.exp2(logs[~heavy])).sum() / math.log(2)
        self.log_none += float(np.log2(misses).sum() + light)
        return self

    def probability(self) -> Decimal:
        if self._heaviest < _TINY:
            return power_of_two(self._heaviest) * Decimal(self._relative_sum)
        return one_minus(self.log_none)


def approximations(weighed: Weighed) -> tuple[Decimal, Decimal]:
    """The rare-event sum and the min-cut upper bound, as fault-tree analysis defines them."""
    if not len(weighed.logs):
        return ZERO, ZERO
    heaviest = weighed.heaviest + weighed.log_factor
    total = power_of_two(heaviest) * Decimal(np.exp2(weighed.logs - weighed.heaviest).sum())
    return total, Union(heaviest).add(weighed.logs + weighed.log_factor).probability()


def one_minus(log: float) -> Decimal:
    """1 - 2**log, with no cancellation."""
    return Decimal(abs(math.expm1(log * math.log(2))))
