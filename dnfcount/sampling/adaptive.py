"""The adaptive rule: sample until a confidence sequence is narrow enough.

For scores x in [0, 1] with mean m, and any centre c in [0, 1] and bet b in [0, 1) that are chosen
before x is seen, exp(sum of b (x - m) - (-ln(1 - b) - b) (x - c)^2) is a supermartingale, and so
is its mirror image. By Ville's inequality the bounds below then hold at all times at once, with
probability 1 - delta. Centres and bets affect only how fast they narrow.

Waudby-Smith and Ramdas, "Estimating means of bounded random variables by betting", 2024.
"""

import math
from collections.abc import Generator
from contextlib import closing
from decimal import Decimal

from dnfcount.model.control import Control
from dnfcount.model.magnitudes import ONE, ZERO, Interval
from dnfcount.sampling.batches import Tally, growing_sizes, run_batches
from dnfcount.sampling.goal import Goal, RunningEstimate
from dnfcount.sampling.sampler import Sampler

LARGEST_BET = 0.9


def adaptive(
    sampler: Sampler, goal: Goal, seed: int, control: Control
) -> Generator[RunningEstimate, None, None]:
    with closing(run_batches(sampler.blocks, seed, growing_sizes(), control)) as batches:
        # The first batch only sets the first bet: a large one on a bad centre would cost for good.
        seen = next(batches)
        bounds = sampler.problem.free
        staked_scores = stakes = 0.0
        penalty = goal.log_two_over_delta
        while True:
            standing = _standing(sampler, goal, seen, bounds)
            yield standing

            # Never 0, so that a bet is placed even before the first hit.
            likely = standing.estimate or sampler.value(1 / seen.samples)
            centre = sampler.mean(likely)
            half_width = min(1.0, float(_half_width(sampler, goal, likely)))
            variance = (seen.deviation(centre) + 1) / seen.samples
            bet = min(LARGEST_BET, max(1e-100, half_width / (variance + half_width)))

            batch = next(batches)
            staked_scores += bet * batch.total
            stakes += bet * batch.samples
            penalty += _price(bet) * batch.deviation(centre)
            seen = seen.plus(batch)
            low, high = (staked_scores - penalty) / stakes, (staked_scores + penalty) / stakes
            bounds = sampler.bounds(low, high)


def pilot(sampler: Sampler, goal: Goal, seed: int, control: Control) -> RunningEstimate:
    """The standing after the first batch, to compare samplers by."""
    [seen] = run_batches(sampler.blocks, seed, [next(growing_sizes())], control)
    return _standing(sampler, goal, seen, sampler.problem.free)


def _standing(sampler: Sampler, goal: Goal, seen: Tally, bounds: Interval) -> RunningEstimate:
    estimate = bounds.clip(sampler.value(seen.mean))
    finished = goal.within_eps(estimate, bounds) or goal.decided(bounds)
    expected = _samples_needed(sampler, goal, seen, estimate)
    fewest = min(expected, _samples_needed(sampler, goal, seen, bounds.upper))
    return RunningEstimate(estimate, bounds, seen, expected, fewest, finished)


def _price(bet: float) -> float:
    """-ln(1 - bet) - bet, or a shade more where that would cancel."""
    return -math.log1p(-bet) - bet if bet > 1e-3 else bet * bet / (2 * (1 - bet))


def _half_width(sampler: Sampler, goal: Goal, truth: Decimal) -> Decimal:
    """How narrow the bounds on the mean score must get."""
    wanted = goal.tolerance(truth)
    if goal.above is not None:
        wanted = max(wanted, abs(truth - goal.above))
    return wanted / sampler.range


def _samples_needed(sampler: Sampler, goal: Goal, seen: Tally, truth: Decimal) -> Decimal:
    truth = truth or sampler.value(1 / seen.samples)
    mean = min(max(ZERO, truth - sampler.problem.base) / sampler.range, ONE)
    variance = mean * (1 - mean)  # the most that it can be
    if not sampler.zero_or_one and seen.total:
        variance = min(variance, Decimal(seen.deviation(seen.mean) / seen.samples))
    half_width = _half_width(sampler, goal, truth)
    return Decimal(goal.log_two_over_delta) * (2 * variance + half_width) / half_width**2
