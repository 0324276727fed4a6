"""Sweeps a formula that does not compile whole.

The head's circuit is a lower bound under any vector, and the tail adds at most its weight, which
is one pass over its ZDD. Only a vector whose bounds are too wide is sampled, with the same head.
"""

from typing import NamedTuple

import numpy as np

from dnfcount.engine.whatif.structure import TINY, UNDERFLOW
from dnfcount.errors import UnfinishedError
from dnfcount.model import costs
from dnfcount.model.arrays import Floats, Ints
from dnfcount.model.control import Control
from dnfcount.preparing.core import Core
from dnfcount.sampling.goal import Goal
from dnfcount.sampling.layout import Layout, Zdd
from dnfcount.sampling.sampler import Head
from dnfcount.sampling.scenario_batches import ScenarioRunner
from dnfcount.sampling.scenario_rule import ScenarioRule, Tails
from dnfcount.solving.circuit import odds_of

OUT_OF_REACH = "this eps is out of reach: use a larger one, or an exact sweep"
_PILOT_STREAM = 2**24 - 1  # no scenario's, since the choice of a head must not know their samples
_MOST_PILOTS = 32


class Sweep(NamedTuple):
    """What does not depend on the head. `margin` bounds the relative error of doubles."""

    core: Core
    common: Ints  # the literals of every clause
    layout: Layout
    goal: Goal
    margin: float
    seed: int
    control: Control

    @property
    def variables(self) -> Ints:
        return np.concatenate([self.core.variables, np.abs(self.common)])


class HeadAndTail:
    """`odds` always has the shape (vectors, variables, 2), for the formula's `variables`."""

    def __init__(self, sweep: Sweep, head: Head | None, tail: Zdd) -> None:
        self._sweep, self.head, self.variables = sweep, head, sweep.variables
        self._runner = ScenarioRunner(
            sweep.layout, head and head.zdd, tail, float(sweep.goal.eps), sweep.seed
        )
        nodes = len(head.circuit) if head else 0
        cached = nodes <= costs.CACHED_SWEPT_NODES
        self.head_work = nodes * (costs.SWEPT_NODE if cached else costs.UNCACHED_SWEPT_NODE)
        self._bounding_work = self.head_work + costs.SUMMED_NODE * len(tail.rows)
        self.sampling_work = 0.0  # for an average scenario, once it is forecast

    @property
    def work(self) -> float:
        """For an average scenario."""
        return self._bounding_work + self.sampling_work

    def bounded(self, odds: Floats, streams: Ints) -> ScenarioRule:
        """A rule that has the certain bounds, and no samples yet."""
        core, common, _, goal, margin, _, _ = self._sweep
        odds, outside = np.split(odds.astype(float, copy=False), [len(core.variables)], axis=1)
        factors = outside[:, np.arange(len(common)), (common < 0).astype(int)].prod(axis=1)
        holds, fails = np.zeros(len(odds)), np.ones(len(odds))
        if self.head:
            holds, fails = odds_of(self.head.circuit, odds).T
        weights = self._runner.tail_weights(odds)
        added = np.minimum(weights * fails if core.unate else weights, fails)
        tails = Tails(
            odds,
            guided=weights <= 1,
            streams=streams,
            offsets=factors * holds,
            ranges=np.maximum(UNDERFLOW, factors * np.minimum(1, weights)),
            lowers=np.maximum(0, factors * holds * (1 - margin) - UNDERFLOW),
            uppers=np.minimum(1, factors * (holds + added) * (1 + margin) + UNDERFLOW),
        )
        return ScenarioRule(self._runner, tails, goal, margin, least=TINY)

    def finish(self, rule: ScenarioRule, control: Control) -> None:
        """Sample until every scenario is within eps, or too small for doubles."""
        while rule.unfinished.any():
            rule.advance(control)
            if rule.work_left().max() > costs.HOPELESS:
                raise UnfinishedError(OUT_OF_REACH)

    def forecast(self, trial: Floats) -> float:
        """Set `sampling_work`, from a block for a few of these vectors. Returns the work done."""
        runner, streams = self._runner, np.full(len(trial), _PILOT_STREAM)
        wide = np.flatnonzero(self.bounded(trial, streams).unfinished)
        affordable = costs.SWEEP_PILOT / (self.work + runner.request_work + runner.block_work)
        tried = wide[: min(_MOST_PILOTS, 2 + int(affordable))]
        work = len(trial) * self._bounding_work
        if not len(tried):
            return work
        rule = self.bounded(trial[tried], streams[tried])
        rule.advance(self._sweep.control)
        each = rule.work / len(tried) + runner.request_work + float(rule.work_left().mean())
        self.sampling_work = each * len(wide) / len(trial)
        return work + rule.work
