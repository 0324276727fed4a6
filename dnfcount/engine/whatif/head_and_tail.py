"""Sweeps a formula that does not compile whole.

The head's circuit is a lower bound under any vector, and the tail adds at most its weight, which
is one pass over its ZDD. Only a vector whose bounds are too wide is sampled, with the same head.
"""

import math
from collections.abc import Generator
from contextlib import closing
from decimal import Decimal

import numpy as np

from dnfcount.engine.heads import Heads
from dnfcount.engine.layouts import layout_for, small_zdd
from dnfcount.engine.tail_bound import KeyTables
from dnfcount.engine.whatif.structure import (
    TINY,
    UNDERFLOW,
    ZERO_LOG,
    Bounded,
    batch_size,
    odds_of,
)
from dnfcount.errors import UnfinishedError
from dnfcount.model import costs
from dnfcount.model.arrays import Flags, Floats, Ints
from dnfcount.model.control import Control, Progress
from dnfcount.model.magnitudes import Interval
from dnfcount.model.options import Method
from dnfcount.preparing.core import Core
from dnfcount.preparing.problem import simplify
from dnfcount.preparing.weighing import Weighed
from dnfcount.sampling.adaptive import adaptive, pilot
from dnfcount.sampling.goal import Goal, RunningEstimate
from dnfcount.sampling.layout import LANES, thresholds
from dnfcount.sampling.sampler import Head, Sampler

_LOG_MARGIN = Decimal(2.0**-33)  # for the logarithms of clauses as light as TINY
_MOST_FAILURES = 3
_FORECASTS = 3
_GROWTH = 2
_HEAVY_TAIL = 1.0


class HeadAndTail:
    """`odds` always has the shape (vectors, variables, 2), for the formula's `variables`."""

    def __init__(self, weighed: Weighed, core: Core, goal: Goal, control: Control) -> None:
        self.variables: Ints = np.concatenate([core.variables, np.abs(weighed.common)])
        self.head: Head | None = None
        self.goal, self._core, self._control = goal, core, control
        self._sides = (weighed.common < 0).astype(int)
        problem = simplify(weighed, core)
        self._problem = problem._replace(margin=problem.margin + _LOG_MARGIN)
        self._layout = layout_for(core, weighed.distribution, None, control)
        self._tail: Ints = self._layout.zdd.paths if self._layout.zdd else np.arange(len(core.logs))
        self._tail_rows = self._summing(self._tail)

    @property
    def nodes(self) -> int:
        return len(self._tail_rows) + (len(self.head.circuit) if self.head else 0)

    def bounds(self, odds: Floats) -> Bounded:
        factors, holds, fails, weights = self._parts(odds)
        added = np.minimum(weights * fails if self._core.unate else weights, fails)
        margin = float(self._problem.margin)
        lowers = np.maximum(0, factors * holds * (1 - margin) - UNDERFLOW)
        return Bounded(lowers, np.minimum(1, factors * (holds + added) * (1 + margin) + UNDERFLOW))

    def wide(self, bounds: Bounded) -> Flags:
        """Whether no one estimate is within eps of both ends."""
        lowers, uppers = bounds
        return uppers - lowers > float(self.goal.eps) * (uppers + lowers)

    def sampler(self, odds: Floats, bounds: Interval) -> Sampler:
        """For one vector, of shape (variables, 2), with its certain bounds."""
        core = self._core
        factor, holds, fails, weight = (part.item() for part in self._parts(odds[None]))
        head = self.head and self.head._replace(holds=holds, fails=fails)
        with np.errstate(divide="ignore"):
            logs = np.log2(odds[: len(core.variables)])
        problem = self._problem._replace(factor=Decimal(factor), free=bounds)
        layout = self._layout._replace(thresholds=thresholds(logs))
        if weight > 1 or self._most_naive_work(holds, weight) < self._weighing_work:
            return Sampler(Method.NAIVE, problem, layout, head)
        problem = problem._replace(core=core._replace(logs=core.clauses.sums(logs.ravel())))
        return Sampler(Method.KARP_LUBY, problem, layout, head, float(self.goal.eps))

    def sampled(self, sampler: Sampler, seed: int) -> Generator[RunningEstimate, None, None]:
        """Yields after each batch, and last of all an estimate that is within eps."""
        with closing(adaptive(sampler, self.goal, seed, self._control)) as states:
            for state in states:
                yield state
                if state.finished:
                    return
                if state.work_for(state.fewest) > costs.HOPELESS:
                    raise self._out_of_reach()

    def grow(self, trial: Floats, scenarios: int, megabytes: int, seed: int) -> float:
        """Enlarges the head while that pays on the `trial` vectors. Returns the work forecast."""
        core, control, failures, spent = self._core, self._control, 0, 0.0
        mean = trial[:, : len(core.variables)].mean(axis=0)
        logs = np.log2(mean, np.full_like(mean, ZERO_LOG), where=mean > 0)
        weights = np.exp2(core.clauses.sums(logs.ravel()))
        self._tail = self._tail[np.argsort(-weights[self._tail], kind="stable")]
        heads = Heads(core.clauses, core.variables, mean, megabytes // 3, control)
        sampling = self._sampling_work(trial, seed)
        best = sampling + self._bounding_work, self.head, self._tail, self._tail_rows
        while failures < _MOST_FAILURES and len(self._tail) > 1:
            # The next circuit is at least twice as large, and every scenario pays for that.
            dearer = _GROWTH * costs.SWEPT_NODE * (len(self.head.circuit) if self.head else 0)
            budget = min(
                costs.SWEEP_HEAD_SHARE * scenarios * (sampling - dearer), costs.SWEEP_HEADS
            )
            if (budget := budget - spent - heads.work) <= heads.last_work:
                break
            control.report(Progress("compiling"))
            heads.propose(self._tail[: min(heads.step, len(self._tail) // 2)])
            if not heads.compile(budget, min(budget, costs.SWEEP_PATIENCE)):
                failures += 1
                continue
            self.head = heads.head
            self._tail = self._ranked_tail(weights, logs)
            self._tail_rows = self._summing(self._tail)
            sampling = self._sampling_work(trial, seed)
            spent += costs.BOUNDED_LITERAL * len(core.literals)
            if sampling + self._bounding_work < best[0]:
                best = sampling + self._bounding_work, self.head, self._tail, self._tail_rows
        work, self.head, self._tail, self._tail_rows = best
        return scenarios * work

    def _ranked_tail(self, weights: Floats, logs: Floats) -> Ints:
        """What the new head leaves, most useful first. Much overlap makes weight a poor guide."""
        assert self.head
        tail: Ints = self._tail[np.isin(self._tail, self.head.chosen, invert=True)]
        if weights[tail].sum() <= _HEAVY_TAIL:
            return tail
        tables = KeyTables(self._core.clauses, logs, float(self._problem.margin), self._control)
        return tables.bound(self.head, tail, costs.BOUNDS_PATIENCE).ranked

    @property
    def _bounding_work(self) -> float:
        return costs.SWEPT_NODE * self.nodes

    @property
    def _weighing_work(self) -> float:
        """Karp-Luby needs every clause's weight, which the naive sampler does not."""
        return costs.SWEEP_WEIGHED_LITERAL * len(self._core.literals)

    def _most_naive_work(self, holds: float, weight: float) -> float:
        """The tail's weight bounds the variance of a naive score."""
        if (width := float(self.goal.eps) * holds) < 1e-100:
            return math.inf
        samples = self.goal.log_two_over_delta * (2 * weight + width) / width**2
        return samples * self._layout.most_work / LANES

    def check_eps(self) -> None:
        if 4 * self._problem.margin > self.goal.eps:
            raise self._out_of_reach()

    def _out_of_reach(self) -> UnfinishedError:
        return UnfinishedError("this eps is out of reach: use a larger one, or an exact sweep")

    def _sampling_work(self, trial: Floats, seed: int) -> float:
        """For an average scenario. A few of those that are too wide stand for them all."""
        parts, step = [], batch_size(self.nodes, len(self.variables))
        for start in range(0, len(trial), step):
            self._control.check()
            parts.append(self.bounds(trial[start : start + step]))
        lowers, uppers = bounds = Bounded(*np.concatenate(parts, axis=1))
        wide = np.flatnonzero(self.wide(bounds) & (uppers > TINY))
        set_up = costs.SWEEP_SAMPLER + costs.DOUBLE_NODE * self.nodes
        works = []
        for at in wide[:_FORECASTS]:
            sampler = self.sampler(trial[at], Interval(Decimal(lowers[at]), Decimal(uppers[at])))
            weighing = self._weighing_work * (sampler.name is Method.KARP_LUBY)
            state = pilot(sampler, self.goal, seed, self._control)
            left = state.work_for(max(Decimal(0), state.expected - state.samples))
            works.append(set_up + weighing + float(left))
        return math.fsum(works) / max(1, len(works)) * len(wide) / len(trial)

    def _summing(self, tail: Ints) -> Ints:
        """Their ZDD, with each code a variable. If its other weight is 1, a pass sums them."""
        clauses = self._core.clauses.take(tail)
        core = self._core._replace(literals=clauses.literals, offsets=clauses.offsets)
        rows = small_zdd(core, self._control).rows
        rows[2:, 0] *= 2
        return rows

    def _factors(self, odds: Floats) -> Floats:
        common = np.arange(len(self._core.variables), len(self.variables))
        factors: Floats = odds[:, common, self._sides].prod(axis=1)
        return factors

    def _parts(self, odds: Floats) -> tuple[Floats, Floats, Floats, Floats]:
        """The common literals' probability, the head's odds, and the tail's weight."""
        codes = odds.reshape(len(odds), -1)
        weights = odds_of(self._tail_rows, np.stack([codes, np.ones_like(codes)], axis=-1))[:, 0]
        if not self.head:
            return self._factors(odds), np.zeros(len(odds)), np.ones(len(odds)), weights
        holds, fails = odds_of(self.head.circuit, odds).T
        return self._factors(odds), holds, fails, weights
