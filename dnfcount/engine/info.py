"""What can be said about a formula without counting it."""

from dataclasses import replace
from decimal import ROUND_CEILING, Decimal
from typing import NamedTuple

import numpy as np

from dnfcount.engine.choice import goal_of, named_sampler
from dnfcount.engine.counting import count_bounds
from dnfcount.model.control import Control
from dnfcount.model.distribution import Distribution
from dnfcount.model.formula import Formula
from dnfcount.model.magnitudes import ZERO, Interval, outward, rounded, wide_arithmetic
from dnfcount.model.options import RULES, Options
from dnfcount.preparing.bounds import pose
from dnfcount.preparing.survey import Survey
from dnfcount.sampling.adaptive import pilot
from dnfcount.sampling.fixed import budget
from dnfcount.sampling.sampler import LANES

_DIGITS = 6


class Info(NamedTuple):
    formula: Formula
    options: Options
    widths: tuple[int, float, int]  # least, mean, most
    possible_clauses: int
    count_bounds: Interval
    probability_bounds: Interval
    samples: dict[str, dict[str, Decimal]]  # by sampler, then rule; adaptive's is a forecast


def info(formula: Formula, options: Options, control: Control) -> Info:
    with wide_arithmetic():
        distribution = Distribution(formula, options.given)
        survey = Survey(distribution, control)
        question = pose(survey, survey.core())
        goal = goal_of(distribution, options)

        def samples(method: str, rule: str) -> Decimal:
            if question.core.constant is not None:
                return ZERO
            sampler = named_sampler(method, distribution, question, replace(options, rule=rule))
            if rule == "adaptive":
                needed = rounded(pilot(sampler, goal, options.seed, control).expected + LANES, 2)
            else:
                needed = budget(rule, sampler, goal).samples
            return rounded(needed.to_integral_value(), 15 if needed < 1e15 else 3, ROUND_CEILING)

        widths = np.diff(formula.offsets) if formula.clauses else np.zeros(1, int)
        return Info(
            formula,
            options,
            (int(widths.min()), float(widths.mean()), int(widths.max())),
            len(survey.logs),
            count_bounds(distribution, question.free, _DIGITS),
            outward(question.free, _DIGITS),
            {
                method: {rule: samples(method, rule) for rule in RULES}
                for method in ("naive", "karp-luby")
            },
        )
