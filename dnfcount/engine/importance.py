"""Ranks variables: exactly if the formula compiles within a budget, else from samples."""

from contextlib import closing
from dataclasses import replace

import numpy as np

from dnfcount.engine.answer import EXACT_SHARE, HOPELESS_WORK, MOST_EXACT_WORK, Answer
from dnfcount.engine.counting import EXACT_DIGITS, describe, exact_numbers, result_of
from dnfcount.engine.exact_effects import compiled_effects
from dnfcount.engine.ranking import Estimate, Ranking
from dnfcount.engine.sampled_effects import SampledEffects
from dnfcount.errors import InputError, OptionError, UnfinishedError
from dnfcount.model.control import Control
from dnfcount.model.distribution import Distribution
from dnfcount.model.formula import Formula
from dnfcount.model.magnitudes import rounded, wide_arithmetic
from dnfcount.model.options import Options
from dnfcount.preparing.survey import Survey
from dnfcount.sampling.goal import printed_digits
from dnfcount.sampling.sampler import LANES
from dnfcount.solving.race import Race

# In counted steps of about a nanosecond. Many clauses on few variables usually have a small
# decision diagram, which earns them more.
_EXACT_WORK = 150e6
_DENSE_WORK, _DENSE_WORK_PER_LITERAL = 600e6, 400
_DENSE_VARIABLES, _DENSE_OCCURRENCES = 2000, 20


def rank(formula: Formula, options: Options, control: Control) -> Ranking:
    if options.method == "inclusion-exclusion":
        raise OptionError("importance takes the method auto, naive or karp-luby")
    with wide_arithmetic():
        distribution = Distribution(formula, options.given)
        survey = Survey(distribution, control)
        if not len(survey.logs):
            raise InputError(formula.about("the probability is 0, so no variable has a share"))
        compiled = _compiled(survey, options, control) if options.method == "auto" else None
        return _sampled(survey, options, control) if compiled is None else compiled


def _compiled(survey: Survey, options: Options, control: Control) -> Ranking | None:
    distribution = survey.distribution
    structure = (
        Survey(distribution, control, keep_certain=True) if len(survey.certain()) else survey
    )
    race = Race(structure, options.memory, control, budgeted=not options.exact, slopes=True)
    with closing(race):
        if options.exact:
            race.finish()
        elif not race.run(_budget(distribution.formula, options.eps)):
            return None
    probability = structure.with_common(race.probability())
    numbers = exact_numbers(distribution, probability)
    near = rounded(probability, 40)
    ranked, effects = compiled_effects(race, structure, near, control)
    result = describe(
        distribution, options, control, race.method, "the formula compiled", **numbers
    )
    return Ranking(result, survey, Estimate(near, near, near), ranked, effects, EXACT_DIGITS)


def _budget(formula: Formula, eps: float) -> float:
    size, variables = len(formula.literals), formula.largest
    dense = variables <= _DENSE_VARIABLES and size >= _DENSE_OCCURRENCES * variables
    least = _DENSE_WORK + _DENSE_WORK_PER_LITERAL * size if dense else _EXACT_WORK
    return max(least, min(EXACT_SHARE * _sampling_work(formula, eps), MOST_EXACT_WORK))


def _sampling_work(formula: Formula, eps: float) -> float:
    """A rough figure for drawing the solutions that this eps takes."""
    return 5 * (30 + len(formula.literals) / LANES) / max(eps, 1e-100) ** 2


def _sampled(survey: Survey, options: Options, control: Control) -> Ranking:
    """A quarter of delta goes to the count, a quarter to certain variables, half to the rest."""
    distribution, certain = survey.distribution, survey.certain()
    if _sampling_work(distribution.formula, options.eps) > HOPELESS_WORK:
        raise UnfinishedError(f"eps {options.eps:g} is out of reach: use a larger one, or --exact")

    def probability(
        distribution: Distribution, share: float, survey: Survey | None
    ) -> tuple[Answer, Estimate]:
        delta = max(options.delta * share, 5e-324)
        answer = Answer(distribution, replace(options, delta=delta), control, survey)
        if answer.error:
            raise UnfinishedError(answer.error)
        if answer.exact is not None:
            return answer, Estimate(*[rounded(answer.exact, 40)] * 3)
        assert answer.estimate is not None
        return answer, Estimate(answer.estimate, *answer.bounds)

    answer, whole = probability(distribution, 1 / 4, survey)
    # No solution shows a variable at a value of weight 0, so that takes a count of its own.
    reversals = {}
    for variable, log in zip(
        certain.tolist(), distribution.logs(certain)[:, 0].tolist(), strict=True
    ):
        other = distribution.supposing(variable, log == -np.inf)
        _, reversals[variable] = probability(other, 1 / 4 / len(certain), None)
    effects = SampledEffects(survey, whole, reversals, options, control)
    result = result_of(distribution, options, answer, control)
    digits = printed_digits(options.eps)
    return Ranking(result, survey, whole, effects.ranked, effects, digits, effects.solutions)
