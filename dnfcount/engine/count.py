"""Finds the probability asked for, exactly or by sampling, as far as the limits allow."""

from contextlib import closing
from dataclasses import replace
from decimal import Decimal
from fractions import Fraction

from dnfcount.engine.auto import ASKED, choose_sampler, goal_of
from dnfcount.engine.outcome import Estimated, Exact, Outcome, Stopped
from dnfcount.errors import UnfinishedError
from dnfcount.model import costs
from dnfcount.model.control import Control, Progress
from dnfcount.model.distribution import Distribution
from dnfcount.model.magnitudes import ONE, ZERO, Interval, product
from dnfcount.model.options import Method, Options, Rule
from dnfcount.preparing.core import Core, extract_core
from dnfcount.preparing.problem import Problem, simplify
from dnfcount.preparing.weighing import Weighed, weigh
from dnfcount.sampling.adaptive import adaptive
from dnfcount.sampling.goal import RunningEstimate
from dnfcount.sampling.sampler import Sampler
from dnfcount.solving.race import Race


def count(distribution: Distribution, options: Options, control: Control) -> Outcome:
    """Call it inside `wide_arithmetic`."""
    try:
        weighed = weigh(distribution, control)
    except UnfinishedError as stop:
        return Stopped(stop, Estimated(options.method, ASKED, Interval(ZERO, ONE)))
    return count_weighed(weighed, options, control)


def count_weighed(weighed: Weighed, options: Options, control: Control) -> Outcome:
    with closing(_Count(weighed, options, control)) as run:
        try:
            return run.finish()
        except UnfinishedError as stop:
            return Stopped(stop, run.known())


def with_common(weighed: Weighed, core_probability: Fraction) -> Fraction:
    """The formula's exact probability, from its core's."""
    common = weighed.common
    chances = zip(common.tolist(), weighed.distribution.chances(abs(common)), strict=True)
    factors = [chance if literal > 0 else 1 - chance for literal, chance in chances]
    return product([core_probability, *factors]) if factors else core_probability


class _Count:
    """One count in progress. It keeps what is known, for the case that a limit ends it."""

    def __init__(self, weighed: Weighed, options: Options, control: Control) -> None:
        self._weighed, self._options, self._control = weighed, options, control
        self._known = Estimated(options.method, ASKED, Interval(ZERO, ONE))
        self._core: Core | None = None
        self._race: Race | None = None
        if options.method is Method.AUTO:
            memory = options.memory if options.exact else costs.EXACT_MEGABYTES
            self._race = Race(weighed, memory, control, budgeted=not options.exact)

    def close(self) -> None:
        if self._race:
            self._race.close()

    def known(self) -> Estimated:
        core = self._core or (self._race.core if self._race else None)
        if core and not self._known.samples:
            return replace(self._known, bounds=self._problem(core).free)
        return self._known

    def finish(self) -> Exact | Estimated:
        options, race = self._options, self._race
        if options.method is Method.INCLUSION_EXCLUSION:
            from dnfcount.solving.inclusion_exclusion import inclusion_exclusion

            self._core = extract_core(self._weighed, self._control)
            value = inclusion_exclusion(self._core, self._weighed.distribution, self._control)
            return self._exact(options.method, ASKED, value)
        if race and options.exact:
            race.finish()
            return self._exact(race.method, "the first technique to finish", race.probability())
        first = costs.FIRST_EXACT_ATTEMPT
        if race and race.run(
            costs.FIRST_EXACT_ATTEMPT_FOR_COMPLEMENT if options.complement else first
        ):
            return self._exact(race.method, "an exact count was cheap", race.probability())
        omits = options.rule is Rule.ADAPTIVE and not options.complement
        self._core = extract_core(self._weighed, self._control, options.eps / 100 if omits else 0)
        problem = self._problem(self._core)
        return self._sample(problem) if self._core.constant is None else self._constant(problem)

    def _problem(self, core: Core) -> Problem:
        return simplify(self._weighed, core, self._options.complement)

    def _exact(self, method: str, reason: str, core_probability: Fraction) -> Exact:
        probability = with_common(self._weighed, core_probability)
        return Exact(method, reason, 1 - probability if self._options.complement else probability)

    def _constant(self, problem: Problem) -> Exact | Estimated:
        """The answer is a product of weights, which doubles give if fractions would be slow."""
        method = self._race.method if self._race else self._options.method
        reason, bounds = "nothing was left to sample", problem.free
        if problem.distribution.exact_work(len(self._weighed.common)) > costs.LONGEST_PRODUCT:
            middle = (bounds.lower + bounds.upper) / 2
            if middle and goal_of(problem.distribution, self._options).within_eps(middle, bounds):
                return Estimated(method, reason, bounds, middle)
        return self._exact(method, reason, Fraction(bool(problem.core.constant)))

    def _sample(self, problem: Problem) -> Exact | Estimated:
        options, control, race = self._options, self._control, self._race
        goal = goal_of(problem.distribution, options)
        if 4 * problem.margin * (problem.free.upper if goal.absolute else 1) > goal.eps:
            return self._last_resort(f"eps {options.eps:g} is finer than sampling can resolve")
        sampler, reason = choose_sampler(problem, goal, options, control)
        self._known = Estimated(sampler.name, reason, problem.free)
        if options.rule is Rule.ADAPTIVE:
            states = adaptive(sampler, goal, options.seed_used, control)
        else:
            from dnfcount.sampling.fixed import fixed

            states = fixed(options.rule, sampler, goal, options.seed_used, control)
        open_ended = options.complement and options.timeout is None
        limit = costs.HOPELESS_FOR_COMPLEMENT if open_ended else costs.HOPELESS
        with closing(states):
            while True:
                state = next(states)
                samples = state.tally.samples
                self._known = Estimated(sampler.name, reason, state.bounds, state.estimate, samples)
                total = float(max(state.expected, Decimal(samples)))
                control.show(Progress("sampling", samples, total, state.estimate, state.bounds))
                work = float(state.work_for(max(state.fewest, Decimal(samples))))
                # Free bounds that happen to be tight must not pass for the work of a named method.
                if state.finished and not (work > limit and options.method is Method.NAIVE):
                    early = goal.decided(state.bounds) and not goal.within_eps(
                        state.estimate, state.bounds
                    )
                    return replace(self._known, estimate=None) if early else self._known
                control.check()
                if work > limit:
                    return self._last_resort(_hopeless(sampler, state, options))
                if race and race.run(min(costs.EXACT_SHARE * work, costs.LONGEST_EXACT_ATTEMPT)):
                    reason = "an exact count was cheaper than sampling this finely"
                    return self._exact(race.method, reason, race.probability())

    def _last_resort(self, refusal: str) -> Exact:
        race = self._race
        if not (race and race.run(costs.LONGEST_EXACT_ATTEMPT)):
            raise UnfinishedError(refusal)
        return self._exact(race.method, "sampling was out of reach", race.probability())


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
