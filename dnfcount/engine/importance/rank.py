"""Ranks events: exactly if the formula compiles within a budget, else from samples."""

import math
from contextlib import closing
from dataclasses import replace

from dnfcount.engine.count import Count
from dnfcount.engine.exact_count import ExactCount
from dnfcount.engine.importance.exact_effects import exact_effects
from dnfcount.engine.importance.ranking import Estimate, Ranking, UnfinishedRankingError
from dnfcount.engine.outcome import COMPILED, Exact, Stopped
from dnfcount.engine.results import result_of
from dnfcount.errors import InputError, UnfinishedError
from dnfcount.model import costs
from dnfcount.model.control import Control, Progress
from dnfcount.model.distribution import Distribution
from dnfcount.model.formula import Formula
from dnfcount.model.magnitudes import wide_arithmetic
from dnfcount.model.options import Method, Options
from dnfcount.model.precise import EXACT_DIGITS, bounds_of, printed_digits
from dnfcount.preparing.weighing import Weighed, weigh

_FEW_CLAUSES = 500
_DENSE_VARIABLES, _DENSE_OCCURRENCES = 2000, 20


def rank(distribution: Distribution, options: Options, control: Control) -> Ranking:
    """Raises UnfinishedRankingError if it is stopped with some measures in hand."""
    formula, options = distribution.formula, replace(options, seed=options.seed_used)
    with wide_arithmetic():
        weighed = weigh(distribution, control)
        if not len(weighed.logs):
            raise InputError(formula.about("the probability is 0, so no variable has a share"))
        budget = _budget(formula, options)
        # Shapley values may be sampled even if the rest is not.
        halved = options.sharing_delta(1 + options.shapley)
        ranking = _measures(weighed, options, halved, budget, control)
        if options.shapley:
            from dnfcount.engine.importance.shapley import shapley_values

            budget = max(budget, costs.LONGEST_EXACT_ATTEMPT * ranking.exact)
            try:
                ranking.shapley = shapley_values(distribution, halved, budget, control)
            except UnfinishedError as stop:
                error = formula.about(str(stop))
                ranking.result = ranking.result.updated(status="partial", error=error)
                raise UnfinishedRankingError(str(stop), ranking) from None
        return ranking


def _budget(formula: Formula, options: Options) -> float:
    """For compiling. Many clauses on few variables often have a small diagram, and so get more."""
    if options.exact or options.method is not Method.AUTO:
        return math.inf if options.exact else 0
    size, variables = len(formula.literals), formula.largest
    dense = variables <= _DENSE_VARIABLES and size >= _DENSE_OCCURRENCES * variables
    return costs.EXACT_IMPORTANCE_IF_DENSE if dense else costs.EXACT_IMPORTANCE


def _measures(
    weighed: Weighed, asked: Options, options: Options, budget: float, control: Control
) -> Ranking:
    distribution, structure = weighed.distribution, _structure(weighed, control)
    with closing(ExactCount(structure, options, control, symbolic=True)) as exact:
        if options.exact:
            exact.finish()
        if not exact.run(budget):
            sampled = _sampled(weighed, structure, exact, asked, options, control)
            if sampled is not None:
                return sampled
        effects = exact_effects(*exact.circuit(), weighed, control)
        outcome = exact.outcome(COMPILED)
    result = result_of(distribution, asked, outcome, control)
    return Ranking(result, weighed, effects.probability, effects, EXACT_DIGITS)


def _structure(weighed: Weighed, control: Control) -> Weighed:
    """With the variables of probability 0 or 1 kept in."""
    if not len(weighed.certain()):
        return weighed
    return weigh(weighed.distribution, control, weighed.negligible_log)


def _with_chains(distribution: Distribution, control: Control) -> tuple[Weighed, Weighed]:
    """A formula with groups, weighed and as a structure, in the form that suits sampling."""
    from dnfcount.model.building.lowering import chained

    distribution = replace(distribution, formula=chained(distribution.formula, control))
    weighed = weigh(distribution, control)
    # An alternative's terms may cancel, so each must be as fine as sampling can make it.
    return weighed, weigh(distribution, control, weighed.negligible_log, factored=False)


def _sampled(
    weighed: Weighed,
    structure: Weighed,
    exact: ExactCount,
    asked: Options,
    options: Options,
    control: Control,
) -> Ranking | None:
    """None if `exact` finishes first. Half of delta goes to the count, and half to the measures."""
    from dnfcount.engine.estimation import Enough
    from dnfcount.engine.importance.sampled_effects import EffectSampler

    written = weighed.distribution
    if written.formula.groups:
        weighed, structure = _with_chains(written, control)
    # The count goes on past what it needs for a while, since a larger head helps the measures.
    eps = max(options.eps / 1000, min(options.eps / 2, 1e-6))
    fine = replace(options.sharing_delta(2), eps=eps)
    enough = Enough(options.eps / 2, costs.HEAD_FOR_IMPORTANCE)
    with closing(Count(weighed, fine, control, enough)) as count:
        outcome = count.outcome()
    if isinstance(outcome, Stopped):
        raise outcome.cause
    if isinstance(outcome, Exact):
        lower, upper = bounds_of(outcome.value.holds)
        whole = Estimate(upper, lower, upper)
    else:
        whole = Estimate(outcome.estimate or outcome.bounds.lower, *outcome.bounds)
    sampler = EffectSampler(
        structure,
        weighed.negligible_log,
        whole,
        count.estimation.sampler if count.estimation else None,
        options,
        control,
    )
    result = result_of(written, asked, outcome, control)

    def ranking(error: str | None = None) -> Ranking:
        answer = result.updated(
            status="partial" if error else "ok", error=error, seconds=control.seconds
        )
        effects = sampler.effects(weighed.common)
        return Ranking(
            answer, weighed, whole.value, effects, printed_digits(options.eps), sampler.samples
        )

    few = len(structure.logs) <= _FEW_CLAUSES
    share = costs.EXACT_IMPORTANCE_SHARE_IF_FEW if few else costs.EXACT_SHARE
    try:
        while left := sampler.advance():
            total = sampler.samples * (1 + left / (1 + sampler.work))
            control.report(Progress("sampling", sampler.samples, total))
            budget = min(share * left, 50 * share * sampler.work, costs.LONGEST_EXACT_ATTEMPT)
            hopeless = left > costs.HOPELESS and sampler.work > costs.HOPEFUL
            if hopeless:
                budget = costs.LONGEST_EXACT_ATTEMPT
            if options.method is Method.AUTO and exact.run(budget):
                return None
            if hopeless:
                raise UnfinishedError(
                    f"eps {options.eps:g} is out of reach: use a larger one, or exact measures"
                )
    except UnfinishedError as stop:
        message = weighed.distribution.formula.about(str(stop))
        raise UnfinishedRankingError(str(stop), ranking(message)) from None
    return ranking()
