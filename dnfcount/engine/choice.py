"""How `auto` chooses between the samplers. Only counted work enters, never the clock."""

from decimal import Decimal

from dnfcount.model.control import Control
from dnfcount.model.distribution import Distribution
from dnfcount.model.options import Options
from dnfcount.preparing.bounds import Question
from dnfcount.sampling.adaptive import pilot
from dnfcount.sampling.goal import Goal
from dnfcount.sampling.karp_luby import karp_luby
from dnfcount.sampling.naive import naive
from dnfcount.sampling.sampler import LANES, Sampler

ASKED = "as asked"


def goal_of(distribution: Distribution, options: Options) -> Goal:
    total_error = 0.0 if options.absolute else distribution.total_error()
    return Goal.of(options.eps, options.delta, options.absolute, options.above, total_error)


def named_sampler(
    name: str, distribution: Distribution, question: Question, options: Options
) -> Sampler:
    if name == "naive":
        return naive(distribution, question)
    return karp_luby(distribution, question, options.eps if options.rule == "adaptive" else None)


def choose_sampler(
    distribution: Distribution, question: Question, goal: Goal, options: Options, control: Control
) -> tuple[Sampler, str]:
    """The sampler, and the reason for it.

    Naive is considered only where W > 1. The heaviest clause then has probability at least
    1 / clauses, so naive's worst case is polynomial too.
    """

    def sampler(name: str) -> Sampler:
        return named_sampler(name, distribution, question, options)

    if options.method != "auto":
        return sampler(options.method), ASKED
    if question.complement:
        return sampler("naive"), "the only sampler for a complement"
    if question.weight <= 1:
        return sampler("karp-luby"), "needs fewer samples than naive here"
    plain = sampler("naive")
    if options.rule != "adaptive":
        return plain, "its budget is the smaller"
    blind = pilot(plain, goal, options.seed, control)
    # Karp-Luby's mean score is P / W, and no rule needs fewer samples than 1 / (eps * mean).
    fewest_guided = question.factor * question.weight / goal.tolerance(blind.estimate)
    if blind.expected <= max(Decimal(4 * LANES), fewest_guided):
        return plain, "solutions are common enough to find blindly"
    guided = sampler("karp-luby")
    trial = pilot(guided, goal, options.seed, control)
    if trial.work_for(trial.expected) < blind.work_for(blind.expected):
        return guided, "a trial run showed it quicker than naive"
    return plain, "a trial run showed it quicker than karp-luby"
