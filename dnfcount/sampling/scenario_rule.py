"""The adaptive rule for many scenarios side by side, each with a confidence sequence of its own.

Most need only a block or two, so even the first block is staked, on the largest variance that the
certain bounds allow. What a scenario draws does not depend on the others.
"""

from typing import NamedTuple

import numpy as np

from dnfcount.model.arrays import Flags, Floats, Ints
from dnfcount.model.control import Control
from dnfcount.sampling.confidence import ConfidenceSequence, best_bet, deviation
from dnfcount.sampling.goal import Goal
from dnfcount.sampling.layout import LANES
from dnfcount.sampling.scenario_batches import Request, ScenarioRunner

_GROWTH = 7  # the most that a round draws, over all before it


class Tails(NamedTuple):
    """By scenario. Its probability is `offsets + ranges * mean score`, and within the bounds."""

    odds: Floats  # as in a `Request`, like the next two
    guided: Flags
    streams: Ints
    offsets: Floats
    ranges: Floats
    lowers: Floats
    uppers: Floats


class ScenarioRule:
    """`lowers` and `uppers` hold wherever it is stopped.

    `margin` bounds the relative error of doubles. A scenario below `least` is left as it is.
    """

    def __init__(
        self, runner: ScenarioRunner, tails: Tails, goal: Goal, margin: float, least: float
    ) -> None:
        self._runner, self._tails, self._eps, self._margin = runner, tails, float(goal.eps), margin
        self.lowers, self.uppers, self.guided = tails.lowers, tails.uppers, tails.guided
        self._least, self.work = least, 0
        self.samples, self._total, self._squares = np.zeros((3, len(tails.odds)))
        self._sequence = ConfidenceSequence(np.full(len(tails.odds), goal.log_risk))

    @property
    def unfinished(self) -> Flags:
        """Whether no one estimate is within eps of both bounds."""
        wide = self.uppers - self.lowers > self._eps * (self.uppers + self.lowers)
        return wide & (self.uppers >= self._least)

    def estimates(self) -> Floats:
        """Within eps of both bounds, where those are narrow enough."""
        # The harmonic mean has the same relative error at both ends.
        middles = 2 * self.lowers * (self.uppers / (self.lowers + self.uppers))
        likely = np.where(self.samples, self._likely(), middles)
        near = np.clip(likely, self.uppers * (1 - self._eps), self.lowers * (1 + self._eps))
        return np.where(self.unfinished, likely, near)

    def work_left(self) -> Floats:
        """A forecast for each scenario, once there has been a round."""
        blocks, block_work = self._blocks_left(), self.work * LANES / self.samples.sum()
        work: Floats = blocks * block_work + np.log2(1 + blocks) * self._runner.request_work
        return work

    def _blocks_left(self) -> Floats:
        samples = self._sequence.samples_left(
            self._half_widths(), self._moments()[1], self._runner.bias
        )
        blocks: Floats = np.maximum(1, np.ceil(samples / LANES)) * self.unfinished
        return blocks

    def advance(self, control: Control) -> None:
        """One round, for each scenario that is unfinished."""
        tails, done = self._tails, self.samples // LANES
        blocks = np.minimum(self._blocks_left(), np.maximum(1, _GROWTH * done))
        places = np.flatnonzero(blocks)
        columns = (tails.guided, tails.streams, done.astype(int), blocks.astype(int))
        rows = zip(places.tolist(), *(column[places].tolist() for column in columns), strict=True)
        total, squares = np.zeros((2, len(blocks)))
        requests = [Request(tails.odds[at], *rest) for at, *rest in rows]
        total[places], squares[places], work = self._runner.run(requests, control)
        self.work += work
        centres, variances = self._moments()
        bets, samples = best_bet(self._half_widths(), variances), blocks * LANES
        deviations = deviation(samples, total, squares, centres)
        self._sequence.add(bets, samples, total, deviations, bias=self._runner.bias)
        self.samples += samples
        self._total += total
        self._squares += squares
        means, widths = self._sequence.interval()
        lowers = (tails.offsets + tails.ranges * (means - widths)) * (1 - self._margin)
        uppers = (tails.offsets + tails.ranges * (means + widths)) * (1 + self._margin)
        self.lowers, self.uppers = np.clip([lowers, uppers], self.lowers, self.uppers)

    def _moments(self) -> tuple[Floats, Floats]:
        """The mean score so far and the variance about it, or guesses before there is any."""
        tails, samples = self._tails, np.maximum(1, self.samples)
        most = np.minimum(1, (tails.uppers - tails.offsets) / tails.ranges)
        means = np.where(self.samples, self._total / samples, most / 2)
        seen = (deviation(samples, self._total, self._squares, means) + 1) / samples
        return means, np.where(self.samples, seen, most * (1 - most) + most**2 / 4)

    def _likely(self) -> Floats:
        """Half a hit stands in for none, so that it is never 0."""
        means = np.maximum(self._moments()[0], 0.5 * (self.samples > 0) / (1 + self.samples))
        likely: Floats = np.clip(
            self._tails.offsets + self._tails.ranges * means, self.lowers, self.uppers
        )
        return likely

    def _half_widths(self) -> Floats:
        """How narrow the bounds on each mean score must get."""
        widths: Floats = (self._eps - 2 * self._margin) * self._likely() / self._tails.ranges
        return widths
