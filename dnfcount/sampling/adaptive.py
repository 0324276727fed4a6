"""The adaptive rule: sample until the confidence sequence is narrow enough.

One sequence bets for the width that is asked for. A few more, which share a small part of delta,
bet for wider ones. So a run that is stopped early has bounds that suit the samples it drew.
"""

import math
from collections.abc import Generator
from contextlib import closing
from decimal import Decimal

import numpy as np

from dnfcount.model.control import Control
from dnfcount.model.magnitudes import ONE, ZERO, Interval
from dnfcount.sampling.batches import NO_SAMPLES, Tally, growing_sizes, run_batches
from dnfcount.sampling.confidence import ConfidenceSequence, best_bet
from dnfcount.sampling.goal import Goal, RunningEstimate
from dnfcount.sampling.lanes import BLOCKS_PER_SAMPLER
from dnfcount.sampling.layout import LANES
from dnfcount.sampling.sampler import Sampler

_WIDER_SHARE = 1 / 16  # of delta
_WIDER_STEP = 4.0


def adaptive(
    sampler: Sampler, goal: Goal, seed: int, control: Control
) -> Generator[RunningEstimate, Sampler | None, None]:
    """Yields after each batch. Send it another sampler of the same problem to go on with that."""
    rule = _Rule(sampler, goal)
    while True:
        sizes = growing_sizes(earlier=rule.earlier.samples)
        first_block = rule.changes * BLOCKS_PER_SAMPLER
        with closing(
            run_batches(rule.sampler, seed, sizes, control, first_block, rule.earlier.work)
        ) as batches:
            while (successor := (yield rule.take(next(batches)))) is None:
                pass
        rule.change_to(successor)


def pilot(sampler: Sampler, goal: Goal, seed: int, control: Control) -> RunningEstimate:
    """The state after the first batch, to compare samplers by."""
    [seen] = run_batches(sampler, seed, [LANES], control)
    return _Rule(sampler, goal).take(seen)


class _Rule:
    """The sequences' unknown is the probability less the problem's base, in units of `_unit`."""

    def __init__(self, sampler: Sampler, goal: Goal) -> None:
        self.sampler, self._goal, self._unit = sampler, goal, sampler.range
        self.earlier = self._seen = NO_SAMPLES  # under earlier samplers, and under this one
        self.changes = 0
        self._bounds, self._estimate = sampler.problem.free, ZERO
        wider = max(1, math.ceil(math.log(float(goal.eps)) / -math.log(_WIDER_STEP)) - 1)
        shares = np.array([1 - _WIDER_SHARE] + [_WIDER_SHARE / wider] * wider)
        self._sequences = ConfidenceSequence(goal.log_risk - np.log(shares))
        self._widenings = _WIDER_STEP ** np.arange(wider + 1)
        self._staked = False

    def change_to(self, sampler: Sampler) -> None:
        self.earlier, self._seen = self.earlier.plus(self._seen), NO_SAMPLES
        self.sampler, self.changes = sampler, self.changes + 1
        self._narrow(*sampler.certain())

    def take(self, batch: Tally) -> RunningEstimate:
        sampler, goal = self.sampler, self._goal
        # A sampler's first batch only sets a bet: a large one on a bad centre would cost for good.
        if self._seen.samples:
            self._stake(batch)
        seen = self._seen = self._seen.plus(batch)
        estimate = sampler.value(seen.mean)
        if self._staked:
            middles, half_widths = self._sequences.interval()
            lower, upper = (middles - half_widths).max(), (middles + half_widths).min()
            self._narrow(self._value(lower), self._value(upper))
            if self.changes:
                estimate = self._value(middles[0])
        estimate, bounds = self._bounds.clip(estimate), self._bounds
        self._estimate = estimate
        finished = goal.within_eps(estimate, bounds) or goal.decided(bounds)
        deviation = seen.deviation(seen.mean)
        needed = self._samples_needed(estimate, deviation + 0.5, estimate)
        hoped = min(bounds.upper, 2 * estimate) if estimate and seen.total else bounds.upper
        far = estimate + (bounds.upper - bounds.lower).copy_sign(estimate - (goal.above or 0)) / 8
        fewest = min(
            needed, self._samples_needed(hoped, max(0, deviation - 2 * deviation**0.5), far)
        )
        return RunningEstimate(
            estimate, bounds, seen, batch, self.earlier, needed, fewest, finished
        )

    def _stake(self, batch: Tally) -> None:
        """Everything but the batch's own sums is fixed by earlier batches."""
        sampler, seen = self.sampler, self._seen
        centre = seen.mean
        if not self.changes:  # never 0, so that a bet is placed even before the first hit
            centre = sampler.mean(self._estimate or sampler.value(1 / seen.samples))
        likely = self._estimate or sampler.value(centre)
        half_width = min(1.0, float(self._half_width(likely, likely)))
        variance = (seen.deviation(centre) + 1) / seen.samples
        self._sequences.add(
            best_bet(half_width * self._widenings, variance),
            batch.samples,
            batch.total,
            batch.deviation(centre),
            float(sampler.offset / self._unit),
            float(sampler.range / self._unit),
            float(sampler.slack / sampler.range),
        )
        self._staked = True

    def _value(self, unknown: float) -> Decimal:
        return self.sampler.problem.base + self._unit * Decimal(unknown)

    def _narrow(self, lower: Decimal, upper: Decimal) -> None:
        """All bounds hold at once, so each may be cut down to those before it."""
        self._bounds = Interval(*map(self._bounds.clip, self.sampler.widened(lower, upper)))

    def _half_width(self, truth: Decimal, compared: Decimal) -> Decimal:
        """How narrow the bounds on the mean score must get."""
        wanted = self._goal.tolerance(truth)
        if self._goal.above is not None:
            wanted = max(wanted, abs(compared - self._goal.above))
        return wanted / self.sampler.range

    def _samples_needed(self, truth: Decimal, deviation: float, compared: Decimal) -> Decimal:
        """By this sampler alone, if the scores so far deviate by so much.

        `compared` stands for the truth beside a threshold.
        """
        sampler, seen = self.sampler, self._seen
        truth, variance = truth or sampler.range / seen.samples, Decimal(deviation / seen.samples)
        if not (seen.total or sampler.head):  # the free bounds know better than no hit at all
            mean = min(max(ZERO, truth - sampler.value(0)) / sampler.range, ONE)
            variance = mean * (1 - mean)
        half_width = self._half_width(truth, compared)
        return Decimal(self._goal.log_two_over_delta) * (2 * variance + half_width) / half_width**2
