"""Certain bounds that narrow while an exact count goes on.

Finished components count in full. Of the rest, a growing head is the lower bound. The tail adds
at most its weight, or what `tail_bound` finds.
"""

from collections.abc import Iterator
from decimal import Decimal

import numpy as np

from dnfcount.engine.exact_count import ExactCount
from dnfcount.engine.heads import LIGHTEST_LOG, Heads
from dnfcount.engine.tail_bound import KeyTables
from dnfcount.model import costs
from dnfcount.model.arrays import Ints
from dnfcount.model.control import Control, Progress
from dnfcount.model.magnitudes import ONE, ZERO, Interval
from dnfcount.model.options import Options
from dnfcount.model.precise import bounds_of
from dnfcount.preparing.clauses import Clauses
from dnfcount.preparing.problem import Problem, simplify

_USEFUL_KEYS = 0.5  # the most that their bound may be, beside the tail's weight
_TRIAL_HEAD = 100  # clauses
_UNDERFLOW = Decimal("1e-280")


def count_with_bounds(exact: ExactCount, options: Options, control: Control) -> Iterator[Interval]:
    """Finishes the count, and meanwhile yields bounds on the probability asked for."""
    assert exact.core
    problem = simplify(exact.weighed, exact.core, options.complement)
    timed = options.timeout or control.timeout
    share = costs.BOUNDS_SHARE_WITH_TIMEOUT if timed else costs.BOUNDS_SHARE
    bounds, finished, spent, rest = problem.free, -1, 0.0, None
    yield bounds
    while not exact.run(exact.work + 10 * costs.TURN):
        assert exact.portfolio
        if exact.portfolio.finished != finished:
            finished = exact.portfolio.finished
            done = exact.rounded_value(
                exact.portfolio.circuit(), exact.core.variables, control, common=False
            )
            some, none = bounds_of(done.holds), bounds_of(done.fails)
            rest = _Rest(exact.portfolio.unfinished(), problem, options.memory, control)
        assert rest
        given_up = exact.portfolio.gave_up
        allowed = max(share * exact.work, costs.BOUNDS_AFTER_GIVING_UP * given_up)
        while True:
            holds, fails = rest.holds, rest.fails
            if options.complement:
                ends = none.lower * fails.lower, none.upper * fails.upper
            else:
                ends = (
                    some.lower + none.lower * holds.lower,
                    some.upper + none.upper * holds.upper,
                )
            lower, upper = (problem.base + problem.factor * end for end in ends)
            lost = _UNDERFLOW if problem.base else ZERO
            bounds = Interval(
                bounds.clip(lower * (1 - problem.margin) - lost),
                bounds.clip(upper * (1 + problem.margin) + lost),
            )
            yield bounds
            control.report(Progress("compiling", bounds=bounds))
            if spent >= allowed or rest.exhausted:
                break
            spent += rest.advance(allowed - spent)
        if given_up:
            raise exact.out_of_memory()


class _Rest:
    """Bounds on the probability that some clauses hold, and that none does."""

    def __init__(
        self, clauses: Clauses, problem: Problem, megabytes: int, control: Control
    ) -> None:
        clauses, origins = clauses.compacted()
        numbers = problem.core.variables[origins]
        logs = problem.distribution.logs(numbers)
        clause_logs = clauses.sums(logs.ravel())
        self._margin, self._unate = problem.margin, problem.core.unate
        self._weights = np.exp2(clause_logs)
        self._heads = Heads(clauses, numbers, np.exp2(logs), megabytes // 3, control)
        self._tables: KeyTables | None = KeyTables(clauses, logs, float(problem.margin), control)
        self._tail: Ints = np.argsort(-clause_logs, kind="stable")  # the most useful first
        self.exhausted = bool(clause_logs.max() < LIGHTEST_LOG)
        self.holds, self.fails = Interval(ZERO, ONE), Interval(ZERO, ONE)

    def advance(self, budget: float) -> float:
        """Work on a larger head, and return the work done."""
        heads, before = self._heads, self._heads.work
        if not heads.proposed:
            heads.propose(self._tail[: heads.step])
        if not heads.compile(heads.attempt_work + budget, costs.BOUNDS_PATIENCE + before):
            return heads.work - before + costs.TURN
        head, margin, work = heads.head, self._margin, float(costs.HEAD_CLAUSE * len(self._tail))
        assert head
        self._weights[head.chosen] = 0
        tail = self._tail = self._tail[np.isin(self._tail, head.chosen, invert=True, kind="table")]
        self.exhausted = not len(tail)
        added = float(self._weights.sum()) * (head.fails if self._unate else 1)
        if self._tables and len(tail):
            bound = self._tables.bound(head, tail, max(costs.BOUNDS_PATIENCE, heads.work))
            if bound.most_added < _USEFUL_KEYS * added:
                self._tail = bound.ranked
            elif len(head.chosen) > _TRIAL_HEAD:  # heads by weight alone are the more regular
                self._tail = tail[np.argsort(-self._weights[tail], kind="stable")]
                self._tables = None
            added, work = min(added, bound.most_added), work + bound.work
        holds, fails = Decimal(head.holds), Decimal(head.fails)
        most = Decimal(added) * (1 + 2 * margin) + _UNDERFLOW
        self.holds = Interval(holds * (1 - margin), holds * (1 + margin) + most)
        self.fails = Interval(
            max(ZERO, fails * (1 - margin) - most), fails * (1 + margin) + _UNDERFLOW
        )
        return heads.work - before + work
