"""Samples a problem until its goal is met, or until the exact counter gets there first."""

import math
from collections.abc import Generator
from contextlib import closing
from decimal import Decimal
from typing import TYPE_CHECKING, NamedTuple

from dnfcount.engine.auto import choose_sampler, goal_of
from dnfcount.engine.exact_count import ExactCount
from dnfcount.engine.outcome import ASKED, Estimated, Exact
from dnfcount.errors import UnfinishedError
from dnfcount.model import costs
from dnfcount.model.control import Control, Progress
from dnfcount.model.options import Method, Options, Rule
from dnfcount.preparing.problem import Problem
from dnfcount.sampling.adaptive import adaptive, pilot
from dnfcount.sampling.goal import RunningEstimate
from dnfcount.sampling.layout import LANES
from dnfcount.sampling.sampler import Sampler

if TYPE_CHECKING:
    from dnfcount.engine.improver import Improver


class Enough(NamedTuple):
    """A larger eps to settle for, once so much work is spent or no larger head is in sight."""

    eps: float
    work: float


class Estimation:
    """`known` is always the latest estimate, and `sampler` the latest sampler."""

    def __init__(
        self,
        problem: Problem,
        exact: ExactCount,
        options: Options,
        control: Control,
        enough: Enough | None,
    ) -> None:
        self.known = Estimated(options.method, ASKED, problem.free)
        self.sampler: Sampler | None = None
        self._problem, self._exact, self._options = problem, exact, options
        self._control, self._enough = control, enough
        self._goal = goal_of(problem.distribution, options)
        self._improver: Improver | None = None
        self._had_chance = enough is not None

    def run(self) -> Estimated | Exact:
        options, problem, goal = self._options, self._problem, self._goal
        wanted = Decimal(self._enough.eps) if self._enough else goal.eps
        if 4 * problem.margin * (problem.free.upper if goal.absolute else 1) > wanted:
            return self._last_resort("this eps is finer than sampling can resolve")
        sampler, reason = choose_sampler(problem, goal, options, self._control)
        self.known, successor = Estimated(sampler.name, reason, problem.free), None
        with closing(self._states(sampler)) as states:
            while True:
                state = states.send(successor)
                sampler = self.sampler = successor or sampler
                self._record(sampler, reason, state)
                spent: float = state.earlier.work + state.tally.work
                spent += self._improver.work if self._improver else 0
                if self._is_finished(state, spent):
                    return self.known
                self._control.check()
                if successor := self._successor(sampler, state):
                    continue
                # While heads may still grow, the forecast can fall by orders of magnitude.
                hopeful = self._improver and self._improver.hopeful and spent < costs.HOPEFUL
                if self._is_hopeless(state) and not hopeful:
                    return self._last_resort(_refusal(sampler, state, options))
                may_compile = options.method is Method.AUTO and not self._enough
                if may_compile and self._exact.run(self._exact_budget(state, spent)):
                    return self._exact.outcome(
                        "an exact count was cheaper than sampling this finely"
                    )

    def _states(self, sampler: Sampler) -> Generator[RunningEstimate, Sampler | None, None]:
        options, goal, control = self._options, self._goal, self._control
        if options.rule is Rule.ADAPTIVE:
            return adaptive(sampler, goal, options.seed_used, control)
        from dnfcount.sampling.fixed import budget, fixed

        # A fixed rule keeps to one sampler, so a trial with a seed of its own chooses the scan.
        samples = budget(options.rule, sampler, goal).samples
        if costs.IMPROVABLE < samples * sampler.layout.most_work / LANES < costs.HOPELESS * 100:
            trial = pilot(sampler, goal, options.seed_used ^ 1, control)._replace(fewest=samples)
            sampler = self._improver_of(sampler).successor(trial) or sampler
        return fixed(options.rule, sampler, goal, options.seed_used, control)

    def _record(self, sampler: Sampler, reason: str, state: RunningEstimate) -> None:
        self.known = Estimated(sampler.name, reason, state.bounds, state.estimate, state.samples)
        if sampler.head:
            counted = self._problem.factor * Decimal(sampler.head.holds)
            whole = 1 - state.estimate if self._problem.complement else state.estimate
            self.known = self.known._replace(
                reason="on the clauses that were not counted exactly",
                head_clauses=len(sampler.head.chosen),
                head_share=counted / max(whole, counted),
            )
        total = state.earlier.samples + float(max(state.expected, Decimal(state.tally.samples)))
        self._control.show(Progress("sampling", state.samples, total, state.estimate, state.bounds))

    def _is_finished(self, state: RunningEstimate, spent: float) -> bool:
        goal, enough = self._goal, self._enough
        # Free bounds that happen to be tight must not pass for the work of a named method.
        unearned = self._options.method is Method.NAIVE and self._is_hopeless(state)
        if state.finished and not unearned:
            if goal.decided(state.bounds) and not goal.within_eps(state.estimate, state.bounds):
                self.known = self.known._replace(estimate=None)
            return True
        if not enough or (spent <= enough.work and (not self._improver or self._improver.hopeful)):
            return False
        return goal._replace(eps=Decimal(enough.eps)).within_eps(state.estimate, state.bounds)

    def _is_hopeless(self, state: RunningEstimate) -> bool:
        samples = state.fewest
        if self._enough:
            samples *= (self._goal.eps / Decimal(self._enough.eps)) ** 2
        open_ended = self._options.complement and self._options.timeout is None
        return state.work_for(samples) > (
            costs.HOPELESS_FOR_COMPLEMENT if open_ended else costs.HOPELESS
        )

    def _successor(self, sampler: Sampler, state: RunningEstimate) -> Sampler | None:
        if self._options.rule is not Rule.ADAPTIVE or state.work_left < costs.IMPROVABLE:
            return None
        longest = self._enough.work if self._enough else math.inf
        if self._likely_compiles() and not self._had_chance:
            longest = costs.QUICK_HEADS
        return self._improver_of(sampler).successor(state, longest)

    def _improver_of(self, sampler: Sampler) -> "Improver":
        if self._improver is None:
            from dnfcount.engine.improver import Improver

            self._improver = Improver(sampler, self._options, self._control)
        return self._improver

    def _exact_budget(self, state: RunningEstimate, spent: float) -> float:
        budget = min(costs.EXACT_SHARE * state.work_left, spent, costs.LONGEST_EXACT_ATTEMPT)
        if self._likely_compiles() and spent > costs.QUICK_HEADS:
            self._had_chance = True
            generous = costs.EXACT_SHARE_IF_SMALL_ZDD * state.work_left
            return max(budget, min(generous, costs.EXACT_IF_SMALL_ZDD))
        return budget

    def _likely_compiles(self) -> bool:
        """A list with a small ZDD was seldom truncated. Only quick heads come before its chance."""
        nodes = self._improver.zdd_nodes if self._improver else None
        return bool(nodes and nodes <= costs.SMALL_ZDD)

    def _last_resort(self, refusal: str) -> Exact:
        if self._options.method is Method.AUTO and self._exact.run(costs.LONGEST_EXACT_ATTEMPT):
            return self._exact.outcome("sampling was out of reach")
        raise UnfinishedError(refusal)


def _refusal(sampler: Sampler, state: RunningEstimate, options: Options) -> str:
    if options.complement:
        remedy = "an exact count of the complement, or an absolute eps"
    elif options.method is Method.NAIVE and sampler.problem.weight < Decimal("0.01"):
        remedy = "the method karp-luby"
    elif options.rule is not Rule.ADAPTIVE:
        remedy = "the adaptive rule"
    else:
        remedy = "a larger eps, the method auto, or an exact count"
    size = "boundlessly many" if state.fewest.is_infinite() else f"{state.fewest:.1e} or more"
    return f"{sampler.name} with the {options.rule} rule would need {size} samples: use {remedy}"
