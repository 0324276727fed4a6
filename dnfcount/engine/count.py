"""Finds the probability asked for, exactly or by sampling, as far as the limits allow."""

from contextlib import closing
from decimal import Decimal
from typing import NamedTuple

from dnfcount.engine.auto import choose_sampler, goal_of
from dnfcount.engine.exact_count import ExactCount
from dnfcount.engine.improver import Improver
from dnfcount.engine.outcome import (
    ASKED,
    CHEAP,
    FIRST_TO_FINISH,
    Estimated,
    Exact,
    Outcome,
    Stopped,
)
from dnfcount.errors import UnfinishedError
from dnfcount.model import costs
from dnfcount.model.control import Control, Progress
from dnfcount.model.magnitudes import ONE, ZERO, Interval
from dnfcount.model.options import Method, Options, Rule
from dnfcount.model.precise import Precise
from dnfcount.preparing.core import Core, extract_core
from dnfcount.preparing.problem import Problem, simplify
from dnfcount.preparing.weighing import Weighed
from dnfcount.sampling.adaptive import adaptive
from dnfcount.sampling.goal import RunningEstimate
from dnfcount.sampling.sampler import Sampler


class Enough(NamedTuple):
    """A larger eps to settle for, once so much work is spent or no larger head is in sight."""

    eps: float
    work: float


class Count:
    """One count in progress. It keeps what is known, for the case that a limit ends it.

    Use it inside `wide_arithmetic`.
    """

    def __init__(
        self, weighed: Weighed, options: Options, control: Control, enough: Enough | None = None
    ) -> None:
        self._enough = enough
        self.sampler: Sampler | None = None  # the latest
        self._weighed, self._options, self._control = weighed, options, control
        self._known: Estimated | None = None
        self._core: Core | None = None
        self._exact = ExactCount(weighed, options, control)

    def close(self) -> None:
        self._exact.close()

    def outcome(self) -> Outcome:
        try:
            return self._finish()
        except UnfinishedError as stop:
            core = self._core or self._exact.core
            bounds = self._problem(core).free if core and not self._known else Interval(ZERO, ONE)
            return Stopped(stop, self._known or Estimated(self._options.method, ASKED, bounds))

    def _finish(self) -> Exact | Estimated:
        options, exact = self._options, self._exact
        if options.method is Method.INCLUSION_EXCLUSION:
            from dnfcount.solving.inclusion_exclusion import inclusion_exclusion

            self._core = extract_core(self._weighed, self._control)
            value = inclusion_exclusion(self._core, self._weighed, self._control)
            return self._answer(options.method, ASKED, Precise.of(value))
        if options.exact:
            return self._count_exactly()
        first = (
            costs.FIRST_EXACT_ATTEMPT_FOR_COMPLEMENT
            if options.complement
            else costs.FIRST_EXACT_ATTEMPT
        )
        if options.method is Method.AUTO and exact.run(first):
            return self._answer(exact.method, CHEAP, exact.value())
        omits = options.rule is Rule.ADAPTIVE and not options.complement
        self._core = extract_core(self._weighed, self._control, options.eps / 100 if omits else 0)
        if self._core.constant is None:
            return self._sample(self._problem(self._core))
        exact.run()
        method = exact.method if options.method is Method.AUTO else options.method
        return self._answer(method, "nothing was left to sample", exact.value())

    def _problem(self, core: Core) -> Problem:
        return simplify(self._weighed, core, self._options.complement)

    def _answer(self, method: str, reason: str, value: Precise) -> Exact:
        return Exact(method, reason, value.complement() if self._options.complement else value)

    def _count_exactly(self) -> Exact:
        exact = self._exact
        if not exact.run(exact.work + costs.EXACT_BEFORE_BOUNDS):
            from dnfcount.engine.bounds import count_with_bounds

            for bounds in count_with_bounds(exact, self._options, self._control):
                self._known = Estimated(self._options.method, ASKED, bounds)
        return self._answer(exact.method, FIRST_TO_FINISH, exact.value())

    def _sample(self, problem: Problem) -> Exact | Estimated:
        options, control, exact = self._options, self._control, self._exact
        goal = goal_of(problem.distribution, options)
        wanted = Decimal(self._enough.eps) if self._enough else goal.eps
        if 4 * problem.margin * (problem.free.upper if goal.absolute else 1) > wanted:
            return self._last_resort(f"eps {options.eps:g} is finer than sampling can resolve")
        sampler, reason = choose_sampler(problem, goal, options, control)
        self._known = Estimated(sampler.name, reason, problem.free)
        if options.rule is Rule.ADAPTIVE:
            states = adaptive(sampler, goal, options.seed_used, control)
        else:
            from dnfcount.sampling.fixed import fixed

            states = fixed(options.rule, sampler, goal, options.seed_used, control)
        improver, successor = Improver(sampler, options, control), None
        open_ended = options.complement and options.timeout is None
        limit = costs.HOPELESS_FOR_COMPLEMENT if open_ended else costs.HOPELESS
        with closing(states):
            while True:
                state = states.send(successor)
                sampler = self.sampler = improver.sampler
                self._known = _estimated(sampler, reason, state)
                total = state.earlier.samples + float(
                    max(state.expected, Decimal(state.tally.samples))
                )
                control.show(
                    Progress("sampling", state.samples, total, state.estimate, state.bounds)
                )
                hopeless = state.work_for(state.fewest) > limit
                # Free bounds that happen to be tight must not pass for the work of a named method.
                if state.finished and not (hopeless and options.method is Method.NAIVE):
                    close = goal.within_eps(state.estimate, state.bounds)
                    early = goal.decided(state.bounds) and not close
                    return self._known._replace(estimate=None) if early else self._known
                spent = state.earlier.work + state.tally.work + improver.work
                if self._enough and (spent > self._enough.work or not improver.hopeful):
                    coarse = goal._replace(eps=Decimal(self._enough.eps))
                    if coarse.within_eps(state.estimate, state.bounds):
                        return self._known
                    hopeless = state.work_for(state.fewest * (goal.eps / coarse.eps) ** 2) > limit
                control.check()
                successor = improver.successor(state)
                # While heads may still grow, the forecast can fall by orders of magnitude.
                if hopeless and not successor and not (improver.hopeful and spent < costs.HOPEFUL):
                    return self._last_resort(_hopeless(sampler, state, options))
                budget = min(
                    costs.EXACT_SHARE * state.work_left, spent, costs.LONGEST_EXACT_ATTEMPT
                )
                racing = options.method is Method.AUTO and not (successor or self._enough)
                if racing and exact.run(budget):
                    reason = "an exact count was cheaper than sampling this finely"
                    return self._answer(exact.method, reason, exact.value())

    def _last_resort(self, refusal: str) -> Exact:
        exact = self._exact
        if not (self._options.method is Method.AUTO and exact.run(costs.LONGEST_EXACT_ATTEMPT)):
            raise UnfinishedError(refusal)
        return self._answer(exact.method, "sampling was out of reach", exact.value())


def _estimated(sampler: Sampler, reason: str, state: RunningEstimate) -> Estimated:
    known = Estimated(sampler.name, reason, state.bounds, state.estimate, state.samples)
    if not sampler.head:
        return known
    reason = "on the clauses that were not counted exactly"
    counted = sampler.problem.factor * Decimal(sampler.head.holds)
    whole = 1 - state.estimate if sampler.problem.complement else state.estimate
    share = counted / max(whole, counted)
    return known._replace(reason=reason, head_clauses=len(sampler.head.chosen), head_share=share)


def _hopeless(sampler: Sampler, state: RunningEstimate, options: Options) -> str:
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
