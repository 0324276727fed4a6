"""Turns an outcome into a Result: probabilities into counts, rounded so that the bounds hold."""

from dataclasses import replace
from decimal import ROUND_CEILING, ROUND_FLOOR, Decimal
from fractions import Fraction
from typing import Literal

from dnfcount.engine.outcome import Estimated, Exact, Outcome, Stopped
from dnfcount.errors import InterruptError
from dnfcount.model.control import Control
from dnfcount.model.distribution import Distribution
from dnfcount.model.magnitudes import ONE, Interval, logarithm, outward, product, rounded
from dnfcount.model.number import Number
from dnfcount.model.options import Options
from dnfcount.model.result import Result
from dnfcount.preparing.weighing import weigh
from dnfcount.sampling.goal import printed_digits

EXACT_DIGITS = 20


def unanswered(
    file: str | None,
    options: Options,
    status: Literal["ok", "partial", "error"],
    error: str | None,
    seconds: float = 0,
) -> Result:
    """A result that echoes the options, and has no numbers yet."""
    sampled = not options.exact
    return Result(
        file=file,
        status=status,
        error=error,
        seconds=seconds,
        method=str(options.method),
        rule=str(options.rule) if sampled else None,
        absolute=options.absolute,
        eps=options.eps if sampled else None,
        delta=options.delta if sampled else None,
        seed=options.seed_used if sampled else None,
        given=options.given_text,
        complement=options.complement,
        above=options.above,
    )


def result_of(
    distribution: Distribution, options: Options, outcome: Outcome, control: Control
) -> Result:
    formula, error = distribution.formula, None
    if isinstance(outcome, Stopped):
        error = formula.about(str(outcome.cause))
        if options.exact and not isinstance(outcome.cause, InterruptError):
            error += "; `estimate` gives an answer within eps"
        outcome = outcome.known
    result = replace(
        unanswered(formula.file, options, "partial" if error else "ok", error),
        key=formula.key,
        weighted=formula.weights is not None,
        projected=formula.shown is not None,
        variables=formula.variables,
        clauses=formula.clauses,
        method=str(outcome.method),
        reason=outcome.reason,
        verdict=None if error else _verdict(outcome, options.above),
    )
    if isinstance(outcome, Exact):
        result = _with_exact(result, distribution, outcome.probability)
    else:
        result = _with_estimate(result, distribution, outcome, printed_digits(options.eps))
    return replace(result, satisfiable=_satisfiable(result, distribution), seconds=control.seconds)


def count_bounds(distribution: Distribution, bounds: Interval, digits: int) -> Interval:
    """Bounds on the count from bounds on the probability, rounded outward."""
    total, error = distribution.total(), Decimal(distribution.total_error())
    lower, upper = bounds.lower * total * (1 - error), bounds.upper * total * (1 + error)
    return outward(Interval(lower, upper), digits)


def _with_exact(result: Result, distribution: Distribution, probability: Fraction) -> Result:
    total = distribution.exact_total() if probability else Fraction(1)
    result = replace(
        result,
        exact=True,
        probability=Number(rounded(probability, EXACT_DIGITS)),
        opposite=Number(rounded(1 - probability, EXACT_DIGITS)),
    )
    if not result.weighted:  # both denominator and total are powers of two
        shift = total.numerator.bit_length() - probability.denominator.bit_length()
        count = probability.numerator << shift
        log10 = logarithm(rounded(count, EXACT_DIGITS)) if count else None
        return replace(result, count=count, lower=count, upper=count, log10=log10)
    weight = probability if total == 1 else product([probability, total])
    near = rounded(weight, EXACT_DIGITS)
    return replace(
        result,
        count=Number(near),
        lower=Number(rounded(weight, EXACT_DIGITS, ROUND_FLOOR)),
        upper=Number(rounded(weight, EXACT_DIGITS, ROUND_CEILING)),
        log10=logarithm(near) if near else None,
        fraction=weight,
    )


def _with_estimate(
    result: Result, distribution: Distribution, outcome: Estimated, digits: int
) -> Result:
    lower, upper = count_bounds(distribution, outcome.bounds, digits)
    result = replace(result, lower=Number(lower), upper=Number(upper), samples=outcome.samples)
    if outcome.estimate is None:
        return result
    total = distribution.total()
    count = min(rounded(outcome.estimate * total, digits), rounded(total, digits, ROUND_FLOOR))
    return replace(
        result,
        count=Number(count),
        probability=Number(min(ONE, rounded(outcome.estimate, digits))),
        log10=logarithm(count) if count else None,
    )


def _satisfiable(result: Result, distribution: Distribution) -> bool | None:
    """A count of 0 may only mean that the solutions have weight 0."""
    if result.lower or not result.exact:
        return True if result.lower else None
    if not result.weighted or not len(weigh(distribution, Control()).certain()):
        return False
    return None if result.complement else bool(len(weigh(distribution, Control(), True).order))


def _verdict(
    outcome: Exact | Estimated, threshold: Decimal | None
) -> Literal["yes", "no", "too close"] | None:
    if threshold is None:
        return None
    if isinstance(outcome, Exact):
        return "yes" if outcome.probability > Fraction(threshold) else "no"
    if outcome.bounds.lower > threshold:
        return "yes"
    return "no" if outcome.bounds.upper <= threshold else "too close"
