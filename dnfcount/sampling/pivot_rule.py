"""Narrows bounds on each literal's chance of being pivotal, by whichever estimators are quickest.

A literal's *range* is the weight of its clauses without it, or 1 if that is less. The chance is at
most the range, and everything here is in units of it. One confidence sequence a literal takes the
samples of every estimator. Local bounds come first, where they cost little beside those.
"""

import math
from typing import NamedTuple

import numpy as np

from dnfcount.model import costs
from dnfcount.model.arrays import Flags, Floats, Ints
from dnfcount.model.control import Control
from dnfcount.sampling.confidence import ConfidenceSequence, best_bet, deviation
from dnfcount.sampling.layout import LANES, Layout, Zdd
from dnfcount.sampling.local_bounds import LocalBounds
from dnfcount.sampling.pivot_batches import ClauseRunner, LiteralRunner, SharedRunner

STREAMS = 3  # of random numbers, one for each estimator
_FIRST_SAMPLES = 32
_FIRST_BLOCKS = 4
_LARGEST_SCALE = 1e9  # of a shared score; past it, doubles would lose the literal's digits


class ControlVariate(NamedTuple):
    head: Zdd
    gradient: Floats  # of the head, by variable


class _Scores:
    """One estimator's scores so far. A literal's chance is `offset + scale * mean score`."""

    def __init__(self, offset: Floats, scale: Floats) -> None:
        self.offset, self.scale = offset, scale
        self.samples, self.total, self.squares = np.zeros((3, len(scale)))

    @property
    def mean(self) -> Floats:
        mean: Floats = self.total / np.maximum(1, self.samples)
        return mean

    def variance(self, prior: float) -> Floats:
        spread = deviation(self.samples, self.total, self.squares, self.mean)
        variance: Floats = (spread + prior) / np.maximum(1, self.samples)
        return variance

    def needed(self, half_widths: Floats, log_risk: float, chances: Floats) -> Floats:
        """The samples for these half-widths, if things turn out well.

        A guess at the `chances` limits the variance of an estimator that has hardly been tried.
        """
        variance = np.minimum(self.variance(0.1), self.variance(0) + chances / self.scale)
        widths = np.maximum(half_widths / self.scale, 1e-100)
        needed: Floats = log_risk * (2 * variance + 1.1 * widths) / widths**2
        return needed

    def add(
        self,
        sequence: ConfidenceSequence,
        half_widths: Floats,
        samples: Floats,
        total: Floats,
        squares: Floats,
        bias: float = 0,
    ) -> None:
        """A literal's first batch only sets its first bet."""
        bets = best_bet(half_widths / self.scale, self.variance(1))
        bets *= (self.samples > 0) & (self.scale < _LARGEST_SCALE)
        spread = deviation(samples, total, squares, self.mean)
        sequence.add(bets, samples, total, spread, self.offset, self.scale, bias)
        self.samples += samples
        self.total += total
        self.squares += squares


class PivotRule:
    """All bounds hold at once with probability 1 - exp(-`log_risk`), if those of `local` do."""

    def __init__(
        self,
        layout: Layout,
        local: LocalBounds,
        variate: ControlVariate | None,
        log_risk: float,
        seed: int,
        control: Control,
    ) -> None:
        self._own = LiteralRunner(layout, local.lists, seed, 0, control)
        self._pooled = ClauseRunner(layout, local.lists, seed, 1, control)
        head = variate.head if variate else None
        self._shared = SharedRunner(layout, head, seed, 2, control)
        weights = local.lists.log_weights - local.literal_logs
        self.log_ranges: Floats = np.minimum(0, weights)
        self._guided, present = weights < 0, weights > -np.inf
        self._pooled_shares = self._pooled.shares * self._guided
        self._log_risk = log_risk + math.log(max(1, int(present.sum())))
        self._sequence = ConfidenceSequence(np.full(len(weights), self._log_risk))
        self._margin, self._local, self._control = local.margin, local, control
        self._overlaps = np.exp2(np.maximum(0, weights))  # weight over range
        self._has_uppers = self._tried_lowers = False
        self.lower, self.upper = np.zeros(len(weights)), present.astype(float)

        opposites = np.arange(len(weights)) ^ 1
        ranges = np.exp2(np.maximum(self.log_ranges, -60))
        false = np.exp2(np.maximum(local.literal_logs[opposites], -60))
        known = np.zeros(len(weights))
        self._controlled: Flags = np.zeros(len(weights), bool)
        if variate:  # a gradient is a chance of being pivotal only for a variable of one sign
            known = np.abs(variate.gradient).repeat(2)
            two_signs = np.isin(opposites, layout.clauses.literals, kind="table")
            self._controlled = (known > 0) & ~two_signs
        offset = np.where(self._controlled, known - 1 / false, 0) / ranges
        self._shared_scores = _Scores(offset, (1 + self._controlled) / false / ranges)
        self._own_scores = _Scores(np.zeros(len(weights)), np.ones(len(weights)))
        self._rounding = np.zeros(len(weights))

    @property
    def work(self) -> float:
        return self._own.work + self._pooled.work + self._shared.work

    @property
    def samples(self) -> int:
        return int(self._own_scores.samples.sum() + self._shared_scores.samples[0])

    def estimates(self, unsampled: float) -> Floats:
        middles, half_widths = self._sequence.interval()
        guesses = np.where(self._own_scores.samples > 0, self._own_scores.mean, unsampled)
        guesses = np.where(half_widths < 1, middles, guesses)
        estimates: Floats = np.clip(guesses, self.lower, self.upper)
        return estimates

    def advance(self, half_widths: Floats, wanted: Flags, budget: float) -> float:
        """Work for about `budget` steps towards these half-widths, for the literals `wanted`.

        Returns the work that was forecast to be left.
        """
        own, shared = self._own_scores, self._shared_scores
        left = np.maximum(0.15, 1 - half_widths / np.maximum(self._sequence.interval()[1], 1e-200))
        chances = self.estimates(1)
        alone = np.where(wanted, left * own.needed(half_widths, self._log_risk, chances), 0)
        together = np.where(wanted, left * shared.needed(half_widths, self._log_risk, chances), 0)
        together[wanted & (shared.scale >= _LARGEST_SCALE)] = np.inf
        # Pooling makes a literal's own samples cheaper, which bears on whether to share.
        own_work = self._pooling(alone)[1] / max(1, alone.sum())
        sharing, work = _best_split(together, alone * own_work, self._shared.sample_work)
        if self._bound_locally(wanted, costs.LOCAL_BOUNDS_SHARE * work):
            return work
        alone[together <= sharing] = 0
        share = min(1.0, budget / work)
        if sharing:
            most = _FIRST_BLOCKS + 2 * shared.samples[0] / LANES
            self._share(math.ceil(min(most, share * sharing / LANES)), half_widths)
        if alone.any():
            self._serve(np.minimum(share * alone, _FIRST_SAMPLES + 2 * own.samples), half_widths)
        middles, widths = self._sequence.interval()
        widths = widths + self._rounding + self._margin
        self._narrow(middles - widths, middles + widths)
        return work

    def _pooling(self, samples: Floats) -> tuple[float, float]:
        """How many pooled lanes best help towards so many samples of each code, and the work."""
        shares, own_work = self._pooled_shares, self._own.sample_work
        enough = np.divide(samples, shares, np.full(len(shares), np.inf), where=shares > 0)
        return _best_split(enough, samples * own_work, self._pooled.sample_work)

    def _serve(self, samples: Floats, half_widths: Floats) -> None:
        """Draw at least about so many of each literal's own samples."""
        drawn, hits = np.zeros((2, len(samples)))
        if blocks := round(self._pooling(samples)[0] / LANES):
            drawn, hits = self._pooled.run(blocks).T * (self._pooled_shares > 0).astype(float)
        rest = np.ceil(np.maximum(0, samples - blocks * LANES * self._pooled_shares))
        for guided in (True, False):
            hits += self._own.run((rest * (self._guided == guided)).astype(np.int64), guided)
        bias = self._pooled.BIAS * bool(blocks)
        self._own_scores.add(self._sequence, half_widths, drawn + rest, hits, hits, bias)

    def _narrow(self, lower: Floats, upper: Floats) -> None:
        self.lower, self.upper = np.clip([lower, upper], self.lower, self.upper)

    def _bound_locally(self, wanted: Flags, budget: float) -> bool:
        """The upper bounds, and at the next call the lower ones. False if it has found none."""
        local = self._local
        if self._tried_lowers or budget < local.pass_work:
            return False
        if not self._has_uppers:
            self._has_uppers = True
            self._narrow(self.lower, local.uppers() * self._overlaps)
            return True
        self._tried_lowers, (chosen, work) = True, local.neighbourhoods(wanted)
        if work <= budget:
            self._narrow(local.lowers(chosen, work, self._control) * self._overlaps, self.upper)
        return work <= budget

    def _share(self, blocks: int, half_widths: Floats) -> None:
        """With a control variate the score is (1 + the formula's - the head's) / 2."""
        counts: Ints = self._shared.run(blocks)
        formula, head, both = counts.T.astype(float)
        samples, scores = np.full(len(formula), float(blocks * LANES)), self._shared_scores
        total = np.where(self._controlled, (samples + formula - head) / 2, formula)
        squares = np.where(self._controlled, (samples + 3 * formula - head - 2 * both) / 4, formula)
        scores.add(self._sequence, half_widths, samples, total, squares)
        self._rounding = np.where(scores.scale < _LARGEST_SCALE, scores.scale, 0) * 2.0**-44
        self._rounding += self._controlled * self._margin


def _best_split(lanes: Floats, works: Floats, lane_work: float) -> tuple[float, float]:
    """Each literal is served either by so many `lanes` that all share, or by `works` of its own.

    Returns the number of lanes to share, and the work in all.
    """
    order = np.argsort(lanes, kind="stable")
    choices = np.append(0, lanes[order])
    totals = choices * lane_work + np.append(works[order][::-1].cumsum()[::-1], 0)
    best = int(totals.argmin())
    return float(choices[best]), float(totals[best])
