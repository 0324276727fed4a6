"""Chooses the sampler to start with. Only counted work enters, never the clock."""

from decimal import Decimal

from dnfcount.engine.outcome import ASKED
from dnfcount.model.control import Control
from dnfcount.model.distribution import Distribution
from dnfcount.model.options import Method, Options, Rule
from dnfcount.preparing.problem import Problem
from dnfcount.sampling.adaptive import pilot
from dnfcount.sampling.goal import Goal
from dnfcount.sampling.layout import LANES, Layout
from dnfcount.sampling.sampler import Sampler


def goal_of(distribution: Distribution, options: Options) -> Goal:
    total_error = 0.0 if options.absolute else distribution.total_error()
    above = None if options.above is None else distribution.threshold(options.above)
    return Goal.of(options.eps, options.delta, options.absolute, above, total_error)


def named_sampler(method: Method, problem: Problem, layout: Layout, options: Options) -> Sampler:
    adapts = options.rule is Rule.ADAPTIVE
    traced = adapts and options.method is Method.AUTO
    return Sampler(method, problem, layout, None, options.eps if adapts else None, traced)


def choose_sampler(
    problem: Problem, goal: Goal, options: Options, control: Control
) -> tuple[Sampler, str]:
    """The sampler to start with, and the reason for it.

    Naive is considered only where W > 1. The heaviest clause then has probability at least
    1 / clauses, so naive's worst case is polynomial too.
    """
    layout = Layout.of(problem.core, problem.distribution)
    if options.method is not Method.AUTO:
        return named_sampler(options.method, problem, layout, options), ASKED
    if problem.weight <= 1 and not problem.complement:
        guided = named_sampler(Method.KARP_LUBY, problem, layout, options)
        return guided, "needs fewer samples than naive here"
    plain = named_sampler(Method.NAIVE, problem, layout, options)
    if problem.complement:
        return plain, "the only sampler for a complement"
    if options.rule is not Rule.ADAPTIVE:
        return plain, "its budget is the smaller"
    blind = pilot(plain, goal, options.seed_used, control)
    # Karp-Luby's mean score is P / W, and no rule needs fewer samples than 1 / (eps * mean).
    fewest_guided = problem.factor * problem.weight / goal.tolerance(blind.estimate)
    if blind.expected <= max(Decimal(4 * LANES), fewest_guided):
        return plain, "solutions are common enough to find blindly"
    guided = named_sampler(Method.KARP_LUBY, problem, layout, options)
    trial = pilot(guided, goal, options.seed_used, control)
    if trial.work_for(trial.expected) < blind.work_for(blind.expected):
        return guided, "a trial run showed it quicker than naive"
    return plain, "a trial run showed it quicker than karp-luby"
