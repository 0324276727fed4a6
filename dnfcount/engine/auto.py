"""How `auto` chooses between the samplers. Only counted work enters, never the clock."""

from decimal import Decimal

from dnfcount.model.control import Control
from dnfcount.model.distribution import Distribution
from dnfcount.model.options import Method, Options, Rule
from dnfcount.preparing.problem import Problem
from dnfcount.sampling.adaptive import pilot
from dnfcount.sampling.goal import Goal
from dnfcount.sampling.karp_luby import karp_luby
from dnfcount.sampling.naive import naive
from dnfcount.sampling.sampler import LANES, Sampler

ASKED = "as asked"


def goal_of(distribution: Distribution, options: Options) -> Goal:
    total_error = 0.0 if options.absolute else distribution.total_error()
    return Goal.of(options.eps, options.delta, options.absolute, options.above, total_error)


def named_sampler(method: Method, problem: Problem, options: Options) -> Sampler:
    if method is Method.NAIVE:
        return naive(problem)
    return karp_luby(problem, options.eps if options.rule is Rule.ADAPTIVE else None)


def choose_sampler(
    problem: Problem, goal: Goal, options: Options, control: Control
) -> tuple[Sampler, str]:
    """The sampler, and the reason for it.

    Naive is considered only where W > 1. The heaviest clause then has probability at least
    1 / clauses, so naive's worst case is polynomial too.
    """
    if options.method is not Method.AUTO:
        return named_sampler(options.method, problem, options), ASKED
    if problem.complement:
        return naive(problem), "the only sampler for a complement"
    if problem.weight <= 1:
        return named_sampler(
            Method.KARP_LUBY, problem, options
        ), "needs fewer samples than naive here"
    plain = naive(problem)
    if options.rule is not Rule.ADAPTIVE:
        return plain, "its budget is the smaller"
    blind = pilot(plain, goal, options.seed_used, control)
    # Karp-Luby's mean score is P / W, and no rule needs fewer samples than 1 / (eps * mean).
    fewest_guided = problem.factor * problem.weight / goal.tolerance(blind.estimate)
    if blind.expected <= max(Decimal(4 * LANES), fewest_guided):
        return plain, "solutions are common enough to find blindly"
    guided = named_sampler(Method.KARP_LUBY, problem, options)
    trial = pilot(guided, goal, options.seed_used, control)
    if trial.work_for(trial.expected) < blind.work_for(blind.expected):
        return guided, "a trial run showed it quicker than naive"
    return plain, "a trial run showed it quicker than karp-luby"
