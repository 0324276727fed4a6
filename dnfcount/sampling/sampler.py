"""Sets up the two samplers, and says what a mean score means for the answer."""

import math
from decimal import Decimal
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from dnfcount.model.arrays import Floats, Ints
from dnfcount.model.magnitudes import ONE, ZERO, Interval, power_of_two
from dnfcount.model.options import Method
from dnfcount.preparing.problem import Problem
from dnfcount.sampling.karp_luby import KarpLuby
from dnfcount.sampling.layout import Kernels, Layout, Zdd
from dnfcount.sampling.naive import Naive
from dnfcount.sampling.urns import ListUrn, running_weights

_HITS_PER_SCAN = 256


class Head(NamedTuple):
    """Some of the core's clauses, counted exactly. The others are the *tail*."""

    chosen: Ints
    zdd: Zdd
    circuit: Ints  # its rows
    holds: float
    fails: float
    most_added: float = math.inf  # by the tail, if a bound is known


class Sampler:
    """Draws scores in [0, 1]. The probability asked for is `base + offset + range * mean score`.

    Karp-Luby takes the r that suits `eps`, or the textbook's 1 without it. With `traced`, each
    batch notes clauses that scored.
    """

    def __init__(
        self,
        name: Method,
        problem: Problem,
        layout: Layout,
        head: Head | None = None,
        eps: float | None = None,
        traced: bool = False,
    ) -> None:
        self.name, self.problem, self.layout, self.head = name, problem, layout, head
        count_bits, cumulative, scale = 0, None, ONE
        if name is Method.KARP_LUBY:
            count_bits = 0 if eps is None else count_bits_for(layout, eps)
            cumulative, scale = _tail_weights(problem, layout, head)
        self.zero_or_one = count_bits == 0
        self.range, self.offset = problem.factor * scale, ZERO
        # Random numbers have 63 bits, and the error that leaves is relative to the range.
        size = layout.clauses.size + layout.clauses.variables
        self.slack = self.range * Decimal(size * 2.0**-62)
        if head and problem.complement:  # the tail is subtracted, so errors are not relative
            self.offset = problem.factor * Decimal(head.fails) - self.range
            self.slack += 2 * problem.margin * (self.offset + self.range)
            self.slack += self.range * Decimal(2.0**-44)
        elif head:
            self.offset = problem.factor * Decimal(head.holds)
        make = partial(_list_estimator, layout, head and head.zdd, cumulative, count_bits, traced)
        self.kernels = Kernels(make, layout.most_work)

    def value(self, mean: float) -> Decimal:
        """The probability asked for, were this the mean score."""
        return self.problem.base + self.offset + self.range * Decimal(mean)

    def mean(self, value: Decimal) -> float:
        return min(1.0, max(1e-150, float((value - self.problem.base - self.offset) / self.range)))

    def certain(self) -> tuple[Decimal, Decimal]:
        """Bounds that need no sample, before rounding is allowed for."""
        most = self.range
        if self.head:
            most = min(most, self.problem.factor * Decimal(self.head.most_added))
        if self.problem.complement:
            return self.value(1) - most, self.value(1)
        return self.value(0), self.value(0) + most

    def widened(self, lower: Decimal, upper: Decimal) -> Interval:
        """Bounds on the probability, with room for rounding and for the clauses left out."""
        problem, slack = self.problem, self.slack
        upper += problem.factor * problem.core.omitted
        return Interval(lower * (1 - problem.margin) - slack, upper * (1 + problem.margin) + slack)


def count_bits_for(layout: Layout, eps: float) -> int:
    """log2 of Karp-Luby's r, which is near 1 / eps on a list, and 2 on a ZDD."""
    return 1 if layout.zdd else min(10, max(4, math.ceil(-math.log2(eps))))


def tail_logs(logs: Floats, layout: Layout, head: Head | None) -> Floats:
    """A copy, with minus infinity for the clauses of the head and those that the ZDD dropped."""
    if layout.zdd and len(layout.zdd.paths) < len(logs):
        tail = np.full(len(logs), -np.inf)
        tail[layout.zdd.paths] = logs[layout.zdd.paths]
    else:
        tail = logs.copy()
    if head:
        tail[head.chosen] = -np.inf
    return tail


def _tail_weights(problem: Problem, layout: Layout, head: Head | None) -> tuple[Floats, Decimal]:
    """The running weights, in some unit, and their total. The tail must have a clause."""
    logs = tail_logs(problem.core.logs, layout, head)
    heaviest = float(logs.max())
    logs -= heaviest
    cumulative = running_weights(np.exp2(logs, out=logs))
    return cumulative, power_of_two(heaviest) * Decimal(cumulative[-1])


def _list_estimator(layout: Layout, head: Zdd | None, cumulative: Floats | None, *rest: Any) -> Any:
    """An urn does not pickle, so a worker makes its own."""
    return make_estimator(layout, head, None if cumulative is None else ListUrn(cumulative), *rest)


def make_estimator(
    layout: Layout, head: Zdd | None, urn: Any, count_bits: int, traced: bool, halt: Ints
) -> Any:
    """Karp-Luby with an `urn`, and naive with None."""
    block, formula = layout.block(), layout.scanner(halt, count_bits, traced)
    if urn is None:
        estimator = Naive(block, formula, 1, _HITS_PER_SCAN * traced)
    else:
        estimator = KarpLuby(block, formula, 1 << count_bits, _HITS_PER_SCAN * traced, urn)
    if head:
        estimator.set_head(head.scanner(layout.clauses.variables, halt), layout.block())
    return estimator
