"""Ranks variables: exactly if the formula compiles within a budget, else from samples."""

from contextlib import closing
from dataclasses import replace

import numpy as np

from dnfcount.engine.count import count, count_weighed, with_common
from dnfcount.engine.exact_effects import compiled_effects
from dnfcount.engine.outcome import Exact, Outcome, Stopped
from dnfcount.engine.ranking import Estimate, Ranking
from dnfcount.engine.results import EXACT_DIGITS, result_of
from dnfcount.engine.sampled_effects import SampledEffects
from dnfcount.errors import InputError, UnfinishedError
from dnfcount.model import costs
from dnfcount.model.control import Control
from dnfcount.model.distribution import Distribution
from dnfcount.model.formula import Formula
from dnfcount.model.magnitudes import rounded, wide_arithmetic
from dnfcount.model.options import Method, Options
from dnfcount.preparing.weighing import Weighed, weigh
from dnfcount.sampling.goal import printed_digits
from dnfcount.sampling.sampler import LANES
from dnfcount.solving.race import Race

# In counted steps of about a nanosecond. Many clauses on few variables usually have a small
# decision diagram, which earns them more.
_EXACT_WORK = 150e6
_DENSE_WORK, _DENSE_WORK_PER_LITERAL = 600e6, 400
_DENSE_VARIABLES, _DENSE_OCCURRENCES = 2000, 20


def rank(distribution: Distribution, options: Options, control: Control) -> Ranking:
    formula, options = distribution.formula, replace(options, seed=options.seed_used)
    with wide_arithmetic():
        weighed = weigh(distribution, control)
        if not len(weighed.logs):
            raise InputError(formula.about("the probability is 0, so no variable has a share"))
        compiled = _compiled(weighed, options, control) if options.method is Method.AUTO else None
        return _sampled(weighed, options, control) if compiled is None else compiled


def _compiled(weighed: Weighed, options: Options, control: Control) -> Ranking | None:
    distribution = weighed.distribution
    structure = (
        weigh(distribution, control, keep_certain=True) if len(weighed.certain()) else weighed
    )
    race = Race(structure, options.memory, control, budgeted=not options.exact, slopes=True)
    with closing(race):
        if options.exact:
            race.finish()
        elif not race.run(_budget(distribution.formula, options.eps)):
            return None
    probability = with_common(structure, race.probability())
    near = rounded(probability, 40)
    ranked, effects = compiled_effects(race, structure, near, control)
    outcome = Exact(race.method, "the formula compiled", probability)
    result = result_of(distribution, options, outcome, control)
    return Ranking(result, weighed, Estimate(near, near, near), ranked, effects, EXACT_DIGITS)


def _budget(formula: Formula, eps: float) -> float:
    size, variables = len(formula.literals), formula.largest
    dense = variables <= _DENSE_VARIABLES and size >= _DENSE_OCCURRENCES * variables
    least = _DENSE_WORK + _DENSE_WORK_PER_LITERAL * size if dense else _EXACT_WORK
    return max(
        least, min(costs.EXACT_SHARE * _sampling_work(formula, eps), costs.LONGEST_EXACT_ATTEMPT)
    )


def _sampling_work(formula: Formula, eps: float) -> float:
    """A rough figure for drawing the solutions that this eps takes."""
    return 5 * (30 + len(formula.literals) / LANES) / max(eps, 1e-100) ** 2


def _sampled(weighed: Weighed, options: Options, control: Control) -> Ranking:
    """A quarter of delta goes to the count, a quarter to certain variables, half to the rest."""
    distribution, certain = weighed.distribution, weighed.certain()
    if _sampling_work(distribution.formula, options.eps) > costs.HOPELESS:
        raise UnfinishedError(
            f"eps {options.eps:g} is out of reach: use a larger one, or exact measures"
        )

    def at_risk(share: float) -> Options:
        return replace(options, delta=max(options.delta * share, 5e-324))

    def estimate(outcome: Outcome) -> Estimate:
        if isinstance(outcome, Stopped):
            raise outcome.cause
        if isinstance(outcome, Exact):
            return Estimate(*[rounded(outcome.probability, 40)] * 3)
        return Estimate(outcome.estimate or outcome.bounds.lower, *outcome.bounds)

    answer = count_weighed(weighed, at_risk(1 / 4), control)
    whole, reversals = estimate(answer), {}
    for variable, log in zip(
        certain.tolist(), distribution.logs(certain)[:, 0].tolist(), strict=True
    ):
        other = distribution.supposing(variable, log == -np.inf)
        reversals[variable] = estimate(count(other, at_risk(1 / 4 / len(certain)), control))
    effects = SampledEffects(weighed, whole, reversals, options, control)
    result = result_of(distribution, options, answer, control)
    digits = printed_digits(options.eps)
    return Ranking(result, weighed, whole, effects.ranked, effects, digits, effects.solutions)
