"""Watches a running sampler, and offers a better one: on the ZDD, or with a larger head.

Every choice weighs counted work against the sampling that is forecast to be left.
"""

import math
from decimal import Decimal
from functools import cached_property

import numpy as np

from dnfcount.engine.heads import LIGHTEST_LOG, Heads, most_promising
from dnfcount.engine.layouts import small_zdd, zdd_is_worth_building
from dnfcount.engine.tail_bound import KeyTables
from dnfcount.model import costs
from dnfcount.model.arrays import Floats, Ints
from dnfcount.model.control import Control
from dnfcount.model.options import Method, Options, Rule
from dnfcount.sampling.goal import RunningEstimate
from dnfcount.sampling.layout import LANES, Layout
from dnfcount.sampling.sampler import Head, Sampler, tail_logs

_MOST_HITS = 1 << 17
_HITS_PER_CLAUSE = 4
_KEYED_GAIN = 0.75
_GAIN_IF_PASSED_OVER = 0.2


class Improver:
    def __init__(self, sampler: Sampler, options: Options, control: Control) -> None:
        self.sampler, self._options, self._control = sampler, options, control
        self._core, self._zdd_tried = sampler.problem.core, False
        self._grows = options.method is Method.AUTO and options.rule is Rule.ADAPTIVE
        self._grows &= bool(self._core.logs[0] >= LIGHTEST_LOG)
        self._set_up = costs.HEAD_START + costs.HEAD_CLAUSE * len(self._core.logs)
        self._hits: list[Ints] = []
        self._ranked: Ints | None = None  # the tail, if key variables rank it better than hits do
        self._hit_count = self._next_look = 0
        self._gain = self.work = self._wasted = 0.0
        self._passed_over = False  # whether the largest head was no help yet
        self.zdd_nodes: int | None = None

    @property
    def hopeful(self) -> bool:
        """Whether a larger head may yet change the forecast."""
        return self._grows and (self._gain > 0.01 or not self._next_look)

    def successor(self, state: RunningEstimate, longest: float = math.inf) -> Sampler | None:
        """A head that takes more steps than `longest` is left to wait."""
        if self._grows and self._hit_count < _MOST_HITS:
            self._hits += state.batch.hits
            self._hit_count += sum(map(len, state.batch.hits))
        better = self._on_zdd(state) or self._with_larger_head(state, longest)
        self.sampler = better or self.sampler
        return better

    @cached_property
    def _logs(self) -> Floats:
        return self.sampler.problem.distribution.logs(self._core.variables)

    @cached_property
    def _heads(self) -> Heads:
        core, odds = self._core, np.exp2(self._logs)
        return Heads(core.clauses, core.variables, odds, costs.EXACT_MEGABYTES, self._control)

    @cached_property
    def _tables(self) -> KeyTables:
        return KeyTables(
            self._core.clauses, self._logs, float(self.sampler.problem.margin), self._control
        )

    def _on_zdd(self, state: RunningEstimate) -> Sampler | None:
        sampler, seen = self.sampler, state.tally
        if self._zdd_tried or not zdd_is_worth_building(self._core, state.work_left):
            return None
        self._zdd_tried = True
        layout = sampler.layout._replace(zdd=small_zdd(self._core, self._control))
        self.zdd_nodes = len(layout.zdd.rows) if layout.zdd else None
        # The list counts up to r clauses a lane, which may spare more samples than it costs.
        extra = 1.0
        if not sampler.zero_or_one:
            extra = max(1, (seen.total * (1 - seen.mean) + 1) / (seen.deviation(seen.mean) + 1) / 2)
        if extra * layout.most_work >= LANES * seen.work / seen.samples:
            return None
        layout = self._with_tail(layout, sampler.head)
        eps = None if sampler.zero_or_one else self._options.eps
        return Sampler(sampler.name, sampler.problem, layout, sampler.head, eps, self._grows)

    def _with_tail(self, layout: Layout, head: Head | None) -> Layout:
        """The list, if the head has every clause that the ZDD kept. A sampler needs a tail."""
        if layout.zdd and head and np.isin(layout.zdd.paths, head.chosen, kind="table").all():
            return layout._replace(zdd=None)
        return layout

    def _with_larger_head(self, state: RunningEstimate, longest: float) -> Sampler | None:
        affordable = costs.HEAD_SHARE * state.work_left - self._wasted
        if not self._grows or affordable < self._set_up:
            return None
        heads = self._heads
        if not (heads.proposed or self._propose(state, affordable)):
            return None
        before, spent = heads.work, state.earlier.work + state.tally.work + self.work
        done = heads.compile(
            min(longest, self._gain * affordable), patience=10 * self._set_up + spent / 2
        )
        self.work += heads.work - before
        if not (done and heads.head):
            self._wasted += 0 if heads.proposed else heads.attempt_work
            return None
        if self.sampler.problem.complement and heads.head.fails < 2.0**LIGHTEST_LOG:
            self._grows = False  # doubles may have lost this head's complement
            return None
        sampler = self._sampler_for(heads.head, state, affordable)
        self._passed_over, self._next_look = not _is_better(sampler, self.sampler, state), 0
        if self._passed_over:
            self._wasted += heads.last_work + self._set_up
            return None
        self._hits, self._hit_count = [], 0
        return sampler

    def _propose(self, state: RunningEstimate, affordable: float) -> bool:
        heads, core, seen = self._heads, self._core, state.tally
        price = self._set_up + heads.last_work
        if self._ranked is not None:
            added, self._gain = self._ranked[: min(heads.step, len(self._ranked) // 2)], _KEYED_GAIN
        else:
            # Hits are gathered until they are plenty, or have cost about as much as a head does.
            mean = self._mean_score(state)
            plenty = self._hit_count >= _HITS_PER_CLAUSE * heads.step * (1 - 2 * mean)
            if affordable < price or seen.work < max(self._next_look, 0 if plenty else price):
                return False
            self._next_look = 2 * seen.work + self._set_up
            tail = np.exp2(tail_logs(core.logs, self.sampler.layout, heads.head) - core.logs[0])
            hits = np.concatenate([np.empty(0, np.int32), *self._hits])
            added, self._gain = most_promising(tail, hits[tail[hits] > 0], heads.step, mean)
            self._gain *= _GAIN_IF_PASSED_OVER if self._passed_over else 1
        if len(added) and self._gain * affordable >= price:
            heads.propose(added)
        return heads.proposed

    def _mean_score(self, state: RunningEstimate) -> float:
        """Karp-Luby's, or 0 under the naive sampler."""
        if self.sampler.name is Method.NAIVE:
            return 0.0
        return 1 - state.tally.mean if self.sampler.problem.complement else state.tally.mean

    def _sampler_for(self, head: Head, state: RunningEstimate, affordable: float) -> Sampler:
        problem, layout = self.sampler.problem, self._with_tail(self.sampler.layout, head)
        self._ranked = None
        traced = self._mean_score(state) < 0.5  # past that, clauses are chosen by weight alone
        guided = Sampler(Method.KARP_LUBY, problem, layout, head, self._options.eps, traced)
        if guided.range <= problem.factor:
            return guided
        # So heavy a tail overlaps a great deal, and a certain bound may be far below its weight.
        bounding = costs.BOUNDED_LITERAL * len(self._core.literals)
        if affordable > costs.BOUNDS_PATIENCE + 4 * bounding:
            tail = np.flatnonzero(tail_logs(self._core.logs, layout, head) > -np.inf)
            bound = self._tables.bound(
                head, tail, min(affordable / 8, costs.BOUNDS_PATIENCE + self.work)
            )
            head, self.work = head._replace(most_added=bound.most_added), self.work + bound.work
            if bound.most_added < min(head.holds, head.fails) / 4:
                self._ranked = bound.ranked
        return Sampler(Method.NAIVE, problem, layout, head, traced=True)


def _is_better(new: Sampler, old: Sampler, state: RunningEstimate) -> bool:
    """A head can raise the variance, as when the formula nearly always holds."""
    mean, seen = new.mean(state.estimate), state.tally
    variance = Decimal(mean * (1 - mean) / (1 if new.zero_or_one else 2)) * new.range**2
    return variance <= Decimal((seen.deviation(seen.mean) + 1) / seen.samples) * old.range**2
