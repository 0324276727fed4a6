"""What the two samplers share: the block kernel, and what a mean score says about the answer."""

from collections.abc import Iterator
from contextlib import contextmanager
from decimal import Decimal
from typing import Any

import numpy as np

from dnfcount.model.arrays import Floats, Ints
from dnfcount.model.builds import fastest_build
from dnfcount.model.magnitudes import Interval
from dnfcount.model.options import Method
from dnfcount.preparing.problem import Problem

scan = fastest_build("dnfcount.sampling.scan")
LANES: int = scan.LANES


class Sampler:
    """Draws scores in [0, 1] whose mean is the core's probability divided by `scale`."""

    def __init__(
        self,
        name: Method,
        problem: Problem,
        scale: Decimal,
        cumulative: Floats,
        planes: int,
    ) -> None:
        core, distribution = problem.core, problem.distribution
        self.name, self.problem = name, problem
        self.zero_or_one = planes == 0
        self.range = problem.factor * scale
        # Random numbers have 63 bits, and the error that leaves is relative to the range.
        size = len(core.logs) + len(core.variables)
        self.granularity = self.range * Decimal(size * 2.0**-62)
        limits: Ints = np.full(len(core.variables), 1 << 63, np.uint64)
        if not distribution.fair:
            limits = thresholds(distribution.logs(core.variables))
        # About 11 halvings empty 512 lanes.
        bits_per_literal = max(-float(core.logs.sum()) / len(core.literals), 0.5)
        depth = max(2, round(11.5 / bits_per_literal))
        arrays = core.literals, core.offsets, core.stages, limits, cumulative
        self.blocks = Blocks((*arrays, depth, planes), problem.complement)

    def value(self, mean: float) -> Decimal:
        """The probability asked for, were this the mean score."""
        return self.problem.base + self.range * Decimal(mean)

    def mean(self, value: Decimal) -> float:
        return min(1.0, max(1e-150, float((value - self.problem.base) / self.range)))

    def bounds(self, low_mean: float, high_mean: float) -> Interval:
        """Bounds on the probability, from bounds on the mean score."""
        problem = self.problem
        lower = self.value(low_mean) * (1 - problem.margin) - self.granularity
        upper = self.value(high_mean) + problem.factor * problem.core.omitted
        upper = upper * (1 + problem.margin) + self.granularity
        return Interval(problem.free.clip(lower), problem.free.clip(upper))


class Blocks:
    """Lends each thread a kernel, whose rows are reused. It pickles without them."""

    def __init__(self, arguments: tuple[Any, ...], inverted: bool) -> None:
        self.arguments, self.inverted = arguments, inverted
        self.halt = np.zeros(1, np.uint8)
        self._idle: list[Any] = []

    def __reduce__(self) -> tuple[Any, ...]:
        return Blocks, (self.arguments, self.inverted)

    @property
    def most_work(self) -> int:
        """Roughly what a block costs if its scan runs to the end."""
        literals, offsets, _, limits, *_ = self.arguments
        return 2 * len(literals) + 4 * len(offsets) + 10 * len(limits) + 30 * LANES

    @contextmanager
    def kernel(self) -> Iterator[Any]:
        idle = self._idle
        try:
            block = idle.pop()
        except IndexError:
            block = scan.Block(*self.arguments, self.halt)
        yield block
        idle.append(block)

    def abandon(self) -> None:
        """End the scans now running, whose results are then void, and free the rows."""
        self.halt[0] = 1
        self.halt, self._idle = np.zeros(1, np.uint8), []


def thresholds(logs: Floats) -> Ints:
    """P(true) times 2**64 for rows of `Distribution.logs`, worked out from the rarer sign."""
    true, false = logs.T
    rare = np.exp2(np.minimum(true, false) + 64).astype(np.uint64)
    limits: Ints = np.where(true <= false, rare, -np.maximum(rare, 1))
    return limits
