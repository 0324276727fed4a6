"""What a budget rule must reach, and how it reports on the way."""

import math
from decimal import Decimal
from typing import NamedTuple

from dnfcount.model.magnitudes import Interval
from dnfcount.sampling.batches import Tally


class Goal(NamedTuple):
    eps: Decimal  # what is left of the user's eps once rounding has had its share
    log_risk: float  # ln(1 / delta)
    absolute: bool = False
    above: Decimal | None = None

    @classmethod
    def of(
        cls, eps: float, delta: float, absolute: bool, above: Decimal | None, total_error: float
    ) -> "Goal":
        """`total_error` is the relative error in turning a probability into a count."""
        left = Decimal(eps) * Decimal("0.998") - 2 * Decimal(total_error)
        return cls(left, -math.log(delta), absolute, above)

    @property
    def log_two_over_delta(self) -> float:
        return math.log(2) + self.log_risk

    def tolerance(self, truth: Decimal) -> Decimal:
        return self.eps if self.absolute else self.eps * truth

    def within_eps(self, estimate: Decimal, bounds: Interval) -> bool:
        """Whether the estimate is close enough to every value that the truth could have."""
        lower, upper = bounds
        return upper - self.tolerance(upper) <= estimate <= lower + self.tolerance(lower)

    def decided(self, bounds: Interval) -> bool:
        return self.above is not None and not bounds.lower <= self.above < bounds.upper


class RunningEstimate(NamedTuple):
    """A rule's state after a batch. The bounds keep their guarantee wherever the run stops."""

    estimate: Decimal
    bounds: Interval
    tally: Tally  # of the present sampler
    batch: Tally  # the latest
    earlier: Tally  # of the samplers before it
    expected: Decimal  # samples by the present sampler in all, forecast
    fewest: Decimal  # the same, if things turn out well
    finished: bool

    @property
    def samples(self) -> int:
        return self.earlier.samples + self.tally.samples

    def work_for(self, samples: Decimal) -> Decimal:
        return samples * self.tally.work / self.tally.samples

    @property
    def work_left(self) -> float:
        """The steps still to go, if things turn out well."""
        return float(self.work_for(max(Decimal(0), self.fewest - self.tally.samples)))
