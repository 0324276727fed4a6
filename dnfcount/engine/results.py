"""Turns an outcome into a Result: probabilities into counts, rounded so that the bounds hold."""

from decimal import ROUND_FLOOR, Decimal
from fractions import Fraction

from dnfcount.engine.outcome import Estimated, Exact, Outcome, Stopped
from dnfcount.errors import InterruptError, UnfinishedError
from dnfcount.model.control import Control
from dnfcount.model.distribution import Distribution
from dnfcount.model.magnitudes import ONE, Interval, logarithm, outward, product, rounded
from dnfcount.model.number import Number
from dnfcount.model.options import Options
from dnfcount.model.precise import (
    EXACT_DIGITS,
    FRACTION_BITS,
    Precise,
    bounds_of,
    printed_digits,
    sure_digits,
)
from dnfcount.model.result import Result, Status, Verdict

_BYTES_PER_BIT = 0.3  # of a count and a copy of it


def unanswered(
    file: str | None,
    options: Options,
    status: Status,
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
    result = unanswered(formula.file, options, "partial" if error else "ok", error).updated(
        key=formula.key,
        weighted=formula.weights is not None,
        projected=formula.shown is not None,
        variables=formula.variables,
        clauses=formula.clauses,
        defaulted=formula.defaulted,
        method=str(outcome.method),
        reason=outcome.reason,
        verdict=None if error else _verdict(outcome, distribution, options.above),
        total_frequency=distribution.frequency,
        changes=", ".join(map(str, options.set)),
    )
    if isinstance(outcome, Exact):
        try:
            result = _with_exact(result, distribution, outcome.value, options, control)
        except UnfinishedError as stop:
            known = Estimated(outcome.method, outcome.reason, bounds_of(outcome.value.holds))
            return result_of(distribution, options, Stopped(stop, known), control)
    else:
        result = _with_estimate(result, distribution, outcome, printed_digits(options.eps))
    return result.updated(satisfiable=_satisfiable(result, distribution), seconds=control.seconds)


def count_bounds(distribution: Distribution, bounds: Interval, digits: int) -> Interval:
    """Bounds on the count from bounds on the probability, rounded outward."""
    total, error = distribution.total(), Decimal(distribution.total_error())
    lower, upper = bounds.lower * total * (1 - error), bounds.upper * total * (1 + error)
    return outward(Interval(lower, upper), digits)


def _with_exact(
    result: Result, distribution: Distribution, value: Precise, options: Options, control: Control
) -> Result:
    probability, opposite = sure_digits(value.holds), sure_digits(value.fails)
    count: int | Number
    lower: int | Number
    upper: int | Number
    if result.weighted:
        weight = _weighted_count(distribution, value.holds, options, control)
        near = probability if weight is value.holds else sure_digits(weight)
        count = Number(0 if near is None else near)
        lower, upper = map(Number, bounds_of(weight, EXACT_DIGITS))
        fraction = weight if _is_shown(weight, options) else None
    else:
        count = _whole_count(distribution, value.holds, options)
        near, lower, upper, fraction = rounded(count, EXACT_DIGITS), count, count, None
    assert probability is not None and near is not None
    return result.updated(
        exact=True,
        probability=Number(probability),
        opposite=None if opposite is None else Number(opposite),
        count=count,
        lower=lower,
        upper=upper,
        log10=logarithm(near) if near else None,
        fraction=fraction,
    )


def _is_shown(weight: Fraction | Interval, options: Options) -> bool:
    if isinstance(weight, Interval):
        return False
    return options.fraction or max(weight.as_integer_ratio()).bit_length() <= FRACTION_BITS


def _whole_count(
    distribution: Distribution, probability: Fraction | Interval, options: Options
) -> int:
    assert isinstance(probability, Fraction)
    bits = distribution.size - len(distribution.evidence) - probability.denominator.bit_length() + 1
    if probability and options.exact and bits * _BYTES_PER_BIT > options.memory * 10**6:
        raise UnfinishedError(f"the count does not fit in {options.memory} MB of memory")
    return probability.numerator << bits


def _weighted_count(
    distribution: Distribution, probability: Fraction | Interval, options: Options, control: Control
) -> Fraction | Interval:
    if not probability:
        return probability
    most_bits = options.memory * 10**6 / _BYTES_PER_BIT if options.fraction else 4 * FRACTION_BITS
    total = distribution.precise_total(most_bits, control)
    if isinstance(probability, Fraction) and isinstance(total, Fraction):
        if total == 1:
            return probability
        slow = total.numerator.bit_length() > 1e6
        return control.aside_if(slow, lambda: product([probability, total]))
    if options.fraction:
        raise UnfinishedError(f"the fraction does not fit in {options.memory} MB of memory")
    (lower, upper), (least, most) = bounds_of(probability), bounds_of(total)
    return outward(Interval(lower * least, upper * most), 40)


def _with_estimate(
    result: Result, distribution: Distribution, outcome: Estimated, digits: int
) -> Result:
    lower, upper = count_bounds(distribution, outcome.bounds, digits)
    result = result.updated(
        lower=Number(lower),
        upper=Number(upper),
        samples=outcome.samples,
        head_clauses=outcome.head_clauses,
        head_share=outcome.head_share,
    )
    if outcome.estimate is None:
        return result
    total = distribution.total()
    count = min(rounded(outcome.estimate * total, digits), rounded(total, digits, ROUND_FLOOR))
    return result.updated(
        count=Number(count),
        probability=Number(min(ONE, rounded(outcome.estimate, digits))),
        log10=logarithm(count) if count else None,
    )


def _satisfiable(result: Result, distribution: Distribution) -> bool | None:
    """A count of 0 may only mean that the solutions have weight 0."""
    if result.lower or not result.exact:
        return True if result.lower else None
    from dnfcount.preparing.weighing import weigh

    if not result.weighted or not len(weigh(distribution, Control()).certain()):
        return False
    return None if result.complement else bool(len(weigh(distribution, Control(), -1).order))


def _verdict(
    outcome: Exact | Estimated, distribution: Distribution, above: Decimal | None
) -> Verdict | None:
    if above is None:
        return None
    threshold = distribution.threshold(above)
    known = outcome.value.holds if isinstance(outcome, Exact) else outcome.bounds
    if isinstance(known, Fraction):
        return "yes" if known * (distribution.frequency or 1) > Fraction(above) else "no"
    if known.lower > threshold:
        return "yes"
    return "no" if known.upper <= threshold else "too close"
