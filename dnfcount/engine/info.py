"""What can be said about a formula without counting it."""

from dataclasses import replace
from decimal import ROUND_CEILING, Decimal
from typing import NamedTuple

import numpy as np

from dnfcount.engine.auto import goal_of, named_sampler
from dnfcount.engine.results import count_bounds
from dnfcount.model.control import Control
from dnfcount.model.distribution import Distribution
from dnfcount.model.formula import Formula
from dnfcount.model.magnitudes import ZERO, Interval, outward, rounded, wide_arithmetic
from dnfcount.model.options import SAMPLERS, Method, Options, Rule
from dnfcount.preparing.core import extract_core
from dnfcount.preparing.problem import simplify
from dnfcount.preparing.union import approximations
from dnfcount.preparing.weighing import weigh
from dnfcount.sampling.adaptive import pilot
from dnfcount.sampling.fixed import budget
from dnfcount.sampling.layout import LANES, Layout

_DIGITS = 6


class Info(NamedTuple):
    formula: Formula
    options: Options
    widths: tuple[int, float, int]  # least, mean, most
    possible_clauses: int
    count_bounds: Interval
    probability_bounds: Interval
    samples: dict[Method, dict[Rule, Decimal]]  # by sampler, then rule; adaptive's is a forecast
    rare_event: Decimal  # the sum of the clauses' probabilities
    min_cut_bound: Decimal  # the probability if the clauses were independent


def describe(distribution: Distribution, options: Options, control: Control) -> Info:
    formula = distribution.formula
    with wide_arithmetic():
        weighed = weigh(distribution, control)
        problem = simplify(weighed, extract_core(weighed, control))
        goal = goal_of(distribution, options)

        def samples(method: Method, rule: Rule) -> Decimal:
            if problem.core.constant is not None:
                return ZERO
            layout = Layout.of(problem.core, distribution)
            sampler = named_sampler(method, problem, layout, replace(options, rule=rule))
            if rule is Rule.ADAPTIVE:
                needed = rounded(
                    pilot(sampler, goal, options.seed_used, control).expected + LANES, 2
                )
            else:
                needed = budget(rule, sampler, goal).samples
            return rounded(needed.to_integral_value(), 15 if needed < 1e15 else 3, ROUND_CEILING)

        widths = np.diff(formula.offsets) if formula.clauses else np.zeros(1, int)
        return Info(
            formula,
            options,
            (int(widths.min()), float(widths.mean()), int(widths.max())),
            len(weighed.logs),
            count_bounds(distribution, problem.free, _DIGITS),
            outward(problem.free, _DIGITS),
            {method: {rule: samples(method, rule) for rule in Rule} for method in SAMPLERS},
            *(rounded(value, _DIGITS) for value in approximations(weighed)),
        )
